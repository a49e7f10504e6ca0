package export

import (
	"archive/zip"
	_ "embed"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"text/template"

	"golang.org/x/text/unicode/bidi"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/media"
)

//go:embed docx.xml
var docxParts string

// A Word file is a zip of XML parts, each a template in docx.xml.
//
// No library is used, because none under a permissive licence can make a citation work: gomutex/godocx writes no
// bookmarks, links within a document or footnotes, fumiama/go-docx is AGPL, and unioffice needs a paid key.
func writeDOCX(w io.Writer, b library.Brief, o Options) error {
	t, err := template.New("docx").Funcs(template.FuncMap{
		"xml": escapeXML, "accent": o.accent, "rtl": rightToLeft, "extent": extent, "pictureName": pictureName,
	}).Parse(docxParts)
	if err != nil {
		return err
	}
	paragraphs, archive := layOut(b, o), zip.NewWriter(w)
	create := func(name string) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: b.Created})
	}
	for _, name := range []string{
		"[Content_Types].xml", "_rels/.rels", "docProps/core.xml",
		"word/document.xml", "word/_rels/document.xml.rels", "word/styles.xml", "word/numbering.xml", "word/settings.xml",
	} {
		part, err := create(name)
		if err == nil {
			_, err = io.WriteString(part, xml.Header)
		}
		if err == nil {
			err = t.ExecuteTemplate(part, name, paragraphs)
		}
		if err != nil {
			return err
		}
	}
	for i, p := range paragraphs {
		if p.Picture == nil {
			continue
		}
		part, err := create("word/" + pictureName(i, p.Picture))
		if err == nil {
			_, err = part.Write(p.Picture.Data)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

func escapeXML(text string) (string, error) {
	var b strings.Builder
	err := xml.EscapeText(&b, []byte(text))
	return b.String(), err
}

func pictureName(i int, p *media.Picture) string {
	return fmt.Sprintf("media/%d.%s", i, strings.TrimPrefix(p.MediaType, "image/"))
}

// fit gives a picture's size on the page, in points.
func fit(p *media.Picture) (width, height float64) {
	scale := min(0.75, 400/float64(p.Width), 300/float64(p.Height))
	return scale * float64(p.Width), scale * float64(p.Height)
}

func extent(p *media.Picture) string {
	const unitsInPoint = 12700
	width, height := fit(p)
	return fmt.Sprintf(`cx="%.0f" cy="%.0f"`, width*unitsInPoint, height*unitsInPoint)
}

// rightToLeft goes by the first letter, as HTML's dir="auto" does.
func rightToLeft(text string) bool {
	for _, r := range text {
		switch properties, _ := bidi.LookupRune(r); properties.Class() {
		case bidi.L:
			return false
		case bidi.R, bidi.AL:
			return true
		}
	}
	return false
}
