package room

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// The reference gives every cell a number, and counts the numbers that some seat holds.
func TestAccountsMatchCountingEveryCell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size, limit = 40, 5
		r, next := New(size, limit), 0
		var seats []*Seat
		var cells [][]int
		used := func() int { return len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(cells...))))) }
		pick := func(t *rapid.T) int {
			if len(seats) == 0 {
				t.Skip()
			}
			return rapid.IntRange(0, len(seats)-1).Draw(t, "seat")
		}
		join := func(t *rapid.T, held []int, take func() (*Seat, error)) {
			if seat, err := take(); errors.Is(err, model.ErrNoRoom) != (len(seats) == limit) {
				t.Fatalf("with %d seats taken: %v", len(seats), err)
			} else if err == nil {
				seats, cells = append(seats, seat), append(cells, slices.Clone(held))
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"sit":  func(t *rapid.T) { join(t, nil, r.Sit) },
			"fork": func(t *rapid.T) { i := pick(t); join(t, cells[i], seats[i].Fork) },
			"grow": func(t *rapid.T) {
				i, n := pick(t), rapid.IntRange(0, 15).Draw(t, "cells")
				err := seats[i].Grow(n)
				if errors.Is(err, model.ErrNoRoom) != (used()+n > size) {
					t.Fatalf("%d more than %d: %v", n, used(), err)
				}
				for ; err == nil && n > 0; n, next = n-1, next+1 {
					cells[i] = append(cells[i], next)
				}
			},
			"leave": func(t *rapid.T) {
				i := pick(t)
				seats[i].Leave()
				seats[i].Leave()
				seats, cells = slices.Delete(seats, i, i+1), slices.Delete(cells, i, i+1)
			},
			"": func(t *rapid.T) {
				numbers := map[int]bool{}
				for i, seat := range seats {
					if numbers[seat.Number] = true; seat.Cells() != len(cells[i]) {
						t.Fatalf("seat %d has %d cells, not %d", i, seat.Cells(), len(cells[i]))
					}
				}
				if got := r.Usage(); got.Cells != used() || got.Branches != len(seats) || len(numbers) != len(seats) {
					t.Fatalf("%+v, want %d cells in %d seats", got, used(), len(seats))
				}
			},
		})
	})
}
