package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

const hotpot = "qa-hotpotqa"

// A shelf is a scratch project that is filled with briefs made from public questions and paragraphs.
type shelf struct {
	*library.Library
	name       string
	questions  []question
	paragraphs []string
	filled     int
}

func (b *bench) shelf(name string) (*shelf, error) {
	settings, err := config.Load(config.Options{Project: filepath.Join(b.scratch, name)})
	if err != nil {
		return nil, err
	}
	s := &shelf{Library: library.Open(settings), name: name}
	if s.questions, err = b.questions(hotpot); err != nil {
		return nil, err
	}
	paths, _ := filepath.Glob(b.data(hotpot, "corpus", "*"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		s.paragraphs = append(s.paragraphs, string(data))
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no corpus", b.data(hotpot))
	}
	return s, nil
}

// settle adds a Survey of four lines, each quoting one paragraph.
func (s *shelf) settle(int) error {
	r := protocol.Record{Question: s.questions[s.filled%len(s.questions)].Question, Shape: protocol.ShapeSurvey, Depth: protocol.Standard, Status: protocol.Settled}
	for n := 1; n <= 4; n++ {
		paragraph, first := s.paragraphs[(4*s.filled+n)%len(s.paragraphs)], len(r.Sentences)
		r.Evidence = append(r.Evidence, protocol.Evidence{N: n, Source: "corpus", Title: text.Clip(paragraph, 30), Quote: paragraph})
		for _, span := range text.Sentences(paragraph) {
			r.Sentences = append(r.Sentences, protocol.Sentence{Text: span.In(paragraph), Citations: []int{n}, Check: protocol.Quoted})
		}
		r.Inquiries = append(r.Inquiries, protocol.Inquiry{Line: r.Question, Status: protocol.Settled, Findings: protocol.Markdown(r.Sentences[first:])})
	}
	r.Answer = protocol.Markdown(r.Sentences)
	s.filled++
	run, err := s.Begin(protocol.Ask{Question: r.Question})
	if err == nil {
		_, err = run.Settle(r)
	}
	return err
}

func (s *shelf) fill(ctx context.Context, briefs int) error {
	for s.filled < briefs && ctx.Err() == nil {
		if err := s.settle(0); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func librarySuite(ctx context.Context, b *bench) error {
	many := b.size(500, 10000)
	small, err := b.shelf("ten-briefs")
	if err != nil {
		return err
	}
	large, err := b.shelf("many-briefs")
	if err != nil {
		return err
	}
	if err := errors.Join(small.fill(ctx, 10), large.fill(ctx, many)); err != nil {
		return err
	}
	nothing := func(int) error { return nil }
	command := func(s *shelf, args ...string) func(int) error {
		return func(int) error {
			out, err := output(b.fieldnote(ctx, s.name, args...))
			if err == nil && len(out) == 0 {
				err = fmt.Errorf("%s printed nothing", args)
			}
			return err
		}
	}
	search := func(run int) error {
		asked := large.questions[run].Question
		out, err := output(b.fieldnote(ctx, large.name, "library", "search", "--json", asked))
		if hits, _ := decodeLines[library.Hit](out); err == nil && (len(hits) == 0 || hits[0].Question != asked) {
			err = fmt.Errorf("a search for %q did not put its brief first", asked)
		}
		return err
	}
	cloned := func(int) error { return os.RemoveAll(filepath.Join(b.scratch, large.name, ".fieldnote")) }
	if _, err := output(b.fieldnote(ctx, small.name, "library", "search", small.questions[0].Question)); err != nil { // fetches the reranker
		return err
	}
	for _, m := range []struct {
		measure, target string
		runs            int
		prepare, work   func(int) error
	}{
		{"`fieldnote --help`", "under 100 ms", 11, nothing, command(small, "--help")},
		{"`library list`, 10 briefs", "under 100 ms", 11, nothing, command(small, "library", "list")},
		{fmt.Sprintf("`library list`, %d briefs, none listed before", many), "under 200 ms", 1, nothing, command(large, "library", "list")},
		{"the same, again", "under 200 ms", 7, nothing, command(large, "library", "list")},
		{"the same, after one more brief", "under 200 ms", 7, large.settle, command(large, "library", "list")},
		{fmt.Sprintf("`library search`, %d briefs, none searched before", many), "under 1 s", 1, nothing, search},
		{"the same, again, with loading the reranker", "under 1 s", 7, nothing, search},
		{"the same, after one more brief", "under 1 s", 7, large.settle, search},
		{"The first `library list` in a clone of that library", "", 3, cloned, command(large, "library", "list")},
		{"The first `library search` in a clone", "", 3, cloned, search},
	} {
		took, err := medianTime(m.runs, m.prepare, m.work)
		if err != nil {
			return err
		}
		b.row(m.measure, m.target, "%d ms", took.Milliseconds())
	}
	return settlingCost(b, small, large)
}

// settlingCost takes turns between the two libraries, so that the disk's moods fall on both.
func settlingCost(b *bench, small, large *shelf) error {
	took := map[*shelf][]time.Duration{}
	measure := fmt.Sprintf("Storing one more brief beside %d, against beside 10", large.filled)
	for range 21 {
		for _, s := range []*shelf{small, large} {
			start := time.Now()
			if err := s.settle(0); err != nil {
				return err
			}
			took[s] = append(took[s], time.Since(start))
		}
	}
	few, many := median(took[small]).Seconds(), median(took[large]).Seconds()
	b.row(measure, "1x", "%.2fx (%.1f and %.1f ms)", many/few, many*1000, few*1000)
	return nil
}
