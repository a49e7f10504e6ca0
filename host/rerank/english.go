package rerank

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Function words that belong to one side only: "was", "in" and "die" are on neither list,
// and nor are the particles of names, such as "de" and "von".
const (
	englishWords = `what which who whom whose when where why how the and is are were does did has have had been that this
		these those with from about for of by at it its their they his she between than not can should would could or many`
	foreignWords = `ist sind wer wie wo wann warum wieso welche welcher welches welchen welchem wurde wurden und das dem ein eine einen einer
		nicht mit für auf aus bei zum zur im sich viele gibt werden wird hatte waren wem wen wofür wodurch womit worauf
		que cual cuando donde quien como cuantos es fue fueron los las una por para con en y se su sus al
		qui quel quelle quels quelles quand pourquoi combien est sont les des une et dans sur pour avec au aux
		che chi quale quali quando dove quanti il gli della sono nel qual quem onde quantos foi um uma em dos não
		het een wat waar waarom hoe welke wanneer zijn werd voor vad och det hur vem hva hvad hvem hvor og är
		jest kto kiedy gdzie jak czy jaki co ce cine este sunt cum unde care ne nedir kim hangi kaç bir ve
		apa siapa yang adalah dan berapa kapan mikä kuka ja ki mi az`
)

var votes = sync.OnceValue(func() map[string]int {
	all := map[string]int{}
	for word := range strings.FieldsSeq(englishWords) {
		all[word] = 2
	}
	for word := range strings.FieldsSeq(foreignWords) {
		all[word] = -1
	}
	return all
})

// English guesses whether a short text is English. Names say nothing of the language around them, so capitalised words
// have no vote, and bare keywords in Latin letters count as English. Statistical detectors fail on both.
func English(text string) bool {
	const enough = 2000 // bytes
	words := strings.FieldsFunc(text[:min(len(text), enough)], func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
	total, latin := 0, len(words) == 0
	for i, word := range words {
		first, _ := utf8.DecodeRuneInString(word)
		latin = latin || unicode.Is(unicode.Latin, first)
		vote, listed := votes()[strings.ToLower(word)]
		switch {
		case unicode.IsUpper(first) && (i > 0 || !listed) && !strings.ContainsFunc(word, caseless):
		case listed && i == 0:
			total += 2 * vote
		case listed:
			total += vote
		case len(word) > utf8.RuneCountInString(word):
			total--
		}
	}
	return latin && total >= 0
}

func caseless(r rune) bool { return unicode.Is(unicode.Lo, r) }
