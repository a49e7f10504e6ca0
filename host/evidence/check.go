// Package evidence decides which passages enter an inquiry, and checks each sentence against what it cites.
package evidence

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
)

// leastOverlap is the share of a sentence's content words that its evidence must exceed.
// Less would gain 0.02 on the tuning half of verify-wice, but would pass sentences that are mostly the model's own words.
const leastOverlap = 0.5

// A Verdict is what the citation check made of one sentence.
type Verdict struct {
	Supported bool
	// Score is the share of content words found, halved for each fault.
	Score  float64
	Faults []string
	// Beyond is set for a sentence with no invented fact that the check still cannot judge: a translation, a sum or a comparison.
	Beyond bool
}

// Check looks in quotes for what a claim states. Names and words may also stand in the quotes' titles; numbers may not.
// It finds invented facts, not bad reasoning.
func Check(claim, quotes, titles string) Verdict {
	src := newSource(quotes, titles)
	verdict := Verdict{Supported: true, Score: 1}
	sentences := text.Sentences(claim)
	if len(sentences) == 0 {
		return Verdict{Faults: []string{"it has no words"}}
	}
	for _, s := range sentences {
		v := src.check(text.Plain(s.In(claim)))
		verdict.Beyond = (verdict.Supported || verdict.Beyond) && (v.Beyond || verdict.Beyond && v.Supported)
		verdict.Supported = verdict.Supported && v.Supported
		verdict.Score = min(verdict.Score, v.Score)
		verdict.Faults = append(verdict.Faults, v.Faults...)
	}
	return verdict
}

// A source is evidence, read once for checking.
type source struct {
	text      string
	key       string
	sentences [][]text.Word
	rows      []text.Set // the stems of those that are rows of a table
	prose     text.Set   // and of the rest
	stems     text.Set
	forms     text.Set
	numbers   text.Set
	written   func() []string // its names
}

func newSource(quotes, titles string) source {
	src := source{text: quotes, stems: text.Set{}, forms: text.Set{}, numbers: text.Set{}, prose: text.Set{}}
	var key strings.Builder
	for _, s := range text.Sentences(quotes) {
		plain := text.Plain(s.In(quotes))
		words := text.Words(plain)
		key.WriteString(text.Key(plain))
		src.sentences = append(src.sentences, words)
		stems := src.prose
		if text.IsRow(s.In(quotes)) {
			stems = text.Set{}
			src.rows = append(src.rows, stems)
		}
		for _, w := range words {
			src.numbers[w.Stem], stems[w.Stem] = src.numbers[w.Stem] || w.Number, true
		}
	}
	src.key = " " + key.String() + text.Key(titles)
	src.written = sync.OnceValue(func() []string { return text.Names(quotes) })
	for _, w := range slices.Concat(append(src.sentences, text.Words(titles))...) {
		src.stems[w.Stem], src.forms[nameForm(w)] = true, true
	}
	return src
}

func (src source) check(claim string) Verdict {
	words := text.Words(claim)
	terms := content(words)
	if reckoning.MatchString(claim) { // the words of a sum or comparison are the model's own
		terms = content(text.Words(reckoning.ReplaceAllString(claim, "")))
	}
	overlap := src.stems.Share(terms)
	if len(terms) == 0 && slices.ContainsFunc(words, func(w text.Word) bool { return w.Number }) {
		overlap = 1
	}
	numbers := src.missingNumbers(words)
	faults := slices.Concat(src.missingNames(claim, words), src.missingLiterals(claim), src.swapped(claim, words), src.otherRow(claim, words),
		src.otherMonth(claim, words), src.negation(words), src.spreadNegation(claim, words))
	if overlap <= leastOverlap {
		faults = append(faults, "too few of its words are in the evidence")
	} else if aside := src.strayClause(claim); aside != "" {
		faults = append(faults, fmt.Sprintf("the evidence does not say “%s”", aside))
	}
	derived := reckoning.MatchString(claim) && len(faults) == 0 && !slices.ContainsFunc(numbers, src.underivable)
	for _, n := range numbers {
		faults = append(faults, fmt.Sprintf("the evidence lacks the number %s", n.In(claim)))
	}
	v := Verdict{Score: overlap / float64(int(1)<<min(len(faults), 16)), Faults: faults}
	switch {
	case len(faults) == 0 && !src.compares(claim):
		v.Supported = true
	case len(faults) == 0:
		v.Beyond, v.Faults = true, []string{"it makes a comparison that the evidence does not state"}
	case derived:
		v.Beyond = true
	case overlap <= leastOverlap && len(numbers) == 0 && len(terms) > 2:
		v.Beyond = text.Language(claim) != text.Language(src.text)
	}
	return v
}

