package llama

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/chat"
)

var errInterrupted = errors.New("the branch was interrupted in mid-turn and can only be pruned")

type branch struct {
	model *Model
	seq   *sequence
	state
	interrupted bool
	pruned      atomic.Bool
}

// state is what a branch knows besides its cells. Forks share its slices, so they are replaced, never changed.
type state struct {
	Tools []model.Tool
	Place chat.Place
	// Unread is the end of the last reply. Nothing needed its logits, so it waits for the next batch.
	Unread []token
}

// A part of a prompt is tokens or a picture.
type part struct {
	tokens  []token
	picture *picture
}

func (b *branch) Cells() int { return b.seq.Cells() }

func (b *branch) Prune() {
	if b.pruned.CompareAndSwap(false, true) {
		b.model.prune(b.seq)
	}
}

func (b *branch) usable(ctx context.Context) error {
	switch {
	case b.pruned.Load():
		return model.ErrPruned
	case b.interrupted:
		return errInterrupted
	}
	return ctx.Err()
}

func (b *branch) Fork(ctx context.Context) (model.Branch, error) {
	if err := b.usable(ctx); err != nil {
		return nil, err
	}
	seq, err := b.model.fork(b.seq)
	if err != nil {
		return nil, err
	}
	return &branch{model: b.model, seq: seq, state: b.state}, nil
}

func (b *branch) Append(ctx context.Context, messages ...model.Message) error {
	if err := b.usable(ctx); err != nil {
		return err
	}
	m, place, text := b.model, b.Place, ""
	parts := []part{{tokens: b.Unread}}
	for _, message := range messages {
		if err := m.mayFit(message.Text); err != nil {
			return err
		}
		lead, body, now, err := m.format.Message(place, message, m.vocab.inert)
		if err != nil {
			return err
		}
		text, place = text+lead, now
		for _, image := range message.Images {
			picture, err := m.eyes.prepare(m.engine, image)
			if err != nil {
				return err
			}
			parts, text = append(parts, part{tokens: m.vocab.tokenize(text)}, part{picture: picture}), ""
		}
		text += body
	}
	last := &parts[len(parts)-1]
	if last.picture == nil {
		last.tokens = slices.Concat(last.tokens, m.vocab.tokenize(text))
	} else {
		parts = append(parts, part{tokens: m.vocab.tokenize(text)})
	}
	return b.read(ctx, parts, place)
}

// read takes the cells for all parts or for none, and then decodes them.
func (b *branch) read(ctx context.Context, parts []part, place chat.Place) error {
	m, tokens, cells, pictures := b.model, 0, 0, 0
	for _, p := range parts {
		tokens += len(p.tokens)
		if p.picture != nil {
			cells, pictures = cells+p.picture.cells, pictures+1
		}
	}
	if err := m.take(b.seq, tokens+cells); err != nil {
		return err
	}
	b.interrupted = true
	for _, p := range parts {
		err := m.run(ctx, b.seq, p.tokens, nil)
		if p.picture != nil {
			err = m.eyes.project(ctx, m.engine, b.seq, p.picture)
		}
		if err != nil {
			return err
		}
	}
	m.room.Tally(tokens-len(b.Unread), 0, pictures)
	b.interrupted, b.Place, b.Unread = false, place, nil
	return nil
}

func (b *branch) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	if err := b.usable(ctx); err != nil {
		return model.Reply{}, err
	}
	m := b.model
	if err := m.mayFit(req.Prefix); err != nil {
		return model.Reply{}, err
	}
	w, prompt, err := newWriter(b, req)
	if err != nil {
		return model.Reply{}, err
	}
	if err := m.take(b.seq, len(b.Unread)+len(prompt)); err != nil {
		return model.Reply{}, err
	}
	b.interrupted = true
	w.begin()
	err = m.run(ctx, b.seq, slices.Concat(b.Unread, prompt), w.next)
	m.room.Tally(len(prompt), w.written, 0)
	if err != nil {
		return model.Reply{}, err
	}
	b.interrupted, b.Place, b.Unread = false, chat.Place{Role: model.Assistant}, w.unread
	reply := w.finish()
	reply.Read = len(prompt)
	return reply, nil
}
