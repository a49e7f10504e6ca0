//go:build cgo

package documents

import (
	"bytes"
	"context"
	"errors"
	"image/png"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/sdk"
)

func TestAnEncryptedPDFAsksForItsPassword(t *testing.T) {
	h, data := newHost(t), lockedPDF(t, "edelweiss", says("The key is under the mat."))
	for password, message := range map[string]string{"": "--password", "gentian": "does not open it"} {
		_, err := h.Extract(sdk.File{Name: "locked.pdf", Data: data, Password: password})
		if wantError(t, err, "locked.pdf", message); !errors.Is(err, sdk.ErrPassword) {
			t.Errorf("%v is no ErrPassword", err)
		}
	}
	if doc, err := h.Extract(sdk.File{Data: data, Password: "edelweiss"}); textOf(doc) != "The key is under the mat." {
		t.Errorf("%+v, %v", doc, err)
	}
}

func TestScansAndBrokenTextLayersGoToTesseractOrSayWhyNot(t *testing.T) {
	for name, c := range map[string]struct {
		data  []byte
		cause string
	}{
		"scan.pdf":    {pdfOf(t, scanned), "page 1 is a picture or a scan"},
		"stamped.pdf": {pdfOf(t, func(p paper) { scanned(p); p.lines(72, 400, "COPY") }), "page 1 is a picture or a scan"},
		"cipher.pdf":  {rawPDF("595 842", helvetica, `BT /F 10 Tf 72 500 Td (!"#$ %&'#" *+!,) Tj ET`), "page 1 has a font"},
	} {
		h := newHost(t)
		doc, err := h.Extract(sdk.File{Name: name, Data: c.data})
		if err == nil && doc.Partial {
			err = errors.New(doc.Notes[0])
		}
		wantError(t, err, name, c.cause, "not available")

		h.Services.OCR = func(_ context.Context, image []byte) (string, error) {
			if !bytes.HasPrefix(image, []byte("P5\n24")) {
				t.Errorf("not A4 at 300 dpi: %q", image[:16])
			}
			return "Snow accu-\nmulates\n\nhere.\n\nIt melts there.", nil
		}
		if doc, err = h.Extract(sdk.File{Name: name, Data: c.data}); textOf(doc) != "Snow accumulates here.\n\nIt melts there." || doc.Partial {
			t.Errorf("%s: %+v, %v", name, doc, err)
		}
	}
}

func TestOnePageIsReadAlone(t *testing.T) {
	h, data := newHost(t), pdfOf(t, scanned, says("Second."), scanned)
	if doc, _ := h.Extract(sdk.File{Name: "a.pdf", Data: data}); len(doc.Notes) != 1 || !strings.HasPrefix(doc.Notes[0], "a.pdf: each of pages 1, 3 is") {
		t.Errorf("notes: %q", doc.Notes)
	}
	doc, err := h.Extract(sdk.File{Data: data, Page: 2})
	if want := []sdk.Page{{Number: 2, Text: "Second."}}; !slices.Equal(doc.Pages, want) || len(doc.Notes) > 0 {
		t.Errorf("%+v, %v", doc, err)
	}
	_, err = h.Extract(sdk.File{Data: data, Page: 4})
	wantError(t, err, "no page 4", "3 pages")
}

func TestAHugePageIsDrawnWithinBounds(t *testing.T) {
	doc, err := newHost(t).Extract(sdk.File{Data: rawPDF("14400 7200", helvetica, "0 0 99 99 re f"), Page: 1, Render: true})
	must(t, err)
	if size, err := png.DecodeConfig(bytes.NewReader(doc.Image)); size.Width != viewSide || size.Height != viewSide/2 {
		t.Errorf("%+v, %v", size, err)
	}
}

func TestEPUB(t *testing.T) {
	wantText(t, "book.epub", zipOf(t, map[string]string{
		"mimetype":               "application/epub+zip",
		"META-INF/container.xml": `<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>`,
		"book.opf": `<package><metadata/><manifest><item id="a" href="a.xhtml"/><item id="b" href="b.xhtml"/></manifest>` +
			`<spine><itemref idref="b"/><itemref idref="a"/></spine></package>`,
		"a.xhtml": `<html><body><h1>Descent</h1><p>We came down by the south ridge.</p></body></html>`,
		"b.xhtml": `<html><body><h1>Ascent</h1><p>We left the hut before dawn.</p></body></html>`,
	}), "# Ascent\n\nWe left the hut before dawn.\f# Descent\n\nWe came down by the south ridge.")
}

// Whatever the damage, a file gives its text, or says that some is missing, or is refused by name.
func TestDamageIsNeverSilent(t *testing.T) {
	h, whole := newHost(t), pdfOf(t, says(left...), says(right...))
	sound, err := h.Extract(sdk.File{Data: whole})
	must(t, err)
	pageContents := regexp.MustCompile(`/Contents \d+ 0 R`)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		data, at := slices.Clone(whole), 1+random.IntN(len(whole)-8)
		if i%3 == 0 {
			data = data[:at]
		} else {
			clear(data[at:min(at+40, len(data))])
		}
		if i%3 > 0 && len(pageContents.FindAll(data, -1)) < 2 { // what is left is a valid blank page
			continue
		}
		doc, err := h.Extract(sdk.File{Name: "hurt.pdf", Data: data})
		if err != nil {
			wantError(t, err, "hurt.pdf: ")
		} else if len(doc.Notes) == 0 && !slices.Equal(strings.Fields(textOf(doc)), strings.Fields(textOf(sound))) {
			t.Errorf("damage at byte %d, %q, silently gives %q", at, whole[at:min(at+40, len(whole))], textOf(doc))
		}
	}
}

func FuzzPageContent(f *testing.F) {
	f.Add("BT /F 10 Tf 72 500 Td (a-) Tj 0 -12 Td (b) Tj 99 0 Td (1) Tj -99 -12 Td (c) Tj 99 0 Td (2) Tj ET 0 0 99 99 re f")
	f.Fuzz(func(t *testing.T, content string) {
		if doc, err := extract(t.Context(), sdk.File{Name: "a.pdf", Data: rawPDF("99 842", helvetica, content)}); err == nil && textOf(doc) == "" && len(doc.Notes) == 0 {
			t.Error("no text and no reason")
		}
	})
}
