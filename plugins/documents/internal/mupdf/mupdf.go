//go:build cgo

package mupdf

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"image"
	"math"
	"runtime"
	"strings"
	"unsafe"

	_ "github.com/gen2brain/go-fitz" // links MuPDF

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/layout"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// A Document is an open file, for one goroutine at a time.
type Document struct {
	Title string
	Pages int

	r      *C.reader
	pinner runtime.Pinner
	glyphs []layout.Glyph
}

// Open parses data, which must not be empty, nor change until Close. A wrong password gives sdk.ErrPassword.
func Open(data []byte, mediaType, password string) (*Document, error) {
	d := &Document{r: (*C.reader)(C.calloc(1, C.sizeof_reader))}
	d.pinner.Pin(&data[0])
	kind, secret := C.CString(mediaType), C.CString(password)
	defer C.free(unsafe.Pointer(kind))
	defer C.free(unsafe.Pointer(secret))
	err := d.check(C.reader_open(d.r, (*C.uchar)(&data[0]), C.size_t(len(data)), kind, secret))
	switch {
	case errors.Is(err, ErrMemory):
	case err != nil:
		err = fmt.Errorf("the file is damaged (%w); copy or download it again", err)
	case d.r.locked != 0:
		err = sdk.ErrPassword
	case d.r.pages < 1:
		err = errors.New("the file is damaged: it has no pages; copy or download it again")
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	d.Title, d.Pages = strings.ToValidUTF8(C.GoString(&d.r.title[0]), ""), int(d.r.pages)
	return d, nil
}

// Close frees the document.
func (d *Document) Close() {
	C.reader_close(d.r)
	C.free(unsafe.Pointer(d.r))
	d.pinner.Unpin()
}

func (d *Document) check(ok C.int) error {
	if d.r.exhausted != 0 {
		return ErrMemory
	}
	if ok == 0 {
		return errors.New(strings.ToValidUTF8(C.GoString(&d.r.error[0]), ""))
	}
	return nil
}

// LacksFont reports whether a page read so far uses a Chinese, Japanese or Korean font that the file does not include.
func (d *Document) LacksFont() bool { return d.r.lacks_font != 0 }

// Page reads a page. Pages count from 1.
func (d *Document) Page(number int) (Page, error) {
	if err := d.check(C.reader_text(d.r, C.int(number-1))); err != nil {
		return Page{}, err
	}
	page := Page{layout.Page{Box: box(d.r.text.mediabox)}, d.r.faults > 0}
	bold := map[unsafe.Pointer]bool{}
	for block := d.r.text.first; block != nil; block = block.next {
		for line := block.first; line != nil; line = line.next {
			d.glyphs = d.glyphs[:0]
			for c := line.first; c != nil; c = c.next {
				if _, known := bold[c.font]; !known {
					bold[c.font] = C.fz_font_is_bold(d.r.ctx, c.font) != 0 || soundsBold(C.GoString(C.fz_font_name(d.r.ctx, c.font)))
				}
				d.glyphs = append(d.glyphs, glyph(c, bold[c.font]))
			}
			if line.wmode != 0 { // vertical writing
				page.AddLine(d.glyphs, 0, 1)
			} else {
				page.AddLine(d.glyphs, float32(line.dir.x), float32(line.dir.y))
			}
		}
	}
	for i, mark := range d.r.mark[:d.r.marks] {
		page.AddMark(box(mark), d.r.mark_is_image[i] != 0)
	}
	return page, nil
}

// soundsBold covers the fonts whose name alone says so, TeX's among them.
func soundsBold(font string) bool {
	font = font[strings.IndexByte(font, '+')+1:] // after the tag of a subset
	return strings.Contains(font, "Bold") || strings.HasSuffix(font, "-Medi") || strings.HasPrefix(font, "CMBX") || strings.HasPrefix(font, "SFBX")
}

func glyph(c *C.stext_char, bold bool) layout.Glyph {
	q := c.quad
	return layout.Glyph{
		Rune: rune(c.c), Size: float32(c.size), Bold: bold, X: float32(c.origin.x), Y: float32(c.origin.y),
		Box: box(C.fz_rect{
			min(q.ul.x, q.ur.x, q.ll.x, q.lr.x), min(q.ul.y, q.ur.y, q.ll.y, q.lr.y),
			max(q.ul.x, q.ur.x, q.ll.x, q.lr.x), max(q.ul.y, q.ur.y, q.ll.y, q.lr.y),
		}),
	}
}

func box(r C.fz_rect) layout.Box {
	return layout.Box{Left: float32(r.x0), Top: float32(r.y0), Right: float32(r.x1), Bottom: float32(r.y1)}
}

// Draw renders an area of a page on white, at scale pixels a point. The caller bounds the size.
func (d *Document) Draw(number int, area layout.Box, scale float32) (*image.RGBA, error) {
	at := func(points float32) int { return int(math.Round(float64(points * scale))) }
	img := image.NewRGBA(image.Rect(0, 0, max(1, at(area.Width())), max(1, at(area.Height()))))
	x, y := at(area.Left), at(area.Top)
	pixels := C.fz_irect{C.int(x), C.int(y), C.int(x + img.Rect.Dx()), C.int(y + img.Rect.Dy())}
	return img, d.check(C.reader_draw(d.r, C.int(number-1), C.float(scale), pixels, (*C.uchar)(&img.Pix[0])))
}
