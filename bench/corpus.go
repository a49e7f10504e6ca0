package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/plugins/corpus"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// bm25Suite measures the corpus ability's ranking alone, before any reranking.
func bm25Suite(ctx context.Context, b *bench) error {
	ask := func(set string, limit int, score func(question, []sdk.Passage) float64) (mean float64, err error) {
		questions, err := b.questions(set)
		c := b.openCorpus(ctx, b.data(set, "corpus"))
		for _, q := range questions {
			found, err := c.search(q.Question, limit)
			if err != nil {
				return 0, err
			}
			mean += score(q, found) / float64(len(questions))
		}
		return mean, err
	}
	for _, language := range []string{"en", "de", "es", "ru", "ar", "zh"} {
		share, err := ask("qa-xquad/"+language, 3, func(q question, found []sdk.Passage) float64 {
			for _, p := range found {
				if slices.ContainsFunc(q.Answers, func(answer string) bool { return strings.Contains(p.Text, answer) }) {
					return 1
				}
			}
			return 0
		})
		if err != nil {
			return err
		}
		b.row("`qa-xquad/"+language+"`: the answer is in the first three passages", "0.90", "%.3f", share)
	}
	for _, limit := range []int{4, 24} {
		share, err := ask("qa-hotpotqa", limit, supportFound)
		if err != nil {
			return err
		}
		b.row(fmt.Sprintf("`qa-hotpotqa`: supporting files among the first %d passages", limit), "", "%.3f", share)
	}
	return bm25OnScifact(ctx, b)
}

// supportFound is the share of a question's supporting files that passages come from.
func supportFound(q question, found []sdk.Passage) float64 {
	supporting, hit := map[string]bool{}, map[string]bool{}
	for _, s := range q.Support {
		supporting[strings.TrimSuffix(s.Doc, ".md")] = true
	}
	for _, p := range found {
		if name := strings.TrimSuffix(path.Base(p.URI), path.Ext(p.URI)); supporting[name] {
			hit[name] = true
		}
	}
	return float64(len(hit)) / float64(len(supporting))
}

type scifactAbstract struct{ ID, Title, Text string }

func bm25OnScifact(ctx context.Context, b *bench) error {
	abstracts, err := readLines[scifactAbstract](b.data("retrieval-scifact", "corpus.jsonl"))
	if err != nil {
		return err
	}
	queries, err := readLines[struct {
		Query    string
		Relevant []string
	}](b.data("retrieval-scifact", "queries.jsonl"))
	if err != nil {
		return err
	}
	dir := filepath.Join(b.scratch, "bm25-scifact")
	for _, a := range abstracts {
		if err := putFile(filepath.Join(dir, a.ID+".md"), "# "+a.Title+"\n\n"+a.Text); err != nil {
			return err
		}
	}
	c, sum := b.openCorpus(ctx, dir), 0.0
	for _, q := range queries {
		found, err := c.search(q.Query, 40)
		if err != nil {
			return err
		}
		var ranked []string
		for _, p := range found {
			if id := strings.TrimSuffix(filepath.Base(p.URI), ".md"); !slices.Contains(ranked, id) {
				ranked = append(ranked, id)
			}
		}
		gain, ideal := 0.0, 0.0
		for i := range 10 {
			discount := 1 / math.Log2(float64(i+2))
			if i < len(ranked) && slices.Contains(q.Relevant, ranked[i]) {
				gain += discount
			}
			if i < len(q.Relevant) {
				ideal += discount
			}
		}
		sum += gain / ideal
	}
	b.row("`retrieval-scifact`: nDCG@10", "published BM25: 0.665 to 0.679", "%.3f", sum/float64(len(queries)))
	return nil
}

// An openCorpus is the corpus ability, run in this process on a new index.
type openCorpus struct {
	ctx     context.Context
	ability *sdk.Ability
}

func (b *bench) openCorpus(ctx context.Context, dir string) openCorpus {
	env := sdk.Env{Config: corpus.Config{Path: dir}, StateDir: filepath.Join(b.scratch, rand.Text())}
	return openCorpus{sdk.WithEnv(ctx, env), corpus.New()}
}

func (c openCorpus) search(query string, limit int) ([]sdk.Passage, error) {
	arguments, _ := json.Marshal(map[string]any{"query": query, "limit": limit})
	result, err := c.ability.Call(c.ctx, "search", arguments)
	return result.Passages, err
}

// refresh times what happens at the start of a brief.
func (c openCorpus) refresh() (time.Duration, error) {
	start := time.Now()
	_, err := c.ability.Status(c.ctx)
	return time.Since(start), err
}

func putFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
