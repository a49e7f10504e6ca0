package rerank

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Function words that belong to one side only, so "was", "in" and "a" are on no list. Particles are foreign, but common in names.
const (
	englishWords = `what which who whom whose when where why how the and is are were does did has have had been that this
		these those with from about for of by at it its their they his she between than not can should would could or many both`
	foreignWords = `ist sind wer wie wo wann warum wieso welche welcher welches welchen welchem wurde wurden und das dem ein eine einen einer
		als oder nach unter nicht mit für auf aus bei zum zur im sich viele gibt werden wird hatte waren wem wen wofür wodurch womit worauf
		que cual cuando donde quien como cuantos es fue fueron los las una por para con en y se su sus
		qui quel quelle quels quelles quand pourquoi combien est sont les des une dans sur pour avec au aux
		che chi quale quali quando dove quanti il gli della sono nel qual quem onde quantos foi um uma em dos não
		het een wat waar waarom hoe welke wanneer zijn werd voor vad och det hur vem hva hvad hvem hvor og är
		jest kto kiedy gdzie jak czy jaki ce cine este sunt cum unde ne nedir kim hangi kaç bir
		apa siapa yang adalah dan berapa kapan mikä kuka ja ki az`
	particles = `der die den von de del la el le du di da`
)

// What a word adds to the case for English.
const englishVote, foreignVote, particleVote = 4, -2, -1

var votes = sync.OnceValue(func() map[string]int {
	all := map[string]int{}
	for words, vote := range map[string]int{englishWords: englishVote, foreignWords: foreignVote, particles: particleVote} {
		for word := range strings.FieldsSeq(words) {
			all[word] = vote
		}
	}
	return all
})

// English guesses whether a short text is English. Names say nothing of the language around them,
// so capitalised words have no vote, and bare keywords in Latin letters count as English.
func English(text string) bool {
	const enough = 2000 // bytes
	words := strings.FieldsFunc(text[:min(len(text), enough)], func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
	total, latin, inName := 0, len(words) == 0, false
	for i, word := range words {
		first, _ := utf8.DecodeRuneInString(word)
		latin = latin || unicode.Is(unicode.Latin, first)
		vote := votes()[strings.ToLower(word)]
		name := unicode.IsUpper(first) && !strings.ContainsFunc(word, caseless)
		switch {
		case i == 0 && (vote > 0 || vote < 0 && !opensName(words)):
			total, name = 2*vote, false
		case name:
		case vote > 0 && inName: // as in Lord of the Rings
			total, name = total+1, true
		case vote == 0 && len(word) > utf8.RuneCountInString(word):
			total += foreignVote
		default:
			total += vote
		}
		inName = name
	}
	return latin && total >= 0
}

// opensName tells "Los Angeles traffic" from "Los ríos de España".
func opensName(words []string) bool {
	return len(words) > 1 && words[0] != strings.ToLower(words[0]) && words[1] != strings.ToLower(words[1])
}

func caseless(r rune) bool { return unicode.Is(unicode.Lo, r) }
