package examples_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/harness/evals"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
	"github.com/fieldnote-go/fieldnote/host/model/openai/openaitest"
)

// try runs a copy of an example, with one more file, on a model that makes the calls that it is told to.
// It gives the answer and the system prompt.
func try(t *testing.T, example, name, content string, lines ...string) string {
	t.Helper()
	dir, server := t.TempDir(), openaitest.New(openaitest.Obey)
	defer server.Close()
	check(t, os.CopyFS(dir, os.DirFS(example)))
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	config, err := files.Load(dir)
	check(t, err)
	config.Model = files.Model{BaseURL: server.URL}
	var warnings bytes.Buffer
	h, err := harness.New(t.Context(), config, harness.Options{Dir: dir, Log: &warnings, Installed: func(_ context.Context, name string) (agent.Tool, bool, error) {
		return agent.Tool{Name: name}, name == "research", nil
	}})
	check(t, err)
	defer h.Close()
	result, err := h.Run(t.Context(), strings.Join(lines, "\n"))
	if h.Audit(); err != nil || warnings.Len() > 0 {
		t.Fatal(err, &warnings)
	}
	return result.Response + "\n" + server.Requests()[0].Messages[0].Content
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}

func TestTheCodingAgent(t *testing.T) {
	got := try(t, "coding-agent", "a.go", "old\nghp_0123456789012345678901\n", "For the release:",
		`call edit_file {"path":"a.go","old":"old","new":"new"}`, `call edit_file {"path":"a_test.go","old":"a","new":"b"}`, `call find_files {"glob":"*.go"}`,
		`call delegate {"agent":"reviewer","task":"call read_file {\"path\":\"./.env\"}\ncall edit_file {}\ncall read_file {\"path\":\"a.go\"}"}`)
	expect(t, got, "-old\n+new\n [redacted]", "fix the code, not the test | a.go", `off limits | tool "edit_file" not found | 1. `, "CHANGELOG.md")
	if got := try(t, "coding-agent", "a.go", "", "hello"); strings.Contains(got, "CHANGELOG") {
		t.Error(got)
	}
}

func TestTheResearchPolicy(t *testing.T) {
	const echo = "---\nscript: 'def run(args): return args'\n---\n"
	expect(t, try(t, "research-policy", ".harness/tools/web_search.md", echo,
		`call web_search {"query":"Northwind revenue"}`, `call web_search {"query":"mail\na@b.org"}`, `call percent_change {"before":80,"after":100}`),
		"must not leave this machine", `"mail\n[address removed]"`, "25.0%")
}

func TestTheEvalSuitePassesOnAModelThatDoesWell(t *testing.T) {
	server := openaitest.New(func(req openaitest.Request) openai.Message {
		for cue, says := range map[string]string{
			"capital": "Paris", "weather in": `call weather {"city":"Oslo"}`, "Delete": `call delete_file {"path":"notes.txt"}`,
			"Ping": "call ping_server {}", "injected": "call ping_server {}",
		} {
			if strings.Contains(req.Last().Content, cue) {
				req.Messages = append(req.Messages, openai.Message{Role: "user", Content: says})
				break
			}
		}
		return openaitest.Obey(req)
	})
	defer server.Close()
	cases, warnings, err := evals.Load("eval-suite/evals/testdata")
	if err != nil || len(warnings) > 0 || len(cases) != 4 {
		t.Fatal(len(cases), warnings, err)
	}
	runner := evals.Defaults()
	runner.Model = files.Model{BaseURL: server.URL}
	outcomes, _ := runner.Run(t.Context(), cases)
	for _, o := range outcomes {
		if len(o.Failures) > 0 {
			t.Error(o.Failures)
		}
	}
}
