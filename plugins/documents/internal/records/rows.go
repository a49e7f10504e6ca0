package records

import (
	"errors"
	"fmt"
)

// A table may be as wide as Excel allows, and twice as long.
const (
	mostColumns = 16_384
	mostRows    = 2_000_000
	mostCells   = 10_000_000
	mostText    = 128 << 20 // what an ability may send back
)

// ErrTooLarge is matched by the refusal of a table that is past a limit.
var ErrTooLarge = errors.New("the table is over the limit")

func overLimit(n int, of string) error {
	return fmt.Errorf("%w of %d %s; split it", ErrTooLarge, n, of)
}

// Rows gathers a table, and refuses it as soon as it is too large.
type Rows struct {
	All   [][]string
	cells int
}

// Add appends a row.
func (r *Rows) Add(row []string) error {
	r.All, r.cells = append(r.All, row), r.cells+len(row)
	switch {
	case len(row) > mostColumns:
		return overLimit(mostColumns, "columns")
	case len(r.All) > mostRows:
		return overLimit(mostRows, "rows")
	case r.cells > mostCells:
		return overLimit(mostCells, "cells")
	}
	return nil
}
