//go:build cgo

package documents

import (
	"bytes"
	"context"
	"image/png"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/sdk"
	"github.com/fieldnote-go/fieldnote/sdk/sdktest"
)

func guide(t *testing.T) []byte {
	return pdfOf(t,
		func(p paper) {
			p.heading(100, "Huts")
			p.lines(72, 130, "The club keeps forty huts.")
			p.heading(600, "Glaciers")
			p.lines(72, 630, "The longest glacier is the Aletsch.")
		},
		says("It has lost three kilometres since 1870."),
		func(p paper) {
			p.lines(72, 100, "Its ice is 800 metres deep.")
			p.heading(200, "Maps")
			p.lines(72, 230, "The first map was drawn in 1845.")
			p.picture(100, 300, 200, 100)
		})
}

func passageTexts(r sdk.Result) (texts []string) {
	for _, p := range r.Passages {
		texts = append(texts, p.Text)
	}
	return texts
}

func TestAPassageSaysExactlyWhereItIsFrom(t *testing.T) {
	h, data := newHost(t), guide(t)
	a := h.Attach("guide.pdf", data)
	h.Attach("prices.csv", []byte("Hut,Price\nKonkordia,41\n"))
	want := sdk.Passage{
		Text: "It has lost three kilometres since 1870.", Title: "guide.pdf", Section: "Glaciers", Page: 2,
		URI: "attachment://" + a.Digest[7:19] + "/page/2", Digest: a.Digest,
	}
	if got := h.MustCall("search_documents", `{"query":"kilometres lost"}`).Passages; len(got) != 1 || !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	doc, err := h.Extract(sdk.File{Data: data})
	must(t, err)
	hits := h.MustCall("search_documents", `{"query":"forty Aletsch ice map", "limit": 3}`).Passages
	for _, p := range hits {
		if !strings.HasPrefix(doc.Pages[p.Page-1].Text[p.Offset:], p.Text) || len(hits) != 3 {
			t.Errorf("one of %d hits is not at its offset: %+v", len(hits), p)
		}
	}
	row := h.MustCall("search_documents", `{"query":"Konkordia"}`).Passages[0]
	if again := h.MustCall("read_document", readInput{Document: row.URI}); row.Page != 0 || !slices.Contains(passageTexts(again), row.Text) {
		t.Errorf("%+v does not lead back to itself: %+v", row, again)
	}
}

func TestAPageIsReadWithTheSectionsThatCrossItsEdges(t *testing.T) {
	h := newHost(t)
	h.Attach("guide.pdf", guide(t))
	h.Attach("other.txt", []byte("Other."))
	got := passageTexts(h.MustCall("read_document", readInput{"Guide.pdf", 2}))
	if want := []string{"It has lost three kilometres since 1870.", "The longest glacier is the Aletsch.", "Its ice is 800 metres deep."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	_, err := h.Call("read_document", readInput{"guide.pdf", 4})
	wantError(t, err, "no page 4", "3 pages")
	_, err = h.Call("read_document", readInput{Document: "attachment://ffffff/page/1"})
	wantError(t, err, "guide.pdf (attachment://", "other.txt")
}

func TestViewPageShowsWhatTextCannotSay(t *testing.T) {
	h := newHost(t)
	h.Attach("guide.pdf", guide(t))
	for in, dark := range map[viewInput]bool{{Page: 1}: false, {Page: 3}: false, {Page: 3, Figure: 1}: true} {
		picture := h.MustCall("view_page", in).Pictures[0]
		img, err := png.Decode(bytes.NewReader(h.Media(picture.Digest)))
		must(t, err)
		size := img.Bounds().Size()
		if r, _, _, _ := img.At(size.X*4/5, size.Y/2).RGBA(); (r == 0) != dark || (size.X > size.Y) != dark || picture.Page != in.Page {
			t.Errorf("%+v: %+v, %v pixels, shade %d", in, picture, size, r)
		}
	}
	_, err := h.Call("view_page", viewInput{Page: 2})
	wantError(t, err, "read_document")
	_, err = h.Call("view_page", viewInput{Page: 3, Figure: 2})
	wantError(t, err, "no figure 2", "1 figure")
}

func TestStatusNamesWhatCannotBeReadAndUsesTheRest(t *testing.T) {
	h := newHost(t)
	h.Attach("locked.pdf", lockedPDF(t, "edelweiss", says("The key is under the mat.")))
	_, err := h.Status()
	wantError(t, err, "locked.pdf", "password")
	h.Attach("guide.pdf", guide(t))
	status, err := h.Status()
	if status.Empty || len(status.Notes) != 1 || !strings.HasPrefix(status.Notes[0], "locked.pdf: the file is encrypted") ||
		!strings.HasPrefix(status.Holds, "guide.pdf") || !strings.Contains(status.Holds, "3 pages") {
		t.Errorf("%+v, %v", status, err)
	}
}

func TestOneBriefNeverSeesAnothersFilesOrPassword(t *testing.T) {
	h := newHost(t)
	h.Attach("locked.pdf", lockedPDF(t, "edelweiss", says("The key is under the mat.")))
	locked := h.Attachments[0]
	unlocked := locked
	unlocked.Password = "edelweiss"
	for _, next := range [][]sdk.Attachment{{locked}, nil} {
		h.Attachments = []sdk.Attachment{unlocked}
		with := h.MustCall("search_documents", `{"query":"key"}`).Passages
		h.Attachments = next
		if without := h.MustCall("search_documents", `{"query":"key"}`).Passages; len(with) != 1 || len(without) != 0 {
			t.Errorf("with the password: %+v; then: %+v", with, without)
		}
	}
	if kept, _ := os.ReadDir(h.StateDir); len(kept) > 0 {
		t.Errorf("decrypted text was cached: %v", kept)
	}
}

func TestAFileIsParsedOnceUntilItIsForgotten(t *testing.T) {
	state, data, parsed := t.TempDir(), guide(t), 0
	attach := func() *sdktest.Host {
		h := newHost(t)
		h.StateDir = state
		h.Services.Extract = func(ctx context.Context, f sdk.File) (sdk.Document, error) { parsed++; return extract(ctx, f) }
		h.Attach("guide.pdf", data)
		h.MustCall("read_document", readInput{Page: 3})
		return h
	}
	attach()
	h := attach()
	if parsed != 1 {
		t.Errorf("parsed %d times by two processes", parsed)
	}
	must(t, Forget(state, h.Attachments[0].Digest))
	if attach(); parsed != 2 {
		t.Error("the text outlived Forget")
	}
}

func TestAScanIsReadOnceTesseractIsThere(t *testing.T) {
	h := newHost(t)
	h.Attach("mixed.pdf", pdfOf(t, says("Typed."), scanned))
	before, _ := h.Status()
	h.Services.OCR = func(context.Context, []byte) (string, error) { return "Printed.", nil }
	after, _ := h.Status()
	if hits := h.MustCall("search_documents", `{"query":"printed"}`).Passages; len(before.Notes) != 1 || len(after.Notes) != 0 || len(hits) != 1 {
		t.Errorf("before: %+v; after: %+v; hits: %+v", before, after, hits)
	}

	h.Config["ocrLanguages"] = "deu"
	h.Services.OCR = func(context.Context, []byte) (string, error) { return "Gedruckt.", nil }
	if _, err := h.Status(); err != nil || len(h.MustCall("search_documents", `{"query":"gedruckt"}`).Passages) != 1 {
		t.Errorf("the scan was not read again in the new language: %v", err)
	}
}
