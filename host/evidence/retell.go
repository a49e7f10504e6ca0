package evidence

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A Retelling holds a small model to one sentence of the evidence. Given more, it joins true facts into false
// sentences, which the check cannot tell from true ones.
type Retelling struct {
	// Shown is all that the writer reads: the sentence, and those that it cannot be read without.
	Shown []Item

	source string   // the sentence
	point  point    // of the question; empty for a topic
	shown  text.Set // the words of Shown
	own    text.Set // those that may be news to the reader
}

// RetellAnswer is for the sentence that is likeliest to answer the query. It is nil until one has been admitted.
func (p *Pool) RetellAnswer() *Retelling {
	s := p.lead
	if s == nil {
		return nil
	}
	var shown []Item
	for _, o := range p.leadsTo(s) {
		shown = append(shown, o.of.item(o, o))
	}
	if before := s.context(); before != nil && s.named() == "" {
		shown = append(shown, s.of.item(before, before))
	}
	it := s.of.item(s, s)
	if named := s.named(); named != "" {
		it.Quote = named
	}
	r := retell(it.Plain(), append(shown, it))
	r.point = pointOf(p.Query)
	return r
}

// RetellOpening is for the first sentence of a stretch that is quoted on a topic.
func RetellOpening(it Item) *Retelling {
	if spans := text.Sentences(it.Quote); len(spans) > 0 { // cut out of its list, "# of stops" reads as a heading
		it.Quote = spans[0].In(it.Quote)
	}
	return retell(it.Plain(), []Item{it})
}

func retell(source string, shown []Item) *Retelling {
	r := &Retelling{Shown: shown, source: source, shown: text.Set{}, own: text.Stems(source)}
	for _, it := range shown {
		for _, w := range text.Words(it.Title + "\n" + it.Plain()) {
			r.shown[w.Stem], r.own[w.Stem] = true, r.own[w.Stem] || w.Capital
		}
	}
	return r
}

// leadsTo gives the admitted sentence, if there is one, that ties s's passage to another of the best.
func (p *Pool) leadsTo(s *sentence) []*sentence {
	for _, c := range p.found[:min(len(p.found), anchors)] {
		for _, o := range c.sentences {
			names := s.of.about(" " + text.Key(o.plain))
			if o.admitted && c.subject != s.of.subject && (names || o.index == 0 && c.about(" "+text.Key(s.plain))) {
				return []*sentence{o}
			}
		}
	}
	return nil
}

// Strays reports that a draft, or the start of one, says what the sentence does not. Besides the sentence's words it may use
// the names that it was shown, and those of the question's words that it was shown too: the others may be a false premise.
func (r *Retelling) Strays(draft string) bool {
	return slices.ContainsFunc(text.Words(draft), func(w text.Word) bool {
		return !w.Function && !r.own[w.Stem] && (!r.point.asked[w.Stem] || !r.shown[w.Stem])
	})
}

// Copies reports that a draft has set out to copy the sentence. Quoting it costs no tokens.
func (r *Retelling) Copies(draft string) bool {
	const enough = 6 // words
	key := text.Key(draft)
	return strings.Count(key, " ") >= enough && strings.HasPrefix(text.Key(r.source), key)
}

// hedge is what a shorter sentence loses first, and must not.
var hedge = regexp.MustCompile(`(?i)\b(?:may|might|could|probably|possibly|perhaps|allegedly|reportedly|if|unless)\b|` +
	`\b(?:about|some|around|approximately|roughly|nearly|almost|over|under|up to|at least|at most|more than|less than|fewer than) \p{Sc}?\d[\d.,]*\d?`)

// Stands reports whether a draft can take the sentence's place: it is a whole sentence that names its subject, keeps the roles
// and hedges, and gives the reader something of the sentence that the question lacks, of the kind that was asked for.
func (r *Retelling) Stands(draft string) bool {
	const fewest = 3 // words
	words, source := text.Words(draft), text.Words(r.source)
	if len(words) < fewest || !whole(draft) || unnamed.MatchString(draft) || r.Strays(draft) || r.garbles(words, source) {
		return false
	}
	for _, h := range hedge.FindAllString(r.source, -1) {
		number := h[strings.LastIndex(h, " ")+1:]
		if h != "May" && !strings.Contains(strings.ToLower(draft), strings.ToLower(h)) && (number == h || strings.Contains(draft, strings.TrimRight(number, ".,"))) {
			return false
		}
	}
	news := slices.ContainsFunc(words, func(w text.Word) bool {
		return !w.Function && !r.point.asked[w.Stem] && slices.ContainsFunc(source, sameStem(w))
	})
	return news && (r.point.offers(words) || !r.point.offers(source))
}

