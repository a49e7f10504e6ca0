package main

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
)

type pair struct {
	ID       string `json:"id"`
	Claim    string `json:"claim"`
	Evidence string `json:"evidence"`
	Label    string `json:"label,omitempty"`
}

// heldOut is the half of a set that no constant was tuned on.
func heldOut[T any](items []T) []T { return items[len(items)/2:] }

func citationsSuite(ctx context.Context, b *bench) error {
	for _, set := range []struct{ name, target string }{{"verify-wice", "0.75"}, {"verify-scifact", ""}, {"verify-expertqa", ""}} {
		pairs, err := readLines[pair](b.data(set.name, "pairs.jsonl"))
		if err != nil {
			return err
		}
		passed, err := b.check(ctx, pairs)
		if err != nil {
			return err
		}
		b.row("`"+set.name+"`, balanced accuracy: held-out half (all)", set.target, "%.3f (%.3f)",
			balancedAccuracy(heldOut(pairs), heldOut(passed)), balancedAccuracy(pairs, passed))
	}
	questions, err := b.questions("qa-hotpotqa")
	if err != nil {
		return err
	}
	truths, altered := alterations(heldOut(questions))
	for _, c := range []struct {
		measure, target string
		pairs           []pair
		want            bool
	}{{"A sentence of the evidence itself passes", "", truths, true}, {"The same with one number or name changed is caught", "0.99", altered, false}} {
		passed, err := b.check(ctx, c.pairs)
		if err != nil {
			return err
		}
		b.row(c.measure, c.target, "%.3f of %d", share(passed, func(p bool) bool { return p == c.want }), len(passed))
	}
	return nil
}

func (b *bench) check(ctx context.Context, pairs []pair) ([]bool, error) {
	path, err := writeLines(b, pairs)
	if err != nil {
		return nil, err
	}
	results, err := runLines[struct{ Supported bool }](b.fieldnote(ctx, "check", "check", "--json", path))
	passed := make([]bool, len(results))
	for i, r := range results {
		passed[i] = r.Supported
	}
	return passed, err
}

func balancedAccuracy(pairs []pair, passed []bool) float64 {
	right, all := map[bool]float64{}, map[bool]float64{}
	for i, p := range pairs {
		supported := p.Label == "supported"
		if all[supported]++; passed[i] == supported {
			right[supported]++
		}
	}
	return (right[true]/all[true] + right[false]/all[false]) / 2
}

var fact = regexp.MustCompile(`\b\d+\b|\b\p{Lu}\p{Ll}{3,} `)

// alterations changes one number or capitalised word inside each sentence. Half of the changes use another fact of
// the same passage, which is the harder case; the rest use a new number or a name from another question.
func alterations(questions []question) (truths, altered []pair) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, q := range questions {
		for _, s := range q.Support {
			for sentence := range strings.SplitSeq(s.Text, "  ") {
				places := fact.FindAllStringIndex(sentence[min(len(sentence), 12):], -1)
				if len(places) == 0 {
					continue
				}
				place := places[random.IntN(len(places))]
				start, end := place[0]+12, place[1]+12
				from := s.Text
				if random.IntN(2) == 0 {
					from = questions[(i+1)%len(questions)].Support[0].Text
				}
				if other := otherFact(random, sentence[start:end], from); other != "" {
					truths = append(truths, pair{Claim: sentence, Evidence: s.Text})
					altered = append(altered, pair{Claim: sentence[:start] + other + sentence[end:], Evidence: s.Text})
				}
			}
		}
	}
	return truths, altered
}

func otherFact(random *rand.Rand, old, from string) string {
	_, notNumber := strconv.Atoi(old)
	var others []string
	for _, place := range fact.FindAllStringIndex(from, -1) {
		f := from[place[0]:place[1]]
		midSentence := place[0] > 2 && !strings.ContainsAny(from[place[0]-3:place[0]], `."`)
		if _, err := strconv.Atoi(f); (err == nil) == (notNumber == nil) && f != old && midSentence {
			others = append(others, f)
		}
	}
	if len(others) == 0 {
		return ""
	}
	return others[random.IntN(len(others))]
}

// writeLines puts items in a scratch file of JSON Lines.
func writeLines[T any](b *bench, items []T) (string, error) {
	f, err := os.CreateTemp(b.scratch, "*.jsonl")
	if err != nil {
		return "", err
	}
	defer f.Close()
	for _, item := range items {
		if err := json.NewEncoder(f).Encode(item); err != nil {
			return "", err
		}
	}
	return f.Name(), nil
}
