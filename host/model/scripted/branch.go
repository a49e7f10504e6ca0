package scripted

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/room"
)

type branch struct {
	model *Model
	seat  *room.Seat
	seen  Turn
}

func (b *branch) Cells() int { return b.seat.Cells() }
func (b *branch) Prune()     { b.seat.Leave() }

func (b *branch) Fork(ctx context.Context) (model.Branch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	seat, err := b.seat.Fork()
	if err != nil {
		return nil, err
	}
	return &branch{b.model, seat, b.seen}, nil
}

func (b *branch) Append(ctx context.Context, messages ...model.Message) error {
	read, images := 0, 0
	for _, m := range messages {
		read += TurnCells + b.model.Count(m.Text) + b.callCells(m.Calls)
		images += len(m.Images)
	}
	if images > 0 && !b.model.info.Sees {
		return model.ErrBlind
	}
	if err := b.model.wait(ctx); err != nil {
		return err
	}
	if err := b.seat.Grow(read + images*ImageCells); err != nil {
		return err
	}
	b.model.room.Tally(read, 0, images)
	b.remember(messages...)
	return nil
}

func (b *branch) callCells(calls []model.Call) (cells int) {
	for _, c := range calls {
		cells += 1 + b.model.Count(string(c.Arguments))
	}
	return cells
}

// remember copies the messages, which forks share.
func (b *branch) remember(messages ...model.Message) {
	all := slices.Clone(b.seen.Messages)
	for _, m := range messages {
		if last := len(all) - 1; last >= 0 && m.Role == model.User && all[last].Role == model.User {
			all[last].Text += "\n\n" + m.Text
			all[last].Images = slices.Concat(all[last].Images, m.Images)
		} else {
			all = append(all, m)
		}
	}
	b.seen.Messages = all
}

func (b *branch) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	if err := b.model.wait(ctx); err != nil {
		return model.Reply{}, err
	}
	reply := model.Reply{Read: TurnCells + b.model.Count(req.Prefix)}
	if err := b.seat.Grow(reply.Read); err != nil {
		return model.Reply{}, err
	}
	defer func() { b.model.room.Tally(reply.Read, reply.Written, 0) }()
	turn := b.seen
	turn.Request = req
	b.model.mu.Lock()
	kept := turn
	kept.Request.Until, kept.Request.OnToken = nil, nil // they would keep their whole run alive
	b.model.turns = append(b.model.turns, kept)
	b.model.mu.Unlock()
	script, err := b.model.script(ctx, turn)
	if err != nil {
		return model.Reply{}, err
	}

	thinking := pieces(script.Thinking)
	thoughts := model.NewProse(model.Request{OnToken: req.OnToken})
	b.write(ctx, &reply, thinking[:min(len(thinking), req.Think)], true, thoughts)
	reply.Thinking = thoughts.End()

	words := pieces(strings.TrimPrefix(script.Text, req.Prefix))
	long := req.MaxTokens > 0 && len(words) > req.MaxTokens
	if long {
		words = words[:req.MaxTokens]
	}
	prose := model.NewProse(req)
	if b.write(ctx, &reply, words, false, prose) {
		reply.Cut = long || script.Cut
		b.call(&reply, script.Calls)
	}
	if err := ctx.Err(); err != nil {
		return model.Reply{}, err
	}
	reply.Text = prose.End()
	b.remember(model.Message{Role: model.Assistant, Text: reply.Text, Calls: reply.Calls})
	return reply, nil
}

// write streams words, and reports whether it came to their end.
func (b *branch) write(ctx context.Context, reply *model.Reply, words []string, thinking bool, prose *model.Prose) bool {
	for _, word := range words {
		if reply.Cut = b.model.wait(ctx) != nil || b.seat.Grow(1) != nil; reply.Cut {
			return false
		}
		reply.Written++
		if prose.Add(model.Token{Text: word, Thinking: thinking}) {
			return false
		}
	}
	return true
}

func (b *branch) call(reply *model.Reply, calls []model.Call) {
	cells := b.callCells(calls)
	if reply.Cut = reply.Cut || b.seat.Grow(cells) != nil; reply.Cut {
		return
	}
	reply.Written += cells
	for i, c := range calls {
		if c.ID == "" {
			c.ID = fmt.Sprintf("call_%d_%d", len(b.seen.Messages), i)
		}
		reply.Calls = append(reply.Calls, c)
	}
}
