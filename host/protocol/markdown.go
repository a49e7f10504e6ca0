package protocol

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// UncheckedMark follows a sentence that the check could not apply to.
const UncheckedMark = "(unchecked)"

// Markdown writes sentences with their headings and [n] markers.
func Markdown(sentences []Sentence) string {
	var b strings.Builder
	var block Block
	for i, s := range sentences {
		switch {
		case i == 0:
		case s.Block == Item && block == Item && s.Heading == "":
			b.WriteString("\n")
		case s.Block != "" || s.Heading != "":
			b.WriteString("\n\n")
		default:
			b.WriteString(" ")
		}
		if s.Heading != "" {
			fmt.Fprintf(&b, "## %s\n\n", Escape(s.Heading))
		}
		if s.Block != "" {
			block = s.Block
		}
		if s.Block == Item {
			b.WriteString("- ")
		}
		b.WriteString(Escape(s.Text))
		if len(s.Citations) > 0 {
			b.WriteString(" ")
		}
		for _, n := range s.Citations {
			fmt.Fprintf(&b, "[%d]", n)
		}
		if s.Check == Unchecked {
			b.WriteString(" *" + UncheckedMark + "*")
		}
	}
	return b.String()
}

var (
	// An underscore inside a word is not emphasis, and names in code are full of them.
	inlineMarkup = regexp.MustCompile("[\\\\`*<\\[\\]|~]|\\b_|_\\b|&[#\\w]+;")
	blockMarkup  = regexp.MustCompile(`^(?:[#>+=-]|\d+[.)](?:\s|$))`)
)

// Escape makes text into one line of Markdown that shows as that text: no link, image, tag or citation marker.
func Escape(text string) string {
	text = inlineMarkup.ReplaceAllString(OneLine(text), `\$0`)
	return blockMarkup.ReplaceAllStringFunc(text, func(m string) string {
		at := strings.IndexFunc(m, func(r rune) bool { return !unicode.IsDigit(r) })
		return m[:at] + `\` + m[at:]
	})
}

// OneLine collapses white space and drops the control characters that a terminal would obey.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
