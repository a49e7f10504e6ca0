package research

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// wordsPerToken turns a budget into the length that a prompt asks for, with some slack for handles.
const wordsPerToken = 0.55

// write drafts the section and checks it. A small model writes the first sentence, and the evidence speaks for the rest.
func (q *inquiry) write(ctx context.Context) error {
	q.stale = true
	if q.section != nil {
		return nil
	}
	if err := q.admit(ctx, q.limits.evidence-q.spent); err != nil {
		return err
	}
	items := q.pool.Admitted()
	if len(items) == 0 {
		q.section = &evidence.Text{}
		return nil
	}
	if err := q.enter(ctx); err != nil {
		return err
	}
	q.Emit(protocol.Working{Line: q.index, Verb: "Writing"})
	d := drafting{line: q.index, stage: "write", items: items, tokens: q.limits.written, own: q.Recipe.Writer != nil}
	if q.quotesAtLength() {
		q.holdTo(&d, evidence.RetellOpening(items[0]))
	} else {
		q.holdTo(&d, q.pool.RetellAnswer())
	}
	if d.retelling == nil {
		if err := q.readEvidence(ctx, 0); err != nil {
			return err
		}
	}
	d.data = promptData{Line: q.heading(), Retell: d.retelling != nil && q.quotesAtLength(), Faults: slices.DeleteFunc(slices.Clone(q.refusals), func(r string) bool { return r == errTooSoon.Error() })}
	section, declined, err := q.draft(ctx, q.branch, d)
	if err != nil {
		return err
	}
	if !declined && (len(section.Sentences) == 0 || q.Model.Info().Small && !d.own) {
		q.support(&section)
	}
	q.section = &section
	return nil
}

// quote makes the section of the evidence alone, without the model.
func (q *inquiry) quote(ctx context.Context) error {
	q.stale = true
	err := q.admit(ctx, q.limits.evidence-q.spent)
	q.section = &evidence.Text{}
	q.support(q.section)
	return err
}

// support quotes the evidence: under an answer as its own paragraph, and on a topic as the text that the first sentence leads into.
func (q *inquiry) support(section *evidence.Text) {
	if q.quotesAtLength() {
		*section = section.LeadInto(q.pool.Admitted())
		return
	}
	*section = q.pool.Answer(*section)
	lead := len(section.Sentences)
	section.Quote(q.pool.Admitted(), int(float64(min(q.limits.evidence, depths[protocol.Quick].evidence))*wordsPerToken))
	if len(section.Sentences) > lead && section.Sentences[lead].Block == "" {
		section.Sentences[lead].Block = protocol.Paragraph
	}
}

// drafting is one piece of writing.
type drafting struct {
	line   int
	stage  string // whose prompts to use
	data   promptData
	items  []evidence.Item
	tokens int
	own    bool // the recipe's writer drafts it
	// retelling, if set, is the one sentence to be retold. A draft ends where it strays, and is not tried again.
	retelling *evidence.Retelling
	whole     bool // a small model may write more than a sentence
}

// holdTo holds a small model to retelling one sentence, unless it has to describe a picture or to translate.
func (r *Run) holdTo(d *drafting, retelling *evidence.Retelling) {
	sees := slices.ContainsFunc(d.items, func(it evidence.Item) bool { return it.Media != "" })
	if r.Model.Info().Small && !d.own && !sees && retelling != nil &&
		(r.Settings().Language == "" || strings.EqualFold(r.Settings().Language, text.Language(retelling.Shown[0].Quote))) {
		d.retelling = retelling
	}
}

// draft has the model write from what branch has read, and checks the result. If it leads with a sentence that fails, that
// is written once more. declined is the model's word that the evidence does not bear on the question.
func (r *Run) draft(ctx context.Context, branch model.Branch, d drafting) (t evidence.Text, declined bool, err error) {
	language := cmp.Or(r.Settings().Language, text.Language(r.Ask.Question))
	if d.own {
		written, err := r.Recipe.Writer(ctx, branch, cmp.Or(d.data.Line, r.Ask.Question), d.items)
		t, _ = evidence.Cite(written, d.items, language)
		return t, false, err
	}
	d.data.Words = int(float64(d.tokens) * wordsPerToken)
	d.data.Evidence = slices.DeleteFunc(slices.Clone(d.items), func(it evidence.Item) bool { return it.Media != "" })
	d.data.Pictures = len(d.data.Evidence) < len(d.items)
	d.whole = d.whole || d.data.Pictures
	prompts := []string{d.stage + ".system", d.stage + ".user"}
	if d.retelling != nil { // in one read: llama.cpp's attention is slower by half on under 64 tokens
		d.data.Evidence, prompts = slices.DeleteFunc(slices.Clone(d.retelling.Shown), r.attends), slices.Insert(prompts, 0, "evidence")
	}
	if err := r.tell(ctx, d.line, branch, d.data, prompts...); err != nil {
		return t, false, err
	}
	for attempt := 0; attempt == 0 || attempt == 1 && d.retelling == nil; attempt++ {
		written, err := r.attempt(ctx, branch, d, attempt)
		if err != nil {
			return t, false, err
		}
		if text.Key(written) == "nothing " && !r.Model.Info().Small {
			return evidence.Text{}, true, nil
		}
		written = bare(written)
		if r.restates(written, d) || d.retelling != nil && !d.retelling.Stands(written) {
			continue
		}
		checked, faults := evidence.Cite(written, d.items, language)
		if d.retelling != nil && (len(faults) > 0 || len(checked.Sentences) != 1 || checked.Sentences[0].Check == protocol.Unchecked) {
			break
		}
		stands := len(checked.Sentences) > 0 && (len(faults) == 0 || slices.ContainsFunc(checked.Sentences, inOwnWords))
		if stands || len(t.Sentences) == 0 {
			t = checked
		}
		if stands {
			break
		}
	}
	return t, false, nil
}

