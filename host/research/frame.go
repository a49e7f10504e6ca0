package research

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// An Outline is the plan as it was accepted.
type Outline struct {
	Lines []protocol.Line `json:"lines"`
	Shape protocol.Shape  `json:"shape"`
	// Reading is the sense taken of a question that had two.
	Reading string `json:"reading,omitempty"`
	// Private is set when the lines may hold private words that no reader has seen.
	Private bool `json:"private,omitempty"`
}

// frame gives the accepted outline. An Ask has one line, the question, and no planning.
func (r *Run) frame(ctx context.Context) (Outline, error) {
	outline, resumed := r.Journal.outline()
	if r.Ask.Shape == protocol.ShapeAsk {
		outline = Outline{Shape: protocol.ShapeAsk}
	} else {
		planning, done := r.Controls.begin(ctx, protocol.Planner)
		defer done()
		err := r.probeSources(planning)
		if err == nil && !resumed {
			if outline, err = r.plan(planning); err == nil {
				r.Journal.note(Entry{Outline: &outline})
			}
		}
		if err == nil && resumed {
			err = r.readReading(planning, outline.Reading)
		}
		if errors.Is(context.Cause(planning), errClosed) {
			if err = r.probe.salvage(ctx); !resumed {
				outline = Outline{Shape: r.Ask.Shape}
			}
		}
		if err != nil {
			return outline, err
		}
	}
	if len(outline.Lines) == 0 || outline.Shape == protocol.ShapeAsk {
		outline.Lines = []protocol.Line{{Text: r.Ask.Question}}
	}
	for _, line := range outline.Lines {
		if !outline.Private {
			r.cohort.fromReader(line.Text)
		}
	}
	r.Emit(protocol.Accepted{Lines: outline.Lines, Shape: outline.Shape})
	r.setAsideIntroduction(len(outline.Lines))
	return outline, nil
}

// probeSources searches each source for the question, through the same hooks as any move.
func (r *Run) probeSources(ctx context.Context) error {
	q := r.newInquiry(protocol.Planner, protocol.Line{Text: r.Ask.Question}, nil)
	r.probe, q.scouting, q.pool.Claims = q, true, nil
	q.hostMoves = []func() []model.Call{q.opening, func() []model.Call {
		if best := q.pool.Best(); len(best) > 0 && q.pool.Query == "" {
			// A document's opening says what to look for in the rest of it.
			var calls []model.Call
			for _, t := range q.toolsFor(agent.Search, documents) {
				calls = q.search(calls, t, keywords(best[0].Text))
			}
			return calls
		} else if len(best) > 0 {
			return q.readSnippets()
		}
		return q.readAttachments(q.readSnippets())
	}}
	if _, err := q.agent.Run(ctx); err != nil {
		return err
	}
	for _, s := range r.Sources {
		probed := protocol.Probed{Source: s.Name, Holds: s.Holds}
		for _, hit := range q.pool.Best() {
			if hit.Source == s.Name && !slices.Contains(probed.Titles, hit.Title) && len(probed.Titles) < 5 {
				probed.Titles = append(probed.Titles, hit.Title)
			}
		}
		if i := slices.IndexFunc(q.agent.Steps, func(step *agent.Step) bool { return step.Tool.Source == s.Name && step.Err != nil }); i >= 0 {
			probed.Error = q.agent.Steps[i].Err.Error()
		}
		r.Emit(probed)
	}
	return nil
}

// plan drafts an outline, settles which reading is meant, and waits for the reader if there is one.
func (r *Run) plan(ctx context.Context) (Outline, error) {
	outline := Outline{Shape: r.Ask.Shape, Private: r.private() && !r.Ask.Review}
	drafted, err := r.draftOutline(ctx)
	if err == nil && len(drafted.Readings) > 1 {
		outline.Reading = protocol.OneLine(drafted.Readings[0])
		if r.Ask.Review {
			if outline.Reading, err = r.Controls.ask(ctx, protocol.Questioned{Question: "Which do you mean?", Readings: drafted.Readings}); err != nil {
				return outline, err
			}
			r.cohort.fromReader(outline.Reading)
		}
		err = r.readReading(ctx, outline.Reading)
		if err == nil && r.Ask.Review {
			drafted, err = r.draftOutline(ctx)
		}
	}
	if err != nil {
		return outline, err
	}
	shown := protocol.Outlined{Revision: 1, Lines: r.repair(drafted.Lines), Shape: outline.Shape}
	if r.Ask.Review {
		shown, err = r.Controls.review(ctx, shown)
	} else {
		r.Emit(shown)
	}
	outline.Lines, outline.Shape = r.route(shown.Lines), shown.Shape
	return outline, err
}

type plan struct {
	Readings []string        `json:"readings"`
	Lines    []protocol.Line `json:"lines"`
}

