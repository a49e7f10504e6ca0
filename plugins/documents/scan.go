package documents

import (
	"context"
	"errors"
	"fmt"
	"image"
	"runtime"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/layout"
	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/markup"
	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/mupdf"
	"github.com/fieldnote-go/fieldnote/sdk"
)

const (
	scanScale = 300.0 / 72 // the resolution that Tesseract is made for
	scanSide  = 4200       // pixels; a larger page is drawn coarser
)

// A scan is a page whose words must be read from its picture.
type scan struct {
	number  int
	area    layout.Box
	garbled bool // it has text, in a font that hides its meaning

	text string
	err  error
}

func (s scan) cause() string {
	what := "is a picture or a scan"
	if s.garbled {
		what = "has a font that does not say what its characters are"
	}
	if s.err != nil {
		return fmt.Sprintf("%s, and %v", what, s.err)
	}
	return what + ", and Tesseract finds no words on it"
}

// readScans fills in each scan's text or error. It draws one page at a time, while the host reads several.
func readScans(ctx context.Context, doc *mupdf.Document, name string, scans []scan) error {
	var group errgroup.Group
	group.SetLimit(min(4, runtime.NumCPU()))
	var unavailable atomic.Pointer[error]
	var done atomic.Int32
	for i := range scans {
		s := &scans[i]
		if ctx.Err() != nil {
			break
		}
		if err := unavailable.Load(); err != nil {
			s.err = *err
			continue
		}
		img, err := doc.Draw(s.number, s.area, min(scanScale, scanSide/max(s.area.Width(), s.area.Height())))
		if err != nil {
			s.err = fmt.Errorf("it cannot be drawn (%w)", err)
			continue
		}
		grey := greymap(img)
		group.Go(func() error {
			if s.text, s.err = recognise(ctx, grey); errors.Is(s.err, sdk.ErrUnavailable) {
				unavailable.Store(&s.err)
			} else {
				sdk.Progress(ctx, fmt.Sprintf("Reading %s with Tesseract: %d of %s", name, done.Add(1), count(len(scans), "page")))
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), ctx.Err())
}

// greymap encodes an image as PGM, which costs nothing to write or read.
func greymap(img *image.RGBA) []byte {
	out := fmt.Appendf(make([]byte, 0, len(img.Pix)/4+32), "P5\n%d %d\n255\n", img.Rect.Dx(), img.Rect.Dy())
	for p := img.Pix; len(p) >= 4; p = p[4:] {
		out = append(out, byte((77*int(p[0])+150*int(p[1])+29*int(p[2]))>>8))
	}
	return out
}

// recognise has the host read an image, and joins the lines of each paragraph.
func recognise(ctx context.Context, image []byte) (string, error) {
	text, err := sdk.OCR(ctx, image)
	if err != nil {
		return "", err
	}
	words := layout.NewWords(strings.Split(text, "\n"))
	var page markup.Page
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		// Tesseract takes an indented line for a paragraph of its own.
		if first, _ := utf8.DecodeRuneInString(paragraph); !unicode.IsLower(first) || len(lines) > 0 && layout.EndsSentence(lines[len(lines)-1]) {
			page.Paragraph(words.Join(lines))
			lines = nil
		}
		lines = append(lines, strings.Split(strings.TrimSpace(paragraph), "\n")...)
	}
	page.Paragraph(words.Join(lines))
	return page.String(), nil
}