var clauseBreak = regexp.MustCompile(`[,;:] |[，；]| (?:and|but|because|while|which|so that|due to|in order to) `)

// strayClause finds a part of the claim that has next to nothing from the evidence. A true beginning must not carry an invented end.
func (src source) strayClause(claim string) string {
	for _, clause := range clauseBreak.Split(claim, -1) {
		if terms := content(text.Words(clause)); len(terms) >= 3 && src.stems.Share(terms) < 0.3 {
			return strings.Trim(clause, " .")
		}
	}
	return ""
}

// framing words say that something is being reported, not what.
var framing = text.Stems("answer according")

// content leaves numbers out: they have their own test, and one that occurs by chance must not vouch for the words around it.
func content(words []text.Word) []string {
	var terms []string
	for _, w := range words {
		if !w.Function && !w.Number && !framing[w.Stem] && !slices.Contains(terms, w.Stem) {
			terms = append(terms, w.Stem)
		}
	}
	return terms
}

func (src source) missingNumbers(words []text.Word) []text.Word {
	var missing []text.Word
	for i, w := range words {
		// In "one of the best" and "no one", nothing is counted.
		pronoun := w.Form == "one" && (i+1 == len(words) || words[i+1].Function || i > 0 && words[i-1].Negation)
		if w.Number && !pronoun && !src.numbers[w.Stem] {
			missing = append(missing, w)
		}
	}
	return missing
}

var months = strings.Fields("january february march april may june july august september october november december")

// nameForm lets a name be plural and a month be short, and nothing else: Austria is not Australia.
func nameForm(w text.Word) string {
	if len(w.Form) == 3 || w.Form == "sept" {
		if i := slices.IndexFunc(months, func(m string) bool { return strings.HasPrefix(m, w.Form) }); i >= 0 {
			return months[i]
		}
	}
	if first := []rune(w.Form); len(first) > 0 && first[0] >= 'а' && first[0] <= 'я' {
		return w.Stem // Russian inflects its names
	}
	return strings.TrimSuffix(w.Form, "s")
}

func (src source) missingNames(claim string, words []text.Word) []string {
	var faults []string
	for i, w := range words {
		if text.IsName(words, i) && !src.names(w) && (i > 0 || !src.stems[w.Stem]) && !src.abbreviates(claim, w) {
			faults = append(faults, fmt.Sprintf("the evidence lacks the name %s", w.In(claim)))
		}
	}
	return faults
}

// names also takes "Libyan" for "Libya".
func (src source) names(w text.Word) bool {
	return src.forms[nameForm(w)] || len(w.Form) > 5 && strings.HasSuffix(w.Form, "an") && src.forms[strings.TrimSuffix(w.Form, "n")]
}

// abbreviates reports whether the name around w stands in the evidence as its initials, or the other way round.
func (src source) abbreviates(claim string, w text.Word) bool {
	for _, ours := range text.Names(claim) {
		if strings.Contains(ours, w.In(claim)) && slices.ContainsFunc(src.written(), func(theirs string) bool {
			return text.Abbreviates(ours, theirs) || text.Abbreviates(theirs, ours)
		}) {
			return true
		}
	}
	return false
}

// literal matches what must occur word for word: quotations, addresses, and numbers in Chinese characters.
var literal = regexp.MustCompile(`"[^"]+"|“[^”]+”|„[^“”]+[“”]|«[^»]+»|「[^」]+」|(?:https?://|www\.)\S+|[零〇一二三四五六七八九十百千万萬亿億两]{2,}|[二三四五六七八九十两][个個年月日次名位座条米倍人]`)

func (src source) missingLiterals(claim string) []string {
	var faults []string
	for _, quoted := range literal.FindAllString(claim, -1) {
		if !strings.Contains(src.key, " "+text.Key(quoted)) {
			faults = append(faults, fmt.Sprintf("the evidence lacks the words %s", quoted))
		}
	}
	return faults
}

// swapped finds a number or name that the evidence has, but in another place, while a different one stands between the same neighbours.
func (src source) swapped(claim string, words []text.Word) []string {
	var faults []string
	for i, w := range words {
		if !w.Number && !text.IsName(words, i) {
			continue
		}
		own, rival := 0, 0
		for _, sentence := range src.sentences {
			for j, other := range sentence {
				if fit, framed := sharedNeighbours(words, i, sentence, j); other.Stem == w.Stem {
					own = max(own, fit)
				} else if framed && other.Number == w.Number && (w.Number || text.IsName(sentence, j)) {
					rival = max(rival, fit)
				}
			}
		}
		if src.stems[w.Stem] && rival >= 4 && rival > own+1 || w.Form == "one" && rival >= 3 && rival > own {
			faults = append(faults, fmt.Sprintf("the evidence has something else where the sentence has %s", w.In(claim)))
		}
	}
	return faults
}

