package office

import (
	"cmp"
	"io/fs"

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/markup"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// slides makes a page of each slide, in the order of the show, which is not that of the files' names.
func slides(parts fs.FS, main string) ([]sdk.Page, error) {
	relations, err := related(parts, main, "slide")
	if err != nil {
		return nil, err
	}
	unread := map[string]string{}
	for _, r := range relations {
		unread[r.ID] = r.Target
	}
	var pages []sdk.Page
	var errs []error
	err = each(parts, main, func(entry node) {
		for _, id := range entry.Attrs {
			if part, ok := unread[id.Value]; ok && id.Name.Space != "" {
				text, err := slide(parts, part)
				pages, errs = append(pages, sdk.Page{Number: len(pages) + 1, Text: text}), append(errs, err)
				delete(unread, id.Value)
			}
		}
	}, "sldId")
	return pages, cmp.Or(append(errs, err)...)
}

// slide returns a slide's title, text, tables, diagrams and charts, and then its speaker's notes.
func slide(parts fs.FS, part string) (string, error) {
	var page markup.Page
	var body []node
	collect := func(n node) { body = append(body, n) }
	err := cmp.Or(
		each(parts, part, func(n node) {
			if role := roleOf(n); role == "title" || role == "ctrTitle" {
				page.Heading(2, n.text())
			} else {
				collect(n)
			}
		}, "sp", "tbl"),
		eachRelated(parts, part, "diagramData", collect, "pt"),
		eachRelated(parts, part, "chart", collect, "title", "ser"),
		eachRelated(parts, part, "notesSlide", collect, "sp"),
	)
	for _, n := range body {
		switch role := roleOf(n); {
		case role == "sldNum", role == "ftr", role == "hdr", role == "dt":
		case n.XMLName.Local == "tbl":
			page.Table(n.grid())
		case n.XMLName.Local == "ser":
			page.Table(series(n))
		default:
			for _, p := range n.all("p") {
				page.Paragraph(p.text())
			}
		}
	}
	return page.String(), err
}

func roleOf(shape node) string { return shape.child("nvSpPr", "nvPr", "ph").attr("type") }

// series lists the values that a chart draws, each with its category.
func series(ser node) (rows [][]string) {
	var name string
	for _, v := range ser.child("tx").all("v") {
		name = v.Text
	}
	categories := map[string]string{}
	for _, point := range ser.child("cat").all("pt") {
		categories[point.attr("idx")] += " " + point.child("v").Text
	}
	for _, point := range ser.child("val").all("pt") {
		rows = append(rows, []string{name, categories[point.attr("idx")], point.child("v").Text})
	}
	return rows
}
