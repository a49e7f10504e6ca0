package export

import (
	"fmt"
	"slices"

	"github.com/go-text/typesetting/di"
	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/shaping"
)

// draw puts a run of text with its baseline at y.
//
// The PDF library writes characters, not glyphs, which is enough only for the built-in font from left to right.
// Any other run is drawn as outlines, over invisible characters that can be searched and copied.
func (d *pdf) draw(run shaping.Output, text []rune, x, y, size float64) {
	text = slices.DeleteFunc(slices.Clone(text), func(r rune) bool { return invisible(r) || r > lastEncodable })
	d.use(run.Face == d.fonts.bold, size)
	if run.Direction == di.DirectionLTR && (run.Face == d.fonts.regular || run.Face == d.fonts.bold) {
		d.Text(x, y, string(text))
		return
	}
	if run.Direction == di.DirectionRTL {
		slices.Reverse(text) // a PDF holds text in the order that it stands on the page
	}
	if natural := d.GetStringWidth(string(text)); natural > 0 {
		d.RawWriteStr(fmt.Sprintf("q 3 Tr %.1f Tz", 100*ems(run.Advance)*size/natural))
		d.Text(x, y, string(text))
		d.RawWriteStr("Q")
	}
	d.SetFillColor(d.GetTextColor())
	scale := size / float64(run.Face.Upem())
	for _, glyph := range run.Glyphs {
		if outline, _ := run.Face.GlyphDataOutline(glyph.GlyphID); len(outline.Segments) > 0 {
			left, up := x+ems(glyph.XOffset)*size, pageHeight-y+ems(glyph.YOffset)*size
			d.RawWriteStr(fmt.Sprintf("q %.6f 0 0 %.6[1]f %.2f %.2f cm %sf Q", scale, left, up, path(outline)))
		}
		x += ems(glyph.Advance) * size
	}
}

// path gives an outline as PDF operators, in the font's units.
func path(outline font.GlyphOutline) (operators []byte) {
	var pen font.SegmentPoint
	for _, s := range outline.Segments {
		points, operator := s.ArgsSlice(), "c "
		switch s.Op {
		case opentype.SegmentOpMoveTo:
			operator = "m "
		case opentype.SegmentOpLineTo:
			operator = "l "
		case opentype.SegmentOpQuadTo: // PDF has only cubic curves
			toControl := func(p font.SegmentPoint) font.SegmentPoint {
				return font.SegmentPoint{X: (p.X + 2*s.Args[0].X) / 3, Y: (p.Y + 2*s.Args[0].Y) / 3}
			}
			points = []font.SegmentPoint{toControl(pen), toControl(s.Args[1]), s.Args[1]}
		}
		for _, pen = range points {
			operators = fmt.Appendf(operators, "%.0f %.0f ", pen.X, pen.Y)
		}
		operators = append(operators, operator...)
	}
	return operators
}
