package text

import (
	"strings"
	"unicode/utf8"
)

// joiners may stand inside a name without a capital.
var joiners = setOf("of the de la le du del der van von di da al el bin upon")

// openers begin sentences without being names or function words.
var openers = setOf(`according additionally although among another around based besides born despite due earlier early
	eventually every finally following furthermore hence however instead later like located meanwhile moreover nevertheless
	often originally overall people prior rather several since sometimes still though throughout thus therefore today together
	unlike upon use whereas whether within yes yet`)

func setOf(words string) Set {
	set := Set{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// IsName reports whether the word at i of a sentence is part of a name. Without a dictionary, a first word
// counts as one unless it is known or shaped as an ordinary word: an invented name costs more than a needless doubt.
func IsName(words []Word, i int) bool {
	w := words[i]
	if !w.Capital || w.Function || w.Number {
		return false
	}
	adverb := len(w.Form) > 6 && strings.HasSuffix(w.Form, "ly")
	return i > 0 || !openers[w.Form] && !adverb
}

// Names finds the runs of capitalised words in a sentence, such as "Bank of England".
func Names(sentence string) []string {
	words := Words(sentence)
	var names []string
	for i := 0; i < len(words); i++ {
		if !IsName(words, i) {
			continue
		}
		first, last := i, i
		for j := i + 1; j < len(words) && continuesName(sentence, words[j-1], words[j]); j++ {
			if words[j].Capital || words[j-1].End == words[j].Start {
				last = j
			} else if !joiners[words[j].Form] {
				break
			}
		}
		if name := sentence[words[first].Start:words[last].End]; utf8.RuneCountInString(name) > 1 {
			names = append(names, name)
		}
		i = last
	}
	return names
}

func continuesName(sentence string, before, w Word) bool {
	switch Between(sentence, before, w) {
	case "":
		first, _ := utf8.DecodeRuneInString(w.Form)
		return !unspaced(first) // "S2ORC" is one name, and "DNA分子" is not
	case " ", "\n", "-", "'", "’", " & ", "'s ", "’s ":
		return true
	case ".", ". ":
		return before.End-before.Start <= 2
	}
	return false
}

// Abbreviates reports whether short is the initials of long, as "U.S." is of "United States".
func Abbreviates(short, long string) bool {
	var initials []rune
	for _, w := range scan(long) {
		if first, _ := utf8.DecodeRuneInString(w.In(long)); w.Capital && !joiners[w.Form] {
			initials = append(initials, first)
		}
	}
	return len(initials) > 1 && strings.ReplaceAll(short, ".", "") == string(initials)
}
