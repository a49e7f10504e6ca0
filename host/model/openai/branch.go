package openai

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/room"
)

// Branch is a model.Branch whose state is its messages. Appending costs no request.
type Branch struct {
	model    *Model
	seat     *room.Seat
	system   string
	tools    []model.Tool
	messages []Message // shared with forks, so never changed in place
	last     Response
}

// Root starts a branch. Nothing is sent until it, or a fork of it, generates.
func (m *Model) Root(ctx context.Context, system string, tools []model.Tool) (model.Branch, error) {
	cells := turnCells + m.Count(system)
	for _, t := range tools {
		cells += turnCells + m.Count(t.Name+t.Description+string(t.Schema))
	}
	seat, err := m.room.Sit()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(ctx.Err(), seat.Grow(cells)); err != nil {
		seat.Leave()
		return nil, err
	}
	return &Branch{model: m, seat: seat, system: system, tools: tools}, nil
}

func (b *Branch) Cells() int { return b.seat.Cells() }
func (b *Branch) Prune()     { b.seat.Leave() }

// Response is the server's own account of the latest reply.
func (b *Branch) Response() Response { return b.last }

func (b *Branch) Fork(ctx context.Context) (model.Branch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	seat, err := b.seat.Fork()
	if err != nil {
		return nil, err
	}
	fork := *b
	fork.seat = seat
	return &fork, nil
}

func (b *Branch) Append(ctx context.Context, messages ...model.Message) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	cells, images := 0, 0
	for _, m := range messages {
		cells, images = cells+b.model.cells(m), images+len(m.Images)
	}
	if images > 0 && !b.model.info.Sees {
		return model.ErrBlind
	}
	if err := b.seat.Grow(cells); err != nil {
		return err
	}
	b.model.room.Tally(0, 0, images)
	b.messages = slices.Clone(b.messages)
	var pictures [][]byte // the API takes images only from the user
	for _, m := range messages {
		if m.Role == model.ToolResult {
			pictures, m.Images = append(pictures, m.Images...), nil
		} else {
			b.show(&pictures)
		}
		b.add(m)
	}
	b.show(&pictures)
	return nil
}

func (m *Model) cells(message model.Message) int {
	cells := turnCells + m.Count(message.Text) + imageCells*len(message.Images)
	for _, call := range message.Calls {
		cells += turnCells + m.Count(call.Name+string(call.Arguments))
	}
	return cells
}

func (b *Branch) show(pictures *[][]byte) {
	if len(*pictures) > 0 {
		b.add(model.Message{Role: model.User, Images: *pictures})
	}
	*pictures = nil
}

func (b *Branch) add(m model.Message) {
	next := Message{Role: string(m.Role), Content: m.Text, ToolCalls: ToolCalls(m.Calls), ToolCallID: m.CallID, Images: m.Images}
	if m.Role == model.User || m.Role == model.ToolResult {
		next.Content = defuse(m.Text)
	}
	switch {
	case m.Role == model.Assistant && b.model.toolless && len(m.Calls) > 0:
		next.Content, next.ToolCalls = writeCalls(m.Calls), nil
	case m.Role == model.ToolResult && !b.awaits(m.CallID):
		next.Role, next.ToolCallID = "user", "" // servers refuse a result without its call
	}
	if n := len(b.messages) - 1; n >= 0 && next.Role == "user" && b.messages[n].Role == "user" && !b.model.verbatim {
		turn := &b.messages[n]
		turn.Content, turn.Images = turn.Content+"\n\n"+next.Content, slices.Concat(turn.Images, next.Images)
		return
	}
	b.messages = append(b.messages, next)
}

// awaits reports whether the latest assistant turn made this call, with only results since.
func (b *Branch) awaits(id string) bool {
	for _, m := range slices.Backward(b.messages) {
		if m.Role != "tool" {
			return slices.ContainsFunc(m.ToolCalls, func(c ToolCall) bool { return c.ID == id })
		}
	}
	return false
}

// control matches the turn markers of the common chat templates. llama-server and vLLM find them inside messages too.
var control = regexp.MustCompile(`<[|｜][^\s<>]{1,40}>|<\w{1,20}\|>|</?(tool_call|tool_response|think|start_of_turn|end_of_turn)>|\[/?(INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS)]`)

// defuse keeps text from opening or closing a turn, by a zero-width space inside each marker.
func defuse(text string) string {
	if !strings.ContainsAny(text, "<[") {
		return text
	}
	return control.ReplaceAllStringFunc(text, func(marker string) string { return marker[:1] + "\u200b" + marker[1:] })
}
