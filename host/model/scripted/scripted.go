// Package scripted is the model that tests use: a function writes its replies, and its room is counted like a real one.
package scripted

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/room"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// What things cost in cells, besides one for each word.
const (
	TurnCells  = 2
	ImageCells = 64
)

// A Turn is all that the model knows when it is asked to write.
type Turn struct {
	System   string
	Tools    []model.Tool
	Messages []model.Message // user messages in a row are joined already
	Request  model.Request   `json:"-"`
}

// Last is the text of the latest message.
func (t Turn) Last() string {
	if len(t.Messages) == 0 {
		return ""
	}
	return t.Messages[len(t.Messages)-1].Text
}

// A Script writes a reply's Text, Thinking and Calls. It may block on ctx, and runs for many branches at once.
// Its text follows the request's Prefix, which it may repeat.
type Script func(ctx context.Context, turn Turn) (model.Reply, error)

// Say is a script that gives these texts in order, and the last from then on.
func Say(texts ...string) Script {
	replies := make([]model.Reply, len(texts))
	for i, text := range texts {
		replies[i].Text = text
	}
	return Play(replies...)
}

// Play is a script that gives these replies in order, and the last from then on.
func Play(replies ...model.Reply) Script {
	var mu sync.Mutex
	return func(context.Context, Turn) (model.Reply, error) {
		mu.Lock()
		defer mu.Unlock()
		reply := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return reply, nil
	}
}

// Model is a model.Model, Keeper and Holder.
type Model struct {
	info   model.Info
	script Script
	room   *room.Room

	mu       sync.Mutex
	released chan struct{} // set while held
	turns    []Turn
}

// New returns a model that follows script. Info's zero Name, Room and Seats get defaults.
func New(info model.Info, script Script) *Model {
	info.Name, info.Room, info.Seats = cmp.Or(info.Name, "scripted"), cmp.Or(info.Room, 8192), cmp.Or(info.Seats, 32)
	return &Model{info: info, script: script, room: room.New(info.Room, info.Seats)}
}

func (m *Model) Info() model.Info   { return m.info }
func (m *Model) Usage() model.Usage { return m.room.Usage() }
func (m *Model) Close() error       { return nil }

// Count gives one cell for each word, and one for each ideograph.
func (m *Model) Count(text string) int { return len(pieces(text)) }

var piece = regexp.MustCompile(`\s*(\p{Han}|[^\s\p{Han}]+)|\s+`)

func pieces(text string) []string { return piece.FindAllString(text, -1) }

// Turns lists what the script has been asked so far.
func (m *Model) Turns() []Turn {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.turns)
}

func (m *Model) Root(ctx context.Context, system string, tools []model.Tool) (model.Branch, error) {
	cells := TurnCells + m.Count(system)
	for _, t := range tools {
		cells += m.Count(strings.Join([]string{t.Name, t.Description, string(t.Schema)}, " "))
	}
	if err := m.wait(ctx); err != nil {
		return nil, err
	}
	b, err := m.seat(Turn{System: system, Tools: tools}, cells)
	if err == nil {
		m.room.Tally(cells, 0, 0)
	}
	return b, err
}

func (m *Model) seat(seen Turn, cells int) (model.Branch, error) {
	seat, err := m.room.Sit()
	if err != nil {
		return nil, err
	}
	if err := seat.Grow(cells); err != nil {
		seat.Leave()
		return nil, err
	}
	return &branch{m, seat, seen}, nil
}

// Hold pauses reading, and writing between words.
func (m *Model) Hold(held bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case held && m.released == nil:
		m.released = make(chan struct{})
	case !held && m.released != nil:
		close(m.released)
		m.released = nil
	}
}

func (m *Model) wait(ctx context.Context) error {
	m.mu.Lock()
	released := m.released
	m.mu.Unlock()
	if released != nil {
		select {
		case <-released:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

type saved struct {
	Model string
	Cells int
	Seen  Turn
}

func (m *Model) Save(_ context.Context, b model.Branch, path string) error {
	data, err := json.Marshal(saved{m.info.Name, b.Cells(), b.(*branch).seen})
	if err != nil {
		return err
	}
	sum := sha256.Sum256(data)
	return durable.WriteFile(path, append(sum[:], data...), 0o600)
}

func (m *Model) Restore(_ context.Context, path string) (model.Branch, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var s saved
	whole := len(data) > sha256.Size && sha256.Sum256(data[sha256.Size:]) == [sha256.Size]byte(data)
	if !whole || json.Unmarshal(data[sha256.Size:], &s) != nil || s.Model != m.info.Name {
		return nil, fmt.Errorf("%s is damaged or was saved by another model", path)
	}
	return m.seat(s.Seen, s.Cells)
}
