package rerank

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
)

// A Scorer is the bare model behind a Reranker. It is safe for concurrent use.
type Scorer interface {
	Score(ctx context.Context, query string, passages []string) ([]float64, error)
	Close() error
}

// A Loaded reranker holds weights until it is closed.
type Loaded interface {
	Reranker
	Close() error
}

// Traits are what is known of a scorer.
type Traits struct {
	Name        string
	Floor       float64
	EnglishOnly bool
}

// remembered is how many scores a reranker keeps at least; it keeps twice that at most, in about 3 MB.
const remembered = 1 << 15

// New makes a reranker of a scorer. It remembers scores, since a brief's lines and hops meet the same passages again.
func New(scorer Scorer, traits Traits) Loaded {
	return &resident{Scorer: scorer, traits: traits, recent: map[pair]float64{}}
}

type resident struct {
	Scorer
	traits Traits

	mu            sync.Mutex
	recent, older map[pair]float64
}

// A pair is a digest of a query and a passage, so that no text outlives the brief that it came from.
type pair [16]byte

func pairOf(query, passage string) pair {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d:%s%s", len(query), query, passage))
	return pair(sum[:])
}

func (r *resident) Name() string           { return r.traits.Name }
func (r *resident) Floor() float64         { return r.traits.Floor }
func (r *resident) Knows(text string) bool { return !r.traits.EnglishOnly || English(text) }

func (r *resident) Score(ctx context.Context, query string, passages []string) ([]float64, error) {
	scores, places := make([]float64, len(passages)), map[string][]int{}
	var unseen []string
	for i, passage := range passages {
		var known bool
		if scores[i], known = r.recall(pairOf(query, passage)); known {
			continue
		}
		if places[passage] == nil {
			unseen = append(unseen, passage)
		}
		places[passage] = append(places[passage], i)
	}
	if unseen == nil {
		return scores, ctx.Err()
	}
	fresh, err := r.Scorer.Score(ctx, query, unseen)
	if err != nil {
		return nil, err
	}
	for n, passage := range unseen {
		r.remember(pairOf(query, passage), fresh[n])
		for _, i := range places[passage] {
			scores[i] = fresh[n]
		}
	}
	return scores, nil
}

func (r *resident) recall(p pair) (score float64, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if score, known = r.recent[p]; !known {
		score, known = r.older[p]
	}
	return score, known
}

func (r *resident) remember(p pair, score float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.recent) >= remembered {
		r.recent, r.older = map[pair]float64{}, r.recent
	}
	r.recent[p] = score
}

// A SmokeTest catches a reranker that was converted wrongly, or an instruction that ruins it.
type SmokeTest struct {
	Query, Matching, NonMatching string
	MinGap                       float64
}

// DefaultSmokeTest is one that any working reranker passes.
func DefaultSmokeTest() SmokeTest {
	return SmokeTest{
		Query:       "At what temperature does water boil?",
		Matching:    "At sea level, water boils at 100 degrees Celsius.",
		NonMatching: "The orchestra rehearses on Tuesday evenings in the old town hall.",
		MinGap:      2,
	}
}

// Run fails unless the matching passage scores at least MinGap above the other.
func (t SmokeTest) Run(ctx context.Context, r Reranker) error {
	scores, err := r.Score(ctx, t.Query, []string{t.Matching, t.NonMatching})
	if err != nil {
		return err
	}
	if gap := scores[0] - scores[1]; !(gap >= t.MinGap) {
		return fmt.Errorf("reranker %s failed its smoke test: for %q it scored the matching passage %.2f and the other %.2f, "+
			"and the gap must be at least %g; change model.reranker or its instruction", r.Name(), t.Query, scores[0], scores[1], t.MinGap)
	}
	return nil
}
