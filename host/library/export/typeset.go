package export

import (
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/norm"
)

// omitted stands for a run of characters that no font could draw.
const omitted = "[…]"

// A glyph is one character, measured in ems.
type glyph struct {
	r     rune
	face  *face
	width float64
	span  *span
}

// glyphs chooses a font for each character of a paragraph, and counts those that it must leave out.
func (d *pdf) glyphs(p paragraph, bold bool) (glyphs []glyph) {
	for i := range p.Spans {
		s, omitting := &p.Spans[i], false
		add := func(r rune, f *face) { glyphs = append(glyphs, glyph{r, f, f.width(r), s}) }
		for _, r := range norm.NFC.String(s.Text) {
			if unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
				continue
			}
			f := d.fonts.find(r, bold || s.Bold)
			if unicode.IsLetter(r) && (p.Style == title || p.Style == body || p.Style == quote) {
				d.letters++
			}
			if f != nil {
				add(r, f)
				omitting = omitting && r == ' '
				continue
			}
			d.lost = append(d.lost, r)
			if omitting {
				glyphs = trimSpace(glyphs)
				continue
			}
			for _, r := range omitted {
				add(r, d.fonts.regular)
			}
			omitting = true
		}
	}
	return glyphs
}

// breakLines fills lines of at most measure ems, breaking where Unicode allows and, in a word too long, anywhere.
func breakLines(glyphs []glyph, measure float64) (lines [][]glyph) {
	var line []glyph
	rest, state := textOf(glyphs), -1
	for rest != "" {
		var segment string
		segment, rest, _, state = uniseg.FirstLineSegmentInString(rest, state)
		word := glyphs[:len([]rune(segment))]
		glyphs = glyphs[len(word):]
		if len(line) > 0 && widthOf(line)+widthOf(trimSpace(word)) > measure {
			lines, line = append(lines, line), nil
		}
		for _, g := range word {
			if g.r != ' ' && widthOf(line)+g.width > measure {
				lines, line = append(lines, line), nil
			}
			line = append(line, g)
		}
	}
	return append(lines, line)
}

func textOf(glyphs []glyph) string {
	runes := make([]rune, len(glyphs))
	for i, g := range glyphs {
		runes[i] = g.r
	}
	return string(runes)
}

func widthOf(glyphs []glyph) (width float64) {
	for _, g := range glyphs {
		width += g.width
	}
	return width
}

func trimSpace(glyphs []glyph) []glyph {
	for len(glyphs) > 0 && glyphs[len(glyphs)-1].r == ' ' {
		glyphs = glyphs[:len(glyphs)-1]
	}
	return glyphs
}
