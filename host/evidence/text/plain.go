package text

import (
	"regexp"
	"strings"
)

var (
	// footnote is a source's own citation, which must not be taken for one of ours. An index such as a[1] is kept.
	footnote = regexp.MustCompile(`(^|[\s.,;:!?)"”。，]|\pL{4})(?:\[(?:\^\w+|\d+(?:\s?[,–-]\s?\d+)*|citation needed|edit|note \d+)\])+`)
	link     = regexp.MustCompile(`!?\[([^\[\]]*)\]\([^()\s]*(?:\([^()\s]*\))?[^()]*\)|\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]`)
	emphasis = regexp.MustCompile("`([^`]+)`|(^|[^0-9A-Za-z*])\\*{1,3}([^*\\s][^*]*)\\*{1,3}")
	stranded = regexp.MustCompile(` ([.,;:])(\s|$)`)
)

// Plain is a quotation as prose: on one line, without Markdown's inline marks or the source's own footnote numbers.
func Plain(quote string) string {
	if strings.ContainsAny(quote, "[`*") {
		quote = link.ReplaceAllString(quote, "$1$2")
		quote = emphasis.ReplaceAllString(quote, "$1$2$3")
		if bare := withoutFootnotes(quote); bare != quote {
			quote = stranded.ReplaceAllString(bare, "$1$2")
		}
	}
	if cells, ok := strings.CutPrefix(quote, "|"); ok && !strings.Contains(cells, "\n") {
		quote = strings.ReplaceAll(strings.Trim(cells, "| "), " | ", " · ")
	}
	return strings.Join(strings.Fields(quote), " ")
}

// withoutFootnotes keeps a bracket that its sentence needs, as in "lies in [0, 1]" or "as shown by [4]".
func withoutFootnotes(quote string) string {
	var b strings.Builder
	at := 0
	for _, m := range footnote.FindAllStringSubmatchIndex(quote, -1) {
		before := strings.TrimRight(quote[:m[3]], " ")
		if word := before[strings.LastIndex(before, " ")+1:]; len(before) == m[3] || !languages()[0].function[word] {
			b.WriteString(quote[at:m[3]])
			at = m[1]
		}
	}
	return b.String() + quote[at:]
}
