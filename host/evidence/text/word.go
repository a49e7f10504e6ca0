// Package text finds the sentences, words, numbers and names that evidence is judged by, in any script.
package text

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/ar"
	porter "github.com/blevesearch/go-porterstemmer"
	"golang.org/x/text/unicode/norm"
)

// A Span is a range of bytes.
type Span struct{ Start, End int }

// In cuts the span out of the text that it was found in.
func (s Span) In(text string) string { return text[s.Start:s.End] }

// A Word is a run of letters, a number, or two neighbouring characters of a script without spaces.
type Word struct {
	Span
	Form     string // lower case, without accents
	Stem     string // what its inflections share; for a number, its value
	Capital  bool
	Number   bool
	Function bool // such as "the": it carries no content
	Negation bool
	Clause   bool // it opens one: punctuation stands before it
}

// Words splits text.
func Words(text string) []Word {
	words := scan(text)
	tongue := languageOf(words)
	for i := range words {
		w := &words[i]
		w.Negation = tongue.negations[w.Form] || strings.ContainsAny(w.In(text), negatingCharacters) || japaneseNegations[w.Form]
		if i+1 < len(words) && (words[i+1].Form == "only" || w.Form == "no" && w.Capital && words[i+1].Number) {
			w.Negation = false // "not only" and "No. 4" deny nothing
		}
		w.Clause = i > 0 && strings.ContainsAny(Between(text, words[i-1], *w), ",;:()，；、—")
		// "US" and "IT" are not "us" and "it".
		w.Function = !w.Number && tongue.function[w.Form] && !shouted(w.In(text))
		w.Stem = stem(w.Form)
	}
	return readNumbers(text, words, tongue)
}

// Between is the text that separates two words. Pairs of characters overlap, and then there is none.
func Between(text string, before, after Word) string {
	return text[min(before.End, after.Start):after.Start]
}

// Terms gives the stems of text's content words, in order and without repeats.
func Terms(text string) []string {
	var terms []string
	seen := Set{}
	for _, w := range Words(text) {
		if !w.Function && !seen[w.Stem] {
			seen[w.Stem] = true
			terms = append(terms, w.Stem)
		}
	}
	return terms
}

// Join spells some of a text's words, in order. Those that touch or overlap in the text, as in "CO2", stay together.
func Join(text string, words []Word) string {
	var b strings.Builder
	for i, w := range words {
		if i > 0 && Between(text, words[i-1], w) != "" {
			b.WriteByte(' ')
		} else if i > 0 {
			w.Start = min(words[i-1].End, w.End)
		}
		b.WriteString(w.In(text))
	}
	return b.String()
}

// A Set holds stems.
type Set map[string]bool

// Stems gives every stem in texts.
func Stems(texts ...string) Set {
	set := Set{}
	for _, text := range texts {
		for _, w := range Words(text) {
			set[w.Stem] = true
		}
	}
	return set
}

// Share is how much of terms the set holds, from 0 to 1.
func (s Set) Share(terms []string) float64 {
	held := 0
	for _, term := range terms {
		if s[term] {
			held++
		}
	}
	return float64(held) / float64(max(1, len(terms)))
}

// Key is the same for two texts that differ only in case, accents, spacing and punctuation.
func Key(text string) string {
	var b strings.Builder
	for _, w := range scan(text) {
		b.WriteString(w.Form)
		b.WriteByte(' ')
	}
	return b.String()
}

func scan(text string) []Word {
	var words []Word
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		end := at + size
		switch {
		case unspaced(r):
			end = runEnd(text, at, unspaced)
			words = appendPairs(words, text, Span{at, end})
		case unicode.IsDigit(r):
			end = numberEnd(text, at)
			words = append(words, Word{Span: Span{at, end}, Form: plainDigits(text[at:end]), Number: true})
		case unicode.IsLetter(r):
			end = runEnd(text, at, func(r rune) bool { return !unspaced(r) && (unicode.IsLetter(r) || unicode.IsMark(r)) })
			words = appendWord(words, text, Word{Span: Span{at, end}, Form: fold(text[at:end]), Capital: unicode.IsUpper(r)})
		}
		at = end
	}
	return words
}

// appendWord drops the endings in "Anna's", "5th" and "1990s", and reads "isn't" as "is not".
func appendWord(words []Word, text string, w Word) []Word {
	if len(words) == 0 {
		return append(words, w)
	}
	last := &words[len(words)-1]
	gap := Between(text, *last, w)
	apostrophe := gap == "'" || gap == "’"
	switch {
	case apostrophe && w.Form == "t" && strings.HasSuffix(last.Form, "n"):
		last.Form, w.Form = "do", "not"
	case apostrophe && w.Form == "s":
		return words
	case gap == "" && last.Number && strings.Contains(" s st nd rd th ", " "+w.Form+" "):
		last.End = w.End
		return words
	}
	return append(words, w)
}

func appendPairs(words []Word, text string, run Span) []Word {
	for at := run.Start; at < run.End; {
		_, first := utf8.DecodeRuneInString(text[at:run.End])
		_, second := utf8.DecodeRuneInString(text[at+first : run.End])
		if second > 0 || at == run.Start {
			pair := Span{at, at + first + second}
			words = append(words, Word{Span: pair, Form: pair.In(text)})
		}
		at += first
	}
	return words
}

func runEnd(text string, at int, in func(rune) bool) int {
	if n := strings.IndexFunc(text[at:], func(r rune) bool { return !in(r) }); n >= 0 {
		return at + n
	}
	return len(text)
}

func unspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func shouted(word string) bool {
	return len(word) > 1 && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsUpper(r) })
}

func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(word))
}

// stemLetters is how much of a word is kept where there is no stemmer: enough to shed most endings.
const stemLetters = 6

func stem(form string) string {
	runes := []rune(cmp.Or(irregular()[form], form))
	switch {
	case len(runes) <= 3:
	case utf8.RuneCountInString(form) == len(form):
		runes = porter.StemWithoutLowerCasing(runes)
	case unicode.Is(unicode.Hangul, runes[0]):
	case unicode.Is(unicode.Arabic, runes[0]):
		stemmed := ar.NewArabicStemmerFilter().Filter(ar.NewArabicNormalizeFilter().Filter(analysis.TokenStream{{Term: []byte(form)}}))
		runes = []rune(string(stemmed[0].Term))
		fallthrough
	default:
		runes = runes[:min(len(runes), stemLetters)]
	}
	return string(runes)
}
