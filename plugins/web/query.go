package web

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fieldnote-go/fieldnote/plugins/internal/bm25"
)

// plain removes what some provider reads as an operator: a "!bang" would send the query to another site.
// The length is the least that any of them allows.
func plain(query string) string {
	const mostWords, longest = 50, 300
	var words []string
	for word := range strings.FieldsFuncSeq(query, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(`!?:<>"“”\*~^|()[]{}`, r)
	}) {
		if slices.Contains([]string{"AND", "OR", "NOT", "ANDNOT"}, word) {
			word = strings.ToLower(word)
		}
		if word = strings.TrimLeft(word, "-+"); strings.ContainsFunc(word, isLetter) && len(words) < mostWords {
			words = append(words, word)
		}
	}
	return clip(strings.Join(words, " "), longest)
}

func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// bare drops the punctuation around a word, and a possessive's ending.
func bare(word string) string {
	word = strings.TrimFunc(word, func(r rune) bool { return !isLetter(r) && !unicode.IsMark(r) })
	return strings.TrimSuffix(strings.TrimSuffix(word, "'s"), "’s")
}

// keywords returns the words of a query that say something.
func keywords(query string) []string {
	common := bm25.Common(query)
	var all, kept []string
	for word := range strings.FieldsSeq(plain(query)) {
		if all = append(all, bare(word)); !common(bare(word)) {
			kept = append(kept, bare(word))
		}
	}
	if kept == nil {
		return all
	}
	return kept
}

// parts returns shorter queries, for an engine that wants every word on one page and so found too little:
// the names in the query, longest first, and then its other keywords, three at a time.
func parts(query string, most int) []string {
	common := bm25.Common(query)
	var names, name, rest []string
	end := func() {
		if len(name) > 0 {
			names, name = append(names, strings.Join(name, " ")), nil
		}
	}
	for word := range strings.FieldsSeq(plain(query)) {
		switch {
		case common(bare(word)):
			if word != "of" && word != "the" && !isCapital(word) {
				end()
			}
		case isCapital(word) || len(name) > 0 && isNumber(word):
			name = append(name, bare(word))
		default:
			end()
			rest = append(rest, bare(word))
		}
		if strings.HasSuffix(word, ",") || strings.HasSuffix(word, "'s") {
			end()
		}
	}
	end()
	slices.SortStableFunc(names, func(a, b string) int { return len(b) - len(a) })
	for three := range slices.Chunk(rest, 3) {
		if len(three) > 1 || len(names) == 0 {
			names = append(names, strings.Join(three, " "))
		}
	}
	names = slices.DeleteFunc(slices.Compact(names), func(part string) bool { return part == plain(query) })
	return names[:min(len(names), most)]
}

func isCapital(word string) bool {
	first, _ := utf8.DecodeRuneInString(bare(word))
	return unicode.IsUpper(first)
}

func isNumber(word string) bool { return strings.IndexFunc(word, unicode.IsDigit) == 0 }
