package evidence

import (
	"cmp"
	"context"
	"maps"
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
	chosen := p.choose(open, b)
	var items []Item
	for _, c := range passages {
		for _, run := range runs(c, chosen) {
			items = append(items, p.Hold(c.item(run[0], run[len(run)-1])))
		}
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
	for _, c := range p.found {
		unread := slices.ContainsFunc(c.sentences, func(s *sentence) bool { return !s.admitted && !p.leaves(s) })
		near := c.worth >= p.found[0].worth-passageGap && c.worth >= p.Reranker.Floor()
		if unread && (near || c.batch.Asked) && len(passages) < most {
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

// scoreSentences returns the sentences that could be admitted, each with its score.
func (p *Pool) scoreSentences(ctx context.Context, passages []*passage) ([]*sentence, error) {
	var open []*sentence
	byQuery := map[string][]*sentence{}
	for _, c := range passages {
		for _, s := range c.closest(text.Terms(c.query), sentencesScored, math.MaxInt) {
			if s.admitted || p.leaves(s) {
				continue
			}
			if open = append(open, s); !s.scored {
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

// choose fills the budget greedily. Each sentence is valued for what it adds to those already chosen.
func (p *Pool) choose(open []*sentence, b Budget) map[*sentence]bool {
	chosen := map[*sentence]bool{}
	wanted := text.Terms(p.Query)
	total := float64(max(1, len(wanted)))
	worth := func(s *sentence) float64 {
		w := s.merit() + wantedBonus*s.stems.Share(wanted)*float64(len(wanted))/total
		if !slices.ContainsFunc(s.of.sentences, func(o *sentence) bool { return chosen[o] }) {
			w += openingBonus
		}
		return w
	}
	var top float64
	for left := b.Tokens; len(open) > 0 && left > 0; {
		best := slices.MaxFunc(open, func(x, y *sentence) int { return cmp.Compare(worth(x), worth(y)) })
		open = slices.DeleteFunc(open, func(s *sentence) bool { return s == best })
		if len(chosen) == 0 {
			top = worth(best)
		}
		unit := best.withContext()
		cost := b.Count(join(unit))
		if len(chosen) > 0 && (cost > left || worth(best) < top-sentenceGap && !best.of.batch.Asked) || best.admitted || !p.Claims.take(best) {
			continue
		}
		for _, s := range unit {
			if s == best || p.Claims.take(s) {
				s.admitted, chosen[s] = true, true
			}
		}
		left -= cost
		wanted = slices.DeleteFunc(wanted, func(term string) bool { return best.stems[term] })
	}
	// A sentence that answers by itself comes with the next, which is what supports it.
	if only := slices.Collect(maps.Keys(chosen)); len(only) == 1 && only[0].index+1 < len(only[0].of.sentences) {
		next := only[0].of.sentences[only[0].index+1]
		if b.Count(only[0].plain+" "+next.plain) <= b.Tokens && !next.admitted && !text.IsRow(next.In(next.of.Text)) && !p.leaves(next) && p.Claims.take(next) {
			next.admitted, chosen[next] = true, true
		}
	}
	return chosen
}

// runs groups a passage's chosen sentences into unbroken stretches.
func runs(c *passage, chosen map[*sentence]bool) [][]*sentence {
	var runs [][]*sentence
	for i, s := range c.sentences {
		switch {
		case !chosen[s]:
		case i > 0 && chosen[c.sentences[i-1]] && !text.IsRow(s.In(c.Text)):
			runs[len(runs)-1] = append(runs[len(runs)-1], s)
		default:
			runs = append(runs, []*sentence{s})
		}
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
