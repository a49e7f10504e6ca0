package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/brief"
	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/research"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// except is the scholar, but for the turns that odd takes.
func except(odd func(context.Context, scripted.Turn) (model.Reply, bool)) scripted.Script {
	return func(ctx context.Context, turn scripted.Turn) (model.Reply, error) {
		if reply, taken := odd(ctx, turn); taken {
			return reply, context.Cause(ctx)
		}
		return scholar(ctx, turn)
	}
}

func planning(replies ...model.Reply) scripted.Script {
	var n atomic.Int64
	return except(func(_ context.Context, turn scripted.Turn) (model.Reply, bool) {
		if turn.Request.Schema == nil {
			return model.Reply{}, false
		}
		return replies[min(int(n.Add(1)), len(replies))-1], true
	})
}

// stuckOn never finishes writing one line.
func stuckOn(line string) scripted.Script {
	return except(func(ctx context.Context, turn scripted.Turn) (model.Reply, bool) {
		if writes(turn, line) {
			<-ctx.Done()
		}
		return model.Reply{}, writes(turn, line)
	})
}

func linesOf(record protocol.Record) (lines []string) {
	for _, q := range record.Inquiries {
		lines = append(lines, q.Line)
	}
	return lines
}

func TestAnAskFollowsTheLeadToASecondFile(t *testing.T) {
	record := open(t, setup{info: model.Info{Small: true}}).ask(protocol.Ask{Question: "In what town did the woman who designed the Harbour Bridge grow up?"})
	if steps := record.Inquiries[0].Steps; !strings.Contains(record.Answer, "born in Leith") || !strings.HasPrefix(steps[1].Input, "Edith Marlow") {
		t.Errorf("%s\n%+v", record.Answer, steps)
	}
	wantSound(t, record)
}

func TestEveryShapeGivesEachSectionItsOwnEvidence(t *testing.T) {
	for _, small := range []bool{false, true} {
		for _, shape := range []protocol.Shape{protocol.ShapeSurvey, protocol.ShapeInvestigate} {
			d := open(t, setup{info: model.Info{Small: small}})
			record := d.ask(protocol.Ask{Question: overview, Shape: shape})
			if len(headingsOf(record)) != 4 || record.Sentences[0].Heading != "" || !strings.Contains(record.Sentences[0].Text, "Harbour Bridge") {
				t.Errorf("small %v, %s:\n%s", small, shape, record.Answer)
			}
			wantSound(t, record)
			for _, turn := range d.model.Turns() {
				if knows := strings.Contains(turn.Last(), "Found so far on Steel arch"); writes(turn, "Grey paint") && knows != (shape == protocol.ShapeInvestigate) {
					t.Errorf("%s: the third line saw %q", shape, turn.Last())
				}
			}
			if d.model.Usage().Branches != 1 {
				t.Errorf("%s left %+v", shape, d.model.Usage())
			}
		}
	}
}

func TestTheSpineIsReadOnceWhateverTheNumberOfLines(t *testing.T) {
	const words = 3000
	read := func(purpose string) int {
		d := open(t, setup{info: model.Info{Room: 32768}, options: host.Options{Flags: map[string]string{"instructions.purpose": purpose}}})
		return d.ask(protocol.Ask{Question: overview, Shape: protocol.ShapeSurvey, Depth: protocol.Thorough}).Stats.PromptTokens
	}
	purpose := t.TempDir() + strings.Repeat(" word", words) // no other run has kept this spine
	if extra := read(purpose) - read(""); extra < words*9/10 || extra > words*11/10 {
		t.Errorf("%d more words on the spine cost %d tokens", words, extra)
	}
	if again := read(purpose) - read(""); again > words/10 {
		t.Errorf("a later host read %d tokens of a spine that was kept", again)
	}
}

func TestAThoroughSurveySettlesInASmallRoom(t *testing.T) {
	for _, info := range []model.Info{{Room: 4096, Moves: 3}, {Room: 1200}, {Seats: 4}} {
		record := open(t, setup{info: info}).ask(protocol.Ask{Question: overview, Shape: protocol.ShapeSurvey, Depth: protocol.Thorough})
		if len(record.Inquiries) != 6 || hasMark(record, protocol.MarkUnfinishedLine, "out of room") || len(headingsOf(record)) < 4 {
			t.Errorf("%+v: %+v\n%s", info, record.Marks, record.Answer)
		}
		wantSound(t, record)
	}
}

