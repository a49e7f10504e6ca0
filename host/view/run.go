package view

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// Reviewing reports whether the outline waits for the reader.
func (r *Run) Reviewing() bool {
	return r.Moment == Frame && r.Ask.Review && !r.Outline.Drafting && r.Question == nil
}

// Waiting reports whether the run stands still until the reader does something.
func (r *Run) Waiting() bool { return r.Held || r.Question != nil || r.Reviewing() }

// Status is the run bar's few words. It changes seldom, as a screen reader says each change aloud.
func (s State) Status() string {
	run := s.Live()
	switch {
	case run == nil:
		return ""
	case run.Held:
		return "Held"
	case s.Offer != "":
		return "A question for you"
	case s.Loading != nil:
		return "Waiting for the models"
	case run.Question != nil:
		return "A question for you"
	case run.Reviewing():
		return "The outline is ready"
	case run.Moment == Frame && len(run.Outline.Lines) > 0:
		return "Drafting the outline"
	case run.Moment == Frame:
		return "Looking through the sources"
	case run.Moment == Settle:
		return "Settling"
	case len(run.Inquiries) < 2:
		return "Researching"
	}
	done := 0
	for _, q := range run.Inquiries {
		if q.Section != nil {
			done++
		}
	}
	return fmt.Sprintf("Writing · %d of %d lines done", done, len(run.Inquiries))
}

// Clock is how long the run has been at work since its outline was accepted, or empty while it stands still.
func (s State) Clock(now time.Time) string {
	run := s.Live()
	if run == nil || run.Moment == Frame || run.Held {
		return ""
	}
	seconds := max(0, int(now.Sub(run.Accepted).Seconds()))
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

// Active reports whether an inquiry has begun and not finished.
func (q Inquiry) Active() bool {
	return q.Section == nil && len(q.Activities)+len(q.Steps)+len(q.Draft)+len(q.Thinking) > 0
}

// State is "waiting", "live", or the status that an inquiry ended with.
func (q Inquiry) State() string {
	switch {
	case q.Section != nil:
		return string(q.Section.Status)
	case q.Active():
		return "live"
	}
	return "waiting"
}

// Heading stands over a line's section. A line that only repeats the title has none.
func (r *Run) Heading(line int) string {
	switch {
	case line == protocol.Settler:
		return "Settling"
	case len(r.Inquiries) == 1 && (r.Outline.Shape == protocol.ShapeAsk || r.Inquiries[0].Text == r.Ask.Question):
		return ""
	}
	return r.Inquiries[line].Text
}

// CanDrop reports whether a line has a stop of its own. A run's only line has the run's.
func (r *Run) CanDrop(line int) bool {
	return line >= 0 && len(r.Inquiries) > 1 && r.Inquiries[line].Section == nil
}

// A Funnel counts passages on their way into a brief.
type Funnel struct{ Candidates, Reranked, Admitted, Cited int }

// Funnel adds up the run's steps.
func (r *Run) Funnel() (f Funnel) {
	for line := protocol.Settler; line < len(r.Inquiries); line++ {
		q := r.Inquiry(line)
		for _, step := range q.Steps {
			f.Candidates, f.Reranked, f.Admitted = f.Candidates+step.Found, f.Reranked+step.Reranked, f.Admitted+step.Admitted
		}
		if q.Section != nil {
			f.Cited += len(q.Section.Evidence)
		}
	}
	if r.Record != nil {
		f.Cited = len(r.Record.Evidence)
	}
	return f
}

// Ending explains a run that left nothing in the library. One that found nothing has only its Markdown answer:
// escaped lines, some of them items.
func Ending(r *protocol.Record) (sentences []protocol.Sentence) {
	switch r.Status {
	case protocol.Stopped:
		return []protocol.Sentence{{Text: "It was stopped before it settled."}}
	case protocol.Failed:
		return []protocol.Sentence{{Text: Capital(r.Error)}}
	}
	for line := range strings.Lines(r.Answer) {
		block := protocol.Paragraph
		if item, ok := strings.CutPrefix(line, "- "); ok {
			line, block = item, protocol.Item
		}
		if line = strings.TrimSpace(line); line != "" {
			sentences = append(sentences, protocol.Sentence{Text: markdownEscape.ReplaceAllString(line, "$1"), Block: block})
		}
	}
	return sentences
}

var markdownEscape = regexp.MustCompile(`\\([[:punct:]])`)

// Doing is an inquiry's row: its verb, or how it ended.
func (q Inquiry) Doing(now time.Time) string {
	switch {
	case q.Section != nil:
		return Outcome(q.Section.Status, q.Section.Reason)
	case len(q.Activities) > 0:
		return q.Activities[len(q.Activities)-1].Words(now)
	case q.Active():
		return "Working"
	}
	return "Waiting its turn"
}

// Did is a step's verb.
func Did(step protocol.Step) string {
	switch {
	case strings.Contains(step.Tool, "search"):
		return "Searched"
	case strings.Contains(step.Tool, "read"), strings.Contains(step.Tool, "fetch"):
		return "Read"
	}
	return "Called"
}

// Result says what came of a step. One that was blocked or failed never reads as having found nothing.
func Result(step protocol.Step) string {
	switch {
	case step.Blocked != "":
		return "blocked: " + step.Blocked
	case step.Error != "":
		return "failed: " + step.Error
	case step.Found == 0:
		return "no results"
	}
	// Passages that an earlier step has brought are not admitted again, so "none" would mislead.
	if step.Admitted == 0 {
		return Count(step.Found, "passage")
	}
	return fmt.Sprintf("%s, %d kept", Count(step.Found, "passage"), step.Admitted)
}

// Byline is the quiet line under a running brief's title.
func (r *Run) Byline() []string {
	return []string{Date(r.At), Title(r.Outline.Shape), Title(r.Ask.Depth), strings.Join(r.Ask.Sources, ", ")}
}

// Byline is the quiet line under a finished brief's title.
func Byline(r *protocol.Record) []string {
	took := time.Duration(r.Stats.Seconds * float64(time.Second))
	return []string{Date(r.Created), Title(r.Shape), Count(len(Cards(r)), "source"), Duration(took)}
}

// Caution reports whether a mark is a reason for care, and not just a fact about the brief.
func Caution(mark protocol.Mark) bool { return mark.Kind != protocol.MarkModel }

// About says what a shape does.
func About(shape protocol.Shape) string {
	switch shape {
	case protocol.ShapeSurvey:
		return "An outline of independent lines, side by side"
	case protocol.ShapeInvestigate:
		return "Lines in turn, each building on the last"
	}
	return "One inquiry, straight to an answer"
}

// Amount says how far a download has come.
func Amount(l *protocol.Loading) string {
	if l.Total <= 0 {
		return ""
	}
	return Bytes(l.Done) + " of " + Bytes(l.Total)
}
