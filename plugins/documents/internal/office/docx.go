package office

import (
	"cmp"
	"io/fs"
	"strconv"
	"strings"

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/markup"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// words reads a Word document as one page numbered 0: where its pages break is not in the file. Each note follows the
// paragraph that refers to it.
func words(parts fs.FS, main string) ([]sdk.Page, error) {
	levels, notes := map[string]int{}, map[string]string{}
	addNote := func(n node) { notes[n.XMLName.Local+n.attr("id")] = n.text() }
	var page markup.Page
	err := cmp.Or(
		eachRelated(parts, main, "styles", func(style node) {
			levels[style.attr("styleId")] = cmp.Or(headingLevel(style), levels[style.child("basedOn").attr("val")])
		}, "style"),
		eachRelated(parts, main, "footnotes", addNote, "footnote"),
		eachRelated(parts, main, "endnotes", addNote, "endnote"),
		each(parts, main, func(n node) {
			if level := cmp.Or(headingLevel(n), levels[n.child("pPr", "pStyle").attr("val")]); level > 0 {
				page.Heading(level, n.text())
			} else if n.XMLName.Local == "tbl" {
				page.Table(n.grid())
			} else {
				page.Paragraph(n.text())
			}
			for _, kind := range []string{"footnote", "endnote"} {
				for _, reference := range n.all(kind + "Reference") {
					page.Paragraph(notes[kind+reference.attr("id")])
					delete(notes, kind+reference.attr("id"))
				}
			}
		}, "p", "tbl"),
	)
	return []sdk.Page{{Text: page.String()}}, err
}

// headingLevel is 1 for a title, 2 for "heading 1" and so on, else 0. Built-in styles have English names in any language.
func headingLevel(styleOrParagraph node) int {
	name := strings.ToLower(styleOrParagraph.child("name").attr("val"))
	if name == "title" {
		return 1
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil && n > 0 && strings.HasPrefix(name, "heading ") {
		return n + 1
	}
	if n, err := strconv.Atoi(styleOrParagraph.child("pPr", "outlineLvl").attr("val")); err == nil && n >= 0 && n < 9 {
		return n + 2
	}
	return 0
}
