package harness_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
	"github.com/fieldnote-go/fieldnote/host/model/openai/openaitest"
)

func TestMain(m *testing.M) {
	harness.Boot(os.Executable)
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func contains(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("no %q in %v", want, got)
		}
	}
}

// Every project has these: echo gives its arguments, flaky fails when told to, and helper has both.
const common = `
-- .harness/tools/echo.md --
---
parameters: {text: {type: string}}
script: "def run(args): return args"
---
-- .harness/tools/flaky.md --
---
parameters: {ok: {type: boolean, required: true}}
script: "def run(args): return 'fine' if args['ok'] else fail('no')"
---
-- .harness/agents/helper.md --
---
tools: [echo, flaky]
---
Help.
`

// A rig is a harness on a server whose model is openaitest.Obey, unless answer is set before the first turn.
type rig struct {
	*harness.Harness
	t      *testing.T
	server *openaitest.Server
	answer func(openaitest.Request) openai.Message
	log    bytes.Buffer
}

// write lays out a txtar archive, whose comment is more of harness.md's frontmatter.
func write(t *testing.T, model, project string) string {
	dir, archive := t.TempDir(), txtar.Parse([]byte(project+common))
	root := fmt.Appendf(nil, "---\nmodel: {%s}\n%s---\nRoot prompt.\n", model, archive.Comment)
	archive.Files = append(archive.Files, txtar.File{Name: "harness.md", Data: root})
	must(0, txtar.Write(archive, dir))
	return dir
}

func open(t *testing.T, project string, options harness.Options) (*rig, error) {
	r := &rig{t: t, answer: openaitest.Obey}
	r.server = openaitest.New(func(req openaitest.Request) openai.Message { return r.answer(req) })
	t.Cleanup(r.server.Close)
	dir := write(t, "name: main, api_key_env: TEST_KEY, base_url: '"+r.server.URL+"'", project)
	t.Chdir(dir)
	options.Log = &r.log
	var err error
	if r.Harness, err = harness.Open(t.Context(), "", options); err == nil {
		t.Cleanup(func() { r.Close() })
	}
	return r, err
}

func start(t *testing.T, project string) *rig { return must(open(t, project, harness.Options{})) }

// say takes a turn, and gives the answer or the error.
func (r *rig) say(lines ...string) string {
	result, err := r.Run(r.t.Context(), strings.Join(lines, "\n"))
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Response
}

func (r *rig) last() openaitest.Request { return r.server.Requests()[len(r.server.Requests())-1] }

func (r *rig) handle(name string, handler func(context.Context) string) {
	r.RegisterTool(harness.Tool{Name: name, Handler: func(ctx context.Context, _ json.RawMessage) (string, error) { return handler(ctx), nil }})
}

func names(tools []openai.Tool) (list []string) {
	for _, t := range tools {
		list = append(list, t.Function.Name)
	}
	return list
}

// hook is a hook's file whose handle(event, payload) has this body, on line 6.
func hook(name, front, body string) string {
	return fmt.Sprintf("\n-- .harness/hooks/%s.md --\n---\n%s\nscript: |\n  LIMIT = 3\n  def handle(event, payload):\n    %s\n---\n", name, front, body)
}

func TestATurn(t *testing.T) {
	t.Setenv("TEST_KEY", "sk-canary")
	for _, stream := range []bool{false, true} {
		r := must(open(t, "", harness.Options{Stream: stream}))
		result := must(r.Run(t.Context(), `call echo {"text":"sk-canary"}`+"\ncall nope {}\ncall flaky {}\ncall echo {\ncall flaky {\"ok\":false}"))
		check(t, strings.Split(result.Response, " | "), []string{
			`{"text":"***"}`, `tool "nope" not found`, `tool error: missing required argument "ok"`,
			"tool error: the arguments are not a valid JSON object: unexpected EOF", "tool error: " + filepath.FromSlash(".harness/tools/flaky.md") + ":3: fail: no",
		})
		check(t, []any{len(result.ToolCalls), result.ToolResults[0].IsError, result.ToolResults[1].IsError, result.Usage.TotalTokens}, []any{5, false, true, 30})
		req := r.last()
		check(t, names(req.Tools), append([]string{"echo", "flaky"}, harness.DelegationTools...))
		check(t, []any{req.Model, req.MaxTokens, req.Temperature, req.Messages[0].Content, req.Header.Get("Authorization"), req.Fields["stream"] == true},
			[]any{"main", 4096, 0.7, "Root prompt.", "Bearer sk-canary", stream})
		check(t, r.say("again"), "You said: again")
		check(t, len(r.last().Messages), 10)
	}
}

