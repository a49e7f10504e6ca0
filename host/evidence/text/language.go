package text

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/ar"
	"github.com/blevesearch/bleve/v2/analysis/lang/de"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/analysis/lang/es"
	"github.com/blevesearch/bleve/v2/analysis/lang/fr"
	"github.com/blevesearch/bleve/v2/analysis/lang/it"
	"github.com/blevesearch/bleve/v2/analysis/lang/nl"
	"github.com/blevesearch/bleve/v2/analysis/lang/pt"
	"github.com/blevesearch/bleve/v2/analysis/lang/ru"
)

// negatingCharacters negate the Chinese or Korean word that holds them.
const negatingCharacters = "不没沒未无無않없못"

var japaneseNegations = setOf("ない ませ なか")

type language struct {
	name      string
	function  Set
	negations Set
	numbers   map[string]float64
}

// languages puts English first, so that it wins ties. Words for "one" are left out where they are also articles.
var languages = sync.OnceValue(func() []language {
	return []language{
		newLanguage("English", append([]byte("also\nmany\nmuch\nwill\ncan\nmight\nwhose\n"), en.EnglishStopWords...), "not no never none neither nor cannot without nobody nothing", englishNumbers),
		newLanguage("German", de.GermanStopWords, "nicht kein keine keinen keiner keinem nie niemals ohne weder", "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf"),
		newLanguage("Spanish", es.SpanishStopWords, "no nunca jamás ningún ninguna sin ni", "dos tres cuatro cinco seis siete ocho nueve diez once doce"),
		newLanguage("French", fr.FrenchStopWords, "pas jamais aucun aucune sans ni", "deux trois quatre cinq six sept huit neuf dix onze douze"),
		newLanguage("Italian", it.ItalianStopWords, "non mai nessun nessuna senza", "due tre quattro cinque sei sette otto nove dieci undici dodici"),
		newLanguage("Portuguese", pt.PortugueseStopWords, "não nunca jamais nenhum nenhuma sem nem", "dois três quatro cinco seis sete oito nove dez onze doze"),
		newLanguage("Dutch", nl.DutchStopWords, "niet geen nooit zonder", "twee drie vier vijf zes zeven acht negen tien elf twaalf"),
		newLanguage("Russian", ru.RussianStopWords, "не нет ни никогда без", "два три четыре пять шесть семь восемь девять десять"),
		newLanguage("Arabic", ar.ArabicStopWords, "لا لم لن ليس ليست بدون", ""),
	}
})

const englishNumbers = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"

// newLanguage takes the words for the numbers from two up.
func newLanguage(name string, stopWords []byte, negations, numbers string) language {
	l := language{name: name, function: Set{}, negations: Set{}, numbers: map[string]float64{}}
	list := analysis.NewTokenMap()
	_ = list.LoadBytes(stopWords) // reading from memory cannot fail
	for word := range list {
		l.function[fold(word)] = true
	}
	for word := range strings.FieldsSeq(negations) {
		l.negations[fold(word)], l.function[fold(word)] = true, true
	}
	for i, word := range strings.Fields(numbers) {
		l.numbers[fold(word)] = float64(i + 2)
	}
	if name == "English" {
		addEnglishNumbers(l.numbers)
	}
	return l
}

// languageOf goes by function words. Names say nothing of a sentence's language, so capitals count only at its start.
func languageOf(words []Word) *language {
	all := languages()
	best, most := &all[0], 0
	for i := range all {
		hits := 0
		for j, w := range words {
			inName := j > 0 && (w.Capital || joiners[w.Form] && (words[j-1].Capital || joiners[words[j-1].Form]))
			if !inName && all[i].function[w.Form] {
				hits++
			}
		}
		if hits > most {
			best, most = &all[i], hits
		}
	}
	return best
}

// Language names text's language in English, as far as its function words and script tell. English is the default.
func Language(text string) string {
	words := scan(text)
	pairs, kana := 0, false
	for _, w := range words {
		r, _ := utf8.DecodeRuneInString(w.Form)
		kana = kana || unicode.Is(unicode.Hiragana, r)
		if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
			pairs++
		}
	}
	switch {
	case 2*pairs <= len(words):
		return languageOf(words).name
	case kana:
		return "Japanese"
	}
	return "Chinese"
}
