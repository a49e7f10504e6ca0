package evidence

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// mostCitations keeps a sentence from passing on words gathered from all over the evidence.
const mostCitations = 3

// afterthought opens a last clause that a sentence can lose and still be whole. It is where models embroider.
var afterthought = regexp.MustCompile(`, (?:which|as|thus|thereby|so|and it|making|allowing|marking|leading|resulting|ensuring|providing|highlighting|indicating|suggesting|including|specifically) `)

// Cite checks a draft in the given language against what its writer was shown. A sentence that fails is pointed at
// better evidence, cut back to the part that holds, replaced by the quotation closest to it, or left out. It also returns the faults that it could not repoint.
func Cite(draft string, items []Item, language string) (Text, []string) {
	var t Text
	var faults []string
	var heading string
	var block protocol.Block
	for _, c := range parseDraft(draft) {
		if c.heading != "" && !fitHeading(c.heading, items) {
			c.heading = ""
		}
		heading, block = cmp.Or(c.heading, heading), cmp.Or(c.block, block)
		s, cites, failed := c.settle(items, language)
		faults = append(faults, failed...)
		if s.Heading, s.Block = heading, block; len(cites) > 0 && t.Add(s, evidenceOf(cites)...) {
			heading, block = "", ""
		}
	}
	return t, faults
}

// fitHeading keeps a claim from getting past the check as a heading, which cites nothing.
func fitHeading(heading string, items []Item) bool {
	const mostWords = 10
	var quotes []string
	for _, it := range items {
		quotes = append(quotes, it.Quote)
	}
	src, words := newSource(strings.Join(quotes, "\n\n"), ""), text.Words(heading)
	return len(words) <= mostWords && len(src.missingNumbers(words))+len(src.missingLiterals(heading)) == 0
}

func (c claim) settle(items []Item, language string) (protocol.Sentence, []Item, []string) {
	for _, it := range items { // a model may copy the label that the evidence was shown under
		c.text = strings.TrimPrefix(strings.TrimPrefix(c.text, it.Title+": "), "("+it.Title+") ")
	}
	named := slices.DeleteFunc(slices.Clone(items), func(it Item) bool { return !slices.Contains(c.handles, it.Handle) })
	s := protocol.Sentence{Text: c.text, Check: protocol.Unchecked}
	var verdict Verdict
	var beyond, cites []Item
	for _, among := range [][]Item{named, items} {
		if cites = cover(c.text, among); len(cites) == 0 {
			cites = among[:min(len(among), 1)]
		}
		if verdict = checkItems(c.text, cites); verdict.Supported {
			s.Check, s.Support = protocol.Checked, closestSentence(c.text, cites[0])
			if text.Plain(s.Support) == c.text {
				s.Check, cites = protocol.Quoted, cites[:1]
			}
			return s, cites, nil
		}
		if verdict.Beyond && beyond == nil && text.Language(c.text) == language {
			beyond = cites
		}
	}
	if cuts := afterthought.FindAllStringIndex(c.text, -1); len(cuts) > 0 && beyond == nil {
		shorter := c
		shorter.text = c.text[:cuts[len(cuts)-1][0]] + "."
		if s, cites, faults := shorter.settle(items, language); len(faults) == 0 && s.Check != protocol.Unchecked && len(text.Terms(s.Text)) > 3 {
			return s, cites, nil
		}
	}
	if beyond != nil {
		return s, beyond, nil
	}
	shown := named
	if len(named) == 0 {
		shown = items
	}
	if i := slices.IndexFunc(shown, func(it Item) bool { return it.Media != "" }); i >= 0 {
		return s, shown[i : i+1], nil
	}
	const related = 0.3 // of the sentence's words: below it, a quotation would say something else
	if len(cites) > 0 {
		if support := closestSentence(c.text, cites[0]); text.Stems(support).Share(content(text.Words(c.text))) >= related {
			return quoted(support, ""), cites[:1], verdict.Faults
		}
	}
	return s, nil, verdict.Faults
}

func checkItems(claim string, items []Item) Verdict {
	var quotes, titles []string
	for _, it := range items {
		if it.Quote != "" {
			quotes, titles = append(quotes, it.Quote), append(titles, it.Title)
		}
	}
	if len(quotes) == 0 {
		return Verdict{Faults: []string{"it has no evidence"}}
	}
	return Check(claim, strings.Join(quotes, "\n\n"), strings.Join(titles, "\n"))
}

// cover picks the few items that between them hold most of a claim. One is added for a number or a name, or for two other words.
func cover(claim string, items []Item) []Item {
	weights := map[string]int{}
	for _, w := range text.Words(claim) {
		if w.Number || w.Capital && !w.Function {
			weights[w.Stem] = 2
		} else if !w.Function {
			weights[w.Stem] = max(weights[w.Stem], 1)
		}
	}
	held := make([]text.Set, len(items))
	for i, it := range items {
		held[i] = text.Stems(it.Plain())
		for _, w := range text.Words(it.Title) {
			held[i][w.Stem] = held[i][w.Stem] || !w.Number && it.Quote != ""
		}
	}
	var chosen []Item
	for len(chosen) < mostCitations {
		best, most := -1, min(len(chosen), 1)
		for i := range items {
			gain := 0
			for stem, weight := range weights {
				if held[i][stem] {
					gain += weight
				}
			}
			if gain > most {
				best, most = i, gain
			}
		}
		if best < 0 {
			break
		}
		chosen = append(chosen, items[best])
		for stem := range weights {
			if held[best][stem] {
				delete(weights, stem)
			}
		}
	}
	return chosen
}

func closestSentence(claim string, it Item) string {
	terms := text.Terms(claim)
	closest, most := "", -1.0
	for _, span := range text.Sentences(it.Quote) {
		if share := text.Stems(span.In(it.Quote)).Share(terms); share > most {
			closest, most = span.In(it.Quote), share
		}
	}
	return closest
}

func evidenceOf(items []Item) []protocol.Evidence {
	evidence := make([]protocol.Evidence, len(items))
	for i, it := range items {
		evidence[i] = it.Evidence
	}
	return evidence
}
