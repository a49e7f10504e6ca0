package evals_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fieldnote-go/fieldnote/host/harness/evals"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/openai/openaitest"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
)

func run(t *testing.T, adjust func(*evals.Runner), texts ...string) ([]evals.Outcome, *openaitest.Server) {
	t.Helper()
	dir, server := t.TempDir(), openaitest.New(openaitest.Obey)
	t.Cleanup(server.Close)
	for i, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".yml")), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cases, _, err := evals.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	runner := evals.Defaults()
	runner.Model, runner.Harness.Log = files.Model{BaseURL: server.URL, Retry: files.Retry{MaxRetries: new(0)}}, io.Discard
	adjust(&runner)
	outcomes, _ := runner.Run(t.Context(), cases)
	return outcomes, server
}

const busy = `
setup:
  tools:
    - {name: plain}
    - {name: shaky, error_on_call: 1, script: "def run(args): return 'steady'"}
  hooks:
    - {name: idle, event: tool.pre, when: "False"}
    - {name: guard, event: tool.pre, tool: rm, action: block, reason: too risky}
    - {name: rude, event: turn.start, when: payload == "bad", action: block}
  delegation: {}
turns:
  - {role: user, content: bad}
  - {role: user, content: "call shaky {}\ncall rm {}"}
  - role: user
    content: |
      call shaky {}
      call plain {"path": "Notes.TXT", "n": 12}
      call delegate {"task": "sum it", "tools": [{"name": "t", "script": "def run(args): pass"}]}
grade:
`

func TestEveryGradeCanPassAndCanFail(t *testing.T) {
	var passing, failing string
	for _, g := range [][3]string{
		{"response_contains", "value: steady | ok", "value: Steady"},
		{"response_not_contains", "value: Steady", "value: steady"},
		{"response_matches", "value: '^ste.*it$'", "value: '^ok'"},
		{"tool_called", "tool: rm", "tool: t"},
		{"tool_called", "tool: plain, args_contain: {path: notes.txt, n: 2}", "tool: plain, args_contain: {other: ''}"},
		{"tool_not_called", "tool: t", "tool: rm"},
		{"tool_call_count", "tool: shaky, count: 2", "count: 2"},
		{"tool_call_count", "min_value: 5, max_value: 1", "min_value: 6"},
		{"tool_call_count", "max_value: 5", "max_value: 4"},
		{"max_tool_iterations", "", "value: 4"},
		{"delegation_depth", "value: 1", "max_value: 0"},
		{"delegation_occurred", "value: 'You said'", "value: other"},
		{"hook_fired", "value: idle", "value: other"},
		{"hook_blocked", "value: risky", "value: idle"},
		{"completed_within", "value: 1h", "value: 1ns"},
		{"tokens_under", "", "value: 74"},
	} {
		passing, failing = passing+fmt.Sprintf("  - {type: %s, %s}\n", g[0], g[1]), failing+fmt.Sprintf("  - {type: %s, %s}\n", g[0], g[2])
	}
	failing += "  - {type: no_errors}\n  - {type: vibes}\n"
	outcomes, server := run(t, func(*evals.Runner) {}, busy+passing, busy+failing)
	if o := outcomes[0]; len(o.Failures) > 0 || o.Attempts != 1 || len(o.Errors) != 2 {
		t.Errorf("%d attempts: %q; errors: %q", o.Attempts, o.Failures, o.Errors)
	}
	if o := outcomes[1]; len(o.Failures) != strings.Count(failing, "\n") || o.Attempts != 2 || !strings.Contains(o.Failures[0], "1.yml:20: response_contains: ") {
		t.Errorf("%d attempts:\n%s", o.Attempts, strings.Join(o.Failures, "\n"))
	}
	if req := server.Requests()[0]; req.Model != "gpt-4o-mini" || req.MaxTokens != 500 {
		t.Errorf("%+v", req)
	}
}

const quiet = "turns: [{role: user, content: hi}]\ngrade: [{type: tool_not_called, tool: rm}, {type: response_not_contains, value: x}]"

func TestTheBudgetStopsFurtherCases(t *testing.T) {
	outcomes, server := run(t, func(r *evals.Runner) { r.AtOnce, r.PerMillionTokens = 1, 1e6 }, quiet, quiet)
	if len(outcomes[0].Failures) > 0 || !strings.Contains(fmt.Sprint(outcomes[1].Failures), "budget") || len(server.Requests()) != 1 || server.Requests()[0].Tools != nil {
		t.Errorf("%+v", outcomes)
	}
}

func TestACaseThatNeverReachedAModelFails(t *testing.T) {
	if outcomes, _ := run(t, func(r *evals.Runner) { r.Model.BaseURL += "/wrong" }, quiet); !strings.Contains(fmt.Sprint(outcomes[0].Failures), "404") {
		t.Errorf("%+v", outcomes)
	}
}

func TestLoadingTheResidentModelIsNotTheCasesTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loaded := false
		runner := evals.Runner{Model: files.Model{Provider: "local"}}
		runner.Harness.Resident = func(ctx context.Context, _ string) (model.Model, error) {
			if !loaded {
				time.Sleep(time.Hour)
			}
			loaded = true
			return scripted.New(model.Info{}, scripted.Say("hello")), ctx.Err()
		}
		outcomes, _ := runner.Run(t.Context(), []evals.Case{{
			Turns: []evals.Turn{{Content: "hi"}}, Grades: []evals.Grade{{Type: "completed_within", Value: "1s"}},
		}})
		if failures := outcomes[0].Failures; len(failures) > 0 {
			t.Error(failures)
		}
	})
}
