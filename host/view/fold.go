package view

import (
	"slices"
	"time"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// An Entry is an event with the time at which it was emitted.
type Entry struct {
	At    time.Time
	Event protocol.Event
}

// Fold applies one event. It keeps what the event points to, so an emitter must not change that afterwards.
func (s *State) Fold(entry Entry) {
	s.Seq++
	switch e := entry.Event.(type) {
	case protocol.Loading:
		s.Loading, s.Loaded = &e, nil
	case protocol.Loaded:
		s.Loading, s.Loaded = nil, &e
	case protocol.Offered:
		s.Offer = e.Question
	case protocol.Told:
		if !slices.Contains(s.Advice, e.Text) {
			s.Advice = append(s.Advice, e.Text)
		}
	case protocol.Started:
		s.Run = &Run{Started: e, Moment: Frame, Outline: protocol.Outlined{Shape: e.Ask.Shape, Drafting: true}}
	case protocol.Deleted:
		s.Library++
		if s.Run != nil && s.Run.Brief == e.Brief && s.Live() == nil {
			s.Run = nil
		}
	case protocol.SettingChanged:
		s.Settings++
	case protocol.Ended:
		s.Library++
		if run := s.Live(); run != nil {
			run.Record, run.Moment, run.Held, run.Question = &e.Record, Settle, false, nil
			run.Settler.Ended = entry.At
		}
	default:
		if run := s.Live(); run != nil {
			run.fold(entry)
		}
	}
}

func (r *Run) fold(entry Entry) {
	switch e := entry.Event.(type) {
	case protocol.Probed:
		r.Probes = append(r.Probes, e)
	case protocol.Questioned:
		r.Question = &e
	case protocol.Outlined:
		r.Outline, r.Question = e, nil
		if !e.Drafting && r.Planner.Ended.IsZero() {
			r.Planner.Ended = entry.At
		}
	case protocol.Accepted:
		r.accept(e, entry.At)
	case protocol.Held:
		r.Held = e.Held
	case protocol.Settling:
		r.Moment = Settle
	case protocol.Prompted:
		r.Prompts = append(r.Prompts, e)
	case protocol.Measured:
		r.Measures = append(r.Measures, e)
	case protocol.Working:
		if q := r.Inquiry(e.Line); q != nil {
			r.Question = nil // work goes on only once the planner has its answer
			q.Activities = append(q.Activities, Activity{e.Verb, entry.At, e.Until})
		}
	case protocol.Stepped:
		if q := r.Inquiry(e.Line); q != nil {
			q.Steps = append(q.Steps, e.Step)
		}
	case protocol.Wrote:
		if q := r.Inquiry(e.Line); q != nil {
			q.write(e)
			r.Tokens++
		}
	case protocol.Finished:
		if q := r.Inquiry(e.Line); q != nil {
			q.Section, q.Ended = &e, entry.At
		}
	}
}

func (r *Run) accept(e protocol.Accepted, at time.Time) {
	r.Moment, r.Question, r.Accepted = Write, nil, at
	r.Outline.Lines, r.Outline.Shape, r.Outline.Drafting = e.Lines, e.Shape, false
	r.Inquiries = make([]Inquiry, len(e.Lines))
	for i, line := range e.Lines {
		r.Inquiries[i].Line = line
	}
	if r.Planner.Ended.IsZero() {
		r.Planner.Ended = at
	}
}

func (q *Inquiry) write(e protocol.Wrote) {
	if e.Restart {
		q.Draft = nil
	}
	if e.Text == "" {
		return
	}
	token := Token{e.Text, e.Surprisal, e.Entropy}
	if e.Thinking {
		q.Thinking = append(q.Thinking, token)
	} else {
		q.Draft = append(q.Draft, token)
	}
}
