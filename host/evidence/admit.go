package evidence

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// An Item is admitted evidence: what the model is shown, under a handle, and what a sentence may cite.
type Item struct {
	protocol.Evidence
	Handle string
	Step   int
	Public bool
	// Attended is set for evidence that the branch has read already, so it is not shown again.
	Attended bool
	// Header is set for a table's first row, which explains the others and says nothing by itself.
	Header bool
}

// Plain is the item's quote as the model reads it.
func (it Item) Plain() string { return text.Plain(it.Quote) }

// Untitled reports that the quote does not say what its title does, so it needs the title beside it.
func (it Item) Untitled() bool {
	title, _, _ := strings.Cut(it.Title, " (")
	return text.Stems(it.Quote).Share(text.Terms(title)) < 0.5
}

// A Budget bounds one admission.
type Budget struct {
	Tokens   int
	Passages int
	Count    func(string) int
}

// Admit takes the best sentences that are not yet in, within the budget. Neighbours become one item.
func (p *Pool) Admit(ctx context.Context, b Budget) ([]Item, error) {
	if !p.OnTopic() {
		return nil, nil
	}
	passages := p.worthReading(b.Passages)
	open, err := p.scoreSentences(ctx, passages)
	if err != nil {
		return nil, err
	}
	p.weighAnswers(open)
	chosen := p.choose(open, b)
	var items []Item
	for _, run := range p.runs(chosen) {
		items = append(items, p.Hold(run[0].of.item(run[0], run[len(run)-1])))
	}
	return items, nil
}

// Hold adds evidence that comes from elsewhere, such as a picture or an earlier answer, and gives it its handle.
func (p *Pool) Hold(it Item) Item {
	it.Handle = "E" + strconv.Itoa(len(p.admitted)+1)
	p.admitted = append(p.admitted, it)
	return it
}

// Taken reports whether another inquiry has claimed any of the best passage.
func (p *Pool) Taken() bool {
	return len(p.found) > 0 && slices.ContainsFunc(p.found[0].sentences, func(s *sentence) bool { return !s.admitted && p.leaves(s) })
}

// Admitted gives all that the inquiry may cite.
func (p *Pool) Admitted() []Item { return p.admitted }

func (p *Pool) worthReading(most int) []*passage {
	var passages []*passage
	point := pointOf(p.Query)
	for _, c := range p.found {
		unread := slices.ContainsFunc(c.sentences, func(s *sentence) bool { return !s.admitted && !p.leaves(s) })
		near := c.worth >= p.found[0].worth-passageGap && c.worth >= p.Reranker.Floor()
		if unread && (near || c.batch.Asked || slices.ContainsFunc(c.sentences, point.rivals)) && len(passages) < most {
			passages = append(passages, c)
		}
	}
	return passages
}

// leaves reports whether a sentence is another inquiry's: it has taken it, or its line is all there and ours is not.
func (p *Pool) leaves(s *sentence) bool {
	return p.Claims.has(s) || s.stems.Share(p.Own) < 1 && !s.of.batch.Asked &&
		slices.ContainsFunc(p.Others, func(line []string) bool { return s.stems.Share(line) == 1 })
}

// scoreSentences returns the sentences that could be admitted, each with a score that orders it within its passage.
// Past the best passages, its share of the query's words does that as well as the reranker.
func (p *Pool) scoreSentences(ctx context.Context, passages []*passage) ([]*sentence, error) {
	var open []*sentence
	byQuery := map[string][]*sentence{}
	for i, c := range passages {
		terms := text.Terms(c.query)
		for _, s := range c.closest(terms, sentencesScored, math.MaxInt) {
			if s.admitted || s.labels || p.leaves(s) {
				continue
			}
			if open = append(open, s); !s.scored && (i >= anchors && !p.Wide || len(c.sentences) == 1) {
				s.score, s.scored = wordScale*s.stems.Share(terms), true
			} else if !s.scored {
				byQuery[c.query] = append(byQuery[c.query], s)
			}
		}
	}
	for query, sentences := range byQuery {
		texts := make([]string, len(sentences))
		for i, s := range sentences {
			texts[i] = s.of.heading() + ". " + s.plain
		}
		scores, err := p.score(ctx, query, texts)
		if err != nil {
			return nil, err
		}
		for i, s := range sentences {
			s.score, s.scored = scores[i], true
		}
	}
	return open, nil
}

