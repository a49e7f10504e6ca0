package llama

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/chat"
	"github.com/fieldnote-go/fieldnote/host/model/grammar"
)

// A reply passes through some of these phases, in this order.
type phase int

const (
	thinking phase = iota
	speaking       // free prose
	shaping        // text under the request's Schema or Choices
	calling
	finished
)

// A writer turns logits into one reply. Between begin and finish it belongs to the decode loop.
type writer struct {
	engine  *engine
	seq     *sequence
	req     model.Request
	sampler *sampler
	calls   *chat.Calls   // nil unless tools may be called
	shape   *grammar.Rule // nil without Schema or Choices

	phase           phase
	match           grammar.State
	thoughts, prose *model.Prose
	raw             strings.Builder // the phase's text, tags included
	spent, written  int             // tokens in this phase's budget, and in all
	cut             bool
	unread          []token
}

// newWriter also returns the tokens that open the reply.
func newWriter(b *branch, req model.Request) (w *writer, prompt []token, err error) {
	m := b.model
	w = &writer{engine: m.engine, seq: b.seq, sampler: newSampler(req)}
	switch {
	case req.Calling != model.NoCalls:
		w.calls, err = m.format.Calls(b.Tools, req.Only)
		if errors.Is(err, chat.ErrNoTools) && req.Calling == model.MayCall {
			err = nil
		}
	case req.Schema != nil:
		w.shape, err = grammar.JSON(req.Schema)
	case req.Choices != nil:
		w.shape = grammar.OneOf(req.Choices...)
	}
	if err != nil {
		return nil, nil, err
	}
	if w.shape != nil {
		var fits bool
		if w.match, fits = w.shape.Start().Advance(req.Prefix); !fits {
			return nil, nil, fmt.Errorf("a reply of the requested shape cannot start with %q", req.Prefix)
		}
		req.Stop = nil // it would leave the shape unfinished
	}
	if w.calls != nil {
		req.Stop = append(slices.Clone(req.Stop), chat.CallOpen)
	}
	w.req = req
	if req.Think > 0 && m.format.Thinks() {
		return w, m.vocab.tokenize(m.format.Opening(b.Place, true, false)), nil
	}
	w.phase = speaking
	opening := m.format.Opening(b.Place, false, req.Prefix != "" || w.shape != nil)
	return w, m.vocab.tokenize(opening + m.vocab.inert(req.Prefix)), nil
}

func (w *writer) begin() {
	w.thoughts = model.NewProse(model.Request{OnToken: w.req.OnToken, Stop: []string{chat.ThinkClose}})
	if w.phase != thinking {
		w.answer()
	}
}

// answer starts the reply proper, once its Prefix is in the model's mouth.
func (w *writer) answer() {
	w.phase, w.spent, w.prose = speaking, 0, model.NewProse(w.req)
	w.raw.Reset()
	if w.shape != nil {
		w.phase = shaping
	} else if w.req.Calling == model.MustCall {
		w.phase, w.match = calling, w.calls.Rule.Start()
	}
}

// next is a job's next.
func (w *writer) next(logits []float32) []token {
	tokens := w.write(logits)
	if w.phase != finished && w.engine.take(w.seq, len(tokens)) != nil {
		w.phase, w.cut = finished, true
	}
	if w.phase == finished {
		w.unread = tokens
		return nil
	}
	return tokens
}

// write samples one token, and adds whatever must follow it.
func (w *writer) write(logits []float32) []token {
	vocab, fits := w.engine.vocab, w.match.Fits()
	t, found := w.sampler.pick(logits, func(t token) bool { return w.allows(vocab.entry(t), fits) })
	if !found || vocab.entry(t).ends {
		w.phase, w.cut = finished, !found && !w.match.Whole()
		return nil
	}
	piece := model.Token{Text: vocab.entry(t).text}
	if w.req.Measure {
		piece.Surprisal, piece.Entropy = measure(logits, t)
	}
	tokens := []token{t}
	if w.phase == thinking {
		tokens = append(tokens, w.think(piece)...)
	} else {
		w.accept(piece)
	}
	for _, forced := range w.forced() {
		if w.phase != finished {
			tokens = append(tokens, forced)
			w.accept(model.Token{Text: vocab.entry(forced).text})
		}
	}
	return tokens
}

