package llama

import (
	"math"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/model"
)

func TestSamplingAsksAboutFewTokensAndWidensOnlyIfItMust(t *testing.T) {
	logits := make([]float32, 1000)
	for i := range logits {
		logits[i] = float32(i % 500)
	}
	for _, c := range []struct {
		only      token
		mostAsked int
	}{{499, 1}, {495, topK}, {3, len(logits) + topK}} {
		asked := 0
		got, found := newSampler(model.Request{}).pick(logits, func(t token) bool { asked++; return t == c.only })
		if !found || got != c.only || asked > c.mostAsked {
			t.Errorf("%+v: picked %d after asking about %d", c, got, asked)
		}
	}
	if _, found := newSampler(model.Request{}).pick([]float32{float32(math.NaN())}, func(token) bool { return true }); found {
		t.Error("a token was picked from logits that are not numbers")
	}
}

func TestDrawsFollowTemperatureAndTopP(t *testing.T) {
	logits := []float32{float32(math.Log(.1)), float32(math.Log(.6)), float32(math.Log(.3))}
	for _, c := range []struct {
		req  model.Request
		want [3]float64
	}{
		{model.Request{}, [3]float64{0, 1, 0}},
		{model.Request{Temperature: 1}, [3]float64{.1, .6, .3}},
		{model.Request{Temperature: .5}, [3]float64{1. / 46, 36. / 46, 9. / 46}},
		{model.Request{Temperature: 1, TopP: .8}, [3]float64{0, 2. / 3, 1. / 3}},
	} {
		const draws = 5000
		s, got := newSampler(c.req), [3]float64{}
		for range draws {
			picked, _ := s.pick(logits, func(token) bool { return true })
			got[picked] += 1. / draws
		}
		for i := range got {
			if math.Abs(got[i]-c.want[i]) > .02 {
				t.Errorf("%+v drew %v, want %v", c.req, got, c.want)
			}
		}
	}
}

func TestMeasuresAreInBits(t *testing.T) {
	if surprisal, entropy := measure([]float32{7, 7, 7 + math.Ln2, -99}, 0); math.Abs(surprisal-2) > 1e-5 || math.Abs(entropy-1.5) > 1e-5 {
		t.Errorf("surprisal %v, entropy %v", surprisal, entropy)
	}
}