// choose fills the budget greedily: first with the likeliest answer, then with each sentence for what it adds to those before it.
func (p *Pool) choose(open []*sentence, b Budget) (chosen []*sentence) {
	terms := text.Terms(p.Query)
	wanted := slices.Clone(terms)
	var echoed []string // the likeliest answer's
	worth := func(s *sentence) float64 {
		w := s.merit() + wantedBonus*s.stems.Share(wanted)*float64(len(wanted))/float64(max(1, len(terms)))
		if !slices.ContainsFunc(chosen, func(o *sentence) bool { return o.of == s.of }) {
			w += openingBonus + echoBonus*s.stems.Share(echoed)
		}
		return w
	}
	var top float64
	for left := b.Tokens; len(open) > 0 && left > 0; {
		best := slices.MaxFunc(open, func(x, y *sentence) int { return cmp.Compare(worth(x), worth(y)) })
		if len(chosen) == 0 {
			top = worth(best)
		}
		if p.lead == nil {
			best = slices.MaxFunc(open, func(x, y *sentence) int { return cmp.Compare(x.answers, y.answers) })
		}
		open = slices.DeleteFunc(open, func(s *sentence) bool { return s == best })
		unit := best.withContext()
		cost := b.Count(join(unit))
		weak := p.isAside(best) || worth(best) < top-sentenceGap && !best.rival
		if len(chosen) > 0 && (cost > left || weak && !best.of.batch.Asked) || best.admitted || !p.Claims.take(best) {
			continue
		}
		if p.lead == nil {
			p.lead, echoed = best, text.Terms(best.plain)
		}
		for _, s := range unit {
			if s == best || p.Claims.take(s) {
				s.admitted, chosen = true, append(chosen, s)
			}
		}
		left -= cost
		wanted = slices.DeleteFunc(wanted, func(term string) bool { return best.stems[term] })
	}
	return p.withSupport(chosen, b)
}

// isAside reports that a sentence has no word of what was searched for, and little else to commend it.
func (p *Pool) isAside(s *sentence) bool {
	return s.stems.Share(text.Terms(s.of.query)) == 0 && (!whole(s.plain) || p.lead != nil && s.answers < p.lead.answers-asideGap)
}

// withSupport adds to a sentence that answers by itself the next, which is what supports it.
func (p *Pool) withSupport(chosen []*sentence, b Budget) []*sentence {
	if len(chosen) == 1 && whole(chosen[0].plain) && chosen[0].index+1 < len(chosen[0].of.sentences) {
		next := chosen[0].of.sentences[chosen[0].index+1]
		if b.Count(chosen[0].plain+" "+next.plain) <= b.Tokens && !next.admitted && !text.IsRow(next.In(next.of.Text)) && !p.leaves(next) && p.Claims.take(next) {
			next.admitted, chosen = true, append(chosen, next)
		}
	}
	return chosen
}

// runs groups sentences into unbroken stretches, passage by passage as they were chosen, and each passage in reading order.
// The likeliest answer goes first, if it can be read alone.
func (p *Pool) runs(chosen []*sentence) (runs [][]*sentence) {
	first := func(s *sentence) int { return slices.IndexFunc(chosen, func(o *sentence) bool { return o.of == s.of }) }
	opens := func(s *sentence) bool { return s == p.lead && s.context() == nil }
	ordered := slices.SortedFunc(slices.Values(chosen), func(x, y *sentence) int { return cmp.Or(first(x)-first(y), x.index-y.index) })
	for i, s := range ordered {
		if i > 0 && ordered[i-1].of == s.of && ordered[i-1].index+1 == s.index && !text.IsRow(s.In(s.of.Text)) && !opens(s) {
			runs[len(runs)-1] = append(runs[len(runs)-1], s)
		} else {
			runs = append(runs, []*sentence{s})
		}
	}
	if i := slices.IndexFunc(runs, func(run []*sentence) bool { return opens(run[0]) }); i > 0 {
		runs = slices.Concat(runs[i:i+1], runs[:i], runs[i+1:])
	}
	return runs
}

func (c *passage) item(first, last *sentence) Item {
	return Item{Step: c.batch.Step, Public: c.Public, Header: first == last && first.isHeader(), Evidence: protocol.Evidence{
		Source: c.batch.Source, Title: c.Title, URI: c.URI, Page: c.Page, Quote: c.Text[first.Start:last.End],
		Read: c.read, Digest: c.Digest, Via: c.Via, Authors: c.Authors, Year: c.Year, DOI: c.DOI,
	}}
}

// Top gives the best n passages, each trimmed to the one stretch that holds its best sentences.
func (p *Pool) Top(ctx context.Context, n int) ([]protocol.Evidence, error) {
	const keep = 3 // sentences
	if !p.OnTopic() {
		return nil, nil
	}
	passages := slices.DeleteFunc(slices.Clone(p.found), func(c *passage) bool { return len(c.sentences) == 0 })
	passages = passages[:min(n, len(passages))]
	long := slices.DeleteFunc(slices.Clone(passages), func(c *passage) bool { return len(c.sentences) <= keep })
	if _, err := p.scoreSentences(ctx, long); err != nil {
		return nil, err
	}
	top := make([]protocol.Evidence, len(passages))
	for i, c := range passages {
		best := slices.Clone(c.sentences)
		if len(best) > keep {
			best = slices.DeleteFunc(best, func(s *sentence) bool { return !s.scored })
			slices.SortStableFunc(best, func(a, b *sentence) int { return cmp.Compare(b.score, a.score) })
			best = best[:min(keep, len(best))]
			slices.SortFunc(best, func(a, b *sentence) int { return a.index - b.index })
		}
		top[i] = c.item(best[0], best[len(best)-1]).Evidence
		top[i].N, top[i].Score = i+1, c.worth
		if i > 0 {
			top[i].Score = min(c.worth, top[i-1].Score) // a passage is worth no more than those that it builds on
		}
	}
	return top, nil
}
