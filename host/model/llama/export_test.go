//go:build real

package llama

import (
	"context"
	"slices"

	"github.com/hybridgroup/yzma/pkg/llama"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/rerank"
)

// Tokens reads a prompt as the template's own text is read.
func (m *Model) Tokens(prompt string) []token { return m.vocab.tokenize(prompt) }

// PlainTokens reads text as a message's is read.
func (m *Model) PlainTokens(text string) []token { return m.vocab.tokenize(m.vocab.inert(text)) }

// ScorerTokens reads text as a cross-encoder does.
func ScorerTokens(s rerank.Scorer, text string) []token { return s.(*encoder).vocab.read(text, false) }

// Logits gives the logits of the first token of a branch's next reply, and leaves the branch alone.
func Logits(ctx context.Context, of model.Branch) ([]float32, error) {
	b := of.(*branch)
	seq, err := b.model.fork(b.seq)
	if err != nil {
		return nil, err
	}
	return b.model.logits(ctx, seq, slices.Concat(b.Unread, b.model.vocab.tokenize(b.model.format.Opening(b.Place, false, false))))
}

// Verdict reads a whole prompt in a sequence of its own, and gives a judge's score for it.
func Verdict(ctx context.Context, s rerank.Scorer, prompt string) (float64, error) {
	j := s.(*judge)
	seq, err := j.start()
	if err != nil {
		return 0, err
	}
	logits, err := j.logits(ctx, seq, j.vocab.tokenize(prompt))
	if err != nil {
		return 0, err
	}
	return float64(logits[j.vocab.tokenize("yes")[0]] - logits[j.vocab.tokenize("no")[0]]), nil
}

func (e *engine) logits(ctx context.Context, seq *sequence, tokens []token) (logits []float32, err error) {
	defer e.prune(seq)
	if err := e.take(seq, len(tokens)); err != nil {
		return nil, err
	}
	err = e.run(ctx, seq, tokens, func(got []float32) []token {
		logits = slices.Clone(got)
		return nil
	})
	return logits, err
}

// Dictate makes the reply that a model would give if it wanted to write script and then end its turn.
// It returns the reply, and all the tokens that would be on the branch.
func Dictate(of model.Branch, req model.Request, script string) (model.Reply, string, error) {
	b := of.(*branch)
	w, tokens, err := newWriter(b, req)
	if err != nil {
		return model.Reply{}, "", err
	}
	vocab, spell := b.model.vocab, func(tokens []token) (text string) {
		for _, t := range tokens {
			text += b.model.vocab.entry(t).text
		}
		return text
	}
	opening := len(spell(tokens))
	for w.begin(); w.phase != finished; {
		logits := make([]float32, vocab.size)
		rest := script[min(len(spell(tokens))-opening, len(script)):]
		logits[vocab.tokenize(rest + "<|im_end|>")[0]], logits[vocab.tokenize("x")[0]] = 2, 1
		tokens = append(tokens, w.next(logits)...)
	}
	return w.finish(), spell(append(tokens, w.unread...)), nil
}

// Cached gives a branch's last position in llama.cpp's cache, once the thread has finished what it is doing.
func Cached(b model.Branch) (lastPosition int) {
	e, id := b.(*branch).model.engine, b.(*branch).seq.id()
	_ = e.thread.call(context.Background(), func() error {
		last, err := llama.MemorySeqPosMax(e.memory, id)
		lastPosition = int(last)
		return err
	})
	return lastPosition
}
