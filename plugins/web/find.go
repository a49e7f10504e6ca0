package web

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/plugins/internal/bm25"
	"github.com/fieldnote-go/fieldnote/sdk"
)

const (
	retries     = 3
	longestWait = time.Minute
	fewHits     = 2 // from a literal provider, so few that the query's parts are tried too
	mostParts   = 4
)

// find takes the first provider that has hits. When none is left, it waits for one that refused.
// No hits and no error means that every provider answered.
func (p *pacers) find(ctx context.Context, services []service, query string) (hits []hit, notes []string, err error) {
	failures := make([]error, len(services))
	for try := range len(services) + retries {
		i := try
		if try >= len(services) {
			var until time.Time
			if i, until = p.soonest(services, failures); i < 0 {
				break
			}
			if err := sdk.Wait(ctx, fmt.Sprintf("%s: %v", services[i].title, failures[i]), until); err != nil {
				return nil, nil, err
			}
		}
		hits, failures[i] = p.search(ctx, services[i], query)
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		if len(hits) > 0 {
			return hits, describe(services, failures), nil
		}
	}
	return nil, nil, failed(services, failures)
}

// soonest returns the refusing provider that is first to allow another try, or -1.
func (p *pacers) soonest(services []service, failures []error) (best int, until time.Time) {
	best, until = -1, time.Now().Add(longestWait+time.Second)
	for i, s := range services {
		if _, refused := errors.AsType[refusal](failures[i]); refused {
			if ends, _ := p.of(s).resting(); ends.Before(until) {
				best, until = i, ends
			}
		}
	}
	return best, until
}

func describe(services []service, failures []error) (notes []string) {
	for i, err := range failures {
		if err == nil {
			continue
		}
		note := fmt.Sprintf("the search provider %s did not serve: %v", services[i].name, err)
		if r, _ := errors.AsType[refusal](err); r.after > longestWait {
			note += fmt.Sprintf(" (it rests for %v)", r.after.Round(time.Second))
		}
		notes = append(notes, note)
	}
	return notes
}

func failed(services []service, failures []error) error {
	notes := describe(services, failures)
	switch {
	case len(notes) == 0:
		return nil
	case slices.ContainsFunc(failures, func(err error) bool { return !errors.Is(err, sdk.ErrUnreachable) }):
		return fmt.Errorf("the web search failed: %s; try later, or change abilities.web.providers", strings.Join(notes, "; "))
	}
	var names []string
	for _, s := range services {
		names = append(names, s.name)
	}
	return fmt.Errorf("there is no network, or no search provider is running (%s: %w); "+
		"check the connection, or ask about your own files with --corpus DIR or --attach FILE", strings.Join(names, ", "), sdk.ErrUnreachable)
}

// search asks one provider, in several ways if it is literal.
func (p *pacers) search(ctx context.Context, s service, query string) ([]hit, error) {
	sdk.Progress(ctx, "Searching "+s.title)
	hits, err := p.of(s).ask(ctx, s, query)
	if err != nil {
		return nil, err
	}
	said := len(hits)
	if hits = usable(hits); said > 0 && len(hits) == 0 {
		return nil, errors.New("none of its results was a web address")
	}
	if !s.literal || len(hits) >= fewHits || len(keywords(query)) <= 3 && len(hits) > 0 {
		return hits, nil
	}
	lists := [][]hit{hits}
	for _, part := range parts(query, mostParts) {
		more, err := p.of(s).ask(ctx, s, part)
		if err != nil {
			return merge(lists, query), err
		}
		lists = append(lists, usable(more))
	}
	return merge(lists, query), nil
}

// usable keeps the first hit for each web address.
func usable(hits []hit) (kept []hit) {
	for _, h := range hits {
		var err error
		h.address, err = parseAddress(h.url)
		if err == nil && len(kept) < 5*hitsAsked && !slices.ContainsFunc(kept, func(k hit) bool { return *k.address == *h.address }) {
			kept = append(kept, h)
		}
	}
	return kept
}

// merge puts the best hit of each list first, and then the rest by how well they match the whole query.
func merge(lists [][]hit, query string) []hit {
	var merged []hit
	var summaries []sdk.Passage
	all := usable(slices.Concat(lists...))
	for i, h := range all {
		summaries = append(summaries, sdk.Passage{Title: h.title, Text: h.text, Offset: i})
	}
	for _, list := range lists {
		merged = append(merged, list[:min(len(list), 1)]...)
	}
	for _, p := range bm25.New(summaries).Search(query, len(all)) {
		merged = append(merged, all[p.Offset])
	}
	return usable(append(merged, all...))
}
