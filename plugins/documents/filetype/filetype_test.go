package filetype

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"
)

func zipOf(size uint64, names ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range names {
		_, _ = w.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: size})
	}
	_ = w.Close()
	return out.String()
}

const (
	pdf = "%PDF-1.7\n1 0 obj\nendobj\n%%EOF\n"
	png = "\x89PNG\r\n\x1a\n\x00\x00"
)

var typed = []struct{ name, data, want string }{
	{"REPORT.PDF", pdf + "\x00\x00padding", PDF},
	{"prefaced.pdf", "\r\n" + pdf, PDF},
	{"download", pdf, PDF},
	{"about-pdf.txt", "A file begins with %PDF-1.7.", Text},
	{"photo.jpg", png, PNG},
	{"a.docx", zipOf(0, "word/document.xml"), DOCX},
	{"a", zipOf(0, "ppt/presentation.xml"), PPTX},
	{"a.epub", zipOf(0, "mimetype", "META-INF/container.xml"), EPUB},
	{"locked.xlsx", compoundMagic + "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00", XLSX},
	{"bmi.csv", "BMI,age\n22,40\n", CSV},
	{"id.csv", "ID3,name\n", CSV},
	{"wide.tsv", "\xff\xfea\x00\t\x00b\x00", CSV},
	{"notes.md", "<!-- draft -->\n# Notes", Markdown},
	{"saved", "<!doctype html><p>Hi", HTML},
	{"stray.txt", "One stray \x00 in a line of ordinary text.", Text},
	{"main.go", "package main", Text},
}

func TestFilesAreTypedByContent(t *testing.T) {
	for _, c := range typed {
		if got, err := Detect(c.name, []byte(c.data)); got != c.want || err != nil {
			t.Errorf("%s: %q, %v; want %s", c.name, got, err, c.want)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct{ name, data, cause string }{
		{"a.pdf", "", "empty"},
		{"a.pdf", pdf[:20], "cut short"},
		{"updated.pdf", pdf + "2 0 obj\n<<", "cut short"},
		{"a.docx", zipOf(0, "word/document.xml")[:40], "cut short"},
		{"a.pdf", "<html><body>Sign in", "its content is a web page"},
		{"a.pdf", png, "its content is a PNG image"},
		{"a.png", "Not found", "its content is plain text"},
		{"a.xlsx", zipOf(0, "word/document.xml"), "its content is a Word document"},
		{"a.pdf", "\x00\x01\x02", "does not begin as a PDF does"},
		{"a.txt", "\x00\x01\x02", "not text"},
		{"a.doc", compoundMagic, "before 2007"},
		{"a.zip", zipOf(0, "a.txt"), "ZIP"},
		{"a.rtf", `{\rtf1`, "RTF"},
		{"a.gz", "\x1f\x8b\x08\x00", "gzip"},
		{"bomb.docx", zipOf(1<<40, "word/document.xml"), "unpacks"},
		{"a.epub", zipOf(0, "META-INF/container.xml", "META-INF/rights.xml"), "DRM"},
	} {
		if _, err := Detect(c.name, []byte(c.data)); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: %v; want %q", c.name, err, c.cause)
		}
	}
}

func FuzzDetect(f *testing.F) {
	for _, c := range typed {
		f.Add(c.name, []byte(c.data))
	}
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		if got, err := Detect(name, data); err == nil && Label(got) == "" {
			t.Errorf("accepted as %q", got)
		}
	})
}
