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

	found    []*passage
	admitted []Item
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
		if len(p.found) > 0 && !p.Reranker.Knows(p.Query) {
			c.place += laterPlaces
		}
		texts[i] = c.heading() + ". " + c.gist(text.Terms(c.query))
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
	p.found = append(p.found, fresh...)
	p.rank()
	return scored, nil
}

// narrow picks the passages worth the reranker's time: by their source's order, and by what they would add.
func (p *Pool) narrow(batches []Batch, most int) []*passage {
	seen := map[string]*passage{}
	for _, c := range p.found {
		seen[c.subject+c.key] = c
	}
	var fresh []*passage
	for _, b := range batches {
		for place, found := range b.Passages {
			c := newPassage(found, b, place)
			switch twin := seen[c.subject+c.key]; {
			case twin != nil:
				if twin.batch.Step < 0 {
					twin.batch.Step = b.Step
				}
				if twin.batch.Asked = twin.batch.Asked || c.batch.Asked; twin.sentences == nil {
					twin.place = min(twin.place, place)
				}
			case c.key != " ":
				seen[c.subject+c.key] = c
				fresh = append(fresh, c)
			}
		}
	}
	best := p.found[:min(len(p.found), anchors)]
	asked := newAsking(p.Query)
	for _, c := range fresh {
		c.worth = asked.worth(c, 0, best, 0) - placeUnscored*math.Log1p(float64(c.place))
	}
	slices.SortStableFunc(fresh, byWorth)
	return fresh[:min(len(fresh), most)]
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
		scores[i] = p.Reranker.Floor() + coverageScale*(text.Coverage(query, t)-leastCoverage)
	}
	return scores, nil
}

// proseScore stands in where a document is asked about as a whole: its first full sentences are wanted, not its title page.
func proseScore(t string) float64 {
	words := text.Words(t)
	function := len(slices.DeleteFunc(slices.Clone(words), func(w text.Word) bool { return !w.Function }))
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
