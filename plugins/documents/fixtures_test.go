package documents

import (
	"archive/zip"
	"bytes"
	"image"
	"image/png"
	"maps"
	"slices"
	"strings"
	"testing"

	"codeberg.org/go-pdf/fpdf"

	"github.com/fieldnote-go/fieldnote/sdk"
	"github.com/fieldnote-go/fieldnote/sdk/sdktest"
)

// newHost serves the extract service from the ability itself, as the real host does.
func newHost(t testing.TB) *sdktest.Host {
	h := sdktest.New(t, New())
	h.Services.Extract = extract
	return h
}

// A sheet of A4 to write on, in points.
type paper struct{ *fpdf.Fpdf }

func (p paper) lines(x, y float64, lines ...string) {
	for i, line := range lines {
		p.Text(x, y+12*float64(i), line)
	}
}

func (p paper) heading(y float64, text string) {
	p.SetFont("Helvetica", "B", 16)
	p.Text(72, y, text)
	p.SetFont("Helvetica", "", 10)
}

func (p paper) picture(x, y, w, h float64) {
	var data bytes.Buffer
	p.SetError(png.Encode(&data, image.NewGray(image.Rect(0, 0, 8, 8))))
	p.RegisterImageOptionsReader("black", fpdf.ImageOptions{ImageType: "png"}, &data)
	p.ImageOptions("black", x, y, w, h, false, fpdf.ImageOptions{}, 0, "")
}

func says(lines ...string) func(paper) { return func(p paper) { p.lines(72, 200, lines...) } }

func scanned(p paper) { p.picture(0, 0, 595, 842) }

func pdfOf(t testing.TB, pages ...func(paper)) []byte { return lockedPDF(t, "", pages...) }

func lockedPDF(t testing.TB, password string, pages ...func(paper)) []byte {
	p := paper{fpdf.New("P", "pt", "A4", "")}
	if password != "" {
		p.SetProtection(0, password, "owner")
	}
	p.SetFont("Helvetica", "", 10)
	for _, write := range pages {
		p.AddPage()
		write(p)
	}
	var out bytes.Buffer
	must(t, p.Output(&out))
	return out.Bytes()
}

// rawPDF is a page with a font and content that no well-behaved writer would make.
func rawPDF(size, font, content string) []byte {
	return []byte("%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj\n" +
		"3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 " + size + "]/Contents 4 0 R/Resources<</Font<</F <</Type/Font" + font + ">> >> >> >> endobj\n" +
		"4 0 obj <<>> stream\n" + content + "\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF\n")
}

func zipOf(t testing.TB, parts map[string]string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		f, err := w.Create(name)
		must(t, err)
		_, err = f.Write([]byte(parts[name]))
		must(t, err)
	}
	must(t, w.Close())
	return out.Bytes()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func textOf(doc sdk.Document) string {
	var pages []string
	for _, p := range doc.Pages {
		pages = append(pages, p.Text)
	}
	return strings.Join(pages, "\f")
}

// wantText compares all of a file's text, with a form feed between pages.
func wantText(t *testing.T, name string, data []byte, want string) {
	t.Helper()
	doc, err := newHost(t).Extract(sdk.File{Name: name, Data: data})
	if got := textOf(doc); err != nil || got != want || len(doc.Notes) > 0 {
		t.Errorf("%s: %v %q\n got %q\nwant %q", name, err, doc.Notes, got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		t.Errorf("got %v, want an error with %q", err, parts)
	}
}