var wrapping = regexp.MustCompile(`^(?:Answer: ?)?(?:["“]([^"“”]+)["”]$)?`)

// bare takes off the label or the quotation marks that a model may put around its whole answer.
func bare(written string) string { return wrapping.ReplaceAllString(written, "$1") }

// openQuestion asks for something that it does not name itself, unlike "Is it…?" or "A or B?".
var openQuestion = regexp.MustCompile(`(?i)\b(what|which|who|whom|whose|when|where|why|how)\b`)

// restates reports that a draft only says the question again, which would pass the check and answer nothing.
func (r *Run) restates(written string, d drafting) bool {
	asked := cmp.Or(d.data.Line, r.Ask.Question)
	wantsMore := d.data.Line != "" || openQuestion.MatchString(asked) && !strings.Contains(asked, " or ")
	return wantsMore && text.Stems(asked, r.topic()).Share(text.Terms(evidence.WithoutHandles(written))) == 1
}

func inOwnWords(s protocol.Sentence) bool { return s.Check != protocol.Quoted }

// attempt writes on a fork, so that a second attempt does not see the first.
func (r *Run) attempt(ctx context.Context, branch model.Branch, d drafting, attempt int) (string, error) {
	fork, err := branch.Fork(ctx)
	if err != nil {
		return "", err
	}
	defer fork.Prune()
	req := r.request(d.line, d.tokens)
	req.Seed += uint64(attempt)
	oneSentence := r.Model.Info().Small && !d.whole
	if attempt > 0 {
		req.Temperature = 0.7
	}
	req.Until = func(written string) bool { return finished(written, oneSentence) || d.spent(written) }
	r.Emit(protocol.Wrote{Line: d.line, Restart: true})
	reply, err := fork.Generate(ctx, req)
	return wholeSentences(reply, oneSentence), err
}

// spent reports that a retelling is not worth finishing.
func (d drafting) spent(written string) bool {
	written = bare(written[:max(0, strings.LastIndex(written, " "))]) // its last word may not be whole yet
	return d.retelling != nil && (d.retelling.Strays(written) || d.retelling.Copies(written))
}

// finished ends a draft after its one sentence, or as soon as it goes round in a circle.
func finished(written string, oneSentence bool) bool {
	if !strings.ContainsAny(written[max(0, len(written)-24):], ".!?。\n") {
		return false
	}
	spans := text.Sentences(written)
	if len(spans) < 2 {
		return false
	}
	last := text.Key(spans[len(spans)-2].In(written))
	return oneSentence || slices.ContainsFunc(spans[:len(spans)-2], func(s text.Span) bool { return text.Key(s.In(written)) == last })
}

// wholeSentences leaves out a last sentence that was cut short.
func wholeSentences(reply model.Reply, oneSentence bool) string {
	spans := text.Sentences(reply.Text)
	switch {
	case len(spans) == 0:
		return ""
	case oneSentence && len(spans) > 1:
		return reply.Text[:spans[0].End]
	case reply.Cut:
		return reply.Text[:spans[len(spans)-1].Start]
	}
	return reply.Text
}

// request streams a reply to the views.
func (r *Run) request(line, tokens int) model.Request {
	return model.Request{MaxTokens: tokens, Seed: r.Ask.Seed, Measure: r.Dev, OnToken: func(t model.Token) {
		r.Emit(protocol.Wrote{Line: line, Text: t.Text, Thinking: t.Thinking, Surprisal: t.Surprisal, Entropy: t.Entropy})
	}}
}

// tell reads a stage's prompt into a branch. The spine is the only system turn, so a stage's system file opens its user turn.
func (r *Run) tell(ctx context.Context, line int, branch model.Branch, data promptData, names ...string) error {
	prompt, err := r.prompt(line, data, names...)
	if err != nil || prompt == "" {
		return err
	}
	return branch.Append(ctx, model.Message{Role: model.User, Text: prompt})
}
