package rerank

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
)

// finalists is how many passages a cascade's second reranker reads. On a CPU it takes seconds for each.
const finalists = 8

// A Cascade lets a fast reranker order all passages, and a slow one that knows every language judge the best few.
type Cascade struct {
	First Loaded
	// SecondName and LoadSecond give the slow one, which is loaded on first need.
	SecondName string
	LoadSecond func(context.Context) (Loaded, error)
	// Always uses the second for languages that the first knows too, as a GPU can afford.
	Always bool

	mu     sync.Mutex
	second Loaded
}

func (c *Cascade) Name() string      { return c.First.Name() + " + " + c.SecondName }
func (c *Cascade) Floor() float64    { return c.First.Floor() }
func (c *Cascade) Knows(string) bool { return true }

// Score keeps every other passage below the finalists, in the first reranker's order.
// In a language that the first does not know, the order given stands in for its own, so pass the likeliest first.
func (c *Cascade) Score(ctx context.Context, query string, passages []string) (scores []float64, err error) {
	known := c.First.Knows(query)
	if known {
		if scores, err = c.First.Score(ctx, query, passages); err != nil || !c.Always {
			return scores, err
		}
	} else {
		for i := range passages {
			scores = append(scores, -float64(i)/float64(len(passages)))
		}
	}
	order := make([]int, len(passages))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	best, rest := order[:min(finalists, len(order))], order[min(finalists, len(order)):]
	judged, err := c.judge(ctx, query, passages, best)
	if err != nil {
		return nil, err
	}
	ceiling := 0.0 // of the rest: nobody has shown that they answer the query
	for n, i := range best {
		scores[i], ceiling = judged[n], min(ceiling, judged[n])
	}
	for _, i := range rest {
		ceiling = min(scores[i], math.Nextafter(ceiling, math.Inf(-1)))
		scores[i] = ceiling
	}
	return scores, nil
}

func (c *Cascade) judge(ctx context.Context, query string, passages []string, chosen []int) ([]float64, error) {
	if len(chosen) == 0 {
		return nil, nil
	}
	second, err := c.load(ctx)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(chosen))
	for n, i := range chosen {
		texts[n] = passages[i]
	}
	return second.Score(ctx, query, texts)
}

func (c *Cascade) load(ctx context.Context) (second Loaded, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.second == nil {
		c.second, err = c.LoadSecond(ctx)
	}
	return c.second, err
}

// Close closes both.
func (c *Cascade) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.second == nil {
		return c.First.Close()
	}
	return errors.Join(c.First.Close(), c.second.Close())
}
