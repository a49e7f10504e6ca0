package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// batch runs ask or search over a set's corpus, and gives a line for each question.
func (b *bench) batch(ctx context.Context, corpus string, questions []question, args ...string) ([]protocol.Record, error) {
	path, err := writeLines(b, questions)
	if err != nil {
		return nil, err
	}
	return runLines[protocol.Record](b.fieldnote(ctx, "answers", append(args, "--corpus", corpus, "--json", "--batch", path)...))
}

// sample is the held-out half of a set's scorable questions, or the first few of those.
func (b *bench) sample(set string, quick int) ([]question, error) {
	all, err := b.questions(set)
	questions := scorable(heldOut(all))
	return questions[:min(len(questions), b.size(quick, len(questions)))], err
}

// mean averages a score over questions and what came of each.
func mean(questions []question, records []protocol.Record, score func(question, protocol.Record) float64) float64 {
	sum := 0.0
	for i, q := range questions {
		sum += score(q, records[i])
	}
	return sum / float64(len(questions))
}

func point(ok bool) float64 {
	if ok {
		return 1
	}
	return 0
}

func answersSuite(ctx context.Context, b *bench) error {
	for _, set := range []struct{ name, words, first string }{{"qa-hotpotqa", "0.82", "0.50"}, {"qa-musique", "", ""}} {
		questions, err := b.sample(set.name, 10)
		if err != nil {
			return err
		}
		records, err := b.batch(ctx, b.data(set.name, "corpus"), questions, "ask")
		if err != nil {
			return err
		}
		label := fmt.Sprintf("`%s`, %d questions: ", set.name, len(questions))
		b.row(label+"the answer is in the first 150 words", set.words, "%.2f", mean(questions, records, func(q question, r protocol.Record) float64 {
			return point(r.Status == protocol.Settled && q.answeredBy(firstWords(r.Answer, 150)))
		}))
		b.row(label+"it is in the first sentence", set.first, "%.2f", mean(questions, records, func(q question, r protocol.Record) float64 {
			return point(len(r.Sentences) > 0 && q.answeredBy(r.Sentences[0].Text))
		}))
		if set.words != "" {
			b.soundness(records)
		}
	}
	return nil
}

var digits = regexp.MustCompile(`\d+(?:[.,]\d+)*`)

// soundness reads each source itself, and compares digits as text, so that it does not rest on the product's own check.
func (b *bench) soundness(records []protocol.Record) {
	var verbatim, cited, own []bool
	invented, read, written := 0, 0, 0
	for _, r := range records {
		read, written = read+r.Stats.PromptTokens, written+r.Stats.GeneratedTokens
		for _, e := range r.Evidence {
			verbatim = append(verbatim, strings.Contains(sourceOf(e), e.Quote))
		}
		for i, s := range r.Sentences {
			quotes := ""
			for _, n := range s.Citations {
				quotes += " " + r.Evidence[n-1].Quote
			}
			lacking := slices.ContainsFunc(digits.FindAllString(s.Text, -1), func(n string) bool {
				return !slices.Contains(digits.FindAllString(quotes, -1), n) && !text.Stems(quotes)[n] // "five" is 5
			})
			if cited = append(cited, len(s.Citations) > 0); lacking && s.Check != protocol.Unchecked {
				invented++
			}
			if i == 0 {
				own = append(own, s.Check != protocol.Quoted)
			}
		}
	}
	yes := func(ok bool) bool { return ok }
	b.row("Answers that open with a retelling; the rest open with a quotation", "", "%.2f", share(own, yes))
	b.row("Quotes that are verbatim in the file that they name", "all", "%.3f of %d", share(verbatim, yes), len(verbatim))
	b.row("Sentences that are cited", "0.95", "%.3f of %d", share(cited, yes), len(cited))
	b.row("Unmarked sentences with a number that their evidence lacks", "none", "%d", invented)
	b.row("Tokens read and written for an answer", "", "%d and %d", read/len(records), written/len(records))
}

func sourceOf(e protocol.Evidence) string {
	u, err := url.Parse(e.URI)
	if err != nil {
		return ""
	}
	source, _ := os.ReadFile(u.Path) // a source that is not there holds no quote
	return string(source)
}

func retrievalSuite(ctx context.Context, b *bench) error {
	search := func(label, target, set, corpus, top string, score func(question, protocol.Record) float64) error {
		questions, err := b.sample(set, 12)
		if err != nil {
			return err
		}
		found, err := b.batch(ctx, b.data(corpus, "corpus"), questions, "search", "--top", top)
		if err == nil {
			b.row(fmt.Sprintf("%s (%d)", label, len(questions)), target, "%.3f", mean(questions, found, score))
		}
		return err
	}
	declined := func(_ question, r protocol.Record) float64 { return point(len(r.Evidence) == 0) }
	errs := []error{
		search("`qa-hotpotqa`: supporting files among the first four", "0.93", "qa-hotpotqa", "qa-hotpotqa", "4", supporting),
		search("`qa-musique`: the same", "", "qa-musique", "qa-musique", "4", supporting),
		search("Off topic, declined: `qa-hotpotqa` questions over `qa-squad2`", "at least 0.95", "qa-hotpotqa", "qa-squad2", "1", declined),
		search("Answerable, declined: `qa-squad2`", "at most 0.05", "qa-squad2", "qa-squad2", "1", declined),
		b.unanswerable(ctx),
	}
	for _, language := range []string{"en", "de", "es", "ru", "ar", "zh"} {
		set := "qa-xquad/" + language
		errs = append(errs, search("`"+set+"`: the answer is in the first three passages, trimmed", "0.90", set, set, "3", func(q question, r protocol.Record) float64 {
			return point(slices.ContainsFunc(r.Evidence, func(e protocol.Evidence) bool { return strings.Contains(e.Quote, q.Answers[0]) }))
		}))
	}
	return errors.Join(append(errs, b.scifact(ctx))...)
}

