package documents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
	"github.com/fieldnote-go/fieldnote/sdk"
)

const (
	usualHits, mostHits = 24, 200
	// In bytes: how much of a page is returned, and how much of a section beyond each of its edges.
	longestPage, longestOverhang = 64 << 10, 6 << 10
)

type searchInput struct {
	Query string `json:"query" describe:"words that the passage would contain"`
	Limit int    `json:"limit,omitempty" describe:"how many passages at most"`
}

func (s *shelves) search(ctx context.Context, in searchInput) ([]sdk.Passage, error) {
	shelf, err := s.open(ctx, false)
	if err != nil {
		return nil, err
	}
	return shelf.index.Search(in.Query, min(cmp.Or(max(in.Limit, 0), usualHits), mostHits)), nil
}

type readInput struct {
	Document string `json:"document" describe:"the file's name, or the address of a passage in it"`
	Page     int    `json:"page,omitempty" describe:"from 1"`
}

// read returns a page's passages, then the rest of the sections that cross its edges.
func (s *shelves) read(ctx context.Context, in readInput) (sdk.Result, error) {
	v, number, err := s.locate(ctx, in.Document, in.Page)
	if err != nil {
		return sdk.Result{}, err
	}
	page := v.Pages[number-1]
	from, _ := slices.BinarySearchFunc(v.passages, page.Number, byPage)
	to, _ := slices.BinarySearchFunc(v.passages, page.Number+1, byPage)
	result := sdk.Result{Passages: slices.Clone(within(v.passages[from:to], longestPage))}
	switch {
	case from == to:
		result.Text = fmt.Sprintf("Page %d has no text.", number)
	case len(result.Passages) < to-from:
		result.Text = "This is only the start; search_documents finds the rest."
	case filetype.IsPaged(v.MediaType): // nothing runs on from one slide or sheet to the next
		before := slices.Clone(v.passages[max(0, from-64):from])
		slices.Reverse(before)
		result.Passages = slices.Concat(result.Passages, overhang(v.passages[from], before), overhang(v.passages[to-1], v.passages[to:]))
	}
	if page.Figures > 0 {
		result.Text = strings.TrimSpace(fmt.Sprintf("%s Page %d has %s; view_page shows it.", result.Text, number, count(page.Figures, "figure")))
	}
	return result, nil
}

func byPage(p sdk.Passage, page int) int { return p.Page - page }

// within returns the leading passages that fit in size bytes.
func within(passages []sdk.Passage, size int) []sdk.Passage {
	for i, p := range passages {
		if size -= len(p.Text); size < 0 {
			return passages[:i]
		}
	}
	return passages
}

// overhang returns the passages beyond a page's edge, nearest first, that share the section of the one at the edge.
func overhang(edge sdk.Passage, beyond []sdk.Passage) []sdk.Passage {
	beyond = within(beyond, longestOverhang)
	if end := slices.IndexFunc(beyond, func(p sdk.Passage) bool { return p.Section != edge.Section }); end >= 0 {
		return beyond[:end]
	}
	return beyond
}

type viewInput struct {
	Document string `json:"document" describe:"the file's name, or the address of a passage in it"`
	Page     int    `json:"page,omitempty" describe:"from 1"`
	Figure   int    `json:"figure,omitempty" describe:"only this figure of the page, from 1 at the top"`
}

func (s *shelves) view(ctx context.Context, in viewInput) (sdk.Picture, error) {
	v, number, err := s.locate(ctx, in.Document, in.Page)
	switch {
	case err != nil:
		return sdk.Picture{}, err
	case !filetype.IsPaged(v.MediaType):
		return sdk.Picture{}, fmt.Errorf("%s has no pages to look at; use read_document", v.Name)
	case number > 1 && !v.Pages[number-1].Visual:
		return sdk.Picture{}, fmt.Errorf("page %d of %s has only text; use read_document", number, v.Name)
	}
	file, err := fileOf(ctx, v.Attachment)
	if err != nil {
		return sdk.Picture{}, err
	}
	file.Page, file.Figure, file.Render = number, in.Figure, true
	drawn, err := sdk.Extract(ctx, file)
	if err != nil {
		return sdk.Picture{}, err
	}
	digest, err := sdk.PutMedia(ctx, drawn.Image)
	return sdk.Picture{Digest: digest, Title: cmp.Or(v.Title, v.Name), URI: v.uri(number), Page: number}, err
}

// locate finds the attachment and the page, from 1, that a name or an address gives. A page argument wins over the address.
func (s *shelves) locate(ctx context.Context, document string, page int) (*volume, int, error) {
	shelf, err := s.open(ctx, false)
	if err != nil {
		return nil, 0, err
	}
	address, isAddress := strings.CutPrefix(strings.TrimSpace(document), scheme)
	prefix, digits, _ := strings.Cut(address, "/page/")
	var names []string
	var matches []*volume
	for _, v := range shelf.volumes {
		names = append(names, fmt.Sprintf("%s (%s)", v.Name, v.uri(1)))
		// A small model often misspells the name of the only file there is.
		if isAddress && prefix != "" && strings.HasPrefix(v.hex(), prefix) ||
			!isAddress && (len(shelf.volumes) == 1 || strings.EqualFold(v.Name, address) || v.Title != "" && strings.EqualFold(v.Title, address)) {
			matches = append(matches, v)
		}
	}
	if len(matches) != 1 {
		return nil, 0, fmt.Errorf("%q names %s; attached are: %s", document, count(len(matches), "attachment"), cmp.Or(strings.Join(names, ", "), "none"))
	}
	v := matches[0]
	inAddress, _ := strconv.Atoi(digits)
	page = cmp.Or(page, inAddress, 1)
	if v.err != nil {
		return nil, 0, errors.New(v.problem())
	}
	if err := checkPage(page, len(v.Pages)); err != nil {
		return nil, 0, fmt.Errorf("%s: %w", v.Name, err)
	}
	return v, page, nil
}
