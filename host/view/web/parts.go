package web

import (
	"fmt"
	"time"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

// fields is a template's data, where no type of the host's will do as it is.
type fields = map[string]any

// A layout gathers a page's parts, and the entries of the outline beside them.
type layout struct {
	pages.Page
	now      time.Time
	parts    []part
	contents []entry
}

type entry struct{ Anchor, Text, State string }

// prose is laid out only when it is drawn, which for finished text is once.
type prose struct {
	ID        string
	sentences []protocol.Sentence
	evidence  []protocol.Evidence
	attached  []protocol.Attachment
}

func (p prose) Blocks() []view.Block { return view.Blocks(p.sentences, p.evidence, p.attached...) }

func (l *layout) add(slot, id, template string, data any) {
	l.parts = append(l.parts, part{slot, id, template, data})
}

func parts(page pages.Page, now time.Time) []part {
	l := &layout{Page: page, now: now}
	l.add("library", "shelf", "shelf", fields{"Shelf": l.Shelf, "Current": l.Brief})
	l.add("settings", "setting-groups", "settings", l.Kept.Settings)
	// A part with a new id is drawn afresh, without the reader's choices.
	l.add("choices", "switches-"+l.SwitchesID(), "sources", l.Switches)
	l.add("choices", "effort-"+l.Follow(), "effort", l.Efforts)
	l.bar()
	if l.Brief == "" {
		l.ask()
	} else {
		l.brief()
	}
	return l.parts
}

func (l *layout) bar() {
	bar := fields{"Status": l.Status(), "Stored": l.Follow()}
	if run := l.Live(); run != nil {
		bar["Running"], bar["Question"], bar["Elsewhere"] = run.Brief, run.Ask.Question, l.Running == nil
		bar["Waiting"], bar["Held"], bar["Writing"] = run.Waiting(), run.Held, run.Moment != view.Frame
	}
	l.add("bar", "bar", "bar", bar)
	if clock := l.Clock(l.now); clock != "" {
		l.add("bar", "clock", "clock", clock)
	}
}

func (l *layout) ask() {
	l.add("text", "hero", "hero", nil)
	l.models("welcome")
	if l.Loaded != nil && l.Loaded.Error != "" {
		l.add("welcome", "load-failure", "trouble", l.Loaded.Error)
	}
	if l.Problem != "" {
		l.add("welcome", "sources-failure", "trouble", l.Problem)
	}
	if len(l.Suggestions) > 0 {
		l.add("welcome", "suggestions", "suggestions", l.Suggestions)
	}
	if len(l.Advice) > 0 {
		l.add("welcome", "advice", "advice", l.Advice)
	}
}

// models shows what a question would have to wait for.
func (l *layout) models(slot string) {
	switch {
	case l.Offer != "":
		l.add(slot, slot+"-offer", "offer", fields{"Question": l.Offer, "Downloads": view.Downloads})
	case l.Loading != nil:
		l.add(slot, slot+"-loading", "loading", l.Loading)
	}
}

func (l *layout) brief() {
	for i := range l.Records {
		l.record(&l.Records[i])
	}
	switch {
	case l.Running != nil:
		l.run(l.Running)
	case l.Unkept != nil:
		l.unkept(l.Unkept)
	case l.Interrupted != nil:
		l.head(l.Interrupted.Exchange, l.Interrupted.Ask.Question, fields{"Attachments": l.Interrupted.Ask.Attachments})
	case len(l.Records) == 0:
		l.head(0, "This brief cannot be shown", fields{})
	}
	if l.Interrupted != nil && l.Running == nil {
		l.add("text", "interrupted", "interrupted", fields{"Brief": l.Brief, "Alone": len(l.Records) == 0})
	}
	if l.Problem != "" {
		l.add("text", "trouble", "trouble", l.Problem)
	}
	if len(l.contents) > 2 {
		l.add("margin", "contents", "contents", l.contents)
	}
	if l.alone() && len(l.Records[0].Marks) > 0 {
		l.add("margin", "margin-marks", "marks", l.Records[0].Marks)
	}
}

// alone reports whether the page has one answer. Its marks may then stand in the margin, which does not scroll with it.
func (l *layout) alone() bool { return len(l.Records) == 1 && l.Running == nil && l.Unkept == nil }

func (l *layout) head(exchange int, question string, head fields) {
	head["Exchange"], head["Question"] = exchange, question
	l.add("text", fmt.Sprint("head-", exchange), "head", head)
	if exchange == 0 {
		question = "The question"
	}
	l.contents = append(l.contents, entry{Anchor: fmt.Sprint("exchange-", exchange), Text: question})
}

func (l *layout) record(r *protocol.Record) {
	id := func(name string) string { return fmt.Sprint(name, "-", r.Exchange) }
	l.head(r.Exchange, r.Question, fields{"Byline": view.Byline(r), "Reading": r.Reading, "Attachments": r.Attachments})
	l.add("text", id("text"), "prose", prose{id("text"), r.Sentences, r.Evidence, r.Attachments})
	for i, s := range r.Sentences {
		if s.Heading != "" {
			l.contents = append(l.contents, entry{Anchor: fmt.Sprint(id("text"), "-", i), Text: s.Heading})
		}
	}
	if marks := id("marks"); len(r.Marks) > 0 {
		if l.alone() {
			marks = "marks-alone"
		}
		l.add("text", marks, "marks", r.Marks)
	}
	l.add("text", id("cards"), "cards", r)
	l.add("text", id("steps"), "steps", r.Inquiries)
	if r.Exchange == 0 {
		l.contents = append(l.contents, entry{Anchor: id("sources-of"), Text: "Sources"})
	}
}

func (l *layout) unkept(r *protocol.Record) {
	l.head(r.Exchange, r.Question, fields{"Byline": []string{view.Title(r.Status)}})
	l.add("text", "ending", "prose", prose{ID: "ending", sentences: view.Ending(r)})
	if l.Interrupted == nil {
		l.add("text", "again", "again", r)
	}
	if len(r.Inquiries) > 0 {
		l.add("text", "unkept-steps", "steps", r.Inquiries)
	}
}

func (l *layout) run(run *view.Run) {
	l.head(run.Exchange, run.Ask.Question, fields{"Byline": run.Byline(), "Attachments": run.Ask.Attachments})
	l.models("text")
	if run.Moment == view.Frame {
		l.frame(run)
		return
	}
	for line := range run.Inquiries {
		l.inquiry(run, line)
	}
	if run.Settler.Active() {
		l.inquiry(run, protocol.Settler)
	}
}

func (l *layout) frame(run *view.Run) {
	if len(run.Probes) > 0 {
		l.add("text", "probes", "probes", run.Probes)
	}
	if q := run.Question; q != nil {
		l.add("text", "planner-question", "question", fields{"Brief": run.Brief, "Question": q.Question, "Readings": q.Readings})
	}
	if o := run.Outline; len(o.Lines) > 0 {
		l.add("text", "plan", "plan", fields{
			"Brief": run.Brief, "Revision": o.Revision, "Lines": o.Lines, "Shape": o.Shape,
			"Editable": run.Reviewing(), "CanAdd": pages.CanAddLine(run), "Sources": run.Ask.Sources, "Takes": l.Takes(o.Shape, run.Ask.Depth),
		})
	}
	if !run.Waiting() && run.Planner.Active() {
		l.add("text", "planner", "doing", run.Planner.Doing(l.now))
	}
}

func (l *layout) inquiry(run *view.Run, line int) {
	q, heading := run.Inquiry(line), run.Heading(line)
	l.add("text", fmt.Sprint("inquiry-", line), "inquiry", fields{
		"Brief": run.Brief, "Line": line, "Heading": heading, "State": q.State(), "Doing": q.Doing(l.now),
		"Steps": q.Steps, "Thinking": q.Thinking, "CanDrop": run.CanDrop(line),
	})
	if id := fmt.Sprint("section-", line, "-text"); q.Section != nil {
		l.add("text", id, "prose", prose{id, q.Section.Sentences, q.Section.Evidence, run.Ask.Attachments})
	} else if len(q.Draft) > 0 {
		l.add("text", fmt.Sprint("draft-", line), "draft", q.Draft)
	}
	if heading != "" {
		l.contents = append(l.contents, entry{fmt.Sprint("section-", line), heading, q.State()})
	}
}
