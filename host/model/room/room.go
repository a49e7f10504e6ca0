// Package room counts the cells and seats that branches hold, a shared cell once.
package room

import (
	"fmt"
	"slices"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// A Room is safe for concurrent use, and so are its seats.
type Room struct {
	mu    sync.Mutex
	size  int
	taken []bool // by seat number
	usage model.Usage
}

// A Seat is one branch's share of the room.
type Seat struct {
	// Number is unique among the seats in use, and less than their limit.
	Number int

	room  *Room
	spans []*span
	cells int
	left  bool
}

// A span is a run of cells that the same seats share.
type span struct{ cells, seats int }

// New returns an empty room.
func New(cells, seats int) *Room {
	return &Room{size: cells, taken: make([]bool, seats)}
}

// Usage reports what is held now, and the work tallied so far.
func (r *Room) Usage() model.Usage {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.usage
}

// Tally adds work that has been done.
func (r *Room) Tally(read, written, projections int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.usage.Read += read
	r.usage.Written += written
	r.usage.Projections += projections
}

// Sit takes the lowest free seat, with no cells.
func (r *Room) Sit() (*Seat, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sit()
}

func (r *Room) sit() (*Seat, error) {
	number := slices.Index(r.taken, false)
	if number < 0 {
		return nil, fmt.Errorf("%w: all %d seats are taken", model.ErrNoRoom, len(r.taken))
	}
	r.taken[number] = true
	r.usage.Branches++
	return &Seat{Number: number, room: r}, nil
}

// Fork takes a seat that shares all of s's cells.
func (s *Seat) Fork() (*Seat, error) {
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	if s.left {
		return nil, model.ErrPruned
	}
	fork, err := s.room.sit()
	if err != nil {
		return nil, err
	}
	fork.spans, fork.cells = slices.Clone(s.spans), s.cells
	for _, shared := range s.spans {
		shared.seats++
	}
	return fork, nil
}

// Grow takes n more cells, or none.
func (s *Seat) Grow(n int) error {
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	if s.left {
		return model.ErrPruned
	}
	if free := s.room.size - s.room.usage.Cells; n > free {
		return fmt.Errorf("%w: %d cells are needed and %d of %d are free", model.ErrNoRoom, n, free, s.room.size)
	}
	if len(s.spans) == 0 || s.spans[len(s.spans)-1].seats > 1 {
		s.spans = append(s.spans, &span{seats: 1})
	}
	s.spans[len(s.spans)-1].cells += n
	s.cells += n
	s.room.usage.Cells += n
	return nil
}

// Cells counts what the seat holds, shared cells included.
func (s *Seat) Cells() int {
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	return s.cells
}

// Leave frees the seat and the cells that no other seat shares. A second call does nothing.
func (s *Seat) Leave() {
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	if s.left {
		return
	}
	for _, held := range s.spans {
		if held.seats--; held.seats == 0 {
			s.room.usage.Cells -= held.cells
		}
	}
	s.spans, s.cells, s.left = nil, 0, true
	s.room.taken[s.Number] = false
	s.room.usage.Branches--
}
