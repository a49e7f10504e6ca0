// Package bm25 ranks passages by the words that they share with a query, in many languages.
// One scorer serves passages held in memory and the corpus's index on disk.
package bm25

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	k1 = 1.2
	b  = 0.6

	titleWeight      = 0.3 // of a word in the title, on top of its weight as text
	wholeTitleWeight = 1.0
	longestQuery     = 256 // different words; later ones are left out
)

// A Posting says that a passage has a term.
type Posting struct {
	Passage uint64
	Count   int
	Length  int // of the passage, in terms
}

// A Collection is what a query is scored against.
type Collection struct {
	Passages, Terms int
	// Languages has the code of each language of its documents, the most used first.
	Languages []string
	// Postings appends a term's postings to list.
	Postings func(list []Posting, term string) ([]Posting, error)
}

// A Hit is a passage that matched.
type Hit struct {
	Passage uint64
	Score   float64
}

// Search returns the best matches for query, which is plain text.
func (c Collection) Search(query string, limit int) ([]Hit, error) {
	scores := map[uint64]float64{}
	var list []Posting
	for _, word := range c.parse(query) {
		list = list[:0]
		for _, term := range word.terms {
			var err error
			if list, err = c.Postings(list, term); err != nil {
				return nil, err
			}
		}
		found := float64(min(len(list), c.Passages))
		rarity := math.Log(1 + (float64(c.Passages)-found+0.5)/(found+0.5))
		average := float64(c.Terms) / float64(c.Passages)
		for _, p := range list {
			count := float64(p.Count)
			scores[p.Passage] += word.weight * rarity * count * (k1 + 1) / (count + k1*(1-b+b*float64(p.Length)/average))
		}
	}
	return best(scores, limit), nil
}

// A queryWord counts once, whichever of its terms a passage has.
type queryWord struct {
	terms  []string
	weight float64
}

// parse stems each word in every language of the collection, as a query is too short to tell its own.
func (c Collection) parse(query string) []queryWord {
	var spoken []*language
	for _, code := range c.Languages {
		spoken = append(spoken, byCode(code))
	}
	if len(spoken) == 0 {
		return nil
	}
	asked := likeliest(spoken, query, 1)
	parsed := []queryWord{{[]string{wholeTitle(query)}, wholeTitleWeight}}
	seen := map[string]bool{}
	for word := range words(query) {
		if isCommon(asked, word) || len(seen) == longestQuery {
			continue
		}
		var text, title []string
		for _, l := range spoken {
			if stem := l.forWord(word).stem(strings.ToLower(word)); !slices.Contains(text, stem) {
				text, title = append(text, stem), append(title, inTitle+stem)
			}
		}
		if !seen[text[0]] {
			seen[text[0]] = true
			parsed = append(parsed, queryWord{text, 1}, queryWord{title, titleWeight})
		}
	}
	return parsed
}

// best keeps a short sorted list, which nearly every passage misses at one comparison.
func best(scores map[uint64]float64, limit int) []Hit {
	order := func(x, y Hit) int { return cmp.Or(cmp.Compare(y.Score, x.Score), cmp.Compare(x.Passage, y.Passage)) }
	var hits []Hit
	for passage, score := range scores {
		hit := Hit{passage, score}
		if limit <= 0 || len(hits) == limit && order(hit, hits[limit-1]) > 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(hits, hit, order)
		hits = slices.Insert(hits, at, hit)
		hits = hits[:min(len(hits), limit)]
	}
	return hits
}
