package layout

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// A block is a paragraph, a heading or a table.
type block struct {
	Box
	lines []span
	rows  []row
	text  string // the lines, once the whole document's spelling is known
}

// blocks gathers spans, in the order they are drawn.
func blocks(spans []span) []block {
	var all []block
	var run []span // lines, each under the last
	endRun := func() {
		all, run = append(all, paragraphs(run)...), nil
	}
	for len(spans) > 0 {
		if rows, n := leadingTable(spans); n > 0 {
			endRun()
			all, spans = append(all, block{Box: bounds(spans[:n]), rows: rows}), spans[n:]
			continue
		}
		line := spans[0]
		for spans = spans[1:]; len(spans) > 0 && sameLine(line, spans[0]) && spans[0].Left > line.Right && spans[0].Left-line.Right < 2*line.size; {
			line, spans = joinSpans(line, spans[0], true), spans[1:] // a loosely justified line
		}
		if len(run) > 0 && !follows(run[len(run)-1], line) {
			endRun()
		}
		run = append(run, line)
	}
	endRun()
	return all
}

// follows allows for double spacing; paragraphs tells lines from paragraphs.
func follows(above, below span) bool {
	o := above.overlap(below.Box)
	return below.middle() > above.middle() && o.Width() > -2*below.size && -o.Height() < 1.5*below.size && sameSize(above, below)
}

// paragraphs cuts a run of lines where the spacing opens, the weight changes, or a sentence ends and the next line
// is set off from it.
func paragraphs(run []span) []block {
	if len(run) == 0 {
		return nil
	}
	leading := 2.6 * run[0].size
	for i := 1; i < len(run); i++ {
		leading = min(leading, max(run[i].middle()-run[i-1].middle(), 1.1*run[0].size))
	}
	var all []block
	start := 0
	for i := 1; i <= len(run); i++ {
		if i == len(run) || breaks(run, i, leading) {
			all, start = append(all, block{Box: bounds(run[start:i]), lines: run[start:i]}), i
		}
	}
	return all
}

func breaks(run []span, at int, leading float32) bool {
	above, below, around := run[at-1], run[at], bounds(run[max(0, at-2):min(len(run), at+2)])
	em := below.size
	if below.middle()-above.middle() > leading+0.3*em || strings.Contains(above.text, " … ") {
		return true
	}
	if unicode.IsLower(firstRune(below.text)) && !listMark.MatchString(below.text) {
		return false
	}
	firstWord, _, _ := strings.Cut(below.text, " ")
	// Had the next word fitted, the line was ended on purpose.
	short := around.Width()-above.Width() > below.Width()*float32(len(firstWord))/float32(len(below.text))+3*em
	indented := below.Left-above.Left > 0.7*em && above.Right < around.Right-0.3*em
	ended := EndsSentence(above.text)
	if at > 1 && !ended && above.Width() > 12*em && abs(run[at-2].Right-above.Right) < em { // beside a figure that ends here
		short = false
	}
	return short || ended && indented || above.bold != below.bold && (ended || above.bold && above.Right < around.Right-em) ||
		listMark.MatchString(below.text) && (ended || firstRune(below.text) > '–')
}

// EndsSentence reports whether text ends with a stop, before any closing quotation mark or reference.
func EndsSentence(text string) bool {
	text = strings.TrimRight(text, `"')”’»`)
	if open := strings.LastIndexByte(text, '['); open > 0 && strings.HasSuffix(text, "]") && len(text)-open < 7 { // a reference
		return EndsSentence(text[:open])
	}
	return strings.ContainsRune(".!?:。！？؟", lastRune(text))
}

// arrange puts blocks in reading order, by cutting the page along its gaps: between columns where there are any, else
// across. Where no straight cut is left, the order of drawing stands.
func arrange(all []block, rtl bool) []block {
	if len(all) < 2 {
		return all
	}
	parts := columns(all)
	if rtl {
		slices.Reverse(parts)
	}
	if len(parts) == 1 {
		parts = bands(all)
	}
	if len(parts) == 1 {
		return all
	}
	var out []block
	for _, part := range parts {
		out = append(out, arrange(part, rtl)...)
	}
	return out
}

// columns cuts down the page, if that parts columns of text rather than labels from their values.
func columns(all []block) [][]block {
	parts := cut(all, func(b Box) (float32, float32) { return b.Left, b.Right })
	wordy := 0
	for _, part := range parts {
		if slices.ContainsFunc(part, func(b block) bool { return len(b.lines)+len(b.rows) > 1 }) {
			wordy++
		}
	}
	if wordy < 2 && len(strips(all)) > 1 {
		return [][]block{all}
	}
	return parts
}

func strips(all []block) [][]block {
	return cut(all, func(b Box) (float32, float32) { return b.Top + 2, b.Bottom - 2 })
}

// bands cuts across the page, but not where the paragraphs of two columns merely end level with each other.
func bands(all []block) [][]block {
	const mostBlocks = 200 // more are labels on a map, and would cost the square of their number
	var out [][]block
	for _, strip := range strips(all) {
		if last := len(out) - 1; last >= 0 && len(out[last])+len(strip) < min(len(all), mostBlocks) {
			if both := slices.Concat(out[last], strip); len(columns(both)) > 1 {
				out[last] = both
				continue
			}
		}
		out = append(out, strip)
	}
	return out
}

// cut groups blocks whose extents overlap along one axis. Within a group they keep their order.
func cut(all []block, extent func(Box) (from, to float32)) [][]block {
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	start := func(i int) float32 { from, _ := extent(all[i].Box); return from }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(start(a), start(b)) })
	group, groups, reach := make([]int, len(all)), 0, float32(0)
	for _, i := range order {
		from, to := extent(all[i].Box)
		if groups == 0 || from > reach {
			groups, reach = groups+1, to
		}
		group[i], reach = groups-1, max(reach, to)
	}
	parts := make([][]block, groups)
	for i, b := range all {
		parts[group[i]] = append(parts[group[i]], b)
	}
	return parts
}
