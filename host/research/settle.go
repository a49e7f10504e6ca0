package research

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// settle fills in the record. One section is the answer as it stands.
func (r *Run) settle(ctx context.Context, sections []Section, record *protocol.Record) error {
	written := slices.DeleteFunc(slices.Clone(sections), func(s Section) bool { return len(s.Text.Sentences) == 0 })
	var whole evidence.Text
	var err error
	switch {
	case len(written) == 1 && len(sections) == 1:
		whole.Append("", written[0].Text)
	case len(written) > 0:
		r.Emit(protocol.Settling{})
		whole, err = r.join(ctx, written)
	}
	if err != nil {
		return err
	}
	disputed := evidence.Disagreements(whole.Evidence)
	if len(written) > 0 {
		appendOpen(&whole, sections)
	}
	r.fill(record, whole, sections, disputed)
	if record.Status == protocol.NothingFound {
		return unsearched(sections)
	}
	for _, stage := range r.Recipe.Stages {
		if err := stage(ctx, record); err != nil {
			return err
		}
		record.Answer = protocol.Markdown(record.Sentences)
	}
	return nil
}

// join puts the answer first. By default it edits: the sections are carried over, and only the opening is written.
func (r *Run) join(ctx context.Context, sections []Section) (evidence.Text, error) {
	if r.Recipe.Settler != nil {
		return r.Recipe.Settler(ctx, r.Ask.Question, sections)
	}
	settling, done := r.Controls.begin(ctx, protocol.Settler)
	defer done()
	var whole evidence.Text
	var err error
	if r.Settings().Rewrite {
		if whole, err = r.rewrite(settling, sections); len(whole.Sentences) > len(sections) {
			return whole, err
		}
	} else {
		whole, err = r.opening(settling, sections)
		whole = withoutRepeats(whole, sections)
	}
	// The sections stand without an opening, so only a stop is worth losing them for.
	if err != nil && !errors.Is(err, model.ErrNoRoom) && settling.Err() == nil {
		r.cohort.note("The opening could not be written: " + err.Error())
	}
	for _, s := range sections {
		whole.Append(s.Line.Text, s.Text)
	}
	return whole, context.Cause(ctx)
}

// withoutRepeats takes out of the opening what a section says, so that the section stays whole.
// The first sentence is the answer and stays; if it repeats a section, that gives it up.
func withoutRepeats(opening evidence.Text, sections []Section) (kept evidence.Text) {
	for i, s := range opening.Sentences {
		if i == 0 || !slices.ContainsFunc(sections, func(section Section) bool { return section.Text.Says(s.Text, opening.Cited(s)) }) {
			kept.Add(s, opening.Cited(s)...)
		}
	}
	return kept
}

// setAsideIntroduction keeps the probes' best passage from the lines, to open an overview by a small model:
// a source introduces its subject better than such a model can. Where passages are few, the lines need them all.
func (r *Run) setAsideIntroduction(lines int) {
	if r.Model.Info().Small && r.isOverview() && !r.Settings().Rewrite && lines > 1 && len(r.askedLines()) == 0 && len(r.probe.relatedHits()) > lines {
		r.probe.pool.Claims = &r.claims
		r.probe.pool.Stretches(evidence.Budget{Tokens: r.limits.evidence / 2, Passages: 1, Count: r.Model.Count})
	}
}

// opening answers the question from the probes' best sentences and the sections' evidence that bears on it most.
func (r *Run) opening(ctx context.Context, sections []Section) (evidence.Text, error) {
	if r.Model.Info().Small && len(r.pictures()) == 0 {
		return r.smallOpening(ctx)
	}
	pool := &evidence.Pool{Reranker: r.Reranker, Query: r.topic()}
	best, err := r.probe.pool.Admit(ctx, evidence.Budget{Tokens: r.limits.evidence / 4, Passages: 1, Count: r.Model.Count})
	if err != nil {
		return evidence.Text{}, err
	}
	for _, it := range slices.Concat(r.pictures(), best) {
		pool.Hold(it)
	}
	pool.Claims = &evidence.Claims{}
	for _, it := range best {
		pool.Claims.Take(it.Evidence)
	}
	var batches []evidence.Batch
	for _, s := range sections {
		batches = append(batches, evidence.BatchesOf(s.Text.Evidence, false)...)
	}
	if _, err := pool.Add(ctx, batches, 2*len(sections), pool.Query); err != nil {
		return evidence.Text{}, err
	}
	if _, err := pool.Admit(ctx, evidence.Budget{Tokens: r.limits.evidence / 3, Passages: len(sections), Count: r.Model.Count}); err != nil {
		return evidence.Text{}, err
	}
	opening, err := r.settler(ctx, drafting{items: pool.Admitted(), tokens: max(smallWritten, r.limits.written/2)})
	if len(opening.Sentences) == 0 {
		const words = 45
		opening.Quote(best, words)
	}
	return opening, err
}

// smallOpening is the source's own introduction, or the one sentence that is likeliest to answer. Where the
// reader asked about several things side by side there is none, since any one sentence would take a side.
func (r *Run) smallOpening(ctx context.Context) (evidence.Text, error) {
	pool := r.probe.pool
	if introduction := pool.Admitted(); len(introduction) > 0 || len(r.askedLines()) > 0 {
		return evidence.Text{}.LeadInto(introduction), nil
	}
	best, err := pool.Admit(ctx, evidence.Budget{Tokens: 1, Passages: r.limits.passages, Count: r.Model.Count})
	if err != nil {
		return evidence.Text{}, err
	}
	d := drafting{items: best, tokens: smallWritten}
	r.holdTo(&d, pool.RetellAnswer())
	opening, err := r.settler(ctx, d)
	if opening = pool.Answer(opening); len(opening.Sentences) == 0 {
		opening.Quote(best, math.MaxInt)
	}
	return opening, err
}

// rewrite writes the whole brief anew from the sections' evidence.
func (r *Run) rewrite(ctx context.Context, sections []Section) (evidence.Text, error) {
	pool := &evidence.Pool{}
	tokens := 0
	for _, s := range sections {
		tokens += r.Model.Count(protocol.Markdown(s.Text.Sentences))
		for _, e := range s.Text.Evidence {
			pool.Hold(evidence.Item{Evidence: e})
		}
	}
	return r.settler(ctx, drafting{items: pool.Admitted(), tokens: tokens + r.limits.written/2, whole: true, data: promptData{Sections: sections}})
}

func (r *Run) settler(ctx context.Context, d drafting) (evidence.Text, error) {
	if len(d.items) == 0 {
		return evidence.Text{}, nil
	}
	d.line, d.stage = protocol.Settler, "settle"
	r.Emit(protocol.Working{Line: d.line, Verb: "Settling"})
	fork, err := r.trunk.Fork(ctx)
	if err != nil {
		return evidence.Text{}, err
	}
	defer fork.Prune()
	if d.retelling == nil {
		if err := r.tell(ctx, d.line, fork, promptData{Evidence: d.items}, "evidence"); err != nil {
			return evidence.Text{}, err
		}
	}
	t, _, err := r.draft(ctx, fork, d)
	return t, err
}

// appendOpen lists the lines on which nothing was found. They rest on no evidence, so they cite none.
func appendOpen(whole *evidence.Text, sections []Section) {
	heading := "Still open"
	for _, s := range sections {
		if len(s.Text.Sentences) == 0 && s.Status != protocol.Dropped && s.Status != protocol.Settled {
			whole.Sentences = append(whole.Sentences, protocol.Sentence{Text: s.Line.Text, Check: protocol.Unchecked, Heading: heading, Block: protocol.Item})
			heading = ""
		}
	}
}
