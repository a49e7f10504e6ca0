package export

import (
	"fmt"
	"slices"
	"unicode"

	"github.com/go-text/typesetting/bidi"
	"github.com/go-text/typesetting/di"
	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/language"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"
)

const (
	// omitted stands for a run of characters that no font could draw.
	omitted = "[…]"
	// em is the size at which all text is shaped.
	em = 1000
)

func ems(length fixed.Int26_6) float64 { return float64(length) / 64 / em }

// A galley is a paragraph that is shaped and broken into lines, each with its runs from left to right.
type galley struct {
	text        []rune
	spans       []*span // of each character
	rightToLeft bool
	lines       []shaping.Line
}

// typeset fills lines of at most measure ems.
func (d *pdf) typeset(p paragraph, bold bool, measure float64) galley {
	g := d.spell(p)
	paragraph := shaping.Input{Text: g.text, RunEnd: len(g.text), Size: fixed.I(em)}
	if g.rightToLeft = rightToLeft(string(g.text)); g.rightToLeft {
		paragraph.Direction = di.DirectionRTL
	}
	var runs []shaping.Output
	// Direction and script depend on the whole paragraph; the fonts, also on the span.
	for _, whole := range new(shaping.Segmenter).Split(paragraph, anyFace{d.fonts.regular}) {
		for part := whole; part.RunStart < whole.RunEnd; part.RunStart = part.RunEnd {
			s := g.spans[part.RunStart]
			for part.RunEnd = part.RunStart; part.RunEnd < whole.RunEnd && g.spans[part.RunEnd] == s; {
				part.RunEnd++
			}
			fonts := d.fonts.weight(bold || s.Bold)
			fonts.script, part.Face = whole.Script, nil
			fonts.prefer(g.text[part.RunStart:part.RunEnd])
			for _, run := range shaping.SplitByFace(part, fonts) {
				runs = append(runs, d.shaper.Shape(run))
			}
		}
	}
	wrap := shaping.WrapConfig{Direction: paragraph.Direction, DisableTrailingWhitespaceTrim: true}
	g.lines, _ = new(shaping.LineWrapper).WrapParagraph(wrap, int(measure*em), g.text, shaping.NewSliceIterator(runs))
	g.reorder()
	return g
}

// anyFace keeps the segmenter from splitting text by its fonts.
type anyFace struct{ *font.Face }

func (a anyFace) ResolveFace(rune) *font.Face { return a.Face }

// reorder puts each line's runs from left to right, by rule L2 of the Unicode bidirectional algorithm.
// The wrapper's own order knows two levels, and would cut an Arabic phrase in an English sentence at its numbers.
func (g galley) reorder() {
	levels := make([]bidi.Level, 0, len(g.text))
	runs := new(bidi.Paragraph).Segment(g.text, map[bool]bidi.Direction{false: bidi.LeftToRight, true: bidi.RightToLeft}[g.rightToLeft])
	for i := range runs.NumRuns() {
		levels = append(levels, slices.Repeat([]bidi.Level{runs.Run(i).Level}, runs.Run(i).End-len(levels))...)
	}
	for level := slices.Max(append(levels, 0)); level > 0; level-- {
		for _, line := range g.lines {
			start := 0
			for i := range len(line) + 1 {
				if i == len(line) || levels[line[i].Runes.Offset] < level {
					slices.Reverse(line[start:i])
					start = i + 1
				}
			}
		}
	}
}

// spell lists a paragraph's characters. A foreign name or an emoji that cannot be drawn is left out with a note,
// but a paragraph of the brief or a quote that would be full of holes fails the export.
func (d *pdf) spell(p paragraph) (g galley) {
	var lost []rune
	fonts, drawn := d.fonts.weight(false), 0
	for i := range p.Spans {
		omitting := false
		for _, r := range norm.NFC.String(p.Spans[i].Text) {
			switch fonts.script = language.LookupScript(r); {
			case invisible(r) || fonts.find(r) != nil:
				g.text, drawn, omitting = append(g.text, r), drawn+1, omitting && (r == ' ' || invisible(r))
			case omitting:
				for g.text[len(g.text)-1] == ' ' {
					g.text = g.text[:len(g.text)-1]
				}
				lost = append(lost, r)
			default:
				g.text, lost, omitting, d.omitted = append(g.text, []rune(omitted)...), append(lost, r), true, true
			}
		}
		g.spans = append(g.spans, slices.Repeat([]*span{&p.Spans[i]}, len(g.text)-len(g.spans))...)
	}
	if lost = slices.DeleteFunc(lost, notInWord); 2*len(lost) > drawn && p.Style != source {
		d.SetError(fmt.Errorf("no font on this computer has %c; install one such as Noto Sans for its script, name one in library.pdfFont, or export it as html or docx", lost[0]))
	}
	return g
}

// invisible characters only steer the shaping.
func invisible(r rune) bool { return unicode.In(r, unicode.Cf, unicode.Variation_Selector) }
