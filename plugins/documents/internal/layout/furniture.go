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
// place, the same words or a number that counts along with the pages.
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

func (p sheet) edge(foot bool, bodySize float32) (edge, bool) {
	if len(p.spans) == 0 {
		return edge{}, false
	}
	depth := func(s span) float32 { return s.Top - p.Top }
	if foot {
		depth = func(s span) float32 { return p.Bottom - s.Bottom }
	}
	outermost := slices.MinFunc(p.spans, func(a, b span) int { return cmp.Compare(depth(a), depth(b)) })
	var e edge
	inner := p.Height()
	for _, s := range p.spans {
		if sameLine(s, outermost) {
			e.spans = append(e.spans, s)
		} else {
			inner = min(inner, depth(s))
		}
	}
	slices.SortFunc(e.spans, func(a, b span) int { return cmp.Compare(a.Left, b.Left) })
	e.text = strings.Join(texts(e.spans), " ")
	if e.place = 1 + int(depth(outermost)/6); foot {
		e.place = -e.place
	}
	// Deep in the margin, nothing but furniture is printed. Nearer the text, it takes a gap, and only a bare number
	// is looked for as far in as a book's foot.
	margin := depth(outermost) / p.Height()
	apart := inner-depth(outermost)-outermost.Height() > 0.8*bodySize
	return e, outermost.size < 1.15*bodySize && len(e.spans) <= 4 && len(e.spans) < len(p.spans) &&
		(margin < 0.04 || apart && (margin < 0.08 || margin < 0.2 && !outermost.bold && (len(e.text) <= 5 || outermost.size < bodySize || len(e.spans) > 1)))
}

func texts(spans []span) []string {
	all := make([]string, len(spans))
	for i, s := range spans {
		all[i] = s.text
	}
	return all
}
