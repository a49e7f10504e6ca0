package layout

import (
	"slices"
	"sort"
	"unicode"
)

// A cell is a few lines, one under another, and a row is cells side by side.
type (
	cell []span
	row  []cell
)

const tallestCell = 12 // lines

// leadingRow reads a row from the start of spans, and says how many it took. A lone line is a row of one cell.
func leadingRow(spans []span) (r row, n int) {
	left := float32(-1e9)
	for n < len(spans) {
		height := 1
		for height < tallestCell && n+height < len(spans) && stacked(spans[n+height-1], spans[n+height]) && spans[n+height].Left > left {
			height++
		}
		c := cell(spans[n : n+height])
		if len(r) > 0 && !beside(bounds(r[len(r)-1]), bounds(c), c[0].size) {
			break
		}
		r, n, left = append(r, c), n+height, bounds(c).Right
	}
	if len(r) == 1 {
		return row{spans[:1]}, 1
	}
	return r, n
}

func stacked(above, below span) bool {
	o := above.overlap(below.Box)
	return below.middle() > above.Bottom && o.Width() > 0 && -o.Height() < 0.55*below.size && sameSize(above, below)
}

// beside is true of a cell to the right of another, with their tops or middles level.
func beside(a, b Box, em float32) bool {
	return b.Left > a.Right && (abs(a.Top-b.Top) < 0.7*em || abs(a.middle()-b.middle()) < 0.7*em)
}

func (r row) box() Box { return bounds(slices.Concat(r...)) }

// leadingTable reads rows for as long as their cells line up. It takes two rows to make a table.
func leadingTable(spans []span) (rows []row, n int) {
	var widest row
	for n < len(spans) {
		r, length := leadingRow(spans[n:])
		if len(r) < 2 || len(rows) > 0 && (!under(rows[len(rows)-1], r) || !aligned(widest, r)) {
			break
		}
		if rows, n = append(rows, r), n+length; len(r) > len(widest) {
			widest = r
		}
	}
	if len(rows) < 2 {
		return nil, 0
	}
	return rows, n
}

func under(above, below row) bool {
	a, b := above.box(), below.box()
	return b.Top > a.Top && b.Top-a.Bottom < 3*below[0][0].size
}

// aligned reports whether the shorter row's cells mostly fall in columns of their own in the other.
func aligned(a, b row) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	hit := map[int]bool{}
	for _, c := range b {
		if i := a.column(c); bounds(a[i]).overlap(bounds(c)).Width() > -c[0].size {
			hit[i] = true
		}
	}
	return len(hit) >= 2 && len(hit)*3 >= len(b)*2
}

// column is the index of the row's cell that c overlaps most, or is nearest to.
func (r row) column(c cell) int {
	box, best := bounds(c), 0
	for i := range r {
		if bounds(r[i]).overlap(box).Width() > bounds(r[best]).overlap(box).Width() {
			best = i
		}
	}
	return best
}

// grid puts each cell under its column, leaving gaps where a row has none.
func grid(rows []row, words *Words) [][]string {
	widest := slices.MaxFunc(rows, func(a, b row) int { return len(a) - len(b) })
	var out [][]string
	for _, r := range rows {
		cells, next := make([]string, len(widest)), 0
		for i, c := range r {
			at := min(max(widest.column(c), next), len(widest)-len(r)+i)
			cells[at], next = words.Join(texts(c)), at+1
		}
		out = append(out, cells)
	}
	return out
}

func abs(x float32) float32 { return max(x, -x) }

func sameSize(a, b span) bool { return abs(a.size-b.size) < 0.08*a.size }

// zip reorders a table that is drawn a column at a time into rows.
func zip(spans []span) {
	for at := 1; at < len(spans); at++ {
		top, start, end := spans[at], at, at
		for ; start > 0; start-- { // back up the first column, to the level of top
			if s := spans[start-1]; s.Right > top.Left || s.Bottom < top.Top || start < at && s.Bottom > spans[start].Top+top.size {
				break
			}
		}
		first := slices.Clone(spans[start:at])
		for len(first) >= 3 && end < len(spans) && spans[end].Left > spans[end-1].Right {
			n := columnBeside(first, spans[end:])
			if n == 0 {
				break
			}
			end += n
		}
		if end > at && !isProse(first) {
			rowOf := func(s span) int {
				return sort.Search(len(first), func(i int) bool { return first[i].Top > s.middle() })
			}
			slices.SortStableFunc(spans[start:end], func(a, b span) int { return rowOf(a) - rowOf(b) })
			at = end
		}
	}
}

// columnBeside is the length of the table's column that spans begin with, or 0. Its cells are level with the first
// column's, and are numbers or stand apart, unlike the lines of one tall cell.
func columnBeside(first, spans []span) int {
	n, level, separate := 1, 0, 0
	foot := first[len(first)-1].Bottom + 2*spans[0].size
	for n < len(spans) && spans[n].Top > spans[n-1].middle() && spans[n].Left > first[0].Right && spans[n].Top < foot {
		n++
	}
	for i, s := range spans[:n] {
		if slices.ContainsFunc(first, func(f span) bool { return abs(f.Bottom-s.Bottom) < 0.2*s.size }) {
			level++
		}
		if i == 0 || !stacked(spans[i-1], s) || unicode.IsDigit(firstRune(s.text)) && len(s.text) < 12 {
			separate++
		}
	}
	if n < 3 || min(level, separate)*4 < n*3 || isProse(spans[:n]) {
		return 0
	}
	return n
}
