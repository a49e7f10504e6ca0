package evidence

import (
	"math"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A Text is checked sentences with the evidence that they cite, numbered in order of first use.
type Text struct {
	Sentences []protocol.Sentence `json:"sentences"`
	Evidence  []protocol.Evidence `json:"evidence"`
}

// Add appends a sentence that cites the given evidence, unless the text already says it. The same words from another source add a citation.
func (t *Text) Add(s protocol.Sentence, cites ...protocol.Evidence) bool {
	if i := t.find(s.Text, cites); i >= 0 {
		said := &t.Sentences[i]
		if said.Text == s.Text && len(said.Citations) < mostCitations && !t.restsOn(*said, cites) {
			said.Citations = slices.Concat(said.Citations, t.Number(cites...))
		}
		return false
	}
	s.Citations = t.Number(cites...)
	t.Sentences = append(t.Sentences, s)
	return true
}

// Number gives each piece of evidence its number in this text, adding those that are new.
func (t *Text) Number(cites ...protocol.Evidence) []int {
	var numbers []int
	for _, e := range cites {
		i := slices.IndexFunc(t.Evidence, func(o protocol.Evidence) bool {
			return o.URI == e.URI && o.Quote == e.Quote && o.Media == e.Media
		})
		if i < 0 {
			i, e.N = len(t.Evidence), len(t.Evidence)+1
			t.Evidence = append(t.Evidence, e)
		}
		if !slices.Contains(numbers, i+1) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// Cited gives the evidence that one of the text's sentences cites.
func (t Text) Cited(s protocol.Sentence) []protocol.Evidence {
	var cites []protocol.Evidence
	for _, n := range s.Citations {
		cites = append(cites, t.Evidence[n-1])
	}
	return cites
}

// Append carries a section over under a heading, without what the text already says. It returns the section as renumbered.
func (t *Text) Append(heading string, section Text) []protocol.Sentence {
	start := len(t.Sentences)
	block := protocol.Paragraph
	for _, s := range section.Sentences {
		if s.Heading != "" {
			heading = s.Heading
		}
		if s.Block != "" {
			block = s.Block
		}
		s.Heading, s.Block = heading, block
		if t.Add(s, section.Cited(s)...) {
			heading, block = "", ""
		}
	}
	return t.Sentences[start:]
}

// Quote appends the sentences of items in their sources' own words, until the text has about most words.
// They go on from the text so far, and each further source opens a paragraph.
func (t *Text) Quote(items []Item, most int) {
	var block protocol.Block
	for i, it := range items {
		if len(t.Sentences) == 0 || i > 0 && it.URI != items[i-1].URI {
			block = protocol.Paragraph
		}
		for _, span := range text.Sentences(it.Quote) {
			if t.Words() >= most {
				return
			}
			// A line of a list or a note has no full stop, so it must not run on into the next.
			row := text.IsRow(span.In(it.Quote)) || !whole(text.Plain(span.In(it.Quote)))
			if row {
				block = protocol.Item
			}
			if !it.Header && t.Add(quoted(span.In(it.Quote), block), it.Evidence) {
				block = ""
			}
			if row {
				block = protocol.Paragraph
			}
		}
	}
}

// LeadInto gives items in full, after the text's one sentence if that only shortens or reorders their first and so can take its place.
// Asked about a topic and not a question, a small model that strays further has more often invented than summed up.
func (t Text) LeadInto(items []Item) (whole Text) {
	const kept = 0.6 // of the quotation's words
	for _, s := range t.Sentences {
		if cited := t.Cited(s); cited[0].Media != "" {
			whole.Add(s, cited...)
		}
	}
	opening := len(whole.Sentences)
	for _, it := range items {
		start := len(whole.Sentences)
		if whole.Quote([]Item{it}, math.MaxInt); len(whole.Sentences) > start {
			whole.Sentences[start].Block = protocol.Paragraph
		}
	}
	if len(t.Sentences) > 0 && len(whole.Sentences) > opening {
		lead, first := t.Sentences[0], &whole.Sentences[opening]
		if lead.Support == first.Support && len(lead.Citations) == 1 &&
			text.Stems(first.Text).Share(text.Terms(lead.Text)) == 1 && text.Stems(lead.Text).Share(text.Terms(first.Text)) >= kept {
			first.Text, first.Check = lead.Text, lead.Check
		}
	}
	return whole
}

func quoted(support string, block protocol.Block) protocol.Sentence {
	return protocol.Sentence{Text: text.Plain(support), Check: protocol.Quoted, Support: support, Block: block}
}

// Words counts the text's words.
func (t Text) Words() int {
	n := 0
	for _, s := range t.Sentences {
		n += len(text.Words(s.Text))
	}
	return n
}

// Says reports whether the text already says a sentence that rests on the given evidence.
func (t Text) Says(sentence string, cites []protocol.Evidence) bool {
	return t.find(sentence, cites) >= 0
}

// find looks for a sentence that holds every number, name and negation of another, and its words: all of them
// or, where it retells the same source, nearly all. Elsewhere one word may be the difference between "raised" and "lowered".
func (t Text) find(sentence string, cites []protocol.Evidence) int {
	const nearlyAll = 0.85
	terms, facts := text.Terms(sentence), factsOf(sentence)
	return slices.IndexFunc(t.Sentences, func(s protocol.Sentence) bool {
		stems := text.Stems(s.Text)
		retells := t.restsOn(s, cites) && s.Check != protocol.Quoted
		if share := stems.Share(terms); share < nearlyAll || share < 1 && !retells {
			return s.Text == sentence
		}
		hard := slices.Concat(facts.numbers, facts.names)
		return (len(hard) == 0 || stems.Share(hard) == 1) && factsOf(s.Text).negations == facts.negations
	})
}

// restsOn reports whether a sentence of the text cites the source of any of cites.
func (t Text) restsOn(s protocol.Sentence, cites []protocol.Evidence) bool {
	return slices.ContainsFunc(t.Cited(s), func(e protocol.Evidence) bool {
		return slices.ContainsFunc(cites, func(o protocol.Evidence) bool { return o.URI == e.URI })
	})
}

type facts struct {
	numbers, names, rest []string
	negations            int
}

func factsOf(sentence string) facts {
	var f facts
	for _, w := range text.Words(sentence) {
		switch {
		case w.Negation:
			f.negations++
		case w.Function:
		case w.Number:
			f.numbers = append(f.numbers, w.Stem)
		case w.Capital:
			f.names = append(f.names, w.Stem)
		default:
			f.rest = append(f.rest, w.Stem)
		}
	}
	return f
}