// otherMonth finds a date that is put together from two: its day or year is in the evidence, but only with another month.
func (src source) otherMonth(claim string, words []text.Word) []string {
	for i, w := range words {
		var theirs []string
		for _, sentence := range src.sentences {
			for j, other := range sentence {
				if w.Number && other.Stem == w.Stem {
					theirs = append(theirs, monthOf(sentence, j))
				}
			}
		}
		if ours := monthOf(words, i); ours != "" && len(theirs) > 0 && !slices.Contains(theirs, ours) && !slices.Contains(theirs, "") {
			return []string{fmt.Sprintf("the evidence has %s with another month", w.In(claim))}
		}
	}
	return nil
}

// monthOf gives the month that a number is the day or the year of, if any: "May 5, 1975" and "5 May 1975".
func monthOf(words []text.Word, i int) string {
	near := []int{i - 1, i + 1}
	if year.MatchString(words[i].Form) {
		if near = near[:1]; i > 0 && words[i-1].Number {
			near[0]--
		}
	}
	for _, j := range near {
		if j >= 0 && j < len(words) && words[j].Capital && slices.Contains(months, nameForm(words[j])) {
			return nameForm(words[j])
		}
	}
	return ""
}

// otherRow finds a number that is taken from one row of a table when the claim is more about another.
func (src source) otherRow(claim string, words []text.Word) []string {
	subject := slices.DeleteFunc(text.Terms(claim), func(term string) bool { return src.numbers[term] })
	for _, w := range words {
		own, rival := -1.0, 0.0
		for _, row := range src.rows {
			if row[w.Stem] {
				own = max(own, row.Share(subject))
			} else if slices.ContainsFunc(slices.Collect(maps.Keys(row)), func(stem string) bool { return src.numbers[stem] }) {
				rival = max(rival, row.Share(subject))
			}
		}
		if w.Number && !src.prose[w.Stem] && own >= 0 && rival > own {
			return []string{fmt.Sprintf("%s stands in another row of the table", w.In(claim))}
		}
	}
	return nil
}

// sharedNeighbours counts the words that agree on both sides of two places, up to the first that differs.
// framed means that each side agrees for a word at least, or is the sentence's edge in both.
func sharedNeighbours(a []text.Word, i int, b []text.Word, j int) (shared int, framed bool) {
	const reach = 8
	framed = true
	for _, step := range []int{-1, 1} {
		x, y, n := i+step, j+step, 0
		for ; n < reach && x >= 0 && y >= 0 && x < len(a) && y < len(b) && a[x].Stem == b[y].Stem; n++ {
			x, y = x+step, y+step
		}
		shared, framed = shared+n, framed && (n > 0 || x < 0 || x == len(a))
	}
	return shared, framed
}

var (
	comparison = regexp.MustCompile(`(?i)\b(\pL+er|more|less)\s(?:\pL+\s){0,2}than\s+[^\d\s$€£]|\b(older|younger|earlier|larger|smaller|taller|longer)[.,]|(?:^|\b(?:are|were|have|had) )(both)\b`)
	reckoning  = regexp.MustCompile(`(?i)\b(total|together|combined|sum|difference|apart|than|later|earlier|older|younger|lasted|aged?)\b`)
)

// compares reports whether claim sets things side by side in a way that no sentence of the evidence does.
func (src source) compares(claim string) bool {
	m := comparison.FindStringSubmatch(claim)
	if m == nil {
		return false
	}
	how, terms := strings.ToLower(m[1]+m[2]+m[3]), text.Terms(claim)
	return !slices.ContainsFunc(src.sentences, func(sentence []text.Word) bool {
		stems, says := text.Set{}, false
		for _, w := range sentence {
			stems[w.Stem], says = true, says || w.Form == how
		}
		return says && stems.Share(terms) >= leastOverlap
	})
}

// underivable reports that n is neither the sum nor the difference of two numbers in the evidence.
func (src source) underivable(n text.Word) bool {
	want, err := strconv.ParseFloat(n.Stem, 64)
	for stem, number := range src.numbers {
		have, bad := strconv.ParseFloat(stem, 64)
		if err != nil || bad != nil || !number {
			continue
		}
		for _, other := range []float64{want - have, want + have} {
			if src.numbers[strconv.FormatFloat(other, 'g', 15, 64)] {
				return false
			}
		}
	}
	return true
}