func supporting(q question, r protocol.Record) float64 {
	var docs []string
	for _, s := range q.Support {
		docs = append(docs, s.Doc)
	}
	slices.Sort(docs)
	return share(slices.Compact(docs), func(doc string) bool {
		return slices.ContainsFunc(r.Evidence, func(e protocol.Evidence) bool { return filepath.Base(e.URI) == doc })
	})
}

func (b *bench) unanswerable(ctx context.Context) error {
	all, err := b.questions("qa-squad2")
	if err != nil {
		return err
	}
	questions := slices.DeleteFunc(heldOut(all), func(q question) bool { return len(q.Answers) > 0 })
	questions = questions[:b.size(8, len(questions))]
	found, err := b.batch(ctx, b.data("qa-squad2", "corpus"), questions, "search", "--top", "1")
	if err == nil {
		b.row(fmt.Sprintf("On topic but unanswerable, declined: `qa-squad2` (%d)", len(found)), "", "%.3f", share(found, func(r protocol.Record) bool { return len(r.Evidence) == 0 }))
	}
	return err
}

// scifact ranks files by their best passage.
func (b *bench) scifact(ctx context.Context) error {
	abstracts, err := readLines[struct{ ID, Title, Text string }](b.data("retrieval-scifact", "corpus.jsonl"))
	corpus := filepath.Join(b.scratch, "scifact")
	err = errors.Join(err, os.MkdirAll(corpus, 0o755))
	for _, a := range abstracts {
		err = cmp.Or(err, os.WriteFile(filepath.Join(corpus, a.ID+".md"), []byte("# "+a.Title+"\n\n"+a.Text+"\n"), 0o644))
	}
	queries, failed := readLines[struct {
		Query    string
		Relevant []string
	}](b.data("retrieval-scifact", "queries.jsonl"))
	if err = errors.Join(err, failed); err != nil {
		return err
	}
	queries = heldOut(queries)[:b.size(12, len(heldOut(queries)))]
	questions := make([]question, len(queries))
	for i, q := range queries {
		questions[i] = question{Question: q.Query, Answers: q.Relevant}
	}
	found, err := b.batch(ctx, corpus, questions, "search", "--top", "10")
	if err == nil {
		b.row(fmt.Sprintf("`retrieval-scifact`, nDCG@10 (%d)", len(questions)), "0.70", "%.3f", mean(questions, found, ndcg))
	}
	return err
}

func ndcg(q question, r protocol.Record) float64 {
	var seen []string
	gain, ideal := 0.0, 0.0
	for _, e := range r.Evidence {
		if id := strings.TrimSuffix(filepath.Base(e.URI), ".md"); !slices.Contains(seen, id) {
			seen = append(seen, id)
			gain += point(slices.Contains(q.Answers, id)) / math.Log2(float64(len(seen)+1))
		}
	}
	for i := range min(10, len(q.Answers)) {
		ideal += 1 / math.Log2(float64(i+2))
	}
	return gain / ideal
}

// surveysSuite asks for an overview of each article, by its title.
func surveysSuite(ctx context.Context, b *bench) error {
	corpus := b.data("qa-squad2", "corpus")
	articles, err := filepath.Glob(filepath.Join(corpus, "*.md"))
	if err != nil {
		return err
	}
	var questions []question
	for _, path := range articles[:b.size(2, len(articles))] {
		questions = append(questions, question{Question: overviewOf(path)})
	}
	for _, shape := range []string{"survey", "investigate"} {
		records, err := b.batch(ctx, corpus, questions, "ask", "--shape", shape)
		if err != nil {
			return err
		}
		stages, total := map[string]float64{}, 0.0
		for _, r := range records {
			for stage, seconds := range r.Stats.Stages {
				stages[stage] += seconds
			}
			total += r.Stats.Seconds
		}
		b.row(fmt.Sprintf("Standard %s, %d overviews: three or more sections, eight or more cited sentences, none twice", shape, len(records)), "all", "%.2f", share(records, isWhole))
		b.row("Its mean time, and the shares of Frame, Write and Settle", "Settle under 15%", "%.1f s: %.0f%%, %.0f%%, %.0f%%",
			total/float64(len(records)), 100*stages["frame"]/total, 100*stages["write"]/total, 100*stages["settle"]/total)
	}
	return nil
}

func overviewOf(article string) string {
	title, _, _ := strings.Cut(sourceOf(protocol.Evidence{URI: article}), "\n")
	return "Give me an overview of " + strings.TrimPrefix(title, "# ")
}

func isWhole(r protocol.Record) bool {
	sections, cited := 0, map[string]bool{}
	for _, s := range r.Sentences {
		if cited[s.Text] || len(s.Citations) == 0 {
			return false
		}
		if cited[s.Text] = true; s.Heading != "" {
			sections++
		}
	}
	return sections >= 3 && len(cited) >= 8
}