func (w *writer) allows(e entry, fits func(string) bool) bool {
	constrained := w.phase == shaping || w.phase == calling
	switch e.text {
	case chat.ThinkClose:
		return w.phase == thinking
	case chat.ThinkOpen, "":
		return false
	case chat.CallOpen, chat.CallClose:
		if w.phase != calling {
			return w.phase == speaking && w.calls != nil && e.text == chat.CallOpen
		}
	default:
		if e.ends {
			return w.phase == speaking || constrained && w.match.Whole()
		} else if e.control {
			return false
		}
	}
	return !constrained || fits(e.text)
}

// think takes a piece of thinking. When that ends, or reaches its cap, it returns the tokens that lead on to the answer.
func (w *writer) think(piece model.Token) []token {
	piece.Thinking = true
	w.spent, w.written = w.spent+1, w.written+1
	closing := "\n\n"
	if !w.thoughts.Add(piece) {
		if w.spent < w.req.Think {
			return nil
		}
		closing = "\n" + chat.ThinkClose + closing
	}
	w.thoughts.End()
	w.answer()
	return w.engine.vocab.tokenize(closing + w.engine.vocab.inert(w.req.Prefix))
}

func (w *writer) accept(piece model.Token) {
	w.spent, w.written = w.spent+1, w.written+1
	if w.phase == speaking {
		w.speak(piece)
	} else {
		w.match, _ = w.match.Advance(piece.Text)
		if w.phase == calling {
			w.raw.WriteString(piece.Text)
		}
		if w.phase == shaping && w.prose.Add(piece) || w.match.Finished() {
			w.phase = finished
		}
	}
	if w.phase != finished && w.spent == w.req.MaxTokens {
		w.phase, w.cut = finished, w.phase == speaking || !w.match.Whole()
	}
}

func (w *writer) speak(piece model.Token) {
	if w.raw.Len() == 0 && w.req.Prefix == "" {
		piece.Text = strings.TrimLeft(piece.Text, " \n")
	}
	w.raw.WriteString(piece.Text)
	if !w.prose.Add(piece) {
		return
	}
	w.phase = finished
	_, rest, opened := strings.Cut(w.raw.String(), chat.CallOpen)
	if w.raw.Reset(); opened && w.calls != nil {
		if rest != "\n" {
			rest = ""
		}
		w.raw.WriteString(chat.CallOpen + rest)
		w.phase = calling
		w.match, _ = w.calls.Rule.Start().Advance(w.raw.String())
	}
}

// forced gives the tokens that the grammar leaves no choice about, so that they are read in one pass instead of sampled.
func (w *writer) forced() []token {
	if w.phase != shaping && w.phase != calling {
		return nil
	}
	vocab, text := w.engine.vocab, w.match.Forced()
	tokens, spelt := vocab.read(text, false), ""
	for _, t := range tokens {
		spelt += vocab.entry(t).text
	}
	if text == "" || spelt != text { // some tokenisers add a space
		return nil
	}
	if end, _ := w.match.Advance(text); !end.Whole() {
		return tokens[:len(tokens)-1] // the model may want to join the last one to what follows
	}
	return tokens
}

func (w *writer) finish() model.Reply {
	reply := model.Reply{Thinking: w.thoughts.End(), Cut: w.cut, Written: w.written}
	if w.prose != nil {
		reply.Text = w.prose.End()
	}
	if w.calls != nil {
		reply.Calls = w.calls.Parse(w.raw.String())
	}
	for i := range reply.Calls {
		reply.Calls[i].ID = fmt.Sprintf("call_%d_%d", w.seq.position, i)
	}
	return reply
}
