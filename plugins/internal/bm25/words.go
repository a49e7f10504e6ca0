package bm25

import (
	"iter"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// longestWord leaves out hashes and encoded data, in bytes.
const longestWord = 80

// words yields the runs of letters and digits in text. A script without spaces
// yields each pair of neighbours, and Chinese characters also stand alone.
func words(text string) iter.Seq[string] {
	text = norm.NFKC.String(text)
	return func(yield func(string) bool) {
		start, previous := -1, -1 // of the open word, and of the spaceless character before this one
		for at, r := range text + " " {
			letter := unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxASCII && unicode.IsMark(r)
			paired := letter && spaceless(r)
			if start >= 0 && (!letter || paired) {
				if at-start <= longestWord && !yield(text[start:at]) {
					return
				}
				start = -1
			}
			if !paired {
				if previous = -1; letter && start < 0 {
					start = at
				}
				continue
			}
			end := at + len(string(r))
			if previous >= 0 && !yield(text[previous:end]) || unicode.Is(unicode.Han, r) && !yield(text[at:end]) {
				return
			}
			previous = at
		}
	}
}

// spaceless also holds for Korean, whose endings attach to their words.
func spaceless(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// withoutAccents lets "cafe" find "café". The marks of other scripts are letters in their own right.
func withoutAccents(word string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0x0300 && r <= 0x036f {
			return -1
		}
		return r
	}, norm.NFD.String(word))
}
