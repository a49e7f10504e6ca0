// Package htmltext reduces HTML to text, with Markdown headings and a blank line between paragraphs.
package htmltext

import (
	"cmp"
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// mostElements is the size above which a page is read whole: finding its article would take too long.
const mostElements = 100_000

// All returns a page's title and all its visible text. Both are empty for markup that cannot be parsed.
func All(page string) (title, text string) {
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", ""
	}
	return titleOf(doc), render(doc)
}

// Main returns a page's title and its article, without menus, captions and footnote marks.
// A page that has no article is read whole.
func Main(page string) (title, text string) {
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", ""
	}
	title = titleOf(doc)
	for _, n := range slices.Collect(doc.Descendants()) {
		if isFurniture(n) {
			n.Parent.RemoveChild(n)
		}
	}
	parser := readability.NewParser()
	parser.MaxElemsToParse = mostElements
	if article, err := parser.ParseAndMutate(doc, nil); err == nil && article.Node != nil {
		if text = render(article.Node); text != "" {
			return cmp.Or(article.Title(), title), text
		}
	}
	return All(page)
}

// Line returns the text of a fragment, such as a search snippet, on one line.
func Line(fragment string) string {
	_, text := All(fragment)
	return collapse(text)
}

func titleOf(doc *html.Node) string {
	for n := range doc.Descendants() {
		if n.DataAtom == atom.Title && n.Namespace == "" && n.FirstChild != nil {
			return collapse(n.FirstChild.Data)
		}
	}
	return ""
}

// isFurniture reports what stands among an article's paragraphs without being part of it.
func isFurniture(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Nav, atom.Figcaption:
		return true
	case atom.Sup: // a footnote mark
		return n.FirstChild != nil && strings.HasPrefix(Attribute(n.FirstChild, "href"), "#")
	case atom.Html, atom.Body, atom.Main, atom.Article, atom.Table, atom.Caption:
		return false
	}
	for class := range strings.FieldsSeq(strings.ToLower(Attribute(n, "class"))) {
		if strings.HasSuffix(class, "caption") && n.DataAtom != atom.Div || class == "mw-editsection" {
			return true
		}
	}
	return false
}

// Attribute is empty where n has none of that name.
func Attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// Text returns the visible text under n, on one line.
func Text(n *html.Node) string { return collapse(render(n)) }
