package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/brief"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/research"
	"github.com/fieldnote-go/fieldnote/host/view"
)

var survey = protocol.Ask{Question: overview, Shape: protocol.ShapeSurvey}

func TestStartingTheHostReadsNothingIntoTheRoom(t *testing.T) {
	d := open(t, setup{})
	if err := d.Load(t.Context()); err != nil || d.model.Usage() != (model.Usage{}) {
		t.Errorf("%v, %+v", err, d.model.Usage())
	}
}

func TestAFollowUpExtendsTheTrunk(t *testing.T) {
	long := host.Options{Flags: map[string]string{"instructions.purpose": strings.Repeat("word ", 1000)}}
	d := open(t, setup{options: long})
	first := d.ask(survey)
	follow := protocol.Ask{Question: "Where was Edith Marlow born?", Follow: first.ID}
	second := d.ask(follow)
	turns := d.model.Turns()
	if seen := turns[len(turns)-1].Messages; len(seen) != 3 || !strings.Contains(seen[1].Text, first.Sentences[0].Text) {
		t.Errorf("the follow-up saw %+v", seen)
	}
	if second.ID != first.ID || second.Exchange != 1 || !strings.Contains(second.Answer, "Leith") || second.Stats.PromptTokens > 300 {
		t.Errorf("the follow-up read %d tokens, and gave %+v", second.Stats.PromptTokens, second)
	}

	long.Project = d.project
	if reopened := open(t, setup{options: long}).ask(follow); reopened.Exchange != 2 || reopened.Stats.PromptTokens > 300 {
		t.Errorf("another host read %d tokens for exchange %d", reopened.Stats.PromptTokens, reopened.Exchange)
	}
	if other := open(t, setup{options: long, info: model.Info{Name: "another"}}).ask(follow); other.Stats.PromptTokens < 1000 {
		t.Errorf("other weights read only %d tokens", other.Stats.PromptTokens)
	}
}

func TestANewBriefFreesTheOldTrunkFirst(t *testing.T) {
	d := open(t, setup{info: model.Info{Room: 2000}, options: host.Options{Flags: map[string]string{"instructions.purpose": strings.Repeat("word ", 1100)}}})
	for range 2 {
		if record := d.ask(protocol.Ask{Question: whenOpened}); record.Sentences[0].Check != protocol.Checked || d.model.Usage().Branches != 1 {
			t.Errorf("%+v in %+v", record.Sentences, d.model.Usage())
		}
	}
}

func TestAFailedFollowUpLosesOnlyItsFork(t *testing.T) {
	var broken atomic.Bool
	d := open(t, setup{script: func(ctx context.Context, turn scripted.Turn) (model.Reply, error) {
		if broken.Load() {
			return model.Reply{}, errors.New("the model fell over")
		}
		return scholar(ctx, turn)
	}})
	first := d.ask(protocol.Ask{Question: whenOpened})
	before := d.model.Usage()
	stored, _ := d.Library().Load(first.ID)

	broken.Store(true)
	follow := protocol.Ask{Question: "Where was Edith Marlow born?", Follow: first.ID}
	if record, err := d.try(follow); err == nil || record.Status != protocol.Failed || record.Error != "the model fell over" {
		t.Fatalf("%v: %+v", err, record)
	}
	if after := d.model.Usage(); after.Cells != before.Cells || after.Branches != 1 {
		t.Errorf("the room went from %+v to %+v", before, after)
	}
	t.Run("ASettledBriefIsNeverChangedByALaterFailure", func(t *testing.T) {
		if now, err := d.Library().Load(first.ID); err != nil || !reflect.DeepEqual(now, stored) {
			t.Errorf("%v: %+v", err, now)
		}
	})
	broken.Store(false)
	if record := d.ask(follow); record.Exchange != 1 {
		t.Errorf("the next follow-up is number %d", record.Exchange)
	}
}

func TestOpeningABriefOnlyMovesTheView(t *testing.T) {
	d := open(t, setup{})
	bread := d.ask(protocol.Ask{Question: "Why does bread rise?"})
	asked := len(d.model.Turns())
	record, err := d.drive(survey, func(string, protocol.Event) {
		if _, err := d.Library().Load(bread.ID); err != nil {
			t.Error(err)
		}
	})
	if err != nil || record.Status != protocol.Settled {
		t.Fatal(record.Status, err)
	}
	if seen, _ := json.Marshal(d.model.Turns()[asked:]); strings.Contains(string(seen), "yeast") {
		t.Error("the viewed brief reached the running one")
	}
}

