// Package view folds the host's events into the one State that every surface draws, and says that state in the
// brief's words. Its subpackages are the surfaces.
package view

import (
	"slices"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// State is all that the events so far have said. Its zero value is a host that has just started.
type State struct {
	// Seq counts the events folded.
	Seq     uint64            `json:"seq"`
	Loading *protocol.Loading `json:"loading,omitempty"`
	Loaded  *protocol.Loaded  `json:"loaded,omitempty"`
	// Offer is the question of which models to download, while it waits for the reader.
	Offer  string   `json:"offer,omitempty"`
	Advice []string `json:"advice,omitempty"`
	// Run is the brief that is running, or else the last one that ran.
	Run *Run `json:"run,omitempty"`
	// Library and Settings count changes, so that a surface knows when to read them again.
	Library  int `json:"library"`
	Settings int `json:"settings"`
}

// A Moment is where a brief stands.
type Moment string

// The moments after Ask, which is simply the absence of a run.
const (
	Frame  Moment = "frame"
	Write  Moment = "write"
	Settle Moment = "settle"
)

// A Run is one question being answered.
type Run struct {
	protocol.Started
	Moment   Moment               `json:"moment"`
	Held     bool                 `json:"held,omitempty"`
	Probes   []protocol.Probed    `json:"probes,omitempty"`
	Question *protocol.Questioned `json:"question,omitempty"`
	Outline  protocol.Outlined    `json:"outline"`
	// Accepted is when the outline was. From then on, Inquiries has one entry for each line.
	Accepted  time.Time `json:"accepted,omitzero"`
	Inquiries []Inquiry `json:"inquiries,omitempty"`
	Planner   Inquiry   `json:"planner"`
	Settler   Inquiry   `json:"settler"`
	// Tokens counts what all of them have written.
	Tokens int `json:"-"`
	// Record is set when the run has ended.
	Record *protocol.Record `json:"record,omitempty"`

	Prompts  []protocol.Prompted `json:"prompts,omitempty"`
	Measures []protocol.Measured `json:"measures,omitempty"`
}

// An Inquiry is the work on one line, or that of the planner or the settler.
type Inquiry struct {
	protocol.Line
	// Activities is all that it has been doing, the latest last.
	Activities []Activity      `json:"activities,omitempty"`
	Steps      []protocol.Step `json:"steps,omitempty"`
	Thinking   Tokens          `json:"thinking,omitempty"`
	Draft      Tokens          `json:"draft,omitempty"`
	// Section is set when the inquiry has finished.
	Section *protocol.Finished `json:"section,omitempty"`
	Ended   time.Time          `json:"ended,omitzero"`
}

// An Activity is something that an inquiry began to do.
type Activity struct {
	Verb  string    `json:"verb"`
	At    time.Time `json:"at"`
	Until time.Time `json:"until,omitzero"`
}

// A Token is a piece of text as the model wrote it.
type Token struct {
	Text      string  `json:"text"`
	Surprisal float64 `json:"surprisal,omitempty"`
	Entropy   float64 `json:"entropy,omitempty"`
}

// Tokens is a text in the making.
type Tokens []Token

func (tokens Tokens) String() string {
	var b strings.Builder
	for _, t := range tokens {
		b.WriteString(t.Text)
	}
	return b.String()
}

// Clone returns a state that later events leave alone. Its cost does not grow with the text:
// lists are only ever appended to, so the copy shares them and just gives up their spare capacity.
func (s State) Clone() State {
	s.Advice = slices.Clip(s.Advice)
	if s.Run == nil {
		return s
	}
	run := *s.Run
	run.Probes, run.Prompts, run.Measures = slices.Clip(run.Probes), slices.Clip(run.Prompts), slices.Clip(run.Measures)
	run.Inquiries = slices.Clone(run.Inquiries)
	for line := protocol.Settler; line < len(run.Inquiries); line++ {
		q := run.Inquiry(line)
		q.Activities, q.Steps = slices.Clip(q.Activities), slices.Clip(q.Steps)
		q.Thinking, q.Draft = slices.Clip(q.Thinking), slices.Clip(q.Draft)
	}
	s.Run = &run
	return s
}

// Inquiry finds the work that an event's line number names, or nil.
func (r *Run) Inquiry(line int) *Inquiry {
	switch {
	case line == protocol.Planner:
		return &r.Planner
	case line == protocol.Settler:
		return &r.Settler
	case line >= 0 && line < len(r.Inquiries):
		return &r.Inquiries[line]
	}
	return nil
}

// Live is the run that has not ended, or nil.
func (s State) Live() *Run {
	if s.Run == nil || s.Run.Record != nil {
		return nil
	}
	return s.Run
}
