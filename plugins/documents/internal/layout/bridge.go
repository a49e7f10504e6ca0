package layout

import (
	"slices"
	"strings"

	"github.com/clipperhouse/uax29/v2/sentences"
)

// longestBridged, in bytes, keeps text without stops, such as a list or a proof, on the pages that show it.
const longestBridged = 1000

// bridge puts a sentence that crosses a page break, whole, on the page that has more of it. Its halves could not be quoted.
func (w *writer) bridge(page, next []block) {
	inBody := func(b block) bool { return len(b.lines) > 0 && rounded(b.lines[0].size) == w.body || w.level(b) > 0 }
	first := slices.IndexFunc(next, inBody)
	if first < 0 {
		return
	}
	last := continued(page, next[first])
	if last < 0 || slices.ContainsFunc(page[last+1:], inBody) {
		return
	}
	above, below := &page[last].text, &next[first].text
	var head, tail string
	for each := sentences.FromString(*above); each.Next(); {
		head = each.Value()
	}
	if each := sentences.FromString(*below); each.Next() {
		tail = each.Value()
	}
	if head == "" || len(head)+len(tail) > longestBridged {
		return
	}
	whole := w.words.Join([]string{head, tail})
	if *above, *below = strings.TrimSuffix(*above, head), strings.TrimPrefix(*below, tail); len(head) >= len(tail) {
		*above += whole
	} else {
		*below = whole + *below
	}
}
