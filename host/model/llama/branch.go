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

// A part of a prompt is tokens or a view.
type part struct {
	tokens []token
	view   *view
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
	m, place, text, images := b.model, b.Place, "", 0
	var parts []part
	defer func() { m.thread.post(func() { release(parts) }) }() // after any projection that still runs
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
			parts = slices.Concat(parts, []part{{tokens: m.vocab.tokenize(text)}}, picture)
			if err != nil {
				return err
			}
			text, images = "", images+1
		}
		text += body
	}
	err := b.read(ctx, append(parts, part{tokens: m.vocab.tokenize(text)}), place)
	if err == nil {
		m.room.Tally(0, 0, images)
	}
	return err
}

// read takes the cells for all parts or for none, and then decodes them.
func (b *branch) read(ctx context.Context, parts []part, place chat.Place) error {
	m, read, projected := b.model, 0, 0
	for _, p := range parts {
		if read += len(p.tokens); p.view != nil {
			projected += p.view.cells
		}
	}
	if err := m.take(b.seq, len(b.Unread)+read+projected); err != nil {
		return err
	}
	b.interrupted = true
	tokens := slices.Clone(b.Unread)
	for _, p := range parts {
		if tokens = append(tokens, p.tokens...); p.view == nil {
			continue
		}
		if err := m.run(ctx, b.seq, tokens, nil); err != nil {
			return err
		}
		if err := m.eyes.project(ctx, m.engine, b.seq, p.view); err != nil {
			return err
		}
		tokens = nil
	}
	if err := m.run(ctx, b.seq, tokens, nil); err != nil {
		return err
	}
	m.room.Tally(read, 0, 0)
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
