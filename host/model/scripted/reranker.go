package scripted

import (
	"context"
	"slices"
	"strings"
	"unicode"
)

// Reranker is a rerank.Reranker without weights. It scores a passage by the share of the query's words that it holds:
// -10 for none, 0 for half and 10 for all. Words of under three letters and question words do not count.
type Reranker struct {
	// Foreign, if set, picks the texts whose language it does not know.
	Foreign func(text string) bool
}

func (Reranker) Name() string             { return "word-overlap" }
func (Reranker) Floor() float64           { return -6 }
func (r Reranker) Knows(text string) bool { return r.Foreign == nil || !r.Foreign(text) }

func (Reranker) Score(ctx context.Context, query string, passages []string) ([]float64, error) {
	asked := words(query)
	scores := make([]float64, len(passages))
	for i, passage := range passages {
		held, found := words(passage), 0
		for word := range asked {
			if held[word] {
				found++
			}
		}
		scores[i] = 20*float64(found)/float64(max(len(asked), 1)) - 10
	}
	return scores, ctx.Err()
}

var common = strings.Fields("the and for are was were did does has have what which who when where why how that this with from about")

func words(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) >= 3 && !slices.Contains(common, word) {
			set[strings.TrimSuffix(word, "s")] = true
		}
	}
	return set
}
