package evidence

import (
	"slices"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// Disagreements finds pairs of sources that say the same thing but for one number, or but for a negation.
// Each pair is a text of two quotations. Disagreement in other words goes unseen.
func Disagreements(evidence []protocol.Evidence) []Text {
	type statement struct {
		from  protocol.Evidence
		quote string
		facts facts
	}
	var statements []statement
	var pairs []Text
	for _, e := range evidence {
		for _, span := range text.Sentences(e.Quote) {
			s := statement{e, span.In(e.Quote), factsOf(text.Plain(span.In(e.Quote)))}
			for _, o := range statements {
				if o.from.URI != e.URI && o.facts.contradict(s.facts, text.Stems(o.from.Title, e.Title)) {
					var pair Text
					pair.Add(quoted(o.quote, protocol.Item), o.from)
					if pair.Add(quoted(s.quote, protocol.Item), e) {
						pairs = append(pairs, pair)
					}
					break
				}
			}
			statements = append(statements, s)
		}
	}
	return pairs
}

// contradict leaves out numbers that stand in a title: pages on the 1992 and the 1993 season do not disagree.
func (f facts) contradict(o facts, titles text.Set) bool {
	words := len(f.rest) + len(f.names)
	if words < 3 || len(without(f.names, o.names))+len(without(o.names, f.names)) > 0 ||
		4*(len(without(f.rest, o.rest))+len(without(o.rest, f.rest))) > words {
		return false
	}
	ours, theirs := without(f.numbers, o.numbers), without(o.numbers, f.numbers)
	if f.negations != o.negations {
		return len(ours)+len(theirs) == 0
	}
	return len(ours) == 1 && len(theirs) == 1 && !titles[ours[0]] && !titles[theirs[0]]
}

func without(stems, others []string) []string {
	return slices.DeleteFunc(slices.Clone(stems), func(stem string) bool { return slices.Contains(others, stem) })
}
