package evidence

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
)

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

// link is how surely a passage is about something that another names: 1 by its very title, less by its title's words.
func (c *passage) link(from *passage) float64 {
	switch {
	case c.subject == from.subject:
		return 0
	case c.about(from.key):
		return 1
	case len(c.title) > 1 && from.stems.Share(c.title) == 1:
		return looseLink
	}
	return 0
}

// worth is a passage's score with what it adds to those above it. A reranker sees one passage at a time, so it cannot
// know that one is about what another names, or answers the half of a question that they leave open.
func (a asking) worth(c *passage, score float64, above []*passage, inherit float64) float64 {
	if c.batch.Asked {
		score += namedBonus
	}
	if c.sums {
		score += summaryBonus
	}
	if slices.ContainsFunc(above, func(o *passage) bool { return o.subject == c.subject }) {
		return score
	}
	bonus := 0.0
	if c.about(a.key) {
		bonus = namedBonus
	}
	if len(above) == 0 {
		return score + bonus
	}
	above = above[:min(len(above), anchors)]
	open := a.open(above)
	if len(a.open(above[:1])) == 0 {
		return score + bonus // the best passage has the whole question, so it leads nowhere
	}
	for i, o := range above {
		weight := math.Pow(laterAnchor, float64(i))
		bonus = max(bonus, weight*c.link(o)*(linkedBonus+inherit*max(0, o.score-score)), weight*o.link(c)*backBonus)
	}
	return score + bonus + addsBonus*c.stems.Share(open)*float64(len(open))/float64(max(1, len(a.terms)))
}

// rank orders what was found, choosing each of the first few for what it adds to those before it.
func (p *Pool) rank() {
	asked, place := newAsking(p.Query), float64(placeScored)
	if p.Query != "" && !p.Reranker.Knows(p.Query) {
		place = placeForeign
	}
	for i := range min(len(p.found), chain) {
		rest := p.found[i:]
		for _, c := range rest {
			c.worth = asked.worth(c, c.score, p.found[:i], inherited) - place*math.Log1p(float64(c.place))
		}
		slices.SortStableFunc(rest, byWorth)
	}
}

// Leads gives queries for what the best passages name and the line still leaves open, the most promising first.
// With public set, they are made only from text that anyone can read.
func (p *Pool) Leads(public bool) []string {
	best := slices.DeleteFunc(slices.Clone(p.found), func(c *passage) bool { return public && !c.Public })
	best = best[:min(len(best), anchors)]
	asked := newAsking(p.Query)
	open := asked.open(best[:min(len(best), 1)])
	if len(open) == 0 {
		return nil // the best passage has the whole question
	}
	var words []text.Word
	for _, w := range text.Words(p.Query) {
		if i := slices.Index(open, w.Stem); i >= 0 {
			words, open = append(words, w), slices.Delete(open, i, i+1)
		}
	}
	rest := text.Join(p.Query, words)
	var leads []string
	for _, name := range asked.names(best) {
		leads = append(leads, strings.TrimSpace(name+" "+rest))
	}
	if len(best) > 0 {
		leads = slices.Insert(leads, min(1, len(leads)), rest)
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
				if !strings.Contains(name, " ") && strings.HasPrefix(s.plain, name) {
					continue // a capital at the start proves nothing
				}
				words := min(2, len(strings.Fields(name))) // a name of several words is likelier to have its own page
				mentions = append(mentions, mention{name, (1 + s.stems.Share(a.terms)) * float64(2+words) / float64(1+i)})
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
