package evidence

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
)

// A point is what a question is after, as far as its wording tells. A reranker finds the sentence that is most like
// the question, which is often the one that only leads to the answer.
type point struct {
	asked text.Set
	terms []string
	// focus weighs the few words that the answer stands closest to: those around the question word, and the last.
	focus map[string]float64
	// fits tells whether a word is of the kind that was asked for. It is nil if no kind was.
	fits func(words []text.Word, i int) bool
}

var (
	questionWords = strings.Fields("what which who whom whose when where why how")
	// kinds go by the question word and the few after it, or by the whole of a question that is not in English.
	kinds = []struct {
		asks *regexp.Regexp
		fits func(words []text.Word, i int) bool
	}{
		{regexp.MustCompile(`^when |\b(?:year|date|century|decade|month|day) |\b(?:wann|cuando|quand|quando) |когда |متى |何时|时候|哪年|一年`), isDate},
		{regexp.MustCompile(`^how (?:many|much|long|old|far|tall|high|large|big) |\b(?:population|number|percent|percentage|age) |` +
			`\b(?:wie (?:viel|gro|lang|hoch|alt)|cuant|combien|quant[ie] )|сколько |^كم |多[少大长高久]`), isAmount},
		{regexp.MustCompile(`^who(?:m|se)? `), isSomeone},
		{regexp.MustCompile(`^where |\b(?:city|country|state|town|county) `), isPlace},
	}
	year = regexp.MustCompile(`^(?:1\d|20)\d\d$`)
)

func isDate(words []text.Word, i int) bool {
	return year.MatchString(words[i].Form) || words[i].Number && i+1 < len(words) && strings.HasPrefix(words[i+1].Form, "centur") ||
		words[i].Capital && slices.Contains(months, words[i].Form)
}

func isAmount(words []text.Word, i int) bool {
	return words[i].Number && !year.MatchString(words[i].Form)
}

// isSomeone does not go by a capital at the start alone.
func isSomeone(words []text.Word, i int) bool {
	return text.IsName(words, i) && (i > 0 || len(words) > 1 && words[1].Capital)
}

func isPlace(words []text.Word, i int) bool {
	before := i - 1
	if before > 0 && words[before].Form == "the" {
		before--
	}
	return before >= 0 && text.IsName(words, i) && slices.Contains([]string{"in", "at", "from", "near"}, words[before].Form)
}

func pointOf(question string) point {
	const reach, closest = 4, 3 // words
	words := text.Words(question)
	at := questionWord(words)
	p := point{asked: text.Stems(question), terms: text.Terms(question), focus: map[string]float64{}}
	var opening strings.Builder
	for _, w := range words[at:min(at+reach, len(words))] {
		opening.WriteString(w.Form + " ")
	}
	asks := opening.String()
	if text.Language(question) != "English" {
		asks = text.Key(question)
	}
	for _, kind := range kinds {
		if p.fits == nil && kind.asks.MatchString(asks) {
			p.fits = kind.fits
		}
	}
	var places []int
	for i, w := range words {
		if !w.Function {
			places = append(places, i)
		}
	}
	if n := len(places); n > 0 && !words[places[n-1]].Capital {
		p.focus[words[places[n-1]].Stem] = 1
	}
	distance := func(i int) float64 { return math.Abs(float64(i-at) - 0.4) } // of two as near, the one after
	slices.SortFunc(places, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	for n, i := range places[:min(len(places), closest)] {
		p.focus[words[i].Stem] = max(p.focus[words[i].Stem], 1/float64(n+1))
	}
	return p
}

// questionWord finds the word that asks: one that opens the question, or else the last. "What" comes before "who" and
// "which", which also open clauses. Without any, it gives the question's end.
func questionWord(words []text.Word) int {
	at, sure := len(words), false
	for i, w := range words {
		if !slices.Contains(questionWords, w.Form) {
			continue
		}
		if i <= 2 {
			return i
		}
		if asks := w.Form == "what" || w.Form == "how" || w.Form == "whom"; asks || !sure {
			at, sure = i, asks
		}
	}
	return at
}

// promise is how much a sentence's wording suggests that it holds the answer, in the reranker's units.
func (p point) promise(s *sentence) (promise float64) {
	for stem, weight := range p.focus {
		if s.stems[stem] {
			promise += focusBonus * weight
		}
	}
	if p.offers(text.Words(s.plain)) {
		promise += kindBonus
	}
	if s.index == 0 {
		promise += firstBonus
	}
	return promise
}

// offers reports whether words have one of the kind that was asked for, besides the question's own.
func (p point) offers(words []text.Word) bool {
	for i, w := range words {
		if p.fits != nil && !p.asked[w.Stem] && p.fits(words, i) {
			return true
		}
	}
	return false
}

// rivals reports that a sentence has most of the question and an answer of the right kind, wherever it stands.
// One line among other matters, such as a later note that moves a date, gets a low score for its passage.
func (p point) rivals(s *sentence) bool {
	return p.fits != nil && s.stems.Share(p.terms) > 0.5 && p.offers(text.Words(s.plain))
}

// weighAnswers gives each sentence its chance of holding the answer. A passage that the question names more often
// starts a chain than ends it, and one that such a passage names more often ends it.
func (p *Pool) weighAnswers(open []*sentence) {
	point, asked := pointOf(p.Query), newAsking(p.Query)
	for _, s := range open {
		s.answers = s.of.worth + s.score - s.of.best() + point.promise(s)
		if s.rival = point.rivals(s); s.of.about(asked.key) {
			s.answers -= namedMalus
		} else if slices.ContainsFunc(p.found[:min(len(p.found), anchors)], func(o *passage) bool { return s.of.link(o) == 1 }) {
			s.answers += ledBonus
		}
	}
}
