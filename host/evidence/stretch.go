package evidence

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
)

const (
	// stretches is how many passages a section of quotations is made from.
	stretches = 2
	// bytesPerToken is English's. Counted by a model that knows little Chinese, a stretch of it would be a third as long.
	bytesPerToken = 4
)

// Stretches admits unbroken stretches of the best passages, in reading order. Where evidence will be
// quoted and not retold, sentences that follow from each other are worth more than the best ones from all over.
func (p *Pool) Stretches(b Budget) []Item {
	if !p.OnTopic() {
		return nil
	}
	passages := p.worthReading(len(p.found))
	if prose := slices.DeleteFunc(slices.Clone(passages), isFigure); len(prose) > 0 {
		passages = prose
	}
	// Those that dwell on the line come before those that only touch on it.
	dwells := func(c *passage) float64 {
		mentions := countFunc(c.sentences, func(s *sentence) bool { return p.mention(s) > 1 })
		return c.worth + dwellBonus*float64(min(mentions, 3)+2*min(mentions, 1))
	}
	slices.SortStableFunc(passages, func(x, y *passage) int { return cmp.Compare(dwells(y), dwells(x)) })
	var taken [][]*sentence
	left, most := b.Tokens, min(stretches, b.Passages)
	for _, c := range passages {
		if len(taken) == most || left <= 0 {
			break
		}
		if run, cost := p.stretch(c, b.Count, left/(most-len(taken))); len(run) > 0 {
			taken, left = append(taken, run), left-cost
		}
	}
	slices.SortStableFunc(taken, func(x, y []*sentence) int {
		if a, b := x[0].of, y[0].of; a.Title == b.Title {
			return cmp.Or(a.Page-b.Page, a.Offset-b.Offset)
		}
		return 0
	})
	items := make([]Item, len(taken))
	for i, run := range taken {
		items[i] = p.Hold(run[0].of.item(run[0], run[len(run)-1]))
	}
	return items
}

// stretch starts where a passage comes to the line, or as far before that as it takes to be understood.
func (p *Pool) stretch(c *passage, count func(string) int, tokens int) (run []*sentence, cost int) {
	point := 0
	for i, s := range c.sentences {
		if !c.batch.Asked && p.mention(s) > p.mention(c.sentences[point]) {
			point = i
		}
	}
	if c.sums {
		point = max(0, c.finding())
	}
	start := point
	for start == 1 || start > 0 && leans(c.sentences[start].plain) {
		start--
	}
	for _, s := range c.sentences[start:] {
		size := min(count(s.plain), len(s.plain)/bytesPerToken)
		if s.index > point && (cost+size > tokens || s.isLabel()) || s.admitted || !p.Claims.take(s) {
			break
		}
		s.admitted, run, cost = true, append(run, s), cost+size
	}
	return run, cost
}

// mention is the share of the line's words that a sentence has, or 2 if it has them as one phrase.
func (p *Pool) mention(s *sentence) float64 {
	if len(p.Own) > 0 && strings.Contains(" "+strings.Join(text.Terms(s.plain), " ")+" ", " "+strings.Join(p.Own, " ")+" ") {
		return 2
	}
	return s.stems.Share(p.Own)
}

var (
	caption = regexp.MustCompile(`^(?:Figure|Fig\.|Table) \d+[:.]`)
	summary = regexp.MustCompile(`(?i)^(?:[\d.]+ )?(?:abstract|(?:executive )?summary|conclusions?|key findings)\b`)
	// concluding and reporting are how an author marks what a paper found, the surer first.
	concluding = regexp.MustCompile(`(?i)\b(?:we conclude|conclusions?\b|in summary|(?:results|findings|data) (?:\w+ )?(?:show|suggest|indicate|demonstrate|support))`)
	reporting  = regexp.MustCompile(`\bRESULTS\b|(?i:\bwe (?:found|find|show|introduce|present|propose|report)\b)`)
)

// isFigure reports that a passage opens with a numbered caption, or with one label after another as a box of facts does.
func isFigure(c *passage) bool {
	return caption.MatchString(c.Text) || len(c.sentences) > 1 && !whole(c.sentences[0].plain) && c.sentences[1].isLabel()
}

// sumsUp reports whether a passage says what its document found.
func sumsUp(c *passage) bool {
	return summary.MatchString(c.Section) || summary.MatchString(c.Text) || concluding.MatchString(c.Text)
}

// finding is the place of the sentence that says so, or -1.
func (c *passage) finding() int {
	if i := slices.IndexFunc(c.sentences, func(s *sentence) bool { return concluding.MatchString(s.plain) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(c.sentences, func(s *sentence) bool { return reporting.MatchString(s.plain) })
}

func leans(sentence string) bool {
	return leansBack.MatchString(sentence) || pronoun.MatchString(sentence)
}
