package evidence

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
)

// T holds the weights.
var T = struct {
	Anchors, Chain, Gist, Passages, PerPassage                                             int
	NarrowPlace, Place, Named, Linked, Back, Adds, CoverScale, LeastCover, Gap, Shared     float64
	SentPassage, SentFirst, SentKind, SentLink, SentAdds, SentGap, SentLength, SentOpening float64
}{Anchors: 2, Chain: 4, Gist: 700, Passages: 4, PerPassage: 5, NarrowPlace: 2, Place: 0.5, Named: 3, Linked: 4, Back: 2, Adds: 8, CoverScale: 20, LeastCover: 0.3, Gap: 10,
	SentPassage: 0.7, SentFirst: 1, SentKind: 2, SentLink: 1, SentAdds: 4, SentGap: 12, SentOpening: 2}

// asking is a query, read once for ranking.
type asking struct {
	key   string
	terms []string
}

func newAsking(query string) asking {
	return asking{" " + text.Key(query), text.Terms(query)}
}

// open gives the query's terms that none of the passages has.
func (a asking) open(passages []*passage) []string {
	return slices.DeleteFunc(slices.Clone(a.terms), func(term string) bool {
		return slices.ContainsFunc(passages, func(c *passage) bool { return c.stems[term] })
	})
}

// about reports whether key names what the passage is about.
func (c *passage) about(key string) bool {
	return c.subject != " " && strings.Contains(key, c.subject)
}

// gain is what a passage is worth beyond its score, given the passages above it. A reranker sees one passage
// at a time, so it cannot know that one names the subject of another, or answers the half of a question that they leave.
func (a asking) gain(c *passage, above []*passage) float64 {
	gain := 0.0
	if slices.ContainsFunc(above, func(o *passage) bool { return o.subject == c.subject }) {
		above = nil
	} else if c.about(a.key) {
		gain += T.Named
	}
	if len(above) == 0 {
		return gain
	}
	above = above[:min(len(above), T.Anchors)]
	if slices.ContainsFunc(above, func(o *passage) bool { return c.about(o.key) }) {
		gain += T.Linked
	} else if slices.ContainsFunc(above, func(o *passage) bool { return o.about(c.key) }) {
		gain += T.Back
	}
	open := a.open(above)
	return gain + T.Adds*c.stems.Share(open)*float64(len(open))/float64(max(1, len(a.terms)))
}

// rank orders what was found, choosing each of the first few for what it adds to those before it.
func (p *Pool) rank() {
	asked := newAsking(p.Query)
	for i := range min(len(p.found), T.Chain) {
		rest := p.found[i:]
		for _, c := range rest {
			c.worth = c.score - T.Place*math.Log1p(float64(c.place)) + asked.gain(c, p.found[:i])
		}
		slices.SortStableFunc(rest, byWorth)
	}
}

// Leads gives queries for what the best passages name and the line still leaves open, the most promising first.
// With public set, they are made only from text that anyone can read.
func (p *Pool) Leads(public bool) []string {
	best := slices.DeleteFunc(slices.Clone(p.found), func(c *passage) bool { return public && !c.Public })
	best = best[:min(len(best), T.Anchors)]
	asked := newAsking(p.Query)
	open := asked.open(best[:min(len(best), 1)])
	var rest []string
	for _, w := range text.Words(p.Query) {
		if i := slices.Index(open, w.Stem); i >= 0 {
			rest, open = append(rest, w.In(p.Query)), slices.Delete(open, i, i+1)
		}
	}
	var leads []string
	for _, name := range asked.names(best) {
		leads = append(leads, strings.TrimSpace(name+" "+strings.Join(rest, " ")))
	}
	if len(rest) > 0 && len(best) > 0 {
		leads = slices.Insert(leads, min(1, len(leads)), strings.Join(rest, " "))
	}
	return leads
}

// names gives the names in passages that the query lacks, first those in the sentences that are closest to it.
func (a asking) names(passages []*passage) []string {
	type mention struct {
		name  string
		worth float64
	}
	var mentions []mention
	for i, c := range passages {
		for _, s := range c.sentences {
			for _, name := range text.Names(s.plain) {
				words := min(3, len(strings.Fields(name)))
				mentions = append(mentions, mention{name, (1 + s.stems.Share(a.terms)) * (1 + 0.5*float64(min(words, 2))) / float64(1+i)})
			}
		}
	}
	slices.SortStableFunc(mentions, func(x, y mention) int { return cmp.Compare(y.worth, x.worth) })
	known := a.key
	for _, c := range passages {
		known += "|" + c.subject
	}
	var names []string
	for _, m := range mentions {
		if key := " " + text.Key(m.name); !strings.Contains(known, key) && !slices.Contains(months, strings.TrimSpace(key)) {
			known += "|" + key
			names = append(names, m.name)
		}
	}
	return names
}
