package prose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// Pages splits what the extract service returned. Each passage also has its Page,
// and one above its page's first heading belongs to the section of the page before.
func Pages(doc sdk.Document) (title string, passages []sdk.Passage) {
	m := markdown{title: doc.Title}
	for _, page := range doc.Pages {
		m = markdown{splitter: splitter{text: page.Text, section: m.section}, title: m.title, contents: isContents(page.Text)}
		for _, p := range m.split(0) {
			p.Page = page.Number
			passages = append(passages, p)
		}
	}
	return m.title, passages
}

var (
	// leader ends an entry of a table of contents, as the documents reader writes its row of dots.
	leader = regexp.MustCompile(`(?m) …[ |]+(\d{1,4})[ |]*$`)
	// entry also takes in a chapter's row or bare page number, which have no dots.
	entry = regexp.MustCompile(`(?:^|[…|][ |]*)\d{1,4}[ |]*$`)
)

// isContents recognises a table of contents, whose entries match every question and answer none.
// Its numbers only rise, unlike those of a price list.
func isContents(page string) bool {
	const fewest = 5
	if !strings.Contains(page, " …") {
		return false
	}
	var numbers []int
	for _, match := range leader.FindAllStringSubmatch(page, -1) {
		n, _ := strconv.Atoi(match[1])
		numbers = append(numbers, n)
	}
	return len(numbers) >= fewest && slices.IsSorted(numbers)
}
