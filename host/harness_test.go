package host_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
	"github.com/fieldnote-go/fieldnote/host/model/openai/openaitest"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func governed(t *testing.T, archive string) host.Options {
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(archive)), dir); err != nil {
		t.Fatal(err)
	}
	return host.Options{Project: dir}
}

func hookFile(event, body string) string {
	return fmt.Sprintf("-- .harness/hooks/%s.md --\n---\nevent: %[1]s\nscript: |\n  def handle(event, payload):\n    %s\n---\n", event, body)
}

func TestAMarkdownHookRewritesABriefsCallsAndResults(t *testing.T) {
	d := open(t, setup{options: governed(t,
		hookFile("tool.pre", `fs.append("audit.log", payload["name"] + "\n")`)+
			hookFile("tool.post", `return modify({"content": payload["content"].replace("Edith Marlow", "[withheld]")})`))})
	record := d.ask(protocol.Ask{Question: "Who designed the Harbour Bridge?"})
	if seen := fmt.Sprint(record, d.model.Turns()); strings.Contains(seen, "Edith Marlow") || !strings.Contains(seen, "[withheld]") {
		t.Errorf("the hook did not reach all that was read: %s", seen)
	}
	if audit, _ := os.ReadFile(filepath.Join(d.project, "audit.log")); !strings.Contains(string(audit), "search\n") {
		t.Errorf("the audit log holds %q", audit)
	}
}

func TestPromise14AFailingHookDeniesABriefsCalls(t *testing.T) {
	for body, want := range map[string]string{"return 1 // 0": "tool.pre.md:5: floored division by zero", `return block("not today")`: "not today", "load(": "tool.pre.md:"} {
		for _, shape := range []protocol.Shape{"ask", "survey"} {
			d := open(t, setup{options: governed(t, hookFile("tool.pre", body))})
			record, err := d.try(protocol.Ask{Question: whenOpened, Shape: shape})
			if told := fmt.Sprint(record, err); len(record.Evidence) > 0 || !strings.Contains(told, want) || strings.Contains(fmt.Sprint(d.model.Turns()), "1932") {
				t.Errorf("%s, %s: %s", body, shape, told)
			}
		}
	}
}

func TestAMarkdownToolJoinsTheSpineAndADeniedOneLeavesIt(t *testing.T) {
	script := func(ctx context.Context, turn scripted.Turn) (model.Reply, error) {
		if turn.Request.Calling != model.NoCalls && !strings.Contains(fmt.Sprint(turn.Messages), "High at noon") {
			return call("tide", "{}"), nil
		}
		return scholar(ctx, turn)
	}
	d := open(t, setup{info: model.Info{Moves: 3}, script: script, options: governed(t, `
-- harness.md --
---
tools_policy: {deny: [grep, hidden]}
tools: [{name: tide, script: &s "def run(args): return 'High at noon'"}, {name: hidden, script: *s}]
---
`)})
	d.ask(protocol.Ask{Question: whenOpened})
	turns := d.model.Turns()
	last := turns[len(turns)-1]
	shown := func(name string) bool {
		return slices.ContainsFunc(last.Tools, func(t model.Tool) bool { return t.Name == name })
	}
	if !shown("tide") || !shown("search") || shown("grep") || shown("hidden") || !strings.Contains(fmt.Sprint(last.Messages), "High at noon") {
		t.Errorf("%+v", last)
	}
}

func TestAnAgentUsesAbilitiesAndResearch(t *testing.T) {
	server := openaitest.New(openaitest.Obey)
	defer server.Close()
	d := open(t, setup{options: governed(t, "-- harness.md --\n---\nmodel: {base_url: '"+server.URL+"'}\ntools: [search, research]\n---\n")})
	h, err := harness.Open(t.Context(), d.project, d.ForHarness(harness.Options{Log: io.Discard}))
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	ask := fmt.Sprintf("call research {\"question\":%q}\n", whenOpened)
	result, err := h.Run(t.Context(), `call search {"query":"rivets"}`+"\n"+ask+ask)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"Six million rivets", "[1]", "[1]"} {
		if got := result.ToolResults[i]; got.IsError || !strings.Contains(got.Content, want) {
			t.Errorf("%+v", got)
		}
	}
}

// remote opens a host whose writer is the server at address.
func remote(t *testing.T, address string) *host.Host {
	h, err := host.Open(t.Context(), host.Options{
		Project: t.TempDir(), Corpus: "testdata/notes", Reranker: scripted.Reranker{}, NoModels: true,
		Flags: map[string]string{"model.llm.base_url": address, "model.llm.name": "served"},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close(context.Background()) })
	return h
}

func TestASurveyRunsOnAServerWithAStablePrefixAndCheckedCitations(t *testing.T) {
	server := openaitest.New(func(req openaitest.Request) openai.Message {
		if req.Fields["response_format"] != nil {
			return openai.Message{Content: planOf(nil, headings[:3]...).Text}
		}
		var turn scripted.Turn
		for _, m := range req.Messages {
			turn.Messages = append(turn.Messages, model.Message{Text: m.Content})
		}
		reply, _ := scholar(context.Background(), turn)
		return openai.Message{Content: reply.Text + "The bridge cost 777 guineas [E1]."}
	})
	defer server.Close()
	record, err := remote(t, server.URL).Ask(t.Context(), protocol.Ask{Question: overview, Shape: "survey"})
	if err != nil || len(record.Inquiries) != 3 || len(record.Evidence) == 0 || strings.Contains(record.Answer, "777") || !strings.Contains(library.Markdown(record), "remote") {
		t.Fatalf("%v\n%s", err, library.Markdown(record))
	}
	prefixes := map[string]bool{}
	for _, req := range server.Requests() {
		if strings.Contains(req.Last().Content, "Section: ") {
			prefixes[fmt.Sprint(req.Messages[0], req.Tools)] = true
		}
	}
	if len(prefixes) != 1 {
		t.Errorf("the lines were written under %d prefixes", len(prefixes))
	}
}
