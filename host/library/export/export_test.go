package export

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"image"
	"image/color"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

var keep = flag.String("keep", "", "a `folder` to leave the sample's exports in, for looking at")

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func options(t testing.TB) Options {
	dir := t.TempDir()
	settings, err := config.Load(config.Options{Project: dir})
	must(t, err)
	store := media.New(filepath.Join(dir, "media"))
	t.Cleanup(func() { must(t, store.Close()) })
	return Options{Settings: settings, Media: store, noSystemFonts: true}
}

// sample has one of everything that a brief can hold. Its places and papers are made up.
func sample(t testing.TB, o Options) library.Brief {
	chart := image.NewRGBA(image.Rect(0, 0, 320, 120))
	for i := range 320 * 120 {
		if x, y := i%320, i/320; x%40 > 8 && y > 100-x/40*12 {
			chart.Set(x, y, color.RGBA{0x2f, 0x5d, 0x8a, 0xff})
		}
	}
	var encoded bytes.Buffer
	must(t, png.Encode(&encoded, chart))
	picture, err := o.Media.Add("chart.png", &encoded)
	must(t, err)
	day := time.Date(2026, 3, 14, 11, 0, 0, 0, time.UTC)
	r := protocol.Record{
		ID: "sample", Created: day, Question: "Why was the Skarvø lighthouse rebuilt, and what did it cost?", Shape: protocol.ShapeSurvey, Depth: protocol.Standard,
		Status: protocol.Settled, Models: protocol.Models{LLM: "small"},
		Marks: []protocol.Mark{{Kind: protocol.MarkFailedSource, Text: "One source could not be searched."}},
		Sentences: []protocol.Sentence{
			{Text: "The lighthouse was rebuilt in 1874, after a storm undercut the first tower.", Citations: []int{1}, Check: protocol.Checked, Support: "A storm undercut the first tower, and it was rebuilt in 1874.", Block: protocol.Paragraph},
			{Text: "The work cost 12,400 crowns, of which the harbour board paid 40%.", Citations: []int{2, 3}, Check: protocol.Checked},
			{Text: "Repairs rose in each of the following eight years.", Citations: []int{4}, Check: protocol.Unchecked, Heading: "Upkeep", Block: protocol.Paragraph},
			{Text: "The lens was ground in Paris.", Citations: []int{1}, Check: protocol.Quoted, Block: protocol.Item},
			{Text: "The harbour board paid 40%.", Citations: []int{3}, Check: protocol.Quoted, Block: protocol.Item},
		},
		Evidence: []protocol.Evidence{
			{N: 1, Source: "web", Title: "Skarvø lighthouse", URI: "https://example.org/wiki/Skarv%C3%B8_(lighthouse)?a=1&b=2", Read: day, Quote: "The rock (Σκάρβο, Скарвё) has had a light since 1820.[12] A storm undercut the first tower, and it was rebuilt in 1874. The lens was ground in Paris."},
			{N: 2, Source: "web", Title: "Costs & benefits of 100% {coastal} lights", URI: "https://example.org/paper", Read: day, Quote: "The work cost 12,400 crowns.", Authors: []string{"Given van der Family", "Ström, Åsa", "Ports and Lights Office"}, Year: 2019, DOI: "10.5555/a_b"},
			{N: 3, Source: "corpus", Title: "Harbour accounts", URI: "file:///home/private/accounts.pdf", Page: 7, Read: day, Quote: "The harbour board paid 40%.", Via: "earlier"},
			{N: 4, Source: "documents", Title: "chart.png", URI: "attachment://0123456789ab/page/1", Read: day, Media: picture.Digest},
		},
	}
	followUp := protocol.Record{
		Exchange: 1, Created: day, Question: "Who kept it?", Shape: protocol.ShapeAsk, Depth: protocol.Quick, Status: protocol.Settled, Models: protocol.Models{LLM: "large", Remote: true},
		Sentences: []protocol.Sentence{{Text: "Two keepers lived on the rock until 1961.", Citations: []int{1}, Check: protocol.Quoted}},
		Evidence:  []protocol.Evidence{{N: 1, Source: "web", Title: "Skarvø lighthouse", URI: r.Evidence[0].URI, Read: day, Quote: "Two keepers lived on the rock until 1961."}},
	}
	return library.Brief{Record: r, FollowUps: []protocol.Record{followUp}}
}

