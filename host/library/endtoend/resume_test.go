package endtoend_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/research"
	"github.com/fieldnote-go/fieldnote/sdk"
)

const killVariable = "KILL_AT_STEP"

var (
	lines = []protocol.Line{{Text: "Quillon lighthouse lens"}, {Text: "Quillon lighthouse keeper"}, {Text: "Quillon lighthouse storm"}}
	facts = []string{"The Quillon lighthouse lens came from Paris.", "The Quillon lighthouse keeper served 30 years.", "A storm hit the Quillon lighthouse in 1902."}
	// Lines that run in turn make it certain which work had finished at the kill.
	investigation = protocol.Ask{Question: "Quillon lighthouse", Shape: protocol.ShapeInvestigate, Sources: []string{"documents"}}
)

// stepping is a host's options, under which each search and each piece of writing is first told to step.
func stepping(step func(what string)) host.Options {
	var one sync.Mutex
	tell := func(format string, args ...any) {
		one.Lock()
		defer one.Unlock()
		step(fmt.Sprintf(format, args...))
	}
	search := agent.Tool{
		Name: "archive", Role: agent.Search, Argument: "query", Schema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"}}}`),
		Run: func(_ context.Context, arguments json.RawMessage) (result agent.Result, _ error) {
			tell("search %s", arguments)
			for i, line := range lines {
				if strings.Contains(string(arguments), line.Text) {
					result.Passages = append(result.Passages, sdk.Passage{Text: facts[i], Title: fmt.Sprint("Page ", i), URI: fmt.Sprint("archive:", i)})
				}
			}
			return result, nil
		},
	}
	return host.Options{
		Reranker: scripted.Reranker{},
		Model: scripted.New(model.Info{Small: true}, func(context.Context, scripted.Turn) (model.Reply, error) {
			tell("settle")
			return model.Reply{}, nil
		}),
		Recipe: research.Recipe{
			Tools: []agent.Tool{search},
			Writer: func(_ context.Context, _ model.Branch, line string, items []evidence.Item) (string, error) {
				tell("write %s", line)
				return items[0].Quote, nil
			},
			Planner: func(context.Context, string, []evidence.Hit) ([]protocol.Line, error) {
				tell("plan")
				return lines, nil
			},
		},
	}
}

// runUntilKilled prints its steps, and dies at the one that order names.
func runUntilKilled(order string) {
	count := 0
	o := stepping(func(what string) {
		fmt.Println(what)
		if count++; fmt.Sprint(count) == order {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
	})
	o.Project = "."
	h, err := host.Open(context.Background(), o)
	if err == nil {
		_, err = h.Ask(context.Background(), investigation)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func TestAKilledHostResumesWithoutRepeatingFinishedWork(t *testing.T) {
	var whole protocol.Record
	var steps []string
	w := newWorld(t)
	w.with(stepping(func(what string) { steps = append(steps, what) }), func(h *host.Host) { whole = w.ask(h, investigation) })
	if len(whole.Inquiries) != len(lines) || len(whole.Evidence) != len(facts) {
		t.Fatalf("the brief that nothing interrupts is %+v", whole)
	}
	self, err := os.Executable()
	must(t, err)
	for n := range steps {
		w := newWorld(t)
		must(t, os.Mkdir(w.project, 0o755))
		victim := exec.Command(self)
		victim.Dir, victim.Env = w.project, append(os.Environ(), fmt.Sprint(killVariable, "=", n+1))
		out, _ := victim.CombinedOutput()
		before := strings.Split(strings.TrimSpace(string(out)), "\n")
		if len(before) != n+1 || victim.ProcessState.Success() {
			t.Fatalf("the host was not killed at step %d:\n%s", n+1, out)
		}
		// Searches may run side by side, so those at the very end need not have finished.
		finished := before[:n]
		for strings.HasPrefix(before[n], "search") && len(finished) > 0 && strings.HasPrefix(finished[len(finished)-1], "search") {
			finished = finished[:len(finished)-1]
		}
		w.with(stepping(func(what string) {
			if slices.Contains(finished, what) && what != before[n] {
				t.Errorf("killed at %q, and %q is done again", before[n], what)
			}
		}), func(h *host.Host) {
			interrupted, err := h.Library().Interrupted()
			must(t, err)
			resumed, err := h.Resume(t.Context(), "")
			must(t, err)
			if len(interrupted) != 1 || resumed.ID != interrupted[0].ID || resumed.Answer != whole.Answer {
				t.Errorf("killed at %q, %+v resumed as:\n%s\nwant:\n%s", before[n], interrupted, resumed.Answer, whole.Answer)
			}
			if left, _ := h.Library().Interrupted(); len(left) > 0 {
				t.Errorf("still interrupted: %+v", left)
			}
		})
	}
}
