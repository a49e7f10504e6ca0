package web

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/fieldnote-go/fieldnote/plugins/internal/htmltext"
	"github.com/fieldnote-go/fieldnote/sdk"
)

var (
	errLogin  = errors.New("it is behind a login wall")
	errScript = errors.New("it is only a script, which fieldnote does not run")
)

// readHTML returns a page's article, or says what stands in its place.
func readHTML(markup string) (sdk.Document, error) {
	title, text, err := htmltext.Main(markup)
	if err != nil {
		return sdk.Document{}, err
	}
	return sdk.Document{Title: title, Pages: []sdk.Page{{Text: text}}}, wall(markup, strings.ToLower(text))
}

// wall judges only pages with little text: an article may well have a script or a login box.
func wall(markup, text string) error {
	const hardly, brief, short = 24, 300, 600 // bytes
	if len(text) > short {
		return nil
	}
	doc, err := html.Parse(strings.NewReader(markup))
	if err != nil {
		return err
	}
	says := func(phrases ...string) bool {
		return len(text) < brief && slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, p) })
	}
	scripted := false
	for n := range doc.Descendants() {
		scripted = scripted || n.DataAtom == atom.Script
		if n.DataAtom == atom.Input && strings.EqualFold(htmltext.Attribute(n, "type"), "password") && !atEdge(n) {
			return errLogin
		}
	}
	switch {
	case says("please sign in", "please log in", "sign in to continue", "log in to continue", "subscribe to continue"):
		return errLogin
	case scripted && len(text) < hardly, says("enable javascript", "requires javascript", "javascript is required", "javascript is disabled"):
		return errScript
	}
	return nil
}

func atEdge(n *html.Node) bool {
	for above := range n.Ancestors() {
		switch above.DataAtom {
		case atom.Header, atom.Nav, atom.Aside, atom.Footer:
			return true
		}
	}
	return false
}
