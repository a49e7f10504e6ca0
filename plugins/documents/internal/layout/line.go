package layout

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// upright returns the spans in the page's main direction, mended, and the others, such as a label up a chart's side.
func (p *Page) upright() (main, turnedAway []span) {
	var weight [4]int
	for _, s := range p.spans {
		weight[s.turns] += len(s.text)
	}
	turns := slices.Index(weight[:], slices.Max(weight[:]))
	for _, s := range p.spans {
		if s.turns == turns {
			main = append(main, s)
		} else {
			turnedAway = append(turnedAway, s)
		}
	}
	return tighten(mend(main)), mend(turnedAway)
}

// listMark matches what opens an item of a list or numbers a heading.
var listMark = regexp.MustCompile(`^(?:[•◦▪■●○‣·*–-]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)]|\[\d+\])(?: |$)`)

var sectionNumber = regexp.MustCompile(`^(?:\d{1,2}|[A-Z])(?:\.\d{1,2})*$`)

// mend joins the pieces of a line, and drops text that is printed twice to look bold.
func mend(spans []span) []span {
	var lines []span
	for i, s := range spans {
		if len(lines) == 0 {
			lines = append(lines, s)
			continue
		}
		last := &lines[len(lines)-1]
		gap := -last.overlap(s.Box).Width()
		endsLine := i+1 == len(spans) || !sameLine(s, spans[i+1])
		labelled := gap < 3*s.size && last.Left < s.Left && len(last.text) < 9 && endsLine &&
			(listMark.MatchString(last.text+" ") && !strings.Contains(last.text, " ") || s.bold && sectionNumber.MatchString(last.text))
		switch {
		case s.text == last.text && last.overlap(s.Box).area() > 0.8*s.area():
		case sameLine(*last, s) && gap > -2*s.size && (gap < cellGap*s.size || labelled):
			*last = joinSpans(*last, s, gap > 0.15*s.size && !unspaced(firstRune(s.text)))
		default:
			lines = append(lines, s)
		}
	}
	return lines
}

func sameLine(a, b span) bool {
	return a.turns == b.turns && a.overlap(b.Box).Height() > 0.5*min(a.Height(), b.Height())
}

func joinSpans(a, b span, spaced bool) span {
	if len(b.text) > len(a.text) {
		a.size, a.Top, a.Bottom = b.size, b.Top, b.Bottom
	}
	first, second := a.text, b.text
	if rightToLeft(first) && rightToLeft(second) && b.Left > a.Left {
		first, second = second, first
	}
	if spaced {
		first += " "
	}
	a.Left, a.Right, a.text, a.bold = min(a.Left, b.Left), max(a.Right, b.Right), first+second, a.bold && b.bold
	return a
}

// tighten joins the words of a line that justification has pulled apart, which would else pass for a table's row.
// They are evenly spaced, and either read like a sentence or end flush with a line of text above or below.
func tighten(spans []span) []span {
	var lines [][]span
	for i, s := range spans {
		if i > 0 && sameLine(spans[i-1], s) && s.Left > spans[i-1].Right {
			lines[len(lines)-1] = append(lines[len(lines)-1], s)
		} else {
			lines = append(lines, []span{s})
		}
	}
	try := func(i, neighbour int) {
		line, other := lines[i], lines[min(max(neighbour, 0), len(lines)-1)]
		if len(line) < 2 || !evenlySpaced(line) {
			return
		}
		whole := line[0]
		small := 0
		for _, word := range line[1:] {
			if whole = joinSpans(whole, word, true); unicode.IsLower(firstRune(word.text)) {
				small++
			}
		}
		slack := whole.size * (0.2 + float32(small))
		flush := len(other) == 1 && abs(other[0].Right-whole.Right) < slack && abs(other[0].Left-whole.Left) < 2*whole.size &&
			abs(other[0].middle()-whole.middle()) < 2*whole.size
		if flush || small >= 3 {
			lines[i] = []span{whole}
		}
	}
	for i := range lines {
		try(i, i-1)
	}
	for i := range slices.Backward(lines) {
		try(i, i+1)
	}
	return slices.Concat(lines...)
}

func evenlySpaced(words []span) bool {
	gap := words[1].Left - words[0].Right
	for i, word := range words {
		if strings.Contains(word.text, " ") || i > 0 && abs(word.Left-words[i-1].Right-gap) > 0.15*word.size {
			return false
		}
	}
	return true
}

// unzip mends a page whose columns are drawn a line of each at a time.
func unzip(spans []span) []span {
	var out []span
	for len(spans) > 0 {
		columns, n := zipped(spans)
		if len(columns) < 2 || slices.ContainsFunc(columns, func(c []span) bool { return !isProse(c) }) {
			columns = [][]span{spans[:n]}
		}
		out, spans = append(out, slices.Concat(columns...)...), spans[n:]
	}
	return out
}

// zipped deals the leading spans into the columns that the first line has, until one fits none or several.
func zipped(spans []span) (columns [][]span, n int) {
	var boxes []Box
	for ; n < len(spans) && (n == 0 || sameLine(spans[0], spans[n]) && spans[n].Left > spans[n-1].Right); n++ {
		columns, boxes = append(columns, []span{spans[n]}), append(boxes, spans[n].Box)
	}
	for ; n < len(spans) && len(boxes) > 1 && len(boxes) <= 4; n++ {
		s := spans[n]
		within := func(b Box) bool { return b.overlap(s.Box).Width() > 0 }
		i := slices.IndexFunc(boxes, within)
		if i < 0 || slices.ContainsFunc(boxes[i+1:], within) {
			break
		}
		columns[i], boxes[i] = append(columns[i], s), boxes[i].union(s.Box)
	}
	return columns, n
}

// isProse tells a column of text from a column of a table: most lines are full, and run on from the one above.
func isProse(column []span) bool {
	all := bounds(column)
	var full, runOn int
	for _, s := range column {
		if s.Width() > 0.75*all.Width() {
			full++
		}
		if r := firstRune(s.text); unicode.IsLetter(r) && !unicode.IsUpper(r) {
			runOn++
		}
	}
	return len(column) >= 4 && all.Width() > 12*column[0].size && full*3 >= len(column)*2 && runOn*5 >= len(column)*2
}

func bounds(spans []span) Box {
	b := spans[0].Box
	for _, s := range spans {
		b = b.union(s.Box)
	}
	return b
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}