func TestABadPlanIsRepaired(t *testing.T) {
	for name, c := range map[string]struct {
		plan model.Reply
		want []string
	}{
		"repeats, blanks and strays go": {planOf(nil, "Steel arch", "", "The steel arch!", "Quantum gravity", "Toll charges"), []string{"Steel arch", "Toll charges"}},
		"a cut plan keeps whole lines":  {model.Reply{Text: `{"readings":[],"lines":[{"text":"Grey paint","source":"nowhere"},{"text":"Tr`}, []string{"Grey paint"}},
	} {
		if got := linesOf(open(t, setup{script: planning(c.plan)}).ask(survey)); !slices.Equal(got, c.want) {
			t.Errorf("%s: %q", name, got)
		}
	}
	d := open(t, setup{script: planning(model.Reply{Text: "banana banana"})})
	if got := linesOf(d.ask(survey)); len(got) != 4 || !slices.Contains(headings, got[0]) {
		t.Errorf("nonsense gave %q, not the notes' own headings", got)
	}
	if got := linesOf(d.ask(protocol.Ask{Question: "Why does bread rise?", Shape: protocol.ShapeSurvey})); !slices.Equal(got, []string{"Why does bread rise?"}) {
		t.Errorf("one passage gave %q, not the question", got)
	}
}

func TestNothingRunsUntilTheReaderAcceptsTheOutlineAsEdited(t *testing.T) {
	d := open(t, setup{})
	reviewed := survey
	reviewed.Review = true
	edited := []protocol.Line{{Text: "Storm damage"}, {Text: "Steel arch"}}
	record, err := d.drive(reviewed, func(id string, e protocol.Event) {
		outline, ok := e.(protocol.Outlined)
		switch {
		case !ok || outline.Drafting:
		case outline.Revision == 1:
			d.send(protocol.EditOutline{Brief: id, Revision: 1, Lines: edited, Shape: protocol.ShapeInvestigate})
			d.send(protocol.EditOutline{Brief: id, Revision: 1, Lines: edited[:1]})
			d.send(protocol.Accept{Brief: id, Revision: 1})
			d.send(protocol.Accept{Brief: "another", Revision: 2})
		default:
			if len(d.model.Turns()) != 1 {
				t.Error("work began before the outline was accepted")
			}
			d.send(protocol.Accept{Brief: id, Revision: 2})
			d.send(protocol.Accept{Brief: id, Revision: 2})
			d.send(protocol.EditOutline{Brief: id, Revision: 2, Lines: edited[:1]})
		}
	})
	outlines := eventsOf[protocol.Outlined](d)
	if err != nil || !slices.Equal(linesOf(record), []string{"Storm damage", "Steel arch"}) || record.Shape != protocol.ShapeInvestigate ||
		len(eventsOf[protocol.Accepted](d)) != 1 || !outlines[0].Drafting || len(outlines[0].Lines) != 1 || len(eventsOf[protocol.Probed](d)) != 1 {
		t.Errorf("%v: %q as %s, after %+v", err, linesOf(record), record.Shape, outlines)
	}
}

func TestThePlannerAsksWhichReadingIsMeant(t *testing.T) {
	script := func() scripted.Script {
		return planning(planOf([]string{"the structure", "the card game"}, "Steel arch", "Grey paint"), planOf(nil, "Toll charges", "Tram tracks"))
	}
	if record := open(t, setup{script: script()}).ask(survey); record.Reading != "the structure" || linesOf(record)[0] != "Steel arch" {
		t.Errorf("with nobody to ask: %q, %q", record.Reading, linesOf(record))
	}
	d := open(t, setup{script: script()})
	record, err := d.drive(protocol.Ask{Question: overview, Shape: protocol.ShapeSurvey, Review: true}, func(id string, e protocol.Event) {
		if _, ok := e.(protocol.Questioned); ok {
			d.send(protocol.Clarify{Brief: id, Reply: "its traffic"})
			d.send(protocol.Clarify{Brief: id, Reply: "its traffic"})
		} else if o, ok := e.(protocol.Outlined); ok && !o.Drafting {
			d.send(protocol.Accept{Brief: id, Revision: o.Revision})
		}
	})
	turns := d.model.Turns()
	if err != nil || linesOf(record)[0] != "Toll charges" || strings.Count(turns[len(turns)-1].Last(), "its traffic") != 1 {
		t.Errorf("%v: %q; the settler read %q", err, linesOf(record), turns[len(turns)-1].Last())
	}
}

