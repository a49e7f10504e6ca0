package text

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// narrowestWrap is in characters. Lines that are all shorter are a list, however even their lengths.
const narrowestWrap = 40

// closed ends a paragraph of prose: a stop, and then perhaps quotation marks, markup or footnotes.
var closed = regexp.MustCompile(`[.!?:…。！？؟।](?:["'”’»)*_]|\[[^\[\]]*\])*$`)

// unwrap cuts a block at the line ends that its writer meant. People's notes often have a thought a line and no stops,
// while in wrapped prose a line's end means nothing.
func unwrap(text string, block Span) []Span {
	lines := slices.Collect(strings.Lines(strings.TrimRightFunc(block.In(text), unicode.IsSpace)))
	if len(lines) < 2 {
		return []Span{block}
	}
	last, widest := len(lines)-1, 0
	for _, line := range lines {
		widest = max(widest, width(line))
	}
	wrapped := last > 1 && widest >= narrowestWrap
	for i, line := range lines[:last] {
		next, _, _ := strings.Cut(lines[i+1], " ")
		wrapped = wrapped && (width(line)+width(next))*5 >= widest*4
	}
	prose := wrapped || closed.MatchString(lines[last])

	var parts []Span
	at := block.Start
	for i, line := range lines[:last] {
		at += len(line)
		first, _ := utf8.DecodeRuneInString(lines[i+1])
		setOff := width(line)*2 < widest && !unicode.IsLower(first)
		if (!prose || setOff) && !unicode.IsSpace(first) && !runsOn(line) {
			parts, block.Start = append(parts, Span{block.Start, at}), at
		}
	}
	return append(parts, block)
}

func width(line string) int { return utf8.RuneCountInString(strings.TrimSpace(line)) }

// runsOn reports whether a line ends in a mark or a word that needs more after it. A negation must never lose its clause.
func runsOn(line string) bool {
	line = strings.TrimSpace(line)
	if end, _ := utf8.DecodeLastRuneInString(line); strings.ContainsRune(",;:(-–—/&，、；：", end) {
		return true
	}
	words := Words(line)
	if len(words) == 0 {
		return false
	}
	end := words[len(words)-1]
	return end.End == len(line) && (end.Negation || end.Function && !endsClause[end.Form])
}

// endsClause holds the function words that often come last.
var endsClause = Set{"it": true, "them": true, "him": true, "me": true, "us": true, "you": true, "there": true, "too": true}
