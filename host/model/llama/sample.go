package llama

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// topK is how many of the likeliest tokens are considered, unless none of them is allowed.
const topK = 20

type sampler struct {
	temperature, topP float64
	random            *rand.Rand
}

func newSampler(req model.Request) *sampler {
	return &sampler{req.Temperature, cmp.Or(req.TopP, 1), rand.New(rand.NewPCG(req.Seed, 0))}
}

// pick draws an allowed token. It asks about as few tokens as it can, since a grammar's answer is the costly part.
func (s *sampler) pick(logits []float32, allowed func(token) bool) (token, bool) {
	var candidates []token
	for _, t := range likeliest(logits, topK, nil) {
		if allowed(t) {
			if candidates = append(candidates, t); s.temperature <= 0 {
				break
			}
		}
	}
	if candidates == nil {
		candidates = likeliest(logits, 1, allowed)
	}
	if len(candidates) == 0 {
		return 0, false
	}
	return s.draw(logits, candidates), true
}

// likeliest returns up to k tokens, best first. It consults allowed, if given, only about a token that would be among them so far.
func likeliest(logits []float32, k int, allowed func(token) bool) []token {
	best, floor := make([]token, 0, k+1), float32(math.Inf(-1))
	for i, logit := range logits {
		if !(logit > floor) || allowed != nil && !allowed(token(i)) {
			continue
		}
		at := len(best)
		for at > 0 && logits[best[at-1]] < logit {
			at--
		}
		if best = slices.Insert(best, at, token(i)); len(best) >= k {
			best, floor = best[:k], logits[best[k-1]]
		}
	}
	return best
}

func (s *sampler) draw(logits []float32, candidates []token) token {
	if len(candidates) == 1 {
		return candidates[0]
	}
	sums, total := make([]float64, len(candidates)), 0.0
	for i, t := range candidates {
		total += math.Exp(float64(logits[t]-logits[candidates[0]]) / s.temperature)
		sums[i] = total
	}
	nucleus, _ := slices.BinarySearch(sums, min(s.topP, 1)*total)
	drawn, _ := slices.BinarySearch(sums, s.random.Float64()*sums[min(nucleus, len(sums)-1)])
	return candidates[min(drawn, len(sums)-1)]
}

// measure gives a token's surprisal and the entropy of its distribution, in bits.
func measure(logits []float32, t token) (surprisal, entropy float64) {
	top, total, weighted := slices.Max(logits), 0.0, 0.0
	for _, logit := range logits {
		if gap := float64(logit - top); gap > -20 { // the rest add up to under a thousandth
			weight := math.Exp(gap)
			total, weighted = total+weight, weighted+weight*gap
		}
	}
	return (math.Log(total) - float64(logits[t]-top)) / math.Ln2, (math.Log(total) - weighted/total) / math.Ln2
}
