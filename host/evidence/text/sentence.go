package text

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"
)

// longestSentence is where text without sentence ends, such as a log or a table, is cut all the same.
const longestSentence = 600

var (
	// blockStart opens a line that is not the wrapped rest of the line before.
	blockStart = regexp.MustCompile("^\\s*(?:[-*+•>]\\s+|\\d{1,3}[.)]\\s+|#{1,6}\\s+|```|~~~)")
	// row is a table's, with bars or as "name: value; name: value".
	row = regexp.MustCompile(`^\s*\||^[^:;.(]{1,40}: [^;(]*; [^:;.]{1,40}: `)
	// rule is a line with nothing to read: a fence, a table's divider or a break.
	rule = regexp.MustCompile("^\\s*(?:(?:```|~~~).*|[-=|:*_\\s]*)$")
	// abbreviation ends in a full stop that Unicode's rules take for a sentence's end.
	abbreviation = regexp.MustCompile(`(?:^|[\s(."“-])(?:\p{Lu}|Dr|Mrs?|Ms|Prof|St|Ste|Mt|Ft|Jr|Sr|Gen|Lt|Col|Sgt|Capt|Maj|Adm|Rev|Hon|Gov|Sen|Rep|` +
		`No|Nos|Nr|Op|Vol|Fig|Figs|Eq|Sec|Ch|Bros|Co|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|vs?|cf|ca?|b|d|e\.g|i\.e|al|approx|lit|pp?|` +
		`incl|excl|esp|resp|viz|[Dd]ept|[Rr]efs?|Eqs|Suppl|Tab|Def|Thm|bzw|z\.B|[Vv]gl|inkl|ggf|evtl|bspw|sog|Abb|Kap|Bd|Bsp|Mio|Mrd)\.$`)
	// spacedLetters is both halves of "z. B.".
	spacedLetters = regexp.MustCompile(`(?:^|[\s(])\p{Ll}\. \pL\.$`)
	// lateFootnotes belong to the sentence that they follow.
	lateFootnotes = regexp.MustCompile(`[.!?"](?:\[[^\[\]]{1,16}\])+ `)
	ordinal       = regexp.MustCompile(`(?:^|\s)\d{1,2}\.$`)
)

// Sentences finds the sentences of plain text or Markdown. A wrapped line is not an end; a list item, a table row
// or a line that its writer ended is.
func Sentences(text string) []Span {
	var spans []Span
	block := Span{}
	flush := func(next int) {
		for _, part := range unwrap(text, block) {
			spans = appendSentences(spans, text, part)
		}
		block = Span{next, next}
	}
	at := 0
	for line := range strings.Lines(text) {
		end := at + len(line)
		marker := blockStart.FindString(line)
		switch {
		case rule.MatchString(strings.TrimSpace(line)):
			flush(end)
		case strings.Contains(marker, "#"):
			flush(end)
		case IsRow(line):
			flush(end)
			spans = appendTrimmed(spans, text, Span{at, end})
		case marker != "":
			flush(at + len(marker))
		}
		block.End, at = end, end
	}
	flush(at)
	return spans
}

// IsRow reports whether a line is a row of a table, whose cells belong together and to no other row.
func IsRow(line string) bool { return row.MatchString(line) }

func appendSentences(spans []Span, text string, block Span) []Span {
	unwrapped := strings.NewReplacer("\n", " ", "\r", " ").Replace(block.In(text))
	unwrapped = lateFootnotes.ReplaceAllStringFunc(unwrapped, func(m string) string { return m[:1] + strings.Repeat(" ", len(m)-1) })
	start := 0
	for parts := sentences.FromString(unwrapped); parts.Next(); {
		if end := parts.End(); end == len(unwrapped) || endsSentence(unwrapped[start:end], unwrapped[end:]) {
			spans = appendTrimmed(spans, text, Span{block.Start + start, block.Start + end})
			start = end
		}
	}
	return spans
}

func endsSentence(before, after string) bool {
	if len(before) > longestSentence {
		return true
	}
	next, _ := utf8.DecodeRuneInString(after)
	trimmed := strings.TrimRightFunc(before, unicode.IsSpace)
	tail := trimmed[max(0, len(trimmed)-12):]
	switch {
	case strings.ContainsAny(tail, "。！？"):
		return true
	case trimmed == before, unicode.IsLower(next) && !strings.HasSuffix(tail, "."), next == '(':
		return false
	case spacedLetters.MatchString(tail), spacedLetters.MatchString(tail + " " + after[:min(len(after), 2)]):
		return false
	case ordinal.MatchString(tail):
		return Language(trimmed) != "German"
	}
	return !abbreviation.MatchString(tail) && !inBrackets(before)
}

// inBrackets reports whether text leaves a bracket open. The one in "b)" closes none.
func inBrackets(text string) bool {
	depth := 0
	for _, r := range text {
		if r == '(' {
			depth++
		} else if r == ')' && depth > 0 {
			depth--
		}
	}
	return depth > 0
}

func appendTrimmed(spans []Span, text string, s Span) []Span {
	s.End = s.Start + len(strings.TrimRightFunc(s.In(text), unicode.IsSpace))
	s.Start = s.End - len(strings.TrimLeftFunc(s.In(text), unicode.IsSpace))
	for s.End-s.Start > longestSentence {
		cut := s.Start + len(Clip(s.In(text), longestSentence))
		spans = appendTrimmed(spans, text, Span{s.Start, cut})
		s.Start = s.End - len(strings.TrimLeftFunc(text[cut:s.End], unicode.IsSpace))
	}
	if strings.ContainsFunc(s.In(text), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		spans = append(spans, s)
	}
	return spans
}

// Clip keeps at most size bytes of text, ending between words where it can and never inside a character.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	if space := strings.LastIndexAny(text[:size], " \n"); space > size/2 {
		return text[:space]
	}
	cut := size
	for cut > size-utf8.UTFMax && cut > 1 && !utf8.RuneStart(text[cut]) {
		cut--
	}
	return text[:cut]
}
