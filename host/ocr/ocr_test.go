package ocr

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/sdk"
)

func word(paragraph, line, confidence int, text string) string {
	return fmt.Sprintf("5\t1\t1\t%d\t%d\t1\t0\t0\t9\t9\t%d.5\t%s\r\n", paragraph, line, confidence, text)
}

func TestPrintIsKeptAndTextureIsNot(t *testing.T) {
	texture := word(2, 1, 20, "~e") + word(2, 1, 40, "Wy")
	for table, want := range map[string]string{
		word(1, 1, 96, "Snow") + word(1, 1, 30, "fel1") + word(1, 2, 90, "early.") + texture + word(3, 1, 70, "12"): "Snow fel1\nearly.\n\n12",
		texture + word(3, 1, 90, "a"): "",
	} {
		if got := paragraphs("level\tpage_num\n" + table); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLanguages(t *testing.T) {
	for _, c := range []struct{ wanted, installed, want string }{
		{"", "deu eng osd", "deu+eng"},
		{"", "ara deu eng fra osd", "eng"},
		{"fra, deu", "ara deu eng fra", "fra+deu"},
		{"fra", "eng", ""},
		{"", "osd", ""},
	} {
		got, err := choose(c.wanted, "List of available languages:\n"+strings.ReplaceAll(c.installed, " ", "\n"))
		if got != c.want || errors.Is(err, sdk.ErrUnavailable) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestWithoutTesseractTheMessageSaysToInstallIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := Read(t.Context(), nil, ""); !errors.Is(err, sdk.ErrUnavailable) || !strings.Contains(err.Error(), "install Tesseract") {
		t.Error(err)
	}
}

func TestTextNeverReachesTesseract(t *testing.T) {
	if _, err := prepare([]byte("page-1.png\npage-2.png\n")); err == nil {
		t.Error("a list of files passed for an image")
	}
}

func FuzzParagraphs(f *testing.F) {
	f.Add(word(1, 1, 96, "Snow") + word(1, 2, 90, "fell"))
	f.Fuzz(func(t *testing.T, table string) {
		if text := paragraphs(table); len(text) > len(table) {
			t.Errorf("%q from %q", text, table)
		}
	})
}
