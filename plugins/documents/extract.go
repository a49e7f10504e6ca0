package documents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/internal/decode"
	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/office"
	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/records"
	"github.com/fieldnote-go/fieldnote/plugins/internal/htmltext"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// extract reads or draws a file. An empty text comes with a note that says why. Errors and notes name the file.
func extract(ctx context.Context, file sdk.File) (sdk.Document, error) {
	doc, err := readFile(ctx, file)
	switch {
	case errors.Is(err, sdk.ErrPassword) && file.Password == "":
		err = fmt.Errorf("the file is encrypted and %w; give it with --password", err)
	case errors.Is(err, sdk.ErrPassword):
		err = fmt.Errorf("the file is encrypted and %w; the one given does not open it", err)
	case err == nil && !file.Render && len(doc.Notes) == 0 && !slices.ContainsFunc(doc.Pages, hasText):
		err = errors.New("there is no text in it")
	}
	if err != nil {
		return sdk.Document{}, fmt.Errorf("%s: %w", file.Name, err)
	}
	for i, note := range doc.Notes {
		doc.Notes[i] = file.Name + ": " + note
	}
	return doc, nil
}

func hasText(p sdk.Page) bool { return strings.TrimSpace(p.Text) != "" }

func readFile(ctx context.Context, file sdk.File) (sdk.Document, error) {
	mediaType, err := filetype.Detect(file.Name, file.Data)
	if err != nil {
		return sdk.Document{}, err
	}
	if hint, _, _ := strings.Cut(file.MediaType, ";"); mediaType == filetype.Text && strings.HasPrefix(hint, "text/") {
		mediaType = hint
	}
	switch {
	case filetype.IsPaged(mediaType):
		return readPaged(ctx, file, mediaType)
	case file.Render:
		return sdk.Document{}, fmt.Errorf("only the pages of a PDF or an EPUB can be drawn; this is %w", sdk.ErrUnsupported)
	}
	doc, err := readWhole(ctx, file, mediaType)
	if err != nil {
		return doc, err
	}
	return onePage(doc, file.Page)
}

func readWhole(ctx context.Context, file sdk.File, mediaType string) (doc sdk.Document, err error) {
	var text string
	switch {
	case mediaType == filetype.DOCX, mediaType == filetype.PPTX, mediaType == filetype.XLSX:
		doc.Pages, err = office.Read(file.Data, mediaType, file.Password)
		return doc, err
	case filetype.IsImage(mediaType):
		text, err = recognise(ctx, file.Data)
	case mediaType == filetype.HTML:
		doc.Title, text, err = htmltext.All(decode.Text(file.Data, cmp.Or(file.MediaType, mediaType)))
	case mediaType == filetype.CSV:
		text, err = records.Text(decode.Text(file.Data, file.MediaType))
	default:
		text = decode.Text(file.Data, file.MediaType)
	}
	doc.Pages = []sdk.Page{{Text: decode.WithoutNUL(text)}}
	return doc, err
}

// onePage keeps the page of the given number, or all for 0. A file without pages counts as page 1.
func onePage(doc sdk.Document, number int) (sdk.Document, error) {
	if number == 0 {
		return doc, nil
	}
	if err := checkPage(number, len(doc.Pages)); err != nil {
		return doc, err
	}
	doc.Pages = doc.Pages[number-1 : number]
	return doc, nil
}

func checkPage(number, pages int) error {
	if number < 1 || number > pages {
		return fmt.Errorf("there is no page %d; it has %s", number, count(pages, "page"))
	}
	return nil
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