// saying is a brief with the same text wherever text can be.
func saying(text string) library.Brief {
	return library.Brief{Record: protocol.Record{
		Question: text, Reading: text, Status: protocol.Settled, Models: protocol.Models{LLM: text}, Marks: []protocol.Mark{{Text: text}},
		Sentences: []protocol.Sentence{{Text: text, Heading: text, Support: text, Citations: []int{1, 2, 9}}},
		Evidence: []protocol.Evidence{
			{N: 1, Source: text, Title: text, URI: text, Quote: text, Media: text, Authors: []string{text}, DOI: text},
			{N: 2, URI: "https://a.test/?" + text},
		},
	}}
}

func render(t testing.TB, name string, b library.Brief, o Options) []byte {
	t.Helper()
	f, err := Named(name)
	must(t, err)
	data, err := f.Render(b, o)
	must(t, err)
	if *keep != "" {
		must(t, Save(filepath.Join(*keep, f.FileName(b)), data, true))
	}
	return data
}

var hostile = []string{
	`<img src="http://a.test/x">`, `</style></title><script>a()</script>`, `javascript:a()`, `" onmouseover="a()`, "![a](http://a.test/x)",
	`</w:t></w:r><w:fldSimple w:instr="INCLUDEPICTURE"/>`, "\x00\x1b\uffff & {{.}} \\input{x} }) /JS (😀",
}

func TestPromise20AnExportedPageFetchesNothing(t *testing.T) {
	o := options(t)
	briefs := []library.Brief{sample(t, o)}
	for _, text := range hostile {
		briefs = append(briefs, saying(text))
	}
	for _, b := range briefs {
		page, err := html.Parse(bytes.NewReader(render(t, "html", b, o)))
		must(t, err)
		var ids, targets []string
		for n := range page.Descendants() {
			if n.Type == html.ElementNode && n.Data == "script" || n.Parent.Data == "style" && (strings.Contains(n.Data, "url(") || strings.Contains(n.Data, "ZgotmplZ")) {
				t.Errorf("%q: the page has %.40s", b.Question, n.Data)
			}
			for _, a := range n.Attr {
				switch local := strings.HasPrefix(a.Val, "data:"); {
				case a.Key == "id":
					ids = append(ids, "#"+a.Val)
				case a.Key == "href" && strings.HasPrefix(a.Val, "#"):
					targets = append(targets, a.Val)
				case a.Key == "href" && n.Data == "a" && strings.HasPrefix(a.Val, "https://"):
				case (a.Key == "href" || a.Key == "src") && !local, strings.HasPrefix(a.Key, "on"):
					t.Errorf("%q: <%s %s=%q>", b.Question, n.Data, a.Key, a.Val)
				}
			}
		}
		if len(targets) == 0 || slices.ContainsFunc(targets, func(id string) bool { return !slices.Contains(ids, id) }) {
			t.Errorf("%q: chips lead to %v, and cards are at %v", b.Question, targets, ids)
		}
	}
}

func TestPromise20AWordFileHoldsTextAsText(t *testing.T) {
	o := options(t)
	for _, text := range hostile {
		data := render(t, "docx", saying(text), o)
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		must(t, err)
		for _, f := range archive.File {
			part, err := f.Open()
			must(t, err)
			for in := xml.NewDecoder(part); ; {
				token, err := in.Token()
				if errors.Is(err, io.EOF) {
					break
				}
				must(t, err)
				e, _ := token.(xml.StartElement)
				external := len(e.Attr) == 4 && e.Attr[3].Value == "External"
				if slices.Contains([]string{"fldSimple", "img", "script"}, e.Name.Local) || external && !strings.HasSuffix(e.Attr[1].Value, "/hyperlink") {
					t.Errorf("%q: %s has %v", text, f.Name, e)
				}
			}
		}
	}
}

