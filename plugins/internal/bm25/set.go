package bm25

import (
	"slices"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// A Set is passages indexed in memory. Any number of searches may run at once.
type Set struct {
	passages []sdk.Passage
	Collection
}

// New indexes passages. Those of one document stand together and in reading order.
func New(passages []sdk.Passage) *Set {
	s := &Set{passages: passages}
	postings := map[string][]Posting{}
	var analyzer Analyzer
	for rest := passages; len(rest) > 0; {
		document := firstDocument(rest)
		rest = rest[len(document):]
		language := Language(document)
		if !slices.Contains(s.Languages, language) {
			s.Languages = append(s.Languages, language)
		}
		for i, p := range document {
			id, terms := uint64(s.Passages), analyzer.Terms(language, p, i == 0)
			for _, term := range terms {
				list := postings[term]
				if len(list) == 0 || list[len(list)-1].Passage != id {
					list = append(list, Posting{Passage: id, Length: len(terms)})
					postings[term] = list
				}
				list[len(list)-1].Count++
			}
			s.Passages++
			s.Terms += len(terms)
		}
	}
	s.Postings = func(list []Posting, term string) ([]Posting, error) { return append(list, postings[term]...), nil }
	return s
}

// firstDocument returns the leading passages that share a title and a digest.
func firstDocument(passages []sdk.Passage) []sdk.Passage {
	first := passages[0]
	n := slices.IndexFunc(passages, func(p sdk.Passage) bool { return p.Title != first.Title || p.Digest != first.Digest })
	if n < 0 {
		return passages
	}
	return passages[:n]
}

// Search returns the passages that match query, best first.
func (s *Set) Search(query string, limit int) []sdk.Passage {
	hits, _ := s.Collection.Search(query, limit) // postings in memory have no errors
	found := make([]sdk.Passage, len(hits))
	for i, hit := range hits {
		found[i] = s.passages[hit.Passage]
	}
	return found
}