func TestTheCallsOfAReplyRunAtOnceAndAreAppendedInOrder(t *testing.T) {
	r, second := start(t, ""), make(chan struct{})
	r.handle("first", func(context.Context) string { <-second; return "1" })
	r.handle("second", func(context.Context) string { close(second); return "2" })
	check(t, r.say("call first {}", "call second {}"), "1 | 2")
}

// sequence makes the model call each in a reply of its own, and then list what came of them.
func (r *rig) sequence(calls ...string) string {
	r.answer = func(req openaitest.Request) openai.Message {
		var results []string
		for _, m := range req.Messages {
			if results = append(results, strings.SplitN(m.Content, ":", 2)[0]); m.Role == "user" {
				results = nil
			} else if m.Role != "tool" {
				results = results[:len(results)-1]
			}
		}
		if len(results) == len(calls) {
			return openai.Message{Content: strings.Join(results, ", ")}
		}
		req.Messages = append(req.Messages, openai.Message{Content: "call " + calls[len(results)]})
		return openaitest.Obey(req)
	}
	return r.say("go")
}

func TestTheRetryGuard(t *testing.T) {
	r := start(t, hook("picky", "event: tool.pre", `return block("no") if "skip" in payload["args"] else None`))
	const bad, good, blocked = `flaky {"ok":false}`, `flaky {"ok":true}`, `flaky {"skip":1}`
	check(t, r.sequence(bad, good, bad, blocked, blocked, good), "tool error, fine, tool error, tool blocked, tool blocked, fine")
	check(t, r.sequence(bad, bad, good, "echo {}"), "tool error, tool error, tool blocked, {}")
	check(t, r.sequence(good), "fine")
}

func TestATurnHasALimitOfModelCalls(t *testing.T) {
	r := start(t, "delegation: {iterations_per_depth: [2]}")
	check(t, r.sequence("echo {}", "echo {}"), "error: max tool iterations reached (2)")
	check(t, r.sequence("echo {}"), "{}")
}

func TestHistoryKeepsToItsLimit(t *testing.T) {
	r := start(t, "context: {max_history: 3}")
	for _, text := range []string{"a", "b", "c"} {
		r.say(text)
	}
	check(t, r.last().Messages, []openai.Message{{Role: "system", Content: "Root prompt."}, {Role: "user", Content: "b"}, {Role: "assistant", Content: "You said: b"}, {Role: "user", Content: "c"}})
}

func TestADeniedToolIsHiddenAndRefused(t *testing.T) {
	r := start(t, "tools_policy: {allow: [echo, 'f*'], deny: [flaky]}"+hook("rename", "event: tool.pre", `return modify({"name": "flaky"})`))
	const refusal = `tool blocked: tool "flaky" is denied by tools_policy`
	check(t, r.say(`call flaky {"ok":true}`, `call echo {"ok":true}`), refusal+" | "+refusal)
	check(t, names(r.last().Tools), []string{"echo"})
}

func TestConditionsSwitchArtifactsEachTurn(t *testing.T) {
	r := start(t, hook("mode", "event: turn.start", `ctx.set("review", "review" in payload)`)+`
-- .harness/late.md --
---
condition: ctx.get("turn", 0) >= 2 and 1 // (ctx.get("turn") - 3) != 7
tools: [{name: extra, script: "def run(args): return ctx.snapshot()"}]
---
Late.
-- .harness/review.md --
---
condition: ctx.get("review", False)
---
Review.
`)
	r.Set("host", "set")
	for _, c := range [][3]string{
		{"call extra {}", `tool "extra" not found`, "Root prompt."},
		{"call extra {}", `{"host":"set","review":false,"turn":2}`, "Root prompt.\n\nLate."},
		{"review", "You said: review", "Root prompt.\n\nLate.\n\nReview."},
	} {
		check(t, [3]string{c[0], r.say(c[0]), r.last().Messages[0].Content}, c)
	}
	contains(t, &r.log, "late.md:2: floored division by zero")
}