// draftOutline asks the recipe's planner or the model. A small model is not asked: repair draws its outline from the probes.
func (r *Run) draftOutline(ctx context.Context) (drafted plan, err error) {
	r.Emit(protocol.Working{Line: protocol.Planner, Verb: "Drafting the outline"})
	hits := r.probe.pool.Best()
	if r.Recipe.Planner != nil {
		drafted.Lines, err = r.Recipe.Planner(ctx, r.Ask.Question, hits)
		return drafted, err
	}
	if r.Model.Info().Small {
		return drafted, nil
	}
	drafted, err = r.askPlanner(ctx, hits[:min(len(hits), r.limits.passages)])
	if errors.Is(err, model.ErrNoRoom) {
		return plan{}, nil
	}
	return drafted, err
}

// plannedLine finds the whole lines in a plan that is still being written, or was cut short.
var plannedLine = regexp.MustCompile(`\{\s*"(?:text|source)"(?:[^"{}]|"(?:[^"\\]|\\.)*")*\}`)

func plannedLines(written string) []protocol.Line {
	var lines []protocol.Line
	for _, object := range plannedLine.FindAllString(written, -1) {
		var line protocol.Line
		if json.Unmarshal([]byte(object), &line) == nil {
			lines = append(lines, line)
		}
	}
	return lines
}

func (r *Run) askPlanner(ctx context.Context, hits []evidence.Hit) (plan, error) {
	const tokensPerLine = 40
	fork, err := r.trunk.Fork(ctx)
	if err != nil {
		return plan{}, err
	}
	defer fork.Prune()
	if err := r.tell(ctx, protocol.Planner, fork, promptData{Lines: r.limits.lines, Hits: hits}, "plan.system", "plan.user"); err != nil {
		return plan{}, err
	}
	var written strings.Builder
	req := model.Request{MaxTokens: (r.limits.lines + 2) * tokensPerLine, Think: r.limits.think, Seed: r.Ask.Seed, Schema: r.planSchema()}
	req.OnToken = func(t model.Token) {
		if t.Thinking {
			return
		}
		if written.WriteString(t.Text); strings.Contains(t.Text, "}") {
			r.Emit(protocol.Outlined{Lines: r.route(plannedLines(written.String())), Shape: r.Ask.Shape, Drafting: true})
		}
	}
	reply, err := fork.Generate(ctx, req)
	var drafted plan
	_ = json.Unmarshal([]byte(reply.Text), &drafted) // a plan that was cut short still has its whole lines
	drafted.Lines = plannedLines(reply.Text)
	if len(drafted.Readings) > 1 && text.Key(drafted.Readings[0]) == text.Key(drafted.Readings[1]) {
		drafted.Readings = nil
	}
	return drafted, err
}

func (r *Run) planSchema() json.RawMessage {
	names := []string{"any"}
	for _, s := range r.Sources {
		names = append(names, s.Name)
	}
	sources, _ := json.Marshal(names) // strings and numbers always encode
	lines, _ := json.Marshal(r.limits.lines)
	return json.RawMessage(`{"type":"object","required":["readings","lines"],"additionalProperties":false,"properties":{
		"readings":{"type":"array","maxItems":2,"items":{"type":"string","maxLength":100}},
		"lines":{"type":"array","minItems":1,"maxItems":` + string(lines) + `,"items":{
			"type":"object","required":["text","source"],"additionalProperties":false,"properties":{
				"text":{"type":"string","maxLength":100},"source":{"type":"string","enum":` + string(sources) + `}}}}}}`)
}

// repair keeps a plan's distinct lines that are on topic. If none is left it takes those that the question
// names or draws them from the probes, down to the question itself.
func (r *Run) repair(drafted []protocol.Line) []protocol.Line {
	known := text.Stems(r.Ask.Question)
	for _, hit := range r.probe.pool.Best() {
		for stem := range text.Stems(hit.Title, hit.Section, hit.Text) {
			known[stem] = true
		}
	}
	subject := text.Stems(subjectOf(r.topic()))
	var lines []protocol.Line
	for _, line := range drafted {
		line.Text = text.Clip(text.Plain(protocol.OneLine(line.Text)), longestQuery)
		terms := text.Terms(line.Text)
		own := slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return subject[term] })
		repeats := slices.ContainsFunc(lines, func(l protocol.Line) bool {
			return text.Key(l.Text) == text.Key(line.Text) || text.Stems(l.Text).Share(own) > 0.75
		})
		if known.Share(terms) > 0 && !repeats && len(lines) < r.limits.lines {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		lines = r.askedLines()
		lines = lines[:min(len(lines), r.limits.lines)]
	}
	if len(lines) == 0 {
		lines = r.topics()
	}
	if len(lines) == 0 {
		lines = []protocol.Line{{Text: r.Ask.Question}}
	}
	return r.route(lines)
}

// route sends a line to all sources when it names none that can be searched.
func (r *Run) route(lines []protocol.Line) []protocol.Line {
	lines = slices.Clone(lines)
	for i, line := range lines {
		if len(r.toolsFor(agent.Search, line.Source)) == 0 {
			lines[i].Source = ""
		}
	}
	return lines
}
