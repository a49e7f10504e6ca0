// Package prose splits text into passages.
package prose

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// The sizes of a passage, in bytes.
const (
	tiny    = 160 // a shorter paragraph joins its neighbour
	longest = 1200
)

// Plain splits text at its blank lines. Each passage has only Text and Offset.
func Plain(text string) []sdk.Passage {
	s := splitter{text: text}
	at := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			s.endParagraph()
		} else {
			s.add(at, at+len(line))
		}
		at += len(line)
	}
	s.endParagraph()
	return s.passages
}

// A splitter gathers lines into paragraphs, and paragraphs into passages.
type splitter struct {
	text       string
	section    string
	start, end int // the open paragraph; end is 0 when there is none
	passages   []sdk.Passage
	joinable   bool // nothing but space follows the last passage
}

func (s *splitter) add(start, end int) {
	if s.end == 0 {
		s.start = start
	}
	s.end = end
}

// interrupt ends the paragraph at something that no passage may span.
func (s *splitter) interrupt() {
	s.endParagraph()
	s.joinable = false
}

func (s *splitter) endParagraph() {
	for s.start < s.end {
		rest := strings.TrimSpace(s.text[s.start:s.end])
		s.start = s.end - len(strings.TrimLeftFunc(s.text[s.start:s.end], unicode.IsSpace))
		s.end = s.start + len(rest)
		n := firstPiece(rest)
		if n > 0 {
			s.emit(s.start, s.start+len(strings.TrimSpace(rest[:n])))
		}
		s.start += n
	}
	s.start, s.end = 0, 0
}

func (s *splitter) emit(start, end int) {
	record := isRecord(s.text[start:end])
	if s.joinable && !record {
		last := &s.passages[len(s.passages)-1]
		if min(len(last.Text), end-start) < tiny && end-last.Offset <= longest {
			last.Text = s.text[last.Offset:end]
			return
		}
	}
	s.passages = append(s.passages, sdk.Passage{Text: s.text[start:end], Section: s.section, Offset: start})
	s.joinable = !record
}

// isRecord recognises a table's row as the documents reader writes it: "name: Eiger; height: 3967".
// It stays alone, or one row's figure could be cited for another's name.
func isRecord(paragraph string) bool {
	_, rest, _ := strings.Cut(paragraph, "; ")
	return strings.Contains(rest, ": ") && !strings.Contains(paragraph, "\n")
}

// firstPiece is the length of a paragraph's first passage. It takes the best kind of
// break there is, and of those the one that leaves pieces of about equal size.
func firstPiece(paragraph string) int {
	if len(paragraph) <= longest {
		return len(paragraph)
	}
	aim := len(paragraph) / (len(paragraph)/longest + 1)
	best, bestCost := longest, 5*longest
	for at := tiny; at <= longest; at++ {
		if !utf8.RuneStart(paragraph[at]) {
			continue
		}
		cost := breakCost(paragraph[:at], paragraph[at:])*longest + max(at-aim, aim-at)
		if cost < bestCost {
			best, bestCost = at, cost
		}
	}
	return best
}

// breakCost ranks a break between before and after: a sentence's end, a line's, a word's, none.
func breakCost(before, after string) int {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case last > unicode.MaxASCII && strings.ContainsRune("。！？।؟", last) && !unicode.IsPunct(next):
		return 0
	case !unicode.IsSpace(last) || unicode.IsSpace(next):
		return 3
	case !unicode.IsLower(next) && endsSentence(strings.TrimRightFunc(before, unicode.IsSpace)):
		return 0
	case last == '\n':
		return 1
	}
	return 2
}

// endsSentence reports whether text ends with a stop that is not that of "Dr.", "J." or "U.S.".
func endsSentence(text string) bool {
	text = strings.TrimRight(text, `"')]*_”’»`)
	text, stop := strings.CutSuffix(text, ".")
	if !stop {
		return strings.HasSuffix(text, "!") || strings.HasSuffix(text, "?")
	}
	word := text[len(strings.TrimRightFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })):]
	first, _ := utf8.DecodeRuneInString(word)
	letters := utf8.RuneCountInString(word)
	return word == "" || letters > 4 || letters > 2 && !unicode.IsUpper(first)
}
