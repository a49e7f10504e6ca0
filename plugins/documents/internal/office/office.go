// Package office reads Word, PowerPoint and Excel files from their own markup. MuPDF reflows them into pages of its
// own, which merges slides and loses the shape of rows.
package office

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/markup"
	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/records"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// Read returns the text of a DOCX, PPTX or XLSX file.
func Read(data []byte, mediaType, password string) ([]sdk.Page, error) {
	if filetype.IsLockedOffice(data) {
		// All three are encrypted alike. A wrong password gives noise.
		plain, err := excelize.Decrypt(data, &excelize.Options{Password: password})
		if err != nil || !bytes.HasPrefix(plain, []byte("PK\x03\x04")) {
			return nil, sdk.ErrPassword
		}
		if mediaType, err = filetype.Detect("", plain); err != nil {
			return nil, err
		}
		data = plain
	}
	pages, err := read(data, mediaType)
	if err != nil && !errors.Is(err, records.ErrTooLarge) && !errors.Is(err, errTooLong) {
		return nil, fmt.Errorf("the file is damaged (%w); open it in its own program and save it again", err)
	}
	return pages, err
}

func read(data []byte, mediaType string) ([]sdk.Page, error) {
	if mediaType == filetype.XLSX {
		return sheets(data)
	}
	parts, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	main, err := related(parts, "", "officeDocument")
	if err != nil || len(main) == 0 {
		return nil, errors.New("it has no main part")
	}
	if mediaType == filetype.PPTX {
		return slides(parts, main[0].Target)
	}
	return words(parts, main[0].Target)
}

// A node is an element. Names are compared without their namespace, so the strict and transitional dialects both read.
type node struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []node     `xml:",any"`
}

// longestPart bounds one file of markup, which is parsed far more slowly than it is unpacked.
const longestPart = 64 << 20

var errTooLong = fmt.Errorf("its text and formatting are over the limit of %d MB; split it", longestPart>>20)

// each decodes, one at a time, a part's outermost elements of the given names.
func each(parts fs.FS, part string, visit func(node), names ...string) error {
	f, err := parts.Open(part)
	if err != nil {
		return err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > longestPart {
		return errTooLong
	}
	for in := xml.NewDecoder(f); err == nil; {
		var token xml.Token
		token, err = in.Token()
		if start, ok := token.(xml.StartElement); ok && unseen[start.Name.Local] {
			err = in.Skip()
		} else if ok && slices.Contains(names, start.Name.Local) {
			var n node
			if err = in.DecodeElement(&n, &start); err == nil {
				visit(n)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// unseen elements hold what a reader does not see: deleted and moved text, a second copy for old programs, tab stops.
var unseen = map[string]bool{"del": true, "moveFrom": true, "Fallback": true, "pPrChange": true, "tabs": true, "tabLst": true}

func (n node) attr(name string) string {
	for _, a := range slices.Backward(n.Attrs) { // r:id follows id
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// all returns the outermost descendants with a name.
func (n node) all(name string) (found []node) {
	for _, child := range n.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		} else if !unseen[child.XMLName.Local] {
			found = append(found, child.all(name)...)
		}
	}
	return found
}

// child follows a path of direct children, and gives an empty node where there is none.
func (n node) child(path ...string) node {
	for _, name := range path {
		i := slices.IndexFunc(n.Children, func(c node) bool { return c.XMLName.Local == name })
		if i < 0 {
			return node{}
		}
		n = n.Children[i]
	}
	return n
}

func (n node) exists() bool { return n.XMLName.Local != "" }

func (n node) text() string {
	var text strings.Builder
	n.write(&text)
	return text.String()
}

func (n node) write(text *strings.Builder) {
	name := n.XMLName.Local
	switch {
	case unseen[name]:
		return
	case name == "r" && isRaised(n.child("rPr")):
		text.WriteString(strings.Map(markup.Raise, n.child("t").Text))
		if n.child("t").exists() {
			return
		}
	case name == "t":
		text.WriteString(n.Text)
	case name == "noBreakHyphen":
		text.WriteByte('-')
	case name == "tab", name == "br", name == "cr", name == "p":
		text.WriteByte(' ')
	}
	for _, child := range n.Children {
		child.write(text)
	}
	if name == "p" { // of a text box, inside another
		text.WriteByte(' ')
	}
}

func isRaised(style node) bool {
	baseline := style.attr("baseline")
	return style.child("vertAlign").attr("val") == "superscript" || baseline != "" && baseline != "0" && baseline[0] != '-'
}

// grid returns a table's cells. One that spans columns is followed by blanks.
func (n node) grid() (rows [][]string) {
	const widest = 63 // Word's own limit
	for _, tr := range n.all("tr") {
		var row []string
		for _, tc := range tr.all("tc") {
			span, _ := strconv.Atoi(tc.child("tcPr", "gridSpan").attr("val"))
			row = append(append(row, tc.text()), make([]string, min(max(span, 1), widest)-1)...)
		}
		rows = append(rows, row)
	}
	return rows
}

type relation struct{ ID, Target string }

// related lists the parts of one kind that a part refers to. The empty part is the package.
func related(parts fs.FS, part, kind string) (found []relation, err error) {
	dir, name := path.Split(part)
	err = each(parts, dir+"_rels/"+name+".rels", func(n node) {
		target, absolute := strings.CutPrefix(n.attr("Target"), "/")
		if !absolute {
			target = path.Join(dir, target)
		}
		if path.Base(n.attr("Type")) == kind {
			found = append(found, relation{n.attr("Id"), target})
		}
	}, "Relationship")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return found, err
}

// eachRelated is each, over every part of one kind that a part refers to.
func eachRelated(parts fs.FS, part, kind string, visit func(node), names ...string) error {
	targets, err := related(parts, part, kind)
	for _, r := range targets {
		err = cmp.Or(err, each(parts, r.Target, visit, names...))
	}
	return err
}
