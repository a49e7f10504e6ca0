package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// indexSuite times the corpus's index, on passages cut from the SciFact abstracts.
func indexSuite(ctx context.Context, b *bench) error {
	abstracts, err := readLines[scifactAbstract](b.data("retrieval-scifact", "corpus.jsonl"))
	if err != nil {
		return err
	}
	queries, err := readLines[struct{ Query string }](b.data("retrieval-scifact", "queries.jsonl"))
	if err != nil {
		return err
	}
	var words, asked []string
	for _, a := range abstracts {
		words = append(words, strings.Fields(a.Text)...)
	}
	for _, q := range queries[:100] {
		asked = append(asked, q.Query)
	}
	const length = 50 // words
	passages := make([]string, b.size(10_000, 100_000))
	for i := range passages {
		at := i * length % (len(words) - length)
		passages[i] = "So " + strings.Join(words[at:at+length], " ")
	}

	small, err := b.openCorpus(ctx, b.data("qa-hotpotqa", "corpus")).refresh()
	if err != nil {
		return err
	}
	b.row("Index the 1,961 files of `qa-hotpotqa`", "under 1 s", "%d ms", small.Milliseconds())
	if err := indexFiles(ctx, b, passages, asked); err != nil {
		return err
	}
	return indexBriefs(ctx, b, passages)
}

func indexFiles(ctx context.Context, b *bench, passages, queries []string) error {
	const perFile = 50
	dir := filepath.Join(b.scratch, "index-files")
	save := func(file, from int) error {
		return putFile(filepath.Join(dir, fmt.Sprintf("%d.md", file)), strings.Join(passages[from*perFile:][:perFile], "\n\n"))
	}
	for file := range len(passages) / perFile {
		if err := save(file, file); err != nil {
			return err
		}
	}
	c := b.openCorpus(ctx, dir)
	build, err := c.refresh()
	if err != nil {
		return err
	}
	query, err := medianTime(len(queries), nil, func(i int) error {
		_, err := c.search(queries[i], 24)
		return err
	})
	if err != nil {
		return err
	}
	change, err := medianTime(9, func(i int) error { return save(i, i+1) }, c.refreshing)
	if err != nil {
		return err
	}
	bareBuild, bareQuery, err := bleveAlone(filepath.Join(b.scratch, "index-bare"), passages, queries)
	if err != nil {
		return err
	}
	b.row(fmt.Sprintf("Index %d passages", len(passages)), "within 2x of bleve alone", "%.1f s, %.2fx of bleve alone",
		build.Seconds(), build.Seconds()/bareBuild.Seconds())
	b.row("One changed file among them", "under 100 ms", "%d ms", change.Milliseconds())
	b.row("One query, 24 passages returned", "under 20 ms", "%.1f ms; bleve alone %.1f ms", query.Seconds()*1000, bareQuery.Seconds()*1000)
	return nil
}

func bleveAlone(dir string, passages, queries []string) (build, query time.Duration, err error) {
	start := time.Now()
	text := bleve.NewTextFieldMapping()
	text.IncludeInAll, text.IncludeTermVectors, text.DocValues = false, false, false
	mapping := bleve.NewIndexMapping()
	mapping.DefaultAnalyzer, mapping.DefaultField, mapping.ScoringModel = en.AnalyzerName, "text", "bm25"
	mapping.DefaultMapping.AddFieldMappingsAt("text", text)
	ix, err := bleve.New(dir, mapping)
	if err != nil {
		return 0, 0, err
	}
	defer ix.Close()
	batch := ix.NewBatch()
	for i, p := range passages {
		err = batch.Index(strconv.Itoa(i), map[string]string{"text": p})
		if err == nil && (batch.Size() == 5000 || i == len(passages)-1) {
			err = ix.Batch(batch)
			batch.Reset()
		}
		if err != nil {
			return 0, 0, err
		}
	}
	build = time.Since(start)
	query, err = medianTime(len(queries), nil, func(i int) error {
		request := bleve.NewSearchRequestOptions(bleve.NewMatchQuery(queries[i]), 24, 0, false)
		request.Fields = []string{"text"}
		_, err := ix.Search(request)
		return err
	})
	return build, query, err
}

func indexBriefs(ctx context.Context, b *bench, passages []string) error {
	dir := filepath.Join(b.scratch, "index-briefs")
	settle := func(n int) error {
		r := protocol.Record{Format: protocol.Format, ID: strconv.Itoa(n), Question: "What is known?"}
		for i := range 5 {
			r.Evidence = append(r.Evidence, protocol.Evidence{N: i + 1, URI: "https://example.org/", Quote: passages[5*n+i]})
		}
		data, _ := json.Marshal(r)
		return putFile(filepath.Join(dir, r.ID, "report.json"), string(data))
	}
	briefs := b.size(1000, 10_000)
	for n := range briefs {
		if err := settle(n); err != nil {
			return err
		}
	}
	c := b.openCorpus(ctx, dir)
	if _, err := c.refresh(); err != nil {
		return err
	}
	add, err := medianTime(9, func(i int) error { return settle(briefs + i) }, c.refreshing)
	if err != nil {
		return err
	}
	forget, err := medianTime(1, func(int) error { return os.RemoveAll(filepath.Join(dir, "0")) }, c.refreshing)
	b.row(fmt.Sprintf("Memory of %d briefs: add one; forget one", briefs), "", "%d ms; %.1f s", add.Milliseconds(), forget.Seconds())
	return err
}

func (c openCorpus) refreshing(int) error {
	_, err := c.refresh()
	return err
}

// medianTime times work, and not what prepares it.
func medianTime(runs int, prepare, work func(run int) error) (time.Duration, error) {
	var times []time.Duration
	for run := range runs {
		if prepare != nil {
			if err := prepare(run); err != nil {
				return 0, err
			}
		}
		start := time.Now()
		if err := work(run); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	return median(times), nil
}