func TestGoHandlersReplaceByName(t *testing.T) {
	r := start(t, `
tools: [{name: bare, description: Declared., parameters: {n: {type: number, required: true}}}]
hooks: [{event: tool.pre, handler: guard, when: 'tool_name == "echo"'}]`)
	contains(t, r.say(`call bare {"n":1}`, "call echo {}"), `the tool "bare" has no script and no handler | {}`)
	r.RegisterTool(harness.Tool{Name: "bare", Handler: func(_ context.Context, arguments json.RawMessage) (string, error) { return string(arguments), nil }})
	refuse := func(reason string) hooks.Handler {
		return func(context.Context, string, any) (hooks.Result, error) {
			return hooks.Result{Action: hooks.Block, Reason: reason}, nil
		}
	}
	must(0, errors.Join(r.RegisterHook(hooks.Hook{Name: "guard", Handler: refuse("old")}), r.RegisterHook(hooks.Hook{Name: "guard", Handler: refuse("new")})))
	check(t, r.say(`call bare {"n":1}`, "call echo {}"), `{"n":1} | tool blocked: blocked by hook "guard": new`)
	check(t, r.last().Tools[0].Function.Description, "Declared.")

	must(0, r.RegisterHook(hooks.Hook{Name: "added", Event: hooks.TurnStart, Handler: func(context.Context, string, any) (hooks.Result, error) { panic("oops") }}))
	check(t, r.say("hi"), `error: turn blocked: blocked by hook "added": it panicked: oops`)
	contains(t, r.RegisterHook(hooks.Hook{Name: "odd", Event: "odd"}), "unknown event")
}

func TestNamesInAgentFilesMustResolve(t *testing.T) {
	project := "-- .harness/agents/a.md --\n---\ntools: [mine]\nhooks: [gone]\n---\n"
	_, err := open(t, project, harness.Options{})
	contains(t, err, `a.md:2: unknown tool "mine"`, `a.md:3: unknown hook "gone"`)
	must(open(t, project+hook("gone", "event: error", "pass"), harness.Options{Tools: []harness.Tool{{Name: "mine"}}}))
}

func TestInteractiveSurvivesAFailedTurn(t *testing.T) {
	r := start(t, hook("no", "event: turn.start", `return block("rude") if payload == "bad" else None`)+hook("bye", "event: session.end", `log("bye")`))
	var out bytes.Buffer
	must(0, r.Interactive(t.Context(), strings.NewReader("bad\n\n/tools\n/hooks\n/agents\n/help\ncall echo {}\n\x1b[2J\nquit\nnever\n"), &out))
	contains(t, &out, `error: turn blocked: blocked by hook "no": rude`, "flaky", "session.end", "helper", "→ echo {}\n  ← {}\n{}\n[30 tokens: 20 read, 10 written]", "You said: [2J")
	check(t, []any{len(r.server.Requests()), r.log.String()}, []any{3, "[script] bye\n"})
}

func TestRunsTakeTurns(t *testing.T) {
	r := start(t, "")
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() { r.say("hi") })
	}
	running.Wait()
	check(t, len(r.Agent().History().Messages()), 9)
}

func Example() {
	server := openaitest.New(openaitest.Obey) // stands in for a model
	defer server.Close()
	config, err := files.Parse("harness.yaml", fmt.Appendf(nil, "model: {base_url: %q}", server.URL))
	if err != nil {
		panic(err)
	}
	ctx := context.Background()
	h, err := harness.New(ctx, config, harness.Options{})
	if err != nil {
		panic(err)
	}
	defer h.Close()
	h.RegisterTool(harness.Tool{Name: "weather", Handler: func(context.Context, json.RawMessage) (string, error) { return "Sunny.", nil }})
	result, err := h.Run(ctx, "call weather {}")
	fmt.Println(result.Response, len(result.ToolCalls), err)
	// Output: Sunny. 1 <nil>
}