func TestNoExportNamesTheSendersFolders(t *testing.T) {
	o := options(t)
	for _, name := range []string{"md", "html", "bibtex", "csl-json"} {
		if data := string(render(t, name, sample(t, o), o)); strings.Contains(data, "/home/private") || !strings.Contains(data, "accounts.pdf") {
			t.Errorf("%s:\n%s", name, data)
		}
	}
}

func TestAnAttachmentIsKnownByItsFileName(t *testing.T) {
	b := saying("text")
	b.Attachments = []protocol.Attachment{{Digest: "sha256:abc", Name: "minutes 2.pdf"}}
	b.Evidence[0].URI, b.Evidence[0].Digest = "attachment://abc/page/1", "sha256:abc"
	b.Evidence[0].DOI = ""
	for _, name := range []string{"md", "html", "bibtex", "csl-json"} {
		if data := string(render(t, name, b, options(t))); !strings.Contains(data, "minutes 2.pdf") || strings.Contains(data, "abc") {
			t.Errorf("%s:\n%s", name, data)
		}
	}
}

func TestAPDFSaysWhatItCannotDraw(t *testing.T) {
	o := options(t)
	pdf, _ := Named("pdf")
	for _, text := range []string{"灯塔于一八七四年重建。", "أعيد بناء المنارة"} {
		if _, err := pdf.Render(saying(text), o); err == nil || !strings.Contains(err.Error(), "name one in library.pdfFont") {
			t.Errorf("%s: %v", text, err)
		}
	}
	for _, text := range append(hostile, "", "The old lighthouse of Cairo (مصر) was rebuilt in stone after a storm.") {
		render(t, "pdf", saying(text), o)
	}
}

func TestLinesFitAndLoseNothing(t *testing.T) {
	fonts, err := newTypecase(options(t))
	must(t, err)
	d := &pdf{fonts: fonts}
	rapid.Check(t, func(t *rapid.T) {
		p, want := paragraph{}, ""
		for _, text := range rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom([]rune("ab1  -/[ж\u00a0\u200d\u200f")), 0, 60, -1), 1, 4).Draw(t, "spans") {
			p.Spans, want = append(p.Spans, span{Text: text, Bold: len(text)%2 == 0}), want+text
		}
		g := d.typeset(p, false, 6)
		set := make([]rune, len(g.text))
		for _, line := range g.lines {
			length := 0.0
			for _, run := range line {
				copy(set[run.Runes.Offset:], g.text[run.Runes.Offset:][:run.Runes.Count])
				for _, glyph := range run.Glyphs {
					if !unicode.IsSpace(g.text[glyph.TextIndex()]) { // spaces may hang over the end
						length += ems(glyph.Advance)
					}
				}
			}
			// The wrapper may leave an overlong word unbroken where a joiner follows a space.
			if length > 6.01 && !strings.Contains(want, " \u200d") {
				t.Errorf("%q has a line of %.1f ems", want, length)
			}
		}
		if string(set) != want {
			t.Errorf("%q is set as %q", want, string(set))
		}
	})
}

func TestSaveReplacesOnlyWhenTold(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out", "brief.md")
	must(t, Save(path, []byte("first"), false))
	err := Save(path, []byte("second"), false)
	if data, _ := os.ReadFile(path); !errors.Is(err, fs.ErrExist) || string(data) != "first" {
		t.Errorf("the file holds %q after %v", data, err)
	}
	must(t, Save(path, []byte("third"), true))
	if data, _ := os.ReadFile(path); string(data) != "third" {
		t.Errorf("the file holds %q", data)
	}
}
