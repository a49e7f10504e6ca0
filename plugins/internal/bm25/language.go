package bm25

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/ar"
	"github.com/blevesearch/bleve/v2/analysis/lang/da"
	"github.com/blevesearch/bleve/v2/analysis/lang/de"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/analysis/lang/es"
	"github.com/blevesearch/bleve/v2/analysis/lang/fi"
	"github.com/blevesearch/bleve/v2/analysis/lang/fr"
	"github.com/blevesearch/bleve/v2/analysis/lang/hi"
	"github.com/blevesearch/bleve/v2/analysis/lang/hu"
	"github.com/blevesearch/bleve/v2/analysis/lang/it"
	"github.com/blevesearch/bleve/v2/analysis/lang/nl"
	"github.com/blevesearch/bleve/v2/analysis/lang/no"
	"github.com/blevesearch/bleve/v2/analysis/lang/pt"
	"github.com/blevesearch/bleve/v2/analysis/lang/ro"
	"github.com/blevesearch/bleve/v2/analysis/lang/ru"
	"github.com/blevesearch/bleve/v2/analysis/lang/sv"
	"github.com/blevesearch/bleve/v2/analysis/lang/tr"
)

// A language has words too common to index, and a way to stem the others.
type language struct {
	code string
	// script is set where it tells the language. Those in Latin letters are told by their common words.
	script  *unicode.RangeTable
	common  func() analysis.TokenMap
	filters []analysis.TokenFilter
}

// languages has English first, as it wins ties.
var languages = []language{
	define("en", nil, en.EnglishStopWords, en.NewEnglishStemmerFilter()),
	define("de", nil, de.GermanStopWords, de.NewGermanStemmerFilter(), de.NewGermanNormalizeFilter()),
	define("es", nil, es.SpanishStopWords, es.NewSpanishStemmerFilter()),
	define("fr", nil, fr.FrenchStopWords, fr.NewFrenchLightStemmerFilter()),
	define("it", nil, it.ItalianStopWords, it.NewItalianLightStemmerFilterFilter()),
	define("pt", nil, pt.PortugueseStopWords, pt.NewPortugueseLightStemmerFilter()),
	define("nl", nil, nl.DutchStopWords, nl.NewDutchStemmerFilter()),
	define("sv", nil, sv.SwedishStopWords, sv.NewSwedishStemmerFilter()),
	define("da", nil, da.DanishStopWords, da.NewDanishStemmerFilter()),
	define("no", nil, no.NorwegianStopWords, no.NewNorwegianStemmerFilter()),
	define("fi", nil, fi.FinnishStopWords, fi.NewFinnishStemmerFilter()),
	define("hu", nil, hu.HungarianStopWords, hu.NewHungarianStemmerFilter()),
	define("ro", nil, ro.RomanianStopWords, ro.NewRomanianStemmerFilter()),
	define("tr", nil, tr.TurkishStopWords, tr.NewTurkishStemmerFilter()),
	define("ru", unicode.Cyrillic, ru.RussianStopWords, ru.NewRussianStemmerFilter()),
	define("ar", unicode.Arabic, ar.ArabicStopWords, ar.NewArabicNormalizeFilter(), ar.NewArabicStemmerFilter()),
	define("hi", unicode.Devanagari, hi.HindiStopWords, hi.NewHindiNormalizeFilter(), hi.NewHindiStemmerFilter()),
}

func define(code string, script *unicode.RangeTable, commonWords []byte, filters ...analysis.TokenFilter) language {
	return language{code: code, script: script, filters: filters, common: sync.OnceValue(func() analysis.TokenMap {
		words := analysis.NewTokenMap()
		_ = words.LoadBytes(commonWords) // reading from memory does not fail
		return words
	})}
}

func (l *language) stem(word string) string {
	tokens := analysis.TokenStream{{Term: []byte(word)}}
	for _, filter := range l.filters {
		tokens = filter.Filter(tokens)
	}
	return withoutAccents(string(tokens[0].Term))
}

// forWord returns the language of word's script, or l if that has none.
func (l *language) forWord(word string) *language {
	first, _ := utf8.DecodeRuneInString(word)
	for i := range languages {
		if script := languages[i].script; script != nil && unicode.Is(script, first) {
			return &languages[i]
		}
	}
	return l
}

// latin returns the languages written in Latin letters.
func latin() []*language {
	var all []*language
	for i := range languages {
		if languages[i].script == nil {
			all = append(all, &languages[i])
		}
	}
	return all
}

// likeliest returns the candidate with the most different common words in text.
// Another must beat the first by margin.
func likeliest(candidates []*language, text string, margin int) *language {
	seen := map[string]bool{}
	for word := range words(text) {
		seen[strings.ToLower(word)] = true
	}
	best, most := candidates[0], 0
	for i, l := range candidates {
		count, common := 0, l.common()
		for word := range seen {
			if common[word] {
				count++
			}
		}
		if i == 0 {
			most = count + margin - 1
		} else if count > most {
			best, most = l, count
		}
	}
	return best
}
