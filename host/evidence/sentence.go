package evidence

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
)

// A sentence is the unit of admission.
type sentence struct {
	text.Span
	of       *passage
	index    int
	plain    string
	stems    text.Set
	score    float64
	answers  float64 // its chance of holding the answer, as a logit
	rival    bool    // it may hold another answer
	labels   bool    // it names a table's columns, and says nothing without a row
	scored   bool
	admitted bool
}

func (c *passage) split() {
	for i, span := range text.Sentences(c.Text) {
		plain := text.Plain(span.In(c.Text))
		c.sentences = append(c.sentences, &sentence{Span: span, of: c, index: i, plain: plain, stems: text.Stems(plain)})
	}
	for _, s := range c.sentences {
		if names := s.columns(); names != nil {
			maps.Copy(s.stems, names.stems)
			names.labels = true
		}
	}
}

// closest gives the passage's opening sentence and those with most of terms, in reading order: two at least, and more up to both limits.
func (c *passage) closest(terms []string, most, bytes int) []*sentence {
	order := slices.Clone(c.sentences)
	slices.SortStableFunc(order[min(1, len(order)):], func(a, b *sentence) int {
		return cmp.Compare(b.stems.Share(terms), a.stems.Share(terms))
	})
	n := 0
	for ; n < min(most, len(order)); n++ {
		if bytes -= len(order[n].plain) + 1; bytes < 0 && n >= 2 {
			break
		}
	}
	slices.SortFunc(order[:n], func(a, b *sentence) int { return a.index - b.index })
	return order[:n]
}

// gist shortens a long passage for the reranker, whose time goes with length.
func (c *passage) gist(terms []string) string { return join(c.closest(terms, math.MaxInt, gistBytes)) }

func join(sentences []*sentence) string {
	parts := make([]string, len(sentences))
	for i, s := range sentences {
		parts[i] = s.plain
	}
	return strings.Join(parts, " ")
}

var (
	// leansBack opens a sentence that cannot be read without the one before it.
	leansBack = regexp.MustCompile(`^(?:This|These|Those|That|Such|Here|The other|The remaining|Most notably|For instance|Meanwhile|There(?:after)?,|Then|Later|Similarly|Moreover|Furthermore|Nevertheless|Consequently|In addition|However|Thus|Therefore|Also|But|Instead|Hence|The latter|The former|In contrast|For example|As a result|Another)\b`)
	// pronoun finds a sentence that has its subject from an earlier one.
	pronoun = regexp.MustCompile(`^(?:[^,]{0,40}, )?(?i:he|she|it|they|his|her|its|their) |^The \p{Ll}+ (?:is|was|has|had|\p{Ll}+ed) `)
)

// merit is mostly the passage's. A sentence's own score only orders it within the passage: alone, it could not know what leads to it.
func (s *sentence) merit() float64 {
	return ofPassage*s.of.worth + ofSentence*(s.score-s.of.best()) + ofPromise*(s.answers-s.of.worth)
}

// best is the score of the passage's best sentence.
func (c *passage) best() float64 {
	best := math.Inf(-1)
	for _, s := range c.sentences {
		if s.scored {
			best = max(best, s.score)
		}
	}
	return best
}

// firstRow is where a table names its columns. It is nil in a passage without one.
func (c *passage) firstRow() *sentence {
	if i := slices.IndexFunc(c.sentences, func(s *sentence) bool { return strings.HasPrefix(s.In(c.Text), "|") }); i >= 0 {
		return c.sentences[i]
	}
	return nil
}

var numberCell = regexp.MustCompile(`\| *\p{Sc}?\d`)

// columns gives the row that names the columns of s, if s is a later row of a table that has one.
func (s *sentence) columns() *sentence {
	if !strings.HasPrefix(s.In(s.of.Text), "|") {
		return nil
	}
	if first := s.of.firstRow(); first != s && (first.isHeader() || !numberCell.MatchString(first.In(s.of.Text))) {
		return first
	}
	return nil
}

var headerRule = regexp.MustCompile(`^\s*\|[ :]*-`)

// isHeader reports that a rule under the row says that it holds no values.
func (s *sentence) isHeader() bool {
	return s == s.of.firstRow() && headerRule.MatchString(s.of.Text[s.End:])
}

// context is the sentence that s cannot be read without, if any: the one before it, the one that names its subject, or a table's header.
func (s *sentence) context() *sentence {
	c := s.of
	switch {
	case s.index == 0 || s == c.firstRow():
		return nil
	case strings.HasPrefix(s.In(c.Text), "|"):
		return c.firstRow()
	case !leans(s.plain):
		return nil
	case !leansBack.MatchString(s.plain) && c.sentences[0].stems.Share(c.title) > 0 && whole(c.sentences[0].plain):
		return c.sentences[0]
	case whole(c.sentences[s.index-1].plain):
		return c.sentences[s.index-1]
	}
	return nil
}

var fullStop = regexp.MustCompile(`[.!?:。！？؟।]["”'’)]*$`)

// whole tells a sentence from a byline, a date or a label.
func whole(sentence string) bool { return fullStop.MatchString(sentence) }

// isLabel is true of a caption or a subheading: a line of its own that is no sentence, list item or row.
func (s *sentence) isLabel() bool {
	return !whole(s.plain) && strings.HasSuffix(s.of.Text[:s.Start], "\n\n") && !text.IsRow(s.In(s.of.Text))
}

func (s *sentence) withContext() []*sentence {
	if before := s.context(); before != nil && !before.admitted {
		return []*sentence{before, s}
	}
	return []*sentence{s}
}
