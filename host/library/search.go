package library

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/rerank"
)

// A Hit is a brief that a search found.
type Hit struct {
	Summary
	// Score is the reranker's. In a language that it does not know, it is the weight of the words matched.
	Score float64 `json:"score"`
	// Excerpt is the brief's sentence that is closest to the query.
	Excerpt string `json:"excerpt"`

	matched bool
	passage string
}

// wording is a brief's text, folded. Scanning it all is quicker than keeping an index in step between hosts.
type wording struct{ Questions, Rest string }

var wordings = catalogue[wording]{"wordings-1", func(b Brief) wording {
	var questions, rest []string
	for _, r := range b.Records() {
		questions = append(questions, r.Question)
		for _, s := range r.Sentences {
			rest = append(rest, s.Heading, s.Text)
		}
		for _, e := range r.Evidence {
			rest = append(rest, e.Title)
		}
	}
	return wording{fold(questions...), fold(rest...)}
}}

// fold gives words in lower case without accents, each after one space.
func fold(texts ...string) string {
	var b strings.Builder
	for _, t := range texts {
		b.Grow(len(t) + 1)
		gap := true
		for _, r := range norm.NFKD.String(t) {
			switch {
			case unicode.IsLetter(r) || unicode.IsNumber(r):
				if gap {
					b.WriteByte(' ')
				}
				b.WriteRune(unicode.ToLower(r))
				gap = false
			case !unicode.IsMark(r):
				gap = true
			}
		}
	}
	return b.String()
}

// needles gives what to look for in folded text: the start of each content word, as far as its inflections share it.
func needles(query string) (found []string) {
	words := text.Words(query)
	if slices.ContainsFunc(words, func(w text.Word) bool { return !w.Function }) {
		words = slices.DeleteFunc(words, func(w text.Word) bool { return w.Function })
	}
	for _, w := range words {
		needle := fold(w.In(query))
		if shared := " " + strings.TrimRight(w.Stem, "ie"); len(shared) > 4 && !w.Number && strings.HasPrefix(needle, shared) {
			needle = shared
		}
		if strings.ContainsFunc(needle, func(r rune) bool { return r >= 0xe00 && !unicode.In(r, unicode.Latin, unicode.Greek) }) {
			needle = needle[1:] // a script in which words need not follow a space
		}
		if needle != "" && !slices.Contains(found, needle) && len(found) < 32 {
			found = append(found, needle)
		}
	}
	return found
}

// Search returns at most top briefs, best first. Their words narrow the library to a few, and the reranker orders those.
// An empty library does not ask for the reranker.
func (l *Library) Search(ctx context.Context, reranker func(context.Context) (rerank.Reranker, error), query string, top int) ([]Hit, error) {
	const fewest = 16 // candidates
	hits, err := l.candidates(needles(query), max(top, fewest))
	if err != nil || len(hits) == 0 {
		return hits, err
	}
	judge, err := reranker(ctx)
	if err != nil {
		return nil, err
	}
	if judge.Knows(query) {
		passages := make([]string, len(hits))
		for i, hit := range hits {
			passages[i] = hit.passage
		}
		scores, err := judge.Score(ctx, query, passages)
		if err != nil {
			return nil, err
		}
		for i, score := range scores {
			hits[i].Score, hits[i].matched = score, hits[i].matched || score > judge.Floor()
		}
	}
	hits = slices.DeleteFunc(hits, func(h Hit) bool { return !h.matched })
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:max(0, min(top, len(hits)))], nil
}

// candidates makes up its number with the latest briefs, which the reranker may find relevant in other words.
func (l *Library) candidates(needles []string, most int) ([]Hit, error) {
	cards, err := wordings.cards(l)
	if err != nil || len(needles) == 0 {
		return []Hit{}, err
	}
	weights := weigh(cards, needles)
	order := make([]int, len(cards))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), b-a) })
	hits := []Hit{}
	for _, i := range order[:min(most, len(order))] {
		if b, err := l.Load(string(cards[i].ID)); err == nil {
			hits = append(hits, newHit(b, needles, weights[i]))
		}
	}
	return hits, nil
}

// weigh is BM25 without lengths, and with a word in a question worth several in an answer.
func weigh(cards []card[wording], needles []string) []float64 {
	weights, counts := make([]float64, len(cards)), make([]float64, len(cards))
	for _, needle := range needles {
		inParallel(len(cards), func(i int) {
			w := cards[i].Value
			counts[i] = float64(4*strings.Count(w.Questions, needle) + strings.Count(w.Rest, needle))
		})
		holders := 0.0
		for _, count := range counts {
			holders += min(count, 1)
		}
		rarity := math.Log(1 + (float64(len(cards))-holders+0.5)/(holders+0.5))
		for i, count := range counts {
			weights[i] += rarity * count / (count + 1.2)
		}
	}
	return weights
}

func newHit(b Brief, needles []string, weight float64) Hit {
	hit, most, questions := Hit{Summary: summarize(b), Score: weight, matched: weight > 0}, -1, ""
	for _, r := range b.Records() {
		questions += r.Question + " "
		for _, s := range r.Sentences {
			folded, shared := fold(s.Text), 0
			for _, needle := range needles {
				shared += min(1, strings.Count(folded, needle))
			}
			if shared > most {
				hit.Excerpt, most = s.Text, shared
			}
		}
	}
	hit.passage = text.Clip(questions, 300) + "\n" + text.Clip(hit.Excerpt, 400)
	return hit
}
