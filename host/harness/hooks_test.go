package harness_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/harness"
)

const (
	callEcho = `call echo {"text":"--force"}`
	echoed   = `{"text":"--force"}`
	delegate = `call delegate {"agent":"helper","task":"t"}`
)

func TestEveryEventHasItsPayloadAndItsBlock(t *testing.T) {
	const reason = `blocked by hook "h": why`
	const post = `{"call_id":"call-2-0","content":"{}","error":"","is_error":false,"name":"echo","result":"{}"}`
	const pre = `{"args":{},"arguments":{},"id":"call-2-0","name":"echo"}`
	for _, c := range []struct {
		events, says, blocked string
		payload               []string
	}{
		{"session.start", "hi", "error: session blocked: " + reason, []string{"null"}},
		{"session.end", "hi", "You said: hi", []string{"null"}},
		{"turn.start", "hi", "error: turn blocked: " + reason, []string{`"hi"`}},
		{"turn.end", "call echo {}", "error: turn blocked: " + reason, []string{
			`"Response":"{}"`, `"response":"{}"`, `"text":"{}"`, `"ToolCalls":[{"arguments"`, `"tool_calls":[{`, `"ToolResults":[{"call_id"`, `"tool_results":[{`,
			`"Usage":{"completion_tokens":10,"prompt_tokens":20,"total_tokens":30}`, `"usage":{`,
		}},
		{"tool.pre onPreToolUse", "call echo {}", "tool blocked: " + reason, []string{pre}},
		{"tool.post onPostToolUse", "call echo {}", "tool result blocked: " + reason, []string{post}},
		{"tool.post", "call nope {}", "tool result blocked: " + reason, []string{`"error":"tool \"nope\" not found","is_error":true`}},
		{"completion.pre", "hi", "error: completion blocked: " + reason, []string{
			`{"max_tokens":4096,"messages":[{"content":"Root prompt.","role":"system"},{"content":"hi","role":"user"}],"model":"main","temperature":0.7,"tools":[{"function":{`,
		}},
		{"completion.post", "hi", "error: completion blocked: " + reason, []string{
			`{"choices":[{"finish_reason":"stop","index":0,"message":{"content":"You said: hi","role":"assistant"}}],"created":`,
			`"id":"chat-1","model":"main","object":"chat.completion","usage":{"completion_tokens":5`,
		}},
		{"delegate.pre delegation.pre", delegate, "tool error: delegation blocked: " + reason, []string{
			`{"agent":"helper","async":false,"depth":1,"hooks":[],"model":"","system_prompt":"Help.","task":"t","tools":[{"description":"echo","name":"echo"`,
		}},
		{"delegate.post delegation.post", delegate, "tool error: delegation blocked: " + reason, []string{`{"response":"You said: t","tool_calls":[],"tool_results":[]`}},
		{"custom.x", "call send {}", "tool error: harness.md:3: emit: " + reason, []string{`{"n":1}`}},
		{"error", "call echo {}\nlimit", "error: max tool iterations reached (1)", []string{`{"error":"max tool iterations reached (1)"}`}},
	} {
		for event := range strings.FieldsSeq(c.events) {
			t.Run(event, func(t *testing.T) {
				project := `tools: [{name: send, script: "def run(args): return emit('custom.x', {'n': 1})"}]`
				if event == "error" {
					project = "delegation: {iterations_per_depth: [1]}"
				}
				r := start(t, project+hook("h", "event: "+event, `log(event + " " + json.encode(payload)); return block("why")`))
				check(t, r.say(c.says), c.blocked)
				r.EndSession(t.Context())
				contains(t, &r.log, append(c.payload, "[script] "+event+" ")...)
			})
		}
	}
}

