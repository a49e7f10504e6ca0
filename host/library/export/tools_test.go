//go:build tools

// These tests open each export in a program that people use: Debian's pandoc, poppler-utils and libreoffice-writer,
// with fonts-wqy-microhei and fonts-noto-core.

package export

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/library"
)

const chinese = "灯塔于一八七四年重建，因为风暴冲毁了第一座塔。灯台は再建されました。"

func run(t *testing.T, dir, stdin string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil || command[0] != "soffice" && stderr.Len() > 0 {
		t.Fatalf("%s: %v: %s", cmd, err, &stderr)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func exported(t *testing.T, file string, brief func(testing.TB, Options) library.Brief) (dir string) {
	o, dir := options(t), t.TempDir()
	o.noSystemFonts = false
	must(t, os.WriteFile(filepath.Join(dir, file), render(t, filepath.Ext(file), brief(t, o), o), 0o644))
	return dir
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func readsAsTheSample(t *testing.T, text string) {
	t.Helper()
	contains(t, text, "Why was the Skarvø lighthouse rebuilt", "after a storm undercut the first tower.", "(unchecked)", "(Σκάρβο, Скарвё)", "since 1820.[12]",
		"Costs & benefits of 100% {coastal} lights", "One source could not be searched.", "Who kept it?", "a remote model")
}

// citationsWork follows each marker in a PDF to a page, and finds the link to the web and the picture.
func citationsWork(t *testing.T, dir string) {
	t.Helper()
	readsAsTheSample(t, run(t, dir, "", "pdftotext", "brief.pdf", "-"))
	links := run(t, dir, "", "pdftohtml", "-xml", "-stdout", "-i", "brief.pdf")
	if markers := regexp.MustCompile(`<a href="[^"]*#\d+">[^<]*\[\d\]`).FindAllString(links, -1); len(markers) < 6 {
		t.Errorf("%d markers are links in:\n%s", len(markers), links)
	}
	contains(t, links, `href="https://example.org/paper"`)
	contains(t, run(t, dir, "", "pdfimages", "-list", "brief.pdf"), " 320 120 ")
}

func TestPandocReadsTheMarkdownAndThePage(t *testing.T) {
	for file, from := range map[string]string{"brief.md": "gfm", "brief.html": "html"} {
		readsAsTheSample(t, run(t, exported(t, file, sample), "", "pandoc", "-f", from, "-t", "plain", file))
	}
}

func TestPopplerReadsThePDF(t *testing.T) {
	citationsWork(t, exported(t, "brief.pdf", sample))
	for _, text := range []string{chinese, "أعيد بناء المنارة بعد العاصفة", "המגדלור נבנה מחדש", "प्रकाशस्तंभ का पुनर्निर्माण किया गया", "ประภาคารถูกสร้างขึ้นใหม่"} {
		dir := exported(t, "brief.pdf", func(testing.TB, Options) library.Brief { return saying(text) })
		contains(t, strings.ReplaceAll(run(t, dir, "", "pdftotext", "brief.pdf", "-"), " ", ""), strings.ReplaceAll(text, " ", ""))
		run(t, dir, "", "pdftoppm", "-r", "20", "brief.pdf", "page") // complains of what it cannot draw
	}
	dir := exported(t, "brief.pdf", func(testing.TB, Options) library.Brief {
		return saying("The old lighthouse of Cairo (\U0010fff0 \U0010fff1) was rebuilt in stone after the great storm of that long winter.")
	})
	contains(t, run(t, dir, "", "pdftotext", "brief.pdf", "-"), "Cairo ([…]) was", "could not draw")
}

func TestWordsOfOtherScriptsStayWholeAndInOrder(t *testing.T) {
	o := options(t)
	o.noSystemFonts = false
	fonts, err := newTypecase(o)
	must(t, err)
	for text, want := range map[string]string{"விளக்கம்": "விளக்கம்", "It says عام 1874 بعد here": "It says | بعد|1874|عام | here"} {
		g := (&pdf{fonts: fonts}).typeset(plain(body, text), false, 100)
		var runs []string
		for _, run := range g.lines[0] {
			runs = append(runs, string(g.text[run.Runes.Offset:][:run.Runes.Count]))
		}
		if got := strings.Join(runs, "|"); strings.ReplaceAll(strings.ReplaceAll(got, " ", ""), "||", "|") != strings.ReplaceAll(want, " ", "") {
			t.Errorf("%s is set as %s", text, got)
		}
	}
}

func TestLibreOfficeReadsTheWordFile(t *testing.T) {
	dir := exported(t, "brief.docx", sample)
	run(t, dir, "", "soffice", "--headless", "-env:UserInstallation=file://"+filepath.ToSlash(t.TempDir()), "--convert-to", "pdf", "brief.docx")
	citationsWork(t, dir)
	dir = exported(t, "brief.docx", func(testing.TB, Options) library.Brief { return saying(chinese) })
	contains(t, run(t, dir, "", "pandoc", "-t", "plain", "--wrap=none", "brief.docx"), chinese)
}

func TestPandocCitesFromTheBibliographies(t *testing.T) {
	for _, file := range []string{"brief.bib", "brief.json"} {
		text := run(t, exported(t, file, sample), "[@family2019] [@skarvlighthouse] [@harbouraccounts]", "pandoc", "--citeproc", "--bibliography", file, "-t", "plain")
		contains(t, text, "Ström, and Ports and Lights Office 2019", "100% {", "https://doi.org/10.5555/a_b",
			"https://example.org/wiki/Skarv%C3%B8_(lighthouse)?a=1&b=2", ".pdf")
	}
}
