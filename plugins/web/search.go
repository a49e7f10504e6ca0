package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fieldnote-go/fieldnote/plugins/internal/bm25"
	"github.com/fieldnote-go/fieldnote/plugins/internal/prose"
	"github.com/fieldnote-go/fieldnote/sdk"
)

const (
	pagesRead = 8
	// patience is how long a search waits for its pages. A slower one goes on loading for later calls.
	patience = 8 * time.Second
	// snippetSection marks words that came from the provider, not from the page.
	snippetSection = "Search snippet"
)

type searchInput struct {
	Query     string `json:"query" describe:"what to search for"`
	Scholarly bool   `json:"scholarly,omitempty" describe:"look in research papers first"`
	Limit     int    `json:"limit,omitempty" describe:"how many passages, at most 200"`
}

func (w *web) search(ctx context.Context, in searchInput) (sdk.Result, error) {
	if plain(in.Query) == "" {
		return sdk.Result{}, errors.New("the query has no words; say what to search for")
	}
	services, err := sdk.Config[Config](ctx).services()
	if err != nil {
		return sdk.Result{}, err
	}
	if in.Scholarly {
		papers := slices.DeleteFunc(slices.Clone(services), func(s service) bool { return !s.scholarly })
		services = append(papers, slices.DeleteFunc(services, func(s service) bool { return s.scholarly })...)
	}
	hits, notes, err := w.pacers.find(ctx, services, in.Query)
	if err != nil {
		return sdk.Result{}, err
	}
	passages, unread := w.read(ctx, hits[:min(len(hits), pagesRead)])
	notes = append(notes, unread...)
	if len(passages) == 0 && len(unread) > 0 {
		return sdk.Result{}, fmt.Errorf("no page that the search found could be read: %s", strings.Join(notes, "; "))
	}
	return sdk.Result{Passages: rank(passages, in.Query, bounded(in.Limit)), Notes: notes}, ctx.Err()
}

// read fetches the hits' pages side by side, and returns their passages in the hits' order.
func (w *web) read(ctx context.Context, hits []hit) (passages []sdk.Passage, notes []string) {
	ctx, cancel := within(ctx, patience)
	defer cancel()
	pages, errs := make([]*page, len(hits)), make([]error, len(hits))
	var wg sync.WaitGroup
	for i, h := range hits {
		if !h.abstract {
			wg.Go(func() { pages[i], errs[i] = w.page(ctx, h.address) })
		}
	}
	wg.Wait()
	seen := map[*page]bool{}
	for i, h := range hits {
		switch err := errs[i]; {
		case h.abstract:
			passages = append(passages, h.passages("Abstract")...)
		case err != nil:
			notes = append(notes, unread(h.address.String(), err).Error())
			if !errors.Is(err, sdk.ErrDenied) && !errors.Is(err, sdk.ErrNotFound) { // else nothing backs the snippet
				passages = append(passages, h.passages(snippetSection)...)
			}
		default:
			if p := w.originals.of(pages[i]); !seen[p] {
				seen[p] = true
				passages, notes = append(passages, p.passages...), append(notes, p.notes...)
			}
		}
	}
	return passages, notes
}

// passages returns what the provider itself said of a hit.
func (h hit) passages(section string) []sdk.Passage {
	passages := prose.Plain(clip(h.text, 5000))
	for i := range passages {
		p := &passages[i]
		p.Title, p.Section, p.URI, p.Public = clip(cmp.Or(h.title, h.url), longestTitle), section, h.address.String(), true
		p.Authors, p.Year, p.DOI = h.authors, h.year, h.doi
	}
	return passages
}

// rank lets no page fill more than a third of the list while others have matches. If room is left, each page's
// opening follows: the provider thought it relevant, though it may use other words or another language.
func rank(passages []sdk.Passage, query string, limit int) []sdk.Passage {
	var ranked, surplus []sdk.Passage
	taken := map[string]int{}
	for _, p := range bm25.New(passages).Search(query, len(passages)) {
		if taken[p.URI]++; taken[p.URI] <= max(limit/3, 1) {
			ranked = append(ranked, p)
		} else {
			surplus = append(surplus, p)
		}
	}
	ranked = append(ranked, surplus...)
	for _, p := range passages {
		if taken[p.URI]++; taken[p.URI] == 1 {
			ranked = append(ranked, p)
		}
	}
	return ranked[:min(len(ranked), limit)]
}
