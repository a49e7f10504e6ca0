package prose

import "github.com/fieldnote-go/fieldnote/sdk"

// Pages splits what the extract service returned. Each passage also has its Page,
// and one above its page's first heading belongs to the section of the page before.
func Pages(doc sdk.Document) (title string, passages []sdk.Passage) {
	m := markdown{title: doc.Title}
	for _, page := range doc.Pages {
		m = markdown{splitter: splitter{text: page.Text, section: m.section}, title: m.title}
		for _, p := range m.split(0) {
			p.Page = page.Number
			passages = append(passages, p)
		}
	}
	return m.title, passages
}
