package layout

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An edge is the first or the last line of a page, where it stands apart in the margin.
type edge struct {
	page  int
	spans []span
	place int // its distance from the paper's edge, coarsely; negative at the foot
	text  string
}

// dropFurniture removes running heads, feet and page numbers. An edge is furniture if other pages have, in the same
// place, the same words or a number that counts along with the pages. The first page keeps its words, which may be
// the only place that names the document, its date or its account.
func dropFurniture(pages []sheet, bodySize float32) {
	for range 2 { // a head may have two lines
		var edges []edge
		seen := map[string]int{}
		for i, p := range pages {
			for _, foot := range []bool{false, true} {
				if e, ok := p.edge(foot, bodySize); ok {
					e.page = i
					edges = append(edges, e)
					for _, key := range e.keys() {
						seen[key]++
					}
				}
			}
		}
		enough := min(3, max(2, len(pages)))
		for _, e := range edges {
			if e.page == 0 && len(e.text) > len("Page 100 of 100") {
				continue
			}
			if e.text == strconv.Itoa(e.page+1) || len(pages) > 1 && roman.MatchString(e.text) ||
				slices.ContainsFunc(e.keys(), func(key string) bool { return seen[key] >= enough }) {
				pages[e.page].spans = slices.DeleteFunc(pages[e.page].spans, func(s span) bool { return slices.Contains(e.spans, s) })
			}
		}
	}
}

var (
	roman = regexp.MustCompile(`^[ivx]{1,5}$`)
	// A page number opens or ends its line, alone or as in "Page 3 of 9" and "3/9".
	pageNumber = regexp.MustCompile(`^[-– ]*(\d{1,5})(?: |$|/)|(?:^| )(\d{1,5})(?: ?/ ?\d+| \pL{2,3} \d+)?[-– ]*$`)
)

func (e edge) keys() []string {
	keys := []string{fmt.Sprint(e.place, " says ", e.text)}
	for _, match := range pageNumber.FindAllStringSubmatch(e.text, 2) {
		n, _ := strconv.Atoi(match[1] + match[2])
		keys = append(keys, fmt.Sprint(e.place, " counts from ", n-e.page))
	}
	return slices.Compact(keys)
}

// edge returns the page's first or last line, and whether it is placed as furniture is.
func (p sheet) edge(foot bool, bodySize float32) (e edge, ok bool) {
	depth := func(s span) float32 { return s.Top - p.Top }
	if foot {
		depth = func(s span) float32 { return p.Bottom - s.Bottom }
	}
	outer, rest := outermost(p.spans, depth)
	inner, _ := outermost(rest, depth)
	if len(outer) == 0 || len(inner) == 0 {
		return e, false
	}
	line := outer[0]
	e = edge{spans: outer, text: strings.Join(texts(outer), " "), place: 1 + int(depth(line)/6)}
	if foot {
		e.place = -e.place
	}
	gap, margin := (depth(inner[0])-depth(line)-line.Height())/bodySize, depth(line)/p.Height()
	switch {
	case line.size > 1.15*bodySize, len(outer) > 4:
		return e, false
	case len(outer) > 1 && len(inner) == len(outer) && gap < 1.5: // a table's header, repeated on each page
		return e, false
	case margin < 0.04:
		return e, true
	case margin < 0.08:
		return e, gap > 0.8
	}
	// As far in as a book's head or foot, it must also look unlike the body: a bare number, small print, or two parts.
	return e, margin < 0.2 && gap > 0.8 && !line.bold && (len(e.text) <= 5 || line.size < bodySize || len(outer) > 1)
}

// outermost splits off the line of least depth, from left to right.
func outermost(spans []span, depth func(span) float32) (line, rest []span) {
	if len(spans) == 0 {
		return nil, nil
	}
	first := slices.MinFunc(spans, func(a, b span) int { return cmp.Compare(depth(a), depth(b)) })
	for _, s := range spans {
		if s == first || sameLine(s, first) {
			line = append(line, s)
		} else {
			rest = append(rest, s)
		}
	}
	slices.SortFunc(line, func(a, b span) int { return cmp.Compare(a.Left, b.Left) })
	return line, rest
}

func texts(spans []span) []string {
	all := make([]string, len(spans))
	for i, s := range spans {
		all[i] = s.text
	}
	return all
}
