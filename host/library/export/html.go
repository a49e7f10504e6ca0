package export

import (
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

//go:embed page.html
var page string

func writeHTML(w io.Writer, b library.Brief, o Options) error {
	type figure struct {
		Data    template.URL
		Missing string
	}
	t, err := template.New("page").Funcs(template.FuncMap{
		"look": o.look, "anchor": anchor, "blocks": blocks, "provenance": provenance,
		"byline": library.Byline, "notes": library.Notes, "cards": view.Cards, "link": view.Link, "name": view.Name,
		"unchecked": func() string { return protocol.UncheckedMark },
		"within": func(r protocol.Record, sentences []view.Sentence) any {
			return map[string]any{"Exchange": r.Exchange, "Sentences": sentences}
		},
		"figure": func(e protocol.Evidence) (f figure) {
			p, missing := o.picture(e)
			if f.Missing = missing; p != nil {
				f.Data = template.URL("data:" + p.MediaType + ";base64," + base64.StdEncoding.EncodeToString(p.Data))
			}
			return f
		},
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, b)
}
