package evidence

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/rerank"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// A Pool gathers what one inquiry has found, and admits the best of it. One goroutine uses it at a time.
type Pool struct {
	Reranker rerank.Reranker
	// Query is what the inquiry is after.
	Query string
	// Claims keeps two inquiries from admitting the same sentence. It may be nil.
	Claims *Claims
	// Own and Others are the terms of this inquiry's line and of its siblings', which keep what is plainly theirs.
	Own    []string
	Others [][]string
	// Document, if set, is the key of a title: the line is to sum up that document, and no other passage counts.
	Document string
	// Wide scores even the passages that have little of the query, and all their sentences.
	Wide bool

	offered  text.Collection // all that was found, where the reranker does not know the language
	found    []*passage
	admitted []Item
	lead     *sentence // of those admitted, the likeliest to hold the answer
}

// A Batch is what one tool call returned.
type Batch struct {
	Step     int // the caller's number for the call, or -1
	Source   string
	Public   bool
	Passages []sdk.Passage // best first
	// Asked is set when the passages were asked for by name, so they count whatever the reranker says.
	Asked bool
	// Heading is the key of a heading whose passages count as asked for.
	Heading string
}

// A passage is a candidate for admission.
type passage struct {
	sdk.Passage
	batch     Batch
	read      time.Time
	place     int // in its batch, from 0
	stems     text.Set
	key       string
	subject   string   // the key of its title
	title     []string // its terms
	sums      bool     // it sums up its document, and that is what is wanted
	score     float64
	worth     float64 // the score, with what it adds to the passages above it
	query     string  // what it was scored against
	sentences []*sentence
}

func newPassage(p sdk.Passage, b Batch, place int) *passage {
	title, _, _ := strings.Cut(p.Title, " (")
	title, _, _ = strings.Cut(title, ", ")
	c := &passage{Passage: p, batch: b, read: time.Now().UTC().Truncate(time.Second), place: place,
		stems: text.Stems(p.Title, p.Section, p.Text), key: " " + text.Key(p.Text), subject: " " + text.Key(title), title: text.Terms(title)}
	c.Public = p.Public || b.Public
	c.batch.Asked = b.Asked || b.Heading != "" && strings.HasSuffix(" "+text.Key(p.Section), " "+b.Heading)
	return c
}

// heading gives a passage its subject, which its own words often leave out.
func (c *passage) heading() string {
	return strings.Trim(c.Title+": "+c.Section, ": ")
}

// Add narrows batches to at most most new passages and scores them. Each is scored against
// every query, and gets the mean. It returns how many it scored of each batch's step.
func (p *Pool) Add(ctx context.Context, batches []Batch, most int, queries ...string) (map[int]int, error) {
	fresh := p.narrow(batches, most)
	texts := make([]string, len(fresh))
	scored := map[int]int{}
	for i, c := range fresh {
		c.split()
		c.query = queries[0]
		body := c.Text
		if p.Reranker.Knows(p.Query) {
			body = c.gist(text.Terms(c.query))
		} else if len(p.found) > 0 {
			c.place += laterPlaces
		}
		texts[i] = c.heading() + ". " + body
		scored[c.batch.Step]++
	}
	for _, query := range queries {
		scores, err := p.score(ctx, query, texts)
		if err != nil {
			return nil, err
		}
		for i, c := range fresh {
			c.score += scores[i] / float64(len(queries))
		}
	}
	for _, c := range fresh {
		c.score = p.byHeading(c)
	}
	p.found = append(p.found, fresh...)
	p.rank()
	return scored, nil
}

// byHeading corrects a score by what the author called the passage. Under a heading with every word of the query it is on
// topic, however terse. Where a whole document is asked about, a passage without a word of its title is a notice or a licence.
func (p *Pool) byHeading(c *passage) float64 {
	switch {
	case p.aboutWhole() && text.Stems(c.Text).Share(c.title) == 0:
		return min(c.score, 0) - noticeMalus
	case text.Stems(c.heading()).Share(text.Terms(p.Query)) == 1:
		return max(c.score, p.Reranker.Floor())
	}
	return c.score
}

func (p *Pool) aboutWhole() bool { return p.Document != "" || p.Query == "" }

