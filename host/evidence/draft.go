package evidence

import (
	"regexp"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A claim is a sentence of a model's draft, not yet checked.
type claim struct {
	text    string
	handles []string
	heading string
	block   protocol.Block
}

var (
	handleGroup = regexp.MustCompile(`\s*[\[(]\s*E\d+(?:\s*(?:[,;]|and)\s*E?\d+)*\s*[\])]|\s*\[\d+(?:\s*,\s*\d+)*\]`)
	number      = regexp.MustCompile(`\d+`)
	// lateHandles follow the full stop of the sentence that they belong to.
	lateHandles = regexp.MustCompile(`([.!?。！？]["”]?)((?:` + handleGroup.String() + `)+)`)
	headingLine = regexp.MustCompile(`^#{1,6}\s+(.*)|^\*\*([^*.]+)\*\*:?$`)
	itemLine    = regexp.MustCompile(`^(?:[-*+•]|\d{1,3}[.)])\s+|^\|`)
)

// parseDraft reads a model's Markdown as plain sentences. Models do not wrap lines, so each line is a block.
func parseDraft(draft string) []claim {
	var claims []claim
	heading := ""
	for line := range strings.Lines(draft) {
		line = lateHandles.ReplaceAllString(strings.TrimSpace(line), "$2$1")
		if m := headingLine.FindStringSubmatch(line); m != nil {
			heading = text.Plain(WithoutHandles(m[1] + m[2]))
			continue
		}
		block := protocol.Paragraph
		if itemLine.MatchString(line) {
			block = protocol.Item
		}
		for _, span := range text.Sentences(line) {
			c := claim{text: protocol.OneLine(text.Plain(WithoutHandles(span.In(line)))), heading: heading, block: block}
			for _, n := range number.FindAllString(strings.Join(handleGroup.FindAllString(span.In(line), -1), ""), -1) {
				c.handles = append(c.handles, "E"+n)
			}
			claims = append(claims, c)
			heading, block = "", ""
		}
	}
	return claims
}

// WithoutHandles takes the handles out of a draft.
func WithoutHandles(draft string) string { return handleGroup.ReplaceAllString(draft, "") }
