package export

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strconv"

	"codeberg.org/go-pdf/fpdf"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// An A4 page, in points.
const (
	pageWidth, pageHeight = 595.28, 841.89
	margin                = 76
)

// A look is how a style is set, in points.
type look struct {
	size, leading, before, after, indent float64
	bold, quiet                          bool
	// keep is the room needed below it, so that it never ends a page.
	keep float64
}

var looks = map[style]look{
	title:   {size: 19, leading: 25, before: 30, after: 4, bold: true, keep: 70},
	byline:  {size: 8.5, leading: 13, after: 16, quiet: true},
	heading: {size: 13, leading: 18, before: 12, after: 5, bold: true, keep: 50},
	body:    {size: 10.5, leading: 16.5, after: 9},
	item:    {size: 10.5, leading: 16.5, after: 4, indent: 16},
	source:  {size: 9, leading: 13.5, before: 3, after: 3, keep: 30},
	quote:   {size: 9, leading: 13.5, after: 7, indent: 12},
}

// A pdf is a document being set, with its pen at y.
type pdf struct {
	*fpdf.Fpdf
	y       float64
	fonts   *typecase
	shaper  shaping.HarfbuzzShaper
	accent  []byte
	anchors map[string]int
	omitted bool
}

func writePDF(w io.Writer, b library.Brief, o Options) error {
	fonts, err := newTypecase(o)
	if err != nil {
		return err
	}
	d := &pdf{Fpdf: fpdf.New("P", "pt", "A4", ""), fonts: fonts, anchors: map[string]int{}}
	d.accent, _ = hex.DecodeString(o.accent())
	d.AddUTF8FontFromBytes("go", "", goregular.TTF)
	d.AddUTF8FontFromBytes("go", "B", gobold.TTF)
	d.shaper.SetFontCacheSize(32)
	d.SetTitle(basicPlane(b.Question), true)
	d.SetCreationDate(b.Created)
	d.SetAutoPageBreak(false, 0)
	d.newPage()
	for _, p := range layOut(b, o) {
		d.set(p)
	}
	if d.omitted {
		d.set(plain(byline, omitted+" stands for characters that this PDF's fonts could not draw. The HTML and Word exports have them."))
	}
	return d.Output(w)
}

func (d *pdf) use(bold bool, size float64) { d.SetFont("go", map[bool]string{true: "B"}[bold], size) }

func (d *pdf) newPage() {
	d.AddPage()
	d.use(false, 8)
	d.SetTextColor(0x66, 0x60, 0x55)
	d.Text(pageWidth/2, pageHeight-margin/2, strconv.Itoa(d.PageNo()))
	d.y = margin
}

func (d *pdf) need(height float64) {
	if d.y+height > pageHeight-margin {
		d.newPage()
	}
}

func (d *pdf) set(p paragraph) {
	l := looks[p.Style]
	if d.y > margin {
		d.y += l.before
	}
	if p.Picture != nil {
		d.setPicture(p, l)
		return
	}
	g := d.typeset(p, l.bold, (pageWidth-2*margin-l.indent)/l.size)
	d.need(l.leading*float64(min(len(g.lines), 2)) + l.keep)
	d.mark(p, g)
	for _, line := range g.lines {
		d.need(l.leading)
		if p.Style == quote {
			d.SetFillColor(0xd8, 0xd1, 0xc3)
			d.Rect(g.left(0, 1.5), d.y, 1.5, l.leading, "F")
		}
		d.setLine(g, line, l)
		d.y += l.leading
	}
	d.y += l.after
}

// mark puts what belongs to a paragraph's first line: a citation's target, an entry in the outline, a bullet.
func (d *pdf) mark(p paragraph, g galley) {
	if p.Anchor != "" {
		d.SetLink(d.link(p.Anchor), d.y, -1)
	}
	switch p.Style {
	case title:
		d.Bookmark(basicPlane(p.Spans[0].Text), 0, d.y)
	case heading:
		d.Bookmark(basicPlane(p.Spans[0].Text), 1, d.y)
	case item:
		d.SetFillColor(0x1f, 0x1d, 0x1a)
		d.Circle(g.left(6, 0), d.y+looks[item].leading/2, 1.5, "F")
	}
}

func (d *pdf) link(anchor string) int {
	if _, ok := d.anchors[anchor]; !ok {
		d.anchors[anchor] = d.AddLink()
	}
	return d.anchors[anchor]
}

// left is where something begins on the page that is indented from the side on which the paragraph starts.
func (g galley) left(indent, width float64) float64 {
	if g.rightToLeft {
		return pageWidth - margin - indent - width
	}
	return margin + indent
}

func (d *pdf) setLine(g galley, line shaping.Line, l look) {
	length := 0.0
	for _, run := range line {
		length += ems(run.Advance) * l.size
	}
	x := g.left(l.indent, length)
	for _, run := range line {
		width := ems(run.Advance) * l.size
		switch s := g.spans[run.Runes.Offset]; {
		case s.Anchor != "":
			d.SetTextColor(int(d.accent[0]), int(d.accent[1]), int(d.accent[2]))
			d.Link(x, d.y, width, l.leading, d.link(s.Anchor))
		case s.URL != "":
			d.SetTextColor(int(d.accent[0]), int(d.accent[1]), int(d.accent[2]))
			d.LinkString(x, d.y, width, l.leading, library.Link(s.URL))
		case s.Aside || l.quiet:
			d.SetTextColor(0x66, 0x60, 0x55)
		default:
			d.SetTextColor(0x1f, 0x1d, 0x1a)
		}
		d.draw(run, g.text[run.Runes.Offset:][:run.Runes.Count], x, d.y+l.leading/2+l.size*0.35, l.size)
		x += width
	}
}

func (d *pdf) setPicture(p paragraph, l look) {
	width, height := fit(p.Picture)
	d.need(height)
	name, kind := fmt.Sprint(d.PageNo(), d.y), fpdf.ImageOptions{ImageType: d.ImageTypeFromMime(p.Picture.MediaType)}
	d.RegisterImageOptionsReader(name, kind, bytes.NewReader(p.Picture.Data))
	d.ImageOptions(name, margin+l.indent, d.y, width, height, false, kind, 0, "")
	d.y += height + l.after
}

// lastEncodable is the highest character that the PDF library can write.
const lastEncodable = 0xffff

func basicPlane(text string) string {
	return string(slices.DeleteFunc([]rune(protocol.OneLine(text)), func(r rune) bool { return r > lastEncodable }))
}