var prepositions = strings.Fields("at by for from in of on to with")

// garbles reports that a draft has the sentence's words in other roles: it moves more than one part of the sentence,
// says one twice, makes a subject of what follows a preposition there, or has kept the word that asks.
func (r *Retelling) garbles(draft, source []text.Word) bool {
	next, moved := 0, 0
	for i, w := range draft {
		same := sameStem(w)
		first := slices.IndexFunc(source, same)
		switch ahead := slices.IndexFunc(source[next:], same); {
		case first < 0 && slices.Contains(questionWords, w.Form) && r.point.asked[w.Stem]:
			return true
		case first < 0 || w.Function:
		case i == 0 && first > 0 && slices.Contains(prepositions, source[first-1].Form):
			return true
		case countFunc(draft, same) > countFunc(source, same):
			return true
		case ahead >= 0:
			next += ahead + 1
		default:
			next, moved = first+1, moved+1
		}
	}
	return moved > 1
}

func sameStem(w text.Word) func(text.Word) bool {
	return func(o text.Word) bool { return o.Stem == w.Stem }
}

func countFunc[T any](items []T, counts func(T) bool) (n int) {
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}

// Answer puts before the quotations a sentence that answers: the writer's, if it has one, or else the likeliest of the
// evidence with its subject named. Without either, the quotations start with the likeliest or with what leads into it.
func (p *Pool) Answer(written Text) Text {
	if s := p.lead; len(written.Sentences) == 0 && s != nil && s.named() != "" {
		i := slices.IndexFunc(p.admitted, func(it Item) bool { return it.URI == s.of.URI && strings.Contains(it.Quote, s.In(s.of.Text)) })
		written.Add(protocol.Sentence{Text: s.named(), Check: protocol.Checked, Support: s.In(s.of.Text), Block: protocol.Paragraph}, p.admitted[i].Evidence)
	}
	return written
}

var (
	unnamed  = regexp.MustCompile(`^(?:He|She|It|They|His|Her|Its|Their) |[?？؟:]$`)
	personal = regexp.MustCompile(`^(?:He|She|His|Her) `)
	neuter   = regexp.MustCompile(`^Its? `)
	// lifetime follows the name of a person; definition, the name of a thing.
	lifetime   = regexp.MustCompile(`^[^(]{1,60}\([^)]*(?:\bborn\b|\d{4} ?[–-] ?[^)]*\d{4})`)
	definition = regexp.MustCompile(`^(.{1,120}?) (?:is|was) (?:an?|the) `)
	person     = regexp.MustCompile(`(?i)\b(?:he|she|his|her|who|born)\b`)
)

// named gives a sentence with its pronoun replaced by the passage's title, where that is beyond doubt: the passage opens by
// defining the title, as a person or a thing to suit the pronoun, and has had no other subject since. Otherwise it is empty.
func (s *sentence) named() string {
	c := s.of
	opening := definition.FindStringSubmatch(c.sentences[0].plain)
	if s.index == 0 || opening == nil || text.Stems(opening[1]).Share(c.title) < 1 {
		return ""
	}
	pronoun := personal
	if !lifetime.MatchString(c.sentences[0].plain) {
		if pronoun = neuter; person.MatchString(c.Text) {
			return ""
		}
	}
	for _, o := range c.sentences[1:s.index] {
		if first := text.Terms(o.plain); !pronoun.MatchString(o.plain) && !slices.ContainsFunc(first[:min(len(first), 1)], func(term string) bool { return slices.Contains(c.title, term) }) {
			return ""
		}
	}
	name, _, _ := strings.Cut(c.Title, " (")
	switch said := pronoun.FindString(s.plain); said {
	case "":
		return ""
	case "His ", "Her ", "Its ":
		return name + "'s " + s.plain[len(said):]
	default:
		return name + " " + s.plain[len(said):]
	}
}
