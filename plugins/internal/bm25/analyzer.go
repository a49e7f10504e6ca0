package bm25

import (
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// An Analyzer turns passages into terms. It remembers its stems, so keep one for
// many documents, on one goroutine. The zero value is ready.
type Analyzer struct {
	stems map[*language]map[string]string // "" for a common word
}

// Language returns the code of the language that a document's Latin words are stemmed in.
func Language(document []sdk.Passage) string {
	const sample = 2000
	var text strings.Builder
	for _, p := range document {
		if text.Len() < sample {
			text.WriteString(p.Text[:min(len(p.Text), sample)] + " ")
		}
	}
	return likeliest(latin(), text.String(), 2).code
}

// Terms returns what a passage is found by: its title, section and text. The title of a
// document's opening passage also has terms of its own, so a name finds the document about it.
// The length of the passage, for BM25, is the number of terms.
func (a *Analyzer) Terms(code string, p sdk.Passage, opening bool) []string {
	l := byCode(code)
	terms := a.append(make([]string, 0, len(p.Text)/7), l, p.Title)
	if opening && p.Title != "" {
		for _, term := range slices.Clone(terms) {
			terms = append(terms, inTitle+term)
		}
		terms = append(terms, wholeTitle(p.Title))
	}
	return a.append(a.append(terms, l, p.Section), l, p.Text)
}

func (a *Analyzer) append(terms []string, l *language, text string) []string {
	const remembered = 1 << 17
	if a.stems == nil {
		a.stems = map[*language]map[string]string{}
	}
	stems := a.stems[l]
	if stems == nil || len(stems) > remembered {
		stems = map[string]string{}
		a.stems[l] = stems
	}
	for word := range words(text) {
		stem, known := stems[word]
		if !known {
			word = strings.Clone(word) // so that the map does not keep the whole text alive
			if !isCommon(l, word) {
				stem = l.forWord(word).stem(strings.ToLower(word))
			}
			stems[word] = stem
		}
		if stem != "" {
			terms = append(terms, stem)
		}
	}
	return terms
}

// Common returns a test for the words, such as "the", that say nothing in the language of query.
func Common(query string) func(word string) bool {
	l := likeliest(latin(), query, 2)
	return func(word string) bool { return isCommon(l, word) }
}

// isCommon is true of "who" and false of "WHO".
func isCommon(l *language, word string) bool {
	small := strings.ToLower(word)
	acronym := len(word) > 1 && word != small && word == strings.ToUpper(word)
	return l.forWord(word).common()[small] && !acronym
}

// inTitle marks a term of a title. No word holds it.
const inTitle = "^"

// wholeTitle is the one term of a title, or of a query that spells it. "Heat (film)" is "Heat".
func wholeTitle(title string) string {
	if name, _, found := strings.Cut(title, " ("); found && strings.HasSuffix(title, ")") {
		title = name
	}
	return "=" + withoutAccents(strings.ToLower(strings.Join(slices.Collect(words(title)), " ")))
}

func byCode(code string) *language {
	return &languages[max(0, slices.IndexFunc(languages, func(l language) bool { return l.code == code }))]
}
