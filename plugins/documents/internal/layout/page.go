// Package layout turns characters placed on pages into text as a person reads it: columns in order, whole paragraphs
// and words, headings, table rows, and no running heads.
//
// It trusts the order in which a page is drawn for what belongs together, and positions for what comes first.
// Distances are in points, or in ems: multiples of the font's size.
package layout

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Box is a rectangle on a page. Y grows downwards.
type Box struct{ Left, Top, Right, Bottom float32 }

func (b Box) Width() float32  { return b.Right - b.Left }
func (b Box) Height() float32 { return b.Bottom - b.Top }
func (b Box) area() float32   { return max(0, b.Width()) * max(0, b.Height()) }
func (b Box) middle() float32 { return (b.Top + b.Bottom) / 2 }
func (b Box) centre() float32 { return (b.Left + b.Right) / 2 }

func (b Box) union(o Box) Box {
	return Box{min(b.Left, o.Left), min(b.Top, o.Top), max(b.Right, o.Right), max(b.Bottom, o.Bottom)}
}

// overlap has a negative width or height, the size of the gap, where the boxes are apart.
func (b Box) overlap(o Box) Box {
	return Box{max(b.Left, o.Left), max(b.Top, o.Top), min(b.Right, o.Right), min(b.Bottom, o.Bottom)}
}

// A Glyph is one character on a page.
type Glyph struct {
	Rune rune
	Box  Box
	X, Y float32 // its origin, on the baseline
	Size float32
	Bold bool
}

// A span is a run of text on one baseline, turned so that it runs left to right.
type span struct {
	Box
	text  string
	size  float32
	bold  bool
	turns int // quarter turns that the page needs for this to stand upright
}

// A Page collects what is drawn on one page.
type Page struct {
	Box Box

	// Counts of what is not space: all, letters, marks that are rare in prose, and what the font gives no meaning.
	characters, letters, odd, unknown int

	spans     []span
	shapes    []Box
	imageArea float32
	marked    bool
}

// AddLine adds glyphs that share a baseline and run in the direction (dx, dy). It changes them.
func (p *Page) AddLine(glyphs []Glyph, dx, dy float32) {
	turns := quarterTurns(dx, dy)
	start, ink := -1, 0
	for i := range glyphs {
		g := &glyphs[i]
		if g.stand(turns); unicode.IsSpace(g.Rune) {
			continue
		}
		if start >= 0 && -glyphs[ink].Box.overlap(g.Box).Width() > cellGap*g.Size {
			p.addSpan(glyphs[start:ink+1], turns)
			start = -1
		}
		if ink = i; start < 0 {
			start = i
		}
	}
	if start >= 0 {
		p.addSpan(glyphs[start:ink+1], turns)
	}
}

// stand turns a glyph upright and gives it the height of its type, as fonts state theirs loosely.
func (g *Glyph) stand(turns int) {
	origin := turned(Box{g.X, g.Y, g.X, g.Y}, turns)
	g.Box, g.X, g.Y = turned(g.Box, turns), origin.Left, origin.Top
	if g.Size < 2 { // a bitmap font has a scale of its own
		g.Size = max(1, g.Box.Height())
	}
	g.Box.Top, g.Box.Bottom = g.Y-0.8*g.Size, g.Y+0.25*g.Size
	if unspaced(g.Rune) && g.Box.Width() < 0.1*g.Size { // missing from its font
		g.Box.Right = g.Box.Left + g.Size
	}
}

// cellGap, in ems, is wider than a space in justified text and narrower than the gap between a table's columns.
const cellGap = 0.95

func quarterTurns(dx, dy float32) int {
	switch {
	case dy > 0.7:
		return 1
	case dx < -0.7:
		return 2
	case dy < -0.7:
		return 3
	}
	return 0
}

func turned(b Box, turns int) Box {
	for range turns {
		b = Box{b.Top, -b.Right, b.Bottom, -b.Left}
	}
	return b
}

func (p *Page) addSpan(glyphs []Glyph, turns int) {
	s := span{Box: glyphs[0].Box, text: spell(glyphs), turns: turns}
	var plain bool
	var ink []Glyph
	for _, g := range glyphs {
		if !unicode.IsSpace(g.Rune) {
			p.count(g.Rune)
			s.Box, s.bold, plain = s.union(g.Box), s.bold || g.Bold, plain || !g.Bold && unicode.IsLetter(g.Rune)
			ink = append(ink, g)
		}
	}
	slices.SortFunc(ink, func(a, b Glyph) int { return cmp.Compare(a.Size, b.Size) })
	usual := ink[len(ink)*2/3]
	s.Top, s.Bottom, s.size, s.bold = usual.Box.Top, usual.Box.Bottom, usual.Size, s.bold && !plain
	if s.text != "" {
		p.spans = append(p.spans, s)
	}
}

func (p *Page) count(r rune) {
	p.characters++
	switch {
	case unicode.IsLetter(r):
		p.letters++
	case r == utf8.RuneError, unicode.In(r, unicode.Co, unicode.Cc):
		p.unknown++
	case strings.ContainsRune("!\"#&'?@\\^`~", r):
		p.odd++
	}
}

// Garbled reports whether the page's fonts hide what its text says: they map it to nothing, or to their own numbering,
// which reads as punctuation.
func (p *Page) Garbled() bool {
	return p.unknown*10 > p.characters*4 || p.letters*3 < p.characters && p.odd*10 > p.characters
}

// DropText forgets the text, and keeps the figures.
func (p *Page) DropText() { p.spans = nil }
