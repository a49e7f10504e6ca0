package web

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldnote-go/fieldnote/plugins/internal/htmltext"
)

// mostAuthors bounds the papers that list thousands.
const mostAuthors = 100

func searchArXiv(ctx context.Context, s service, query string) (hits []hit, err error) {
	words := keywords(query)
	terms := `all:"` + strings.Join(words[:min(len(words), 12)], `" OR all:"`) + `"` // it ranks by how many match
	r, err := s.get(ctx, "/api/query", url.Values{
		"search_query": {terms}, "sortBy": {"relevance"}, "max_results": {strconv.Itoa(hitsAsked)},
	}, http.Header{})
	if err != nil {
		return nil, err
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	var feed struct {
		XMLName xml.Name `xml:"feed"`
		Entries []struct {
			ID        string   `xml:"id"`
			Title     string   `xml:"title"`
			Summary   string   `xml:"summary"`
			Published string   `xml:"published"`
			Authors   []string `xml:"author>name"`
			DOI       string   `xml:"doi"`
		} `xml:"entry"`
	}
	if xml.Unmarshal(r.body, &feed) != nil {
		return nil, errGarbled
	}
	for _, e := range feed.Entries {
		if strings.Contains(e.ID, "/api/errors") {
			return nil, fmt.Errorf("it reported an error: %s", clip(e.Summary, 200))
		}
		year, _ := strconv.Atoi(fmt.Sprintf("%.4s", e.Published))
		doi, _, _ := strings.Cut(strings.TrimSpace(e.DOI), " ")
		hits = append(hits, hit{
			title: e.Title, url: strings.Replace(e.ID, "http://arxiv.org/", "https://arxiv.org/", 1), text: e.Summary, abstract: true,
			authors: e.Authors[:min(len(e.Authors), mostAuthors)], year: year, doi: cmp.Or(doi, arXivDOI(e.ID)),
		})
	}
	return hits, nil
}

// arXivDOI is the DOI that arXiv gives each paper, for all its versions.
func arXivDOI(address string) string {
	_, id, found := strings.Cut(address, "/abs/")
	if !found {
		return ""
	}
	if paper, versioned := strings.CutSuffix(strings.TrimRight(id, "0123456789"), "v"); versioned {
		id = paper
	}
	return "10.48550/arXiv." + id
}

func searchOpenAlex(ctx context.Context, s service, query string) (hits []hit, err error) {
	values := url.Values{
		"search": {strings.Join(keywords(query), " ")}, "per_page": {strconv.Itoa(2 * hitsAsked)}, // many lack an abstract
		"select": {"id,doi,title,publication_year,authorships,abstract_inverted_index,is_retracted"},
	}
	if s.key != "" {
		values.Set("api_key", s.key)
	}
	r, err := s.get(ctx, "/works", values, acceptJSON())
	if err != nil {
		return nil, err
	}
	var answer struct {
		Results []struct {
			ID, DOI, Title string
			Year           int              `json:"publication_year"`
			Retracted      bool             `json:"is_retracted"`
			Abstract       map[string][]int `json:"abstract_inverted_index"`
			Authorships    []struct {
				Author struct {
					Name string `json:"display_name"`
				}
			}
		}
	}
	if err := r.decode(&answer); err != nil || answer.Results == nil {
		return nil, cmp.Or(err, errGarbled)
	}
	for _, work := range answer.Results {
		if work.Retracted || len(work.Abstract) == 0 {
			continue
		}
		h := hit{
			title: htmltext.Line(work.Title), url: cmp.Or(work.DOI, work.ID), text: inOrder(work.Abstract), abstract: true,
			year: work.Year, doi: strings.TrimPrefix(work.DOI, "https://doi.org/"),
		}
		for _, a := range work.Authorships[:min(len(work.Authorships), mostAuthors)] {
			h.authors = append(h.authors, a.Author.Name)
		}
		hits = append(hits, h)
	}
	return hits, nil
}

// inOrder rebuilds a text from the places of its words.
func inOrder(places map[string][]int) string {
	at := map[int]string{}
	for word, list := range places {
		for _, place := range list {
			at[place] = word
		}
	}
	var words []string
	for _, place := range slices.Sorted(maps.Keys(at)) {
		words = append(words, at[place])
	}
	return strings.Join(words, " ")
}
