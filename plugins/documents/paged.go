package documents

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/layout"
	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/mupdf"
	"github.com/fieldnote-go/fieldnote/sdk"
)

const (
	maxPages = 10_000
	// A drawn page or figure is this many pixels on its longer side, unless that would magnify it past viewScale.
	viewSide  = 1600
	viewScale = 4
)

func readPaged(ctx context.Context, file sdk.File, mediaType string) (sdk.Document, error) {
	doc, err := mupdf.Open(file.Data, mediaType, file.Password)
	if err != nil {
		return sdk.Document{}, err
	}
	defer doc.Close()
	if doc.Pages > maxPages {
		return sdk.Document{}, fmt.Errorf("it has %d pages, over the limit of %d; split it", doc.Pages, maxPages)
	}
	if file.Page != 0 || file.Render {
		if err := checkPage(file.Page, doc.Pages); err != nil {
			return sdk.Document{}, err
		}
	}
	if file.Render {
		image, err := draw(doc, file.Page, file.Figure)
		return sdk.Document{Image: image}, err
	}
	return readPages(ctx, doc, file)
}

// readPages lays out every page even where one is wanted, so that it reads the same alone as in the whole.
func readPages(ctx context.Context, doc *mupdf.Document, file sdk.File) (sdk.Document, error) {
	wanted := func(number int) bool { return file.Page == 0 || file.Page == number }
	var problems troubles
	var scans []scan
	pages := make([]layout.Page, doc.Pages)
	for i := range pages {
		if err := ctx.Err(); err != nil {
			return sdk.Document{}, err
		}
		if i%200 == 199 {
			sdk.Progress(ctx, fmt.Sprintf("Reading %s: page %d of %d", file.Name, i+1, doc.Pages))
		}
		page, err := doc.Page(i + 1)
		if errors.Is(err, mupdf.ErrMemory) {
			return sdk.Document{}, fmt.Errorf("page %d: %w", i+1, err)
		}
		if (err != nil || page.Damaged) && wanted(i+1) {
			problems.add(i+1, "is damaged, so text may be missing; copy or download the file again")
		}
		if (page.Garbled() || page.Scanned()) && wanted(i+1) {
			scans = append(scans, scan{number: i + 1, area: page.Box, garbled: page.Garbled()})
		}
		if pages[i] = page.Page; page.Garbled() {
			pages[i].DropText()
		}
	}
	var out sdk.Document
	for i, text := range layout.Read(pages) {
		figures := len(pages[i].Figures())
		out.Pages = append(out.Pages, sdk.Page{
			Number: i + 1, Text: text.Markdown, Figures: figures, Visual: figures > 0 || text.HasTable || text.Markdown == "",
		})
	}
	if err := readScans(ctx, doc, file.Name, scans); err != nil {
		return sdk.Document{}, err
	}
	for _, s := range scans {
		page := &out.Pages[s.number-1]
		if page.Visual = true; len(s.text) > 2*len(page.Text) {
			page.Text = s.text
		} else if s.err != nil || page.Text == "" {
			problems.add(s.number, s.cause())
		}
		out.Partial = out.Partial || s.err != nil
	}
	out.Title, out.Notes = borneOut(doc.Title, out.Pages), problems.notes()
	return onePage(out, file.Page)
}

// borneOut returns the title in a file's metadata if its first pages have most of the words. Many are left over from a
// template, or are a file's name.
func borneOut(title string, pages []sdk.Page) string {
	var opening string
	for _, p := range pages[:min(3, len(pages))] {
		opening += strings.ToLower(p.Text)
	}
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	found := 0
	for _, word := range words {
		if strings.Contains(opening, word) {
			found++
		}
	}
	if found*2 < len(words) || strings.HasPrefix(title, "Microsoft ") && strings.Contains(title, " - ") {
		return ""
	}
	return strings.Join(strings.Fields(title), " ")
}

var errNoFont = errors.New("it cannot be drawn, as the file does not include its Chinese, Japanese or Korean font")

// draw renders a page as PNG, or one of its figures, counted from 1.
func draw(doc *mupdf.Document, number, figure int) ([]byte, error) {
	page, err := doc.Page(number)
	if err != nil {
		return nil, fmt.Errorf("page %d is damaged (%w)", number, err)
	}
	area, figures := page.Box, page.Figures()
	switch {
	case figure < 0 || figure > len(figures):
		return nil, fmt.Errorf("there is no figure %d on page %d; it has %s", figure, number, count(len(figures), "figure"))
	case figure > 0:
		area = figures[figure-1]
	case doc.LacksFont() && len(figures) == 0:
		return nil, fmt.Errorf("page %d: %w", number, errNoFont)
	}
	img, err := doc.Draw(number, area, min(viewScale, viewSide/max(area.Width(), area.Height())))
	if err != nil {
		return nil, fmt.Errorf("page %d is damaged (%w)", number, err)
	}
	var out bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img)
	return out.Bytes(), err
}

// troubles gathers the pages that share a cause, in the order that causes first occur.
type troubles []trouble

type trouble struct {
	cause string // completes "page 3"
	pages []string
}

func (t *troubles) add(page int, cause string) {
	i := slices.IndexFunc(*t, func(known trouble) bool { return known.cause == cause })
	if i < 0 {
		i, *t = len(*t), append(*t, trouble{cause: cause})
	}
	(*t)[i].pages = append((*t)[i].pages, strconv.Itoa(page))
}

func (t troubles) notes() (notes []string) {
	const named = 8
	for _, each := range t {
		subject := "page " + each.pages[0]
		if len(each.pages) > 1 {
			subject = "each of pages " + strings.Join(each.pages[:min(named, len(each.pages))], ", ")
		}
		if len(each.pages) > named {
			subject += fmt.Sprintf(" and %d more", len(each.pages)-named)
		}
		notes = append(notes, subject+" "+each.cause)
	}
	return notes
}