func TestWhatAHookCanReturn(t *testing.T) {
	const refused = `tool blocked: blocked by hook "h": r`
	for value, want := range map[string]string{
		`allow()`: echoed, `None`: echoed, `{"action": "continue"}`: echoed, `{"block": False}`: echoed, `7`: echoed,
		`block("r")`: refused, `deny("r")`: refused, `{"action": "block", "reason": "r"}`: refused, `{"block": True, "reason": "r"}`: refused,
		`modify({"arguments": {"n": 5}})`:                                                                  `{"n":5}`,
		`modify({"args": {"n": 5}, "id": "forged"})`:                                                       `{"n":5}`,
		`{"action": "modify", "payload": {"args": {}}}`:                                                    `{}`,
		`{"action": "modify", "args": {"n": 1}}`:                                                           `{"n":1}`,
		`payload["args"].update(n = 1) or modify(payload)`:                                                 `{"n":1,"text":"--force"}`,
		`payload["arguments"].clear() or modify(payload)`:                                                  `{}`,
		`modify({"name": "flaky", "args": {"ok": True}})`:                                                  "fine",
		`block("r") if "force" in payload["args"] else 0`:                                                  refused,
		`block("r") if "force" in payload["arguments"] else 0`:                                             echoed,
		`block("r") if payload["arguments"] == payload["args"] and type(payload["args"]) == "dict" else 0`: refused,
	} {
		r := start(t, hook("h", "event: tool.pre", "return "+value))
		if got := r.say(callEcho); got != want || r.last().Last().ToolCallID != "call-2-0" {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}

func TestWhen(t *testing.T) {
	for when, blocks := range map[string]bool{
		`tool_name == "echo" and tool.name == payload["name"] and event[:5] == "tool."`:                          true,
		`tool.args.text == "--force" and "force" in tool.args and LIMIT and re.match("e", tool_name)["matched"]`: true,
		`tool.args.get("absent") or ""`: false,
	} {
		for _, event := range []string{"tool.pre", "tool.post"} {
			r := start(t, hook("h", "event: "+event+"\nwhen: >\n  "+when, `return block("r")`))
			if got := r.say(callEcho); strings.HasSuffix(got, `"h": r`) != blocks || !blocks && got != echoed {
				t.Errorf("%s on %s: %s", when, event, got)
			}
		}
	}
}

func TestAChainRunsByPriorityOnTheMergedPayload(t *testing.T) {
	add := func(name string) string {
		return `return modify({"args": {"text": payload["arguments"]["text"] + payload["name"][0] + "` + name + `"}})`
	}
	r := start(t, hook("a", "event: tool.pre\npriority: 0", add("a"))+hook("b", "event: tool.pre\npriority: 100", add("b"))+hook("c", "event: tool.pre\npriority: 99", add("c")))
	check(t, r.say(`call echo {"text":""}`), `{"text":"eceaeb"}`)

	r = start(t, hook("a", "event: tool.pre", `return block("first")`)+hook("b", "event: tool.pre", `log("ran")`)+hook("c", "event: tool.post", `log("ran")`))
	check(t, []string{r.say(callEcho), r.log.String()}, []string{`tool blocked: blocked by hook "a": first`, ""})
}

func TestHooksWithoutHandle(t *testing.T) {
	r := start(t, `
hooks:
  - {event: tool.pre, handler: idle}
  - {event: tool.pre, handler: deny, tool: flaky, reason: never}
  - {event: tool.pre, handler: no-force, action: block, when: '"force" in payload["args"]', reason: gently}
  - {event: tool.post, handler: other, script: "def run(event, payload): return modify({'result': 'seen'})"}`)
	check(t, r.say("call flaky {}", callEcho, "call echo {}"), `tool blocked: blocked by hook "deny": never | tool blocked: blocked by hook "no-force": gently | seen`)
}

func TestPromise14HooksAreBoundedAndFailClosed(t *testing.T) {
	for _, c := range []struct{ front, body, want string }{
		{"", "for _ in range(1 << 60): pass", "h.md:6: too many steps"},
		{", timeout_ms: 20", "sleep(60000)", "h.md:6: timed out after 20ms"},
		{"", "return payload['nope']", `h.md:6: key "nope" not in dict`},
		{"", "return 'x' * 1000000000", "h.md:6: the script passed its memory limit"},
		{", when: tool.args.txet", "pass", `h.md:2: this call has no argument "txet"`},
		{"", "return modify('text')", "h.md:1: modify: tool.pre takes a dict"},
		{"", "return modify({'args': [1]})", `h.md:1: modify: "arguments" cannot be a list`},
		{"", "return modify({'args': None})", `h.md:1: modify: "args" cannot be None`},
		{"", "return {'action': 'blok'}", `h.md:4: the hook returned the action "blok"`},
		{"", "return block", "h.md:4: the hook returned <built-in function block>"},
		{"", "return emit('custom.again')", "events are nested over 8 deep"},
	} {
		for _, lenient := range []string{"", ", on_error: allow"} {
			r := start(t, hook("h", "<<: {event: tool.pre"+c.front+lenient+"}", c.body)+hook("again", "event: custom.again", "emit(event)"))
			if got := r.say(callEcho); lenient == "" {
				contains(t, got, `tool blocked: blocked by hook "h": `, c.want)
			} else {
				check(t, got, echoed)
				contains(t, &r.log, c.want)
			}
		}
	}
	_, err := open(t, "-- .harness/hooks/h.md --\n---\nevent: tool.pre\nscript: load('x', 'y')\n---\n", harness.Options{})
	contains(t, err, "h.md:3: load is not allowed")
	_, err = open(t, hook("h", "event: turn.start\nwhen: tool_name", "pass"), harness.Options{})
	contains(t, err, "h.md:3: undefined: tool_name")
}

func TestModifyOnEachEvent(t *testing.T) {
	for _, c := range []struct{ event, change, says, want string }{
		{"turn.start", `"changed"`, "hi", "You said: changed"},
		{"turn.start", `{"text": "x"}`, "hi", "turn.start takes a string"},
		{"tool.post", `{"content": "redacted"}`, "call nope {}", "redacted"},
		{"tool.post", `{"content": 7}`, callEcho, `"content" cannot be a number`},
		{"completion.pre", `{"messages": [{"role": "user", "content": "other"}]}`, "hi", "You said: other"},
		{"completion.pre", `{"messages": []}`, "hi", "messages is empty"},
		{"completion.post", `{"choices": []}`, "hi", "choices is empty"},
		{"completion.pre", `{"max_tokens": 1}`, "hi", "cut off at max_tokens"},
		{"delegate.pre", `{"task": "other"}`, delegate, "DELEGATION COMPLETE: You said: other"},
		{"delegate.post", `{"response": "other"}`, delegate, "DELEGATION COMPLETE: other"},
	} {
		got := start(t, hook("h", "event: "+c.event, "return modify("+c.change+")")).say(c.says)
		refused := strings.Contains(got, "blocked by hook") || strings.HasPrefix(got, "error: ")
		if got != c.want && !refused || !strings.Contains(got, c.want) {
			t.Errorf("%s %s: %s", c.event, c.change, got)
		}
	}
}

func TestCompletionPreChangesTheRequestAndNotTheHistory(t *testing.T) {
	r := start(t, hook("h", "event: completion.pre", `return modify({"model": "other", "temperature": 0, "max_tokens": 5, "top_p": 0.5, "stop": "X", "tools": [], `+
		`"messages": payload["messages"] + [{"role": "system", "content": "note"}]})`))
	r.say("a")
	r.say("b")
	req := r.last()
	check(t, fmt.Sprintln(req.Model, req.Fields["temperature"], req.MaxTokens, req.TopP, req.Stop, req.Tools, len(req.Messages), req.Last().Role), "other 0 5 0.5 [X] [] 5 system\n")
}

func TestEditsReachTheHistoryAndStreamedTextWaitsForThem(t *testing.T) {
	for project, want := range map[string][]string{
		"": {"You ", "said: ", "secret"},
		hook("h", "event: completion.post", `payload["choices"][0]["message"]["content"] = "clean"; return modify(payload)`): {"clean"},
		hook("h", "event: turn.end", `return modify({"Response": "clean"})`):                                                 {"clean"},
		hook("h", "event: turn.end", `return block("no")`):                                                                   nil,
	} {
		r := must(open(t, project, harness.Options{Stream: true}))
		var heard []string
		result, _ := r.Run(harness.Watch(t.Context(), func(e harness.Event) {
			if e.Kind == harness.Said {
				heard = append(heard, e.Text)
			}
		}), "secret")
		kept := r.Agent().History().Messages()
		check(t, heard, want)
		check(t, result.Response, strings.Join(want, ""))
		if want == nil && len(kept) != 1 || want != nil && kept[2].Content != result.Response {
			t.Errorf("the history is %v", kept)
		}
	}
	r := start(t, hook("h", "event: turn.end", `return modify({"tool_results": [dict(r, content = "gone") for r in payload["tool_results"]]})`))
	r.say(callEcho)
	r.say("next")
	check(t, r.last().Messages[3].Content, "gone")
}

func TestStateLastsAsLongAsItShould(t *testing.T) {
	r := start(t, `tools: [{name: look, script: "def run(args): return [ctx.snapshot(), cache.get('n'), emit('custom.x', {'a': 1})]"}]`+
		hook("s", "event: session.start", `ctx.set("user", "u")`)+hook("x", "event: custom.x", `return modify({"b": 2})`)+
		hook("t", "event: turn.start", `cache.set("n", metrics.incr("n")); ctx.set(str(ctx.get("turn")), True)`))
	r.say("one")
	check(t, r.say("call look {}"), `[{"2":true,"turn":2,"user":"u"},2,{"a":1,"b":2}]`)
}
