package export

import (
	"fmt"
	"slices"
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

// glyphs chooses a font for each character of a paragraph. A foreign name or an emoji that cannot be drawn is left
// out with a note, but a paragraph of the brief or a quote that would be full of holes fails the export.
func (d *pdf) glyphs(p paragraph, bold bool) (glyphs []glyph) {
	var drawn, lost []rune
	for i := range p.Spans {
		s, omitting := &p.Spans[i], false
		add := func(r rune, f *face) { glyphs = append(glyphs, glyph{r, f, f.width(r), s}) }
		for _, r := range norm.NFC.String(s.Text) {
			switch f := d.fonts.find(r, bold || s.Bold); {
			case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			case f != nil:
				add(r, f)
				drawn, omitting = append(drawn, r), omitting && r == ' '
			case omitting:
				glyphs, lost = trimSpace(glyphs), append(lost, r)
			default:
				for _, r := range omitted {
					add(r, d.fonts.regular)
				}
				lost, omitting, d.omitted = append(lost, r), true, true
			}
		}
	}
	if lost = slices.DeleteFunc(lost, notInWord); 2*len(lost) > len(drawn) && p.Style != source {
		d.SetError(undrawable(lost[0]))
	}
	return glyphs
}

func undrawable(r rune) error {
	if needsShaping(r) {
		return fmt.Errorf("its script (%c) needs joining or reordering, which the PDF export cannot do; export it as html or docx and print that", r)
	}
	return fmt.Errorf("no TrueType font on this computer has %c; install one such as WenQuanYi Micro Hei (fonts-wqy-microhei), name one in library.pdfFont, or export it as html or docx", r)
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
