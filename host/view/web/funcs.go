package web

import (
	"fmt"
	"html/template"
	"io/fs"

	"github.com/fieldnote-go/fieldnote/host/library/export"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

// funcs gives templates the fold's selectors. Only icon makes markup, so all other text is escaped.
func (s *Server) funcs() template.FuncMap {
	return template.FuncMap{
		"about":   view.About,
		"amount":  view.Amount,
		"cards":   view.Cards,
		"caution": view.Caution,
		"count":   view.Count,
		"did":     view.Did,
		"file":    view.File,
		"holds":   view.Holds,
		"link":    view.Link,
		"name":    view.Name,
		"outcome": view.Outcome,
		"result":  view.Result,
		"shade":   shade,
		"pageURL": s.pictureURL,
		"formats": func() []export.Format { return export.Formats },
		"keys":    func() []view.Key { return view.Keys },
		"scripts": func() ([]string, error) { return fs.Glob(files, "static/*.js") },
		"shapes":  func() []protocol.Shape { return protocol.Shapes },
		"privacy": func() string { return pages.Privacy },
		"ordinal": func(i int) int { return i + 1 },
		"title":   func(name any) string { return view.Title(fmt.Sprint(name)) },
		"icon": func(name string) template.HTML {
			return template.HTML(`<svg class="glyph" viewBox="0 0 20 20" aria-hidden="true"><use href="#i-` + name + `"/></svg>`)
		},
	}
}