// narrow picks the passages worth the reranker's time: by their source's order, and by what they would add.
func (p *Pool) narrow(batches []Batch, most int) []*passage {
	fresh, best, asked := p.unseen(batches), p.found[:min(len(p.found), anchors)], newAsking(p.Query)
	for _, c := range fresh {
		c.worth = asked.worth(c, 0, best, 0) - placeUnscored*math.Log1p(float64(c.place))
	}
	slices.SortStableFunc(fresh, byWorth)
	if fresh = fresh[:min(len(fresh), most)]; p.Wide {
		return fresh
	}
	leading := slices.Concat(best, fresh)[:min(len(best)+len(fresh), anchors)]
	fullest := 0.0
	for _, c := range slices.Concat(fresh, best) {
		fullest = max(fullest, c.stems.Share(asked.terms))
	}
	return slices.DeleteFunc(fresh, func(c *passage) bool {
		led := slices.ContainsFunc(leading, func(o *passage) bool { return c.link(o) > 0 })
		return c.stems.Share(asked.terms) < thin*fullest && !c.batch.Asked && !c.about(asked.key) && !led
	})
}

// unseen gives the passages that the pool lacks. One that it has takes on what its twin adds.
func (p *Pool) unseen(batches []Batch) (fresh []*passage) {
	seen := map[[2]string]*passage{}
	for _, c := range p.found {
		seen[[2]string{c.subject, c.key}] = c
	}
	foreign := !p.Reranker.Knows(p.Query)
	for _, b := range batches {
		for place, found := range b.Passages {
			c := newPassage(found, b, place)
			if p.Document != "" && text.Key(c.Title) != p.Document || c.key == " " {
				continue
			}
			c.batch.Asked = c.batch.Asked || p.Document != ""
			c.sums = p.aboutWhole() && sumsUp(c)
			if twin := seen[[2]string{c.subject, c.key}]; twin != nil {
				twin.join(c)
				continue
			}
			seen[[2]string{c.subject, c.key}], fresh = c, append(fresh, c)
			if foreign {
				p.offered.Add(c.Title + " " + c.Text)
			}
		}
	}
	return fresh
}

func (c *passage) join(twin *passage) {
	if c.batch.Step < 0 {
		c.batch.Step = twin.batch.Step
	}
	if c.batch.Asked = c.batch.Asked || twin.batch.Asked; c.sentences == nil {
		c.place = min(c.place, twin.place)
	}
}

func byWorth(a, b *passage) int { return cmp.Compare(b.worth, a.worth) }

// score falls back on word coverage, put on the reranker's scale, for a language that the reranker does not know.
func (p *Pool) score(ctx context.Context, query string, texts []string) ([]float64, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	if query != "" && p.Reranker.Knows(query) {
		return p.Reranker.Score(ctx, query, texts)
	}
	scores := make([]float64, len(texts))
	for i, t := range texts {
		if query == "" {
			scores[i] = proseScore(t)
			continue
		}
		scores[i] = p.Reranker.Floor() + coverageScale*(p.offered.Coverage(query, t)-leastCoverage)
	}
	return scores, nil
}

// proseScore stands in where a document is asked about as a whole: its first full sentences are wanted, not its title page.
func proseScore(t string) float64 {
	words := text.Words(t)
	function := countFunc(words, func(w text.Word) bool { return w.Function })
	if 5*function < len(words) || !strings.HasSuffix(t, ".") {
		return -passageGap
	}
	return 0
}

// OnTopic reports whether anything found is good enough to write from.
func (p *Pool) OnTopic() bool {
	return slices.ContainsFunc(p.found, func(c *passage) bool { return c.batch.Asked || c.score >= p.Reranker.Floor() })
}

// Best gives the passages found so far that are on topic, best first.
func (p *Pool) Best() []Hit {
	var hits []Hit
	for _, c := range p.found {
		if c.batch.Asked || c.score >= p.Reranker.Floor() {
			hits = append(hits, Hit{c.Passage, c.batch.Source, c.score})
		}
	}
	return hits
}

// A Hit is a whole passage with its score.
type Hit struct {
	sdk.Passage
	Source string
	Score  float64
}

// Batches offers another pool what this one has found that holds all of terms.
func (p *Pool) Batches(terms []string) []Batch {
	var batches []Batch
	for _, c := range p.found {
		if c.stems.Share(terms) == 1 || c.batch.Asked {
			batches = append(batches, Batch{Step: -1, Source: c.batch.Source, Passages: []sdk.Passage{c.Passage}, Asked: c.batch.Asked})
		}
	}
	return batches
}

// BatchesOf offers a pool evidence that was cited before.
func BatchesOf(cited []protocol.Evidence, public bool) []Batch {
	batches := make([]Batch, len(cited))
	for i, e := range cited {
		batches[i] = Batch{Step: -1, Source: e.Source, Public: public, Passages: []sdk.Passage{{
			Text: e.Quote, Title: e.Title, URI: e.URI, Page: e.Page, Digest: e.Digest, Via: e.Via, Authors: e.Authors, Year: e.Year, DOI: e.DOI,
		}}}
	}
	return batches
}
