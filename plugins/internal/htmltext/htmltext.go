// Package htmltext reduces HTML to text, with Markdown headings and a blank line between paragraphs.
package htmltext

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A parsed tag takes some hundred times its own bytes.
const (
	mostTagsInFile = 2_000_000
	mostTagsInPage = 400_000
	// mostElements is the size above which a page is read whole: finding its article would take too long.
	mostElements = 100_000
)

func parse(page string, mostTags int) (*html.Node, error) {
	if strings.Count(page, "<") > mostTags {
		return nil, fmt.Errorf("it is too large (over %d tags)", mostTags)
	}
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil { // from a string, the parser has no other error
		return nil, errors.New("its markup is nested too deeply to read (over 512 levels)")
	}
	return doc, nil
}

// All returns a file's title and its visible text, but for menus. Unlike [Main], it guesses nothing:
// only a page that has a menu and marks its own content is cut down to that.
func All(page string) (title, text string, err error) {
	doc, err := parse(page, mostTagsInFile)
	if err != nil {
		return "", "", err
	}
	text = render(doc)
	for _, tag := range []atom.Atom{atom.Main, atom.Article} {
		if marked := elements(doc, tag); len(marked) == 1 && elements(doc, atom.Nav) != nil {
			if content := render(marked[0]); 2*len(content) > len(text) {
				return titleOf(doc), content, nil
			}
		}
	}
	return titleOf(doc), text, nil
}

func elements(doc *html.Node, tag atom.Atom) (found []*html.Node) {
	for n := range doc.Descendants() {
		if n.DataAtom == tag {
			found = append(found, n)
		}
	}
	return found
}

// Main returns a web page's title and its article, without menus, captions and footnote marks.
// A page that has no article is read whole.
func Main(page string) (title, text string, err error) {
	doc, err := parse(page, mostTagsInPage)
	if err != nil {
		return "", "", err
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
			return cmp.Or(article.Title(), title), text, nil
		}
	}
	return All(page)
}

// Line returns the text of a fragment, such as a search snippet, on one line.
func Line(fragment string) string {
	doc, err := parse(fragment, mostTagsInPage)
	if err != nil {
		return ""
	}
	return Text(doc)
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
