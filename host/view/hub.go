package view

import (
	"context"
	"sync"
	"time"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// backlog is how many events a subscriber may fall behind before it is given a snapshot instead.
const backlog = 4096

// A Hub folds events as they happen and lets any number of readers follow. It keeps no list of them:
// each reads from the recent events at its own pace, so a slow one stalls nothing. The zero value is ready to use.
type Hub struct {
	mu      sync.Mutex
	state   State
	recent  [backlog]Entry
	changed chan struct{} // nil while nobody waits
	choice  chan bool     // of the latest offer
}

// Emit folds an event. It is cheap, never waits for a reader, and may be called from any goroutine.
func (h *Hub) Emit(e protocol.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	entry := Entry{time.Now().UTC(), e}
	h.recent[h.state.Seq%backlog] = entry
	h.state.Fold(entry)
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

// Snapshot is the state now. Later events do not change it.
func (h *Hub) Snapshot() State {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.state.Clone()
}

// After returns a channel that is closed once the state is later than seq.
func (h *Hub) After(seq uint64) <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.state.Seq > seq {
		past := make(chan struct{})
		close(past)
		return past
	}
	if h.changed == nil {
		h.changed = make(chan struct{})
	}
	return h.changed
}

// A Subscription reads the events that follow a snapshot. One goroutine uses it, and it needs no closing.
type Subscription struct {
	hub *Hub
	seq uint64
}

// An Update is the next events in order or, for a subscriber that fell too far behind, a new snapshot.
type Update struct {
	Entries  []Entry
	Snapshot *State
}

// Subscribe returns the state now, and a subscription to all that comes after it.
func (h *Hub) Subscribe() (State, *Subscription) {
	state := h.Snapshot()
	return state, &Subscription{h, state.Seq}
}

// Next waits for an update. Once ctx has ended it still returns what was emitted before, and then ctx's error.
func (s *Subscription) Next(ctx context.Context) (Update, error) {
	select {
	case <-s.hub.After(s.seq):
	case <-ctx.Done():
	}
	h := s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	var update Update
	switch behind := h.state.Seq - s.seq; {
	case behind == 0:
		return update, ctx.Err()
	case behind > backlog:
		state := h.state.Clone()
		update.Snapshot = &state
	default:
		for seq := s.seq; seq < h.state.Seq; seq++ {
			update.Entries = append(update.Entries, h.recent[seq%backlog])
		}
	}
	s.seq = h.state.Seq
	return update, nil
}