func TestTheReaderDropsALineOrClosesEarly(t *testing.T) {
	whenStuck := func(d *desk, command func(id string) protocol.Command) protocol.Record {
		finished := 0
		record, err := d.drive(survey, func(id string, e protocol.Event) {
			if _, ok := e.(protocol.Finished); ok {
				if finished++; finished == 3 {
					d.send(command(id))
				}
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		wantSound(t, record)
		return record
	}
	d := open(t, setup{script: stuckOn("Toll charges")})
	dropped := whenStuck(d, func(id string) protocol.Command { return protocol.DropLine{Brief: id, Line: 1} })
	if dropped.Status != protocol.Settled || dropped.Inquiries[1].Status != protocol.Dropped || len(headingsOf(dropped)) != 3 {
		t.Errorf("dropped: %s\n%s", dropped.Status, dropped.Answer)
	}
	closed := whenStuck(d, func(id string) protocol.Command { return protocol.Close{Brief: id} })
	if closed.Status != protocol.ClosedEarly || !hasMark(closed, protocol.MarkEndedEarly, "") || len(closed.Evidence) == 0 {
		t.Errorf("closed: %s\n%s", closed.Status, closed.Answer)
	}
	timed := survey
	timed.Seconds = 0.5
	if record, err := d.try(timed); err != nil || record.Status != protocol.ClosedEarly && record.Status != protocol.NothingFound {
		t.Errorf("past its deadline: %s, %v", record.Status, err)
	}
}

func TestAHeldRunWaitsAndGoesOn(t *testing.T) {
	var d *desk
	var held atomic.Bool
	var first atomic.Bool
	watch := agent.Hook{AfterAdmit: func(context.Context, *agent.Step) {
		if !first.Swap(true) {
			held.Store(true)
			d.send(protocol.Hold{Brief: d.Hub().Snapshot().Run.Brief, Held: true})
		}
	}, BeforeCall: func(context.Context, *agent.Step) error {
		if held.Load() {
			t.Error("a call was made during the hold")
		}
		return nil
	}}
	d = open(t, setup{options: host.Options{Recipe: research.Recipe{Hooks: []agent.Hook{watch}}}})
	record, err := d.drive(protocol.Ask{Question: whenOpened}, func(id string, e protocol.Event) {
		if e == (protocol.Held{Held: true}) {
			if _, _, err := d.Search(t.Context(), protocol.Ask{Question: "?"}, 1); err != nil { // lets the run get as far as it can
				t.Error(err)
			}
			held.Store(false)
			d.send(protocol.Hold{Brief: id})
		}
	})
	if err != nil || record.Status != protocol.Settled || len(eventsOf[protocol.Held](d)) != 2 {
		t.Errorf("%s, %v", record.Status, err)
	}
}

func TestASecondQuestionReplacesARunOnlyWhenAskedTo(t *testing.T) {
	d := open(t, setup{script: stuckOn("Toll charges")})
	first, err := d.Start(survey)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := d.Start(protocol.Ask{Question: whenOpened}); !errors.Is(err, protocol.ErrBusy) {
		t.Errorf("got %v", err)
	}
	second, err := d.Ask(t.Context(), protocol.Ask{Question: whenOpened, Replace: true})
	if _, stopped := first.Wait(t.Context()); err != nil || second.Status != protocol.Settled || !errors.Is(stopped, brief.ErrStopped) {
		t.Errorf("%v, %v", err, stopped)
	}
}

func TestAModelThatMisbehavesCostsAtMostItsLine(t *testing.T) {
	for name, reply := range map[string]model.Reply{
		"loops":       {Text: strings.Repeat("A car paid sixpence. ", 500)},
		"stops early": {},
		"babbles":     {Text: "zzk 77 \x1b[2J [E99] <|im_end|> http://evil.test/1"},
	} {
		record := open(t, setup{script: except(func(_ context.Context, turn scripted.Turn) (model.Reply, bool) {
			return reply, writes(turn, "Toll charges")
		})}).ask(survey)
		if len(headingsOf(record)) != 4 || strings.Contains(record.Answer, "evil") || record.Stats.GeneratedTokens > 600 {
			t.Errorf("%s, for %d tokens:\n%s", name, record.Stats.GeneratedTokens, record.Answer)
		}
		wantSound(t, record)
	}
	record := open(t, setup{script: func(ctx context.Context, turn scripted.Turn) (model.Reply, error) {
		if writes(turn, "Toll charges") {
			return model.Reply{}, errors.New("the model fell over")
		}
		return scholar(ctx, turn)
	}}).ask(survey)
	if !hasMark(record, protocol.MarkUnfinishedLine, "fell over") || len(headingsOf(record)) != 4 {
		t.Errorf("%+v\n%s", record.Marks, record.Answer)
	}
}

func TestSettlingEditsUnlessToldToRewrite(t *testing.T) {
	const anew = "It opened in 1932 [E1].\n## Money\nToll charges paid off the loan. A car paid sixpence.\n## Build\nThe steel arch spans 503 metres. Grey paint was chosen."
	for mode, want := range map[string]string{"edit": "Steel arch", "rewrite": "Money"} {
		record := open(t, setup{options: host.Options{Flags: map[string]string{"settle": mode}}, script: except(func(_ context.Context, turn scripted.Turn) (model.Reply, bool) {
			return model.Reply{Text: anew}, strings.Contains(turn.Last(), "Write the whole brief")
		})}).ask(survey)
		if headingsOf(record)[0] != want {
			t.Errorf("%s:\n%s", mode, record.Answer)
		}
		wantSound(t, record)
	}
}

func TestALineWithoutEvidenceStaysOpen(t *testing.T) {
	planner := func(context.Context, string, []evidence.Hit) ([]protocol.Line, error) {
		return []protocol.Line{{Text: "Steel arch"}, {Text: "Grey paint"}, {Text: "Toll charges"}}, nil
	}
	record := open(t, setup{options: host.Options{Recipe: research.Recipe{Planner: planner}}, script: except(func(_ context.Context, turn scripted.Turn) (model.Reply, bool) {
		return model.Reply{Text: "Nothing."}, writes(turn, "Toll charges")
	})}).ask(survey)
	if !strings.HasSuffix(record.Answer, "## Still open\n\n- Toll charges *(unchecked)*") || record.Inquiries[2].Status != protocol.NothingFound {
		t.Error(record.Answer)
	}
}

func TestTheModelsOwnCallsPassTheGuards(t *testing.T) {
	for scope, blocked := range map[string]bool{"": true, "off": false} {
		var moves atomic.Int64
		var flags map[string]string
		if scope != "" {
			flags = map[string]string{"defaults.guards.query_dedup.scope": scope}
		}
		d := open(t, setup{info: model.Info{Moves: 3}, options: host.Options{Flags: flags}, script: except(func(_ context.Context, turn scripted.Turn) (model.Reply, bool) {
			return call("search", `{"query":"yeast bread"}`), turn.Request.Calling == model.MayCall && moves.Add(1) <= 2
		})})
		steps := d.ask(protocol.Ask{Question: whenOpened}).Inquiries[0].Steps
		own, again := steps[len(steps)-2], steps[len(steps)-1]
		seen, _ := json.Marshal(d.model.Turns()[2].Messages)
		if !own.ByModel || own.Admitted != 1 || (again.Blocked != "") != blocked || strings.Count(string(seen), "yeast gives off") != 1 {
			t.Errorf("scope %q: %+v then %+v; the model read %s", scope, own, again, seen)
		}
	}
}

func TestHooksSeeEveryMoveInOrderAndCanSendASectionBack(t *testing.T) {
	var order []string
	at := func(point string) func(context.Context, *agent.Step) error {
		return func(context.Context, *agent.Step) error { order = append(order, point); return nil }
	}
	only := agent.Tool{Name: "only", Role: agent.Search, Argument: "q", Guards: []agent.Hook{{BeforeCall: at("guard")}},
		Run: func(context.Context, json.RawMessage) (agent.Result, error) {
			return agent.Result{Passages: []sdk.Passage{{Text: "The bridge is grey.", Title: "Bridge", URI: "note:1"}}}, nil
		}}
	hook := agent.Hook{BeforeCall: at("before"), AfterCall: at("after"), BeforeAdmit: at("admit"),
		AfterAdmit: func(context.Context, *agent.Step) { order = append(order, "admitted") },
		Offer: func(context.Context, *agent.Agent, string) error {
			if order = append(order, "offer"); len(order) == 6 {
				return errors.New("say it again")
			}
			return nil
		}}
	d := open(t, setup{options: host.Options{Recipe: research.Recipe{Tools: []agent.Tool{only}, Hooks: []agent.Hook{hook}}}})
	d.ask(protocol.Ask{Question: "bridge grey", Sources: []string{"documents"}})
	// The third offer follows the evidence floor's one refusal, which costs no second writing.
	turns := d.model.Turns()
	if want := "guard before after admit admitted offer offer offer"; strings.Join(order, " ") != want || len(turns) != 2 || !strings.Contains(turns[1].Last(), "say it again") {
		t.Errorf("got %q in %d turns", order, len(turns))
	}
}

func TestASmallModelReachesAnInstalledToolOnlyWhenItIsAskedFor(t *testing.T) {
	tide := tool("tide", "The time of high water today", func(context.Context, json.RawMessage) (agent.Result, error) {
		return agent.Result{Text: "High water is at 14:05."}, nil
	})
	d := open(t, setup{info: model.Info{Small: true}, options: host.Options{Recipe: research.Recipe{Tools: []agent.Tool{tide}}},
		script: except(func(_ context.Context, turn scripted.Turn) (model.Reply, bool) {
			return call("tide", "{}"), turn.Request.Calling == model.MustCall
		})})
	if d.ask(protocol.Ask{Question: whenOpened}); len(d.model.Turns()[0].Tools) > 0 {
		t.Errorf("it was told of %v", d.model.Turns()[0].Tools)
	}
	if record := d.ask(protocol.Ask{Question: "When is high water?"}); record.Evidence[0].URI != "tool:tide" {
		t.Errorf("%+v", record.Evidence)
	}
}

func TestResumeRepeatsNoFinishedLineOrSearch(t *testing.T) {
	d := open(t, setup{script: stuckOn("Toll charges")})
	finished := 0
	stopped, _ := d.drive(survey, func(id string, e protocol.Event) {
		if _, ok := e.(protocol.Finished); ok {
			if finished++; finished == 3 {
				d.send(protocol.Stop{Brief: id})
			}
		}
	})
	next := open(t, setup{options: host.Options{Project: d.project}})
	record, err := next.Resume(t.Context(), "")
	if err != nil || record.ID != stopped.ID || len(headingsOf(record)) != 4 || len(next.model.Turns()) != 2 {
		t.Errorf("%v after %d turns:\n%s", err, len(next.model.Turns()), record.Answer)
	}
	wantSound(t, record)
}

func TestThePaceIsLearnedFromEarlierBriefs(t *testing.T) {
	d := open(t, setup{})
	if got := d.Estimate(protocol.ShapeAsk, protocol.Standard); got != 0 {
		t.Errorf("before any brief: %v", got)
	}
	took := d.ask(protocol.Ask{Question: whenOpened}).Stats.Seconds
	same, larger := d.Estimate(protocol.ShapeAsk, protocol.Standard).Seconds(), d.Estimate(protocol.ShapeSurvey, protocol.Standard).Seconds()
	if same < took*0.99 || same > took*1.01 || larger < 3*same {
		t.Errorf("a brief of %v s gives %v and %v", took, same, larger)
	}
}

func TestTheBestEvidenceIsLeftToTheLines(t *testing.T) {
	d := open(t, setup{script: planning(planOf(nil, "Yeast", "A loaf bakes"))})
	record := d.ask(protocol.Ask{Question: "Why does bread rise, and how long does a loaf bake?", Shape: protocol.ShapeSurvey})
	if !strings.Contains(record.Answer, "yeast") || strings.Contains(record.Answer, "Still open") {
		t.Error(record.Answer)
	}
}

func TestClosingKeepsTheSearchesThatHadFinished(t *testing.T) {
	var d *desk
	var found atomic.Bool
	slow := agent.Tool{Name: "slow", Role: agent.Search, Argument: "q", Run: func(ctx context.Context, _ json.RawMessage) (agent.Result, error) {
		<-ctx.Done()
		return agent.Result{}, ctx.Err()
	}}
	closer := agent.Hook{BeforeAdmit: func(context.Context, *agent.Step) error {
		if !found.Swap(true) {
			d.send(protocol.Close{Brief: d.Hub().Snapshot().Run.Brief})
		}
		return nil
	}}
	d = open(t, setup{options: host.Options{Recipe: research.Recipe{Tools: []agent.Tool{slow}, Hooks: []agent.Hook{closer}}}})
	for _, shape := range protocol.Shapes {
		found.Store(false)
		if record, err := d.try(protocol.Ask{Question: whenOpened, Shape: shape}); err != nil || record.Status != protocol.ClosedEarly || !strings.Contains(record.Answer, "1932") {
			t.Errorf("%s ended %s, %v: %s", shape, record.Status, err, record.Answer)
		}
	}
}

func TestAQuoteThatLooksLikeAHeadingDoesNotEndTheHost(t *testing.T) {
	ferry := agent.Tool{Name: "ferry", Role: agent.Search, Argument: "q", Run: func(context.Context, json.RawMessage) (agent.Result, error) {
		return agent.Result{Passages: []sdk.Passage{{Title: "Ferry", URI: "note:1", Text: "- # of ferry stops is nine."}}}, nil
	}}
	d := open(t, setup{info: model.Info{Small: true}, options: host.Options{Recipe: research.Recipe{Tools: []agent.Tool{ferry}}}})
	if record, err := d.try(protocol.Ask{Question: "Tell me about the ferry", Sources: []string{"documents"}}); err != nil || len(d.model.Turns()) != 1 {
		t.Errorf("%s after %d turns: %v", record.Status, len(d.model.Turns()), err)
	}
}
