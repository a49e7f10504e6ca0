package text

import (
	"regexp"
	"strings"
)

var (
	// footnote is a source's own citation, which must not be taken for one of ours. An index such as a[1] is kept.
	footnote = regexp.MustCompile(`(^|[\s.,;:!?)"”。，]|\pL{4})(?:\[(?:\^\w+|\d+(?:\s?[,–-]\s?\d+)*|citation needed|edit|note \d+)\])+`)
	link     = regexp.MustCompile(`!?\[([^\[\]]*)\]\([^()\s]*(?:\([^()\s]*\))?[^()]*\)|\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]`)
	emphasis = regexp.MustCompile("`([^`]+)`|\\*\\*([^*]+)\\*\\*|\\B\\*([^*\\s][^*]*)\\*\\B")
	stranded = regexp.MustCompile(` ([.,;:])(\s|$)`)
)

// Plain is a quotation as prose: on one line, without Markdown's inline marks or the source's own footnote numbers.
func Plain(quote string) string {
	if strings.ContainsAny(quote, "[`*") {
		quote = link.ReplaceAllString(quote, "$1$2")
		quote = emphasis.ReplaceAllString(quote, "$1$2$3")
		if bare := footnote.ReplaceAllString(quote, "$1"); bare != quote {
			quote = stranded.ReplaceAllString(bare, "$1$2")
		}
	}
	if cells, ok := strings.CutPrefix(quote, "|"); ok && !strings.Contains(cells, "\n") {
		quote = strings.ReplaceAll(strings.Trim(cells, "| "), " | ", " · ")
	}
	return strings.Join(strings.Fields(quote), " ")
}