// Promise 26, and the law that after Stop at any step everything is back at its baseline.
func TestPromise26StopAtAnyStepFreesEverything(t *testing.T) {
	var steps, stopAt, calls atomic.Int64
	var d *desk
	step := func(ctx context.Context) {
		if steps.Add(1) == stopAt.Load() {
			d.send(protocol.Stop{Brief: d.Hub().Snapshot().Run.Brief})
			<-ctx.Done()
		}
	}
	counting := agent.Hook{
		BeforeCall: func(ctx context.Context, _ *agent.Step) error {
			calls.Add(1)
			defer calls.Add(-1)
			step(ctx)
			return nil
		},
		AfterAdmit: func(ctx context.Context, _ *agent.Step) { step(ctx) },
	}
	d = open(t, setup{info: model.Info{Moves: 1}, options: host.Options{Recipe: research.Recipe{Hooks: []agent.Hook{counting}}},
		script: func(ctx context.Context, turn scripted.Turn) (model.Reply, error) {
			step(ctx)
			return scholar(ctx, turn)
		}})
	quick := protocol.Ask{Question: overview, Shape: protocol.ShapeInvestigate, Depth: protocol.Quick}
	d.ask(quick)
	total, goroutines := steps.Load(), runtime.NumGoroutine()
	for n := range total {
		steps.Store(0)
		stopAt.Store(n + 1)
		if record, err := d.try(quick); !errors.Is(err, brief.ErrStopped) || record.Status != protocol.Stopped {
			t.Fatalf("stopped at step %d of %d: %s, %v", n+1, total, record.Status, err)
		}
		if d.wantEmptyRoom(); calls.Load() != 0 {
			t.Fatalf("%d calls outlived the stop at step %d", calls.Load(), n+1)
		}
	}
	for range 500 {
		if runtime.NumGoroutine() <= goroutines {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	if now := runtime.NumGoroutine(); now > goroutines || total < 10 {
		t.Errorf("%d goroutines became %d over %d stops", goroutines, now, total)
	}
	stopAt.Store(0)
	d.ask(quick)
}

func TestABriefStoppedBeforeItHadEvidenceLeavesNothing(t *testing.T) {
	wait := agent.Hook{BeforeCall: func(ctx context.Context, _ *agent.Step) error { <-ctx.Done(); return ctx.Err() }}
	d := open(t, setup{options: host.Options{Recipe: research.Recipe{Hooks: []agent.Hook{wait}}}})
	_, err := d.drive(protocol.Ask{Question: whenOpened}, func(id string, e protocol.Event) {
		if _, ok := e.(protocol.Accepted); ok {
			d.send(protocol.Stop{Brief: id})
		}
	})
	if !errors.Is(err, brief.ErrStopped) {
		t.Fatal(err)
	}
	d.wantNothingKept()
}

func TestAFolderWithoutAWholeRecordIsNotABrief(t *testing.T) {
	d := open(t, setup{})
	record := d.ask(protocol.Ask{Question: whenOpened})
	if err := os.Truncate(filepath.Join(d.Library().Dir(), record.ID, "report.json"), 40); err != nil {
		t.Fatal(err)
	}
	if _, err := d.try(protocol.Ask{Question: whenOpened, Follow: record.ID}); err == nil {
		t.Error("half a record was followed up")
	}
}

func TestTwoHostsNeverTakeTheSameID(t *testing.T) {
	project := t.TempDir()
	var asking sync.WaitGroup
	hosts := []*desk{open(t, setup{options: host.Options{Project: project}}), open(t, setup{options: host.Options{Project: project}})}
	for _, d := range hosts {
		asking.Go(func() {
			for range 4 {
				if _, err := d.try(protocol.Ask{Question: whenOpened}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	asking.Wait()
	if listing, err := hosts[0].Library().List(); err != nil || len(listing.Briefs) != 8 {
		t.Errorf("%v: %+v", err, listing)
	}
}

func TestNoRoomAndNoEvidenceAreToldApart(t *testing.T) {
	d := open(t, setup{info: model.Info{Room: 1000}})
	record, err := d.try(protocol.Ask{Question: whenOpened + strings.Repeat(" Really?", 900)})
	if !errors.Is(err, model.ErrNoRoom) || record.Status != protocol.Failed || !strings.Contains(record.Error, "shorten it") {
		t.Errorf("a long question ended %s: %v", record.Status, err)
	}
	record, err = d.try(protocol.Ask{Question: "Who composed the opera Carmen?"})
	if err != nil || record.Status != protocol.NothingFound || !strings.Contains(record.Answer, "search: Who composed") || len(d.model.Turns()) > 0 {
		t.Errorf("an off-topic question ended %s: %v\n%s", record.Status, err, record.Answer)
	}
	d.wantEmptyRoom()
	d.wantNothingKept()
}

func TestCitationsWorkTheSameInRecoveredSections(t *testing.T) {
	flood := tool("flood", "", func(context.Context, json.RawMessage) (agent.Result, error) {
		return agent.Result{}, errors.New(strings.Repeat("x ", 600))
	})
	d := open(t, setup{info: model.Info{Room: 1200, Moves: 5}, options: host.Options{Recipe: research.Recipe{Tools: []agent.Tool{flood}}},
		script: func(ctx context.Context, turn scripted.Turn) (model.Reply, error) {
			if turn.Request.Calling == model.NoCalls {
				return scholar(ctx, turn)
			}
			reply := call("flood", "{}")
			reply.Calls = append(reply.Calls, reply.Calls[0], reply.Calls[0])
			return reply, nil
		}})
	record := d.ask(protocol.Ask{Question: whenOpened})
	if !hasMark(record, protocol.MarkUnfinishedLine, "out of room") || record.Sentences[0].Check != protocol.Checked {
		t.Errorf("%+v\n%+v", record.Marks, record.Sentences)
	}
	wantSound(t, record)
}

func TestNoEventCarriesASecret(t *testing.T) {
	const secret = "tvly-canary-0123"
	t.Setenv("TAVILY_API_KEY", secret)
	d := open(t, setup{options: host.Options{Dev: true}})
	if _, err := d.drive(survey, func(_ string, e protocol.Event) {
		if _, ok := e.(protocol.Started); ok {
			d.send(protocol.SetSetting{Key: secretKey(d), Value: secret})
		}
	}); err != nil {
		t.Fatal(err)
	}
	events, _ := json.Marshal(d.events)
	if strings.Contains(string(events), secret) || len(eventsOf[protocol.Prompted](d)) == 0 || len(eventsOf[protocol.Measured](d)) == 0 {
		t.Errorf("%s", events)
	}
}

func secretKey(d *desk) string {
	for _, s := range d.Config().Settings() {
		if s.Secret {
			return s.Key
		}
	}
	return ""
}

func TestASnapshotPlusLaterEventsEqualsTheWholeFold(t *testing.T) {
	d := open(t, setup{})
	type reader struct {
		state view.State
		sub   *view.Subscription
	}
	var readers []reader
	if _, err := d.drive(survey, func(string, protocol.Event) {
		state, sub := d.Hub().Subscribe()
		readers = append(readers, reader{state, sub})
	}); err != nil {
		t.Fatal(err)
	}
	whole := d.Hub().Snapshot()
	for _, r := range readers {
		for r.state.Seq < whole.Seq {
			update, err := r.sub.Next(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			for _, entry := range update.Entries {
				r.state.Fold(entry)
			}
		}
		if !reflect.DeepEqual(r.state, whole) {
			t.Fatalf("got %+v, want %+v", r.state.Run, whole.Run)
		}
	}
}

func TestEverySystemPromptCarriesTheFrame(t *testing.T) {
	d := open(t, setup{info: model.Info{Moves: 1}, options: host.Options{Flags: map[string]string{"instructions.purpose": "PURPOSE", "instructions.answers": "ANSWERS"}}})
	prompts := filepath.Join(d.project, "prompts")
	write := func(name, text string) {
		if err := errors.Join(os.MkdirAll(prompts, 0o755), os.WriteFile(filepath.Join(prompts, name), []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	write("spine.system.md", "My own spine.")
	for _, frame := range []string{"FIRST", "SECOND"} {
		write("frame.md", frame+" {{.Purpose}}")
		asked := len(d.model.Turns())
		d.ask(survey)
		for _, turn := range d.model.Turns()[asked:] {
			forReader := turn.Request.Schema == nil && turn.Request.Calling == model.NoCalls
			if turn.System != frame+" PURPOSE\n\nMy own spine." || strings.Contains(turn.Last(), "ANSWERS") != forReader {
				t.Errorf("system %q, then %q", turn.System, turn.Last())
			}
		}
	}
	write("frame.md", "{{.Porpoise}}")
	if _, err := d.try(survey); err == nil || !strings.Contains(err.Error(), "frame.md") {
		t.Errorf("a broken prompt gave %v", err)
	}
}
