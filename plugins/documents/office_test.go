package documents

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// relations takes pairs of kind and target, and gives them the ids r0, r1 and so on.
func relations(pairs ...string) string {
	var out strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		fmt.Fprintf(&out, `<Relationship Id="r%d" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/%s" Target="%s"/>`, i/2, pairs[i], pairs[i+1])
	}
	return "<Relationships>" + out.String() + "</Relationships>"
}

func para(text string) string { return "<p><r><t>" + text + "</t></r></p>" }

func docxOf(t testing.TB, body string) []byte {
	return zipOf(t, map[string]string{
		"_rels/.rels":                  relations("officeDocument", "/word/document.xml"),
		"word/_rels/document.xml.rels": relations("styles", "styles.xml", "footnotes", "footnotes.xml"),
		"word/styles.xml":              `<styles><style styleId="berschrift1"><name val="heading 1"/></style></styles>`,
		"word/footnotes.xml":           `<footnotes><footnote id="2">` + para("By the 1931 survey.") + `</footnote></footnotes>`,
		"word/document.xml":            "<document><body>" + body + "</body></document>",
	})
}

var wordBody = `<p><pPr><pStyle val="berschrift1"/></pPr><r><t>Gletscher</t></r></p>` +
	`<p><r><t>It holds </t></r><del><r><delText>no</delText><t>no</t></r></del><ins><r><t>10</t></r></ins>` +
	`<r><rPr><vertAlign val="superscript"/></rPr><t>9</t></r><r><tab/><t>ton</t></r><r><t>nes.</t><footnoteReference id="2"/></r></p>` +
	`<p><r><AlternateContent><Choice>` + para("In a box.") + `</Choice><Fallback>` + para("In a box.") + `</Fallback></AlternateContent></r></p>` +
	`<tbl><tr><tc><tcPr><gridSpan val="2"/></tcPr>` + para("Peak") + `</tc><tc>` + para("Height") + `</tc></tr>` +
	`<tr><tc>` + para("Dom") + `</tc><tc>` + para("north") + para("top") + `</tc><tc>` + para("4545") + `</tc></tr></tbl>`

func TestWordKeepsHeadingsNotesAndTables(t *testing.T) {
	wantText(t, "a.docx", docxOf(t, wordBody),
		"## Gletscher\n\nIt holds 10⁹ tonnes.\n\nBy the 1931 survey.\n\nIn a box.\n\n| Peak | | Height |\n| Dom | north top | 4545 |")
	_, err := newHost(t).Extract(sdk.File{Name: "torn.docx", Data: docxOf(t, para("One")+"<p><r>")})
	wantError(t, err, "torn.docx", "damaged")
	_, err = newHost(t).Extract(sdk.File{Name: "long.docx", Data: docxOf(t, strings.Repeat("<p/>", 16<<20))})
	wantError(t, err, "long.docx", "over the limit of 64 MB")
}

func TestEachSlideIsAPageInTheOrderOfTheShow(t *testing.T) {
	shape := func(role, text string) string {
		return `<sp><nvSpPr><nvPr><ph type="` + role + `"/></nvPr></nvSpPr>` + para(text) + `</sp>`
	}
	wantText(t, "a.pptx", zipOf(t, map[string]string{
		"_rels/.rels":                      relations("officeDocument", "ppt/presentation.xml"),
		"ppt/_rels/presentation.xml.rels":  relations("slide", "slides/slide1.xml", "slide", "slides/slide2.xml"),
		"ppt/presentation.xml":             `<presentation xmlns:r="r"><sldId id="256" r:id="r1"/><sldId id="257" r:id="r0"/></presentation>`,
		"ppt/slides/slide1.xml":            "<sld>" + shape("body", "Down 12%") + shape("title", "Snowfall") + shape("sldNum", "2") + "</sld>",
		"ppt/slides/slide2.xml":            "<sld>" + shape("ctrTitle", "Winter report") + "</sld>",
		"ppt/slides/_rels/slide1.xml.rels": relations("notesSlide", "../notes.xml", "chart", "../chart.xml"),
		"ppt/notes.xml":                    "<notes>" + shape("body", "Mention the dry March.") + "</notes>",
		"ppt/chart.xml":                    `<ser><tx><v>Depth</v></tx><cat><pt idx="0"><v>March</v></pt></cat><val><pt idx="0"><v>35</v></pt></val></ser>`,
	}), "Winter report\f## Snowfall\n\nDown 12%\n\n| Depth | March | 35 |\n\nMention the dry March.")
}

func workbook(t *testing.T, password string) []byte {
	book := excelize.NewFile()
	date, err := book.NewStyle(&excelize.Style{NumFmt: 14})
	_, added := book.NewSheet("Empty")
	must(t, errors.Join(err, added, book.SetSheetName("Sheet1", "Climbs"),
		book.SetCellStr("Climbs", "A1", "First ascents"),
		book.SetSheetRow("Climbs", "B3", &[]any{"Peak", "Height", "Date"}),
		book.SetSheetRow("Climbs", "B4", &[]any{"Dom", 4545, time.Date(1958, 9, 11, 0, 0, 0, 0, time.UTC)}),
		book.SetSheetRow("Climbs", "B6", &[]any{"Eiger", nil, "unknown"}),
		book.SetSheetRow("Climbs", "C7", &[]any{3967}), book.MergeCell("Climbs", "B6", "B7"),
		book.SetCellStyle("Climbs", "D4", "D4", date)))
	var out bytes.Buffer
	must(t, book.Write(&out, excelize.Options{Password: password}))
	return out.Bytes()
}

const climbs = "## Climbs\n\nFirst ascents\n\nPeak | Height | Date\n\nPeak: Dom; Height: 4545; Date: 1958-09-11\n\nPeak: Eiger; Date: unknown\n\nPeak: Eiger; Height: 3967\f"

func TestSpreadsheetRowsNameTheirColumns(t *testing.T) {
	wantText(t, "a.xlsx", workbook(t, ""), climbs)
}

func TestAnEncryptedOfficeFileAsksForItsPassword(t *testing.T) {
	h, file := newHost(t), sdk.File{Name: "a.xlsx", Data: workbook(t, "edelweiss")}
	if _, err := h.Extract(file); !errors.Is(err, sdk.ErrPassword) {
		t.Errorf("without a password: %v", err)
	}
	file.Password = "edelweiss"
	if doc, err := h.Extract(file); textOf(doc) != climbs {
		t.Errorf("%+v, %v", doc, err)
	}
}

func TestTextFormats(t *testing.T) {
	wantText(t, "a.TXT", []byte("Caf\xe9\r\n\r\nclosed"), "Café\n\nclosed")
	wantText(t, "a.csv", []byte("\xff\xfea\x00\t\x00b\x00\r\x00\n\x001\x00\t\x002\x00"), "a | b\n\na: 1; b: 2")
	doc, err := newHost(t).Extract(sdk.File{Name: "a.html", Data: []byte("<title>Huts</title><script>x()</script><p>Forty&nbsp;beds")})
	if doc.Title != "Huts" || strings.Join(strings.Fields(textOf(doc)), " ") != "Forty beds" {
		t.Errorf("%+v, %v", doc, err)
	}
	_, err = newHost(t).Extract(sdk.File{Name: "blank.txt", Data: []byte(" \n")})
	wantError(t, err, "blank.txt", "no text")
}

func FuzzWordMarkup(f *testing.F) {
	f.Add(wordBody)
	f.Fuzz(func(t *testing.T, body string) {
		if doc, err := extract(t.Context(), sdk.File{Name: "a.docx", Data: docxOf(t, body)}); err == nil && textOf(doc) == "" {
			t.Error("no text and no reason")
		}
	})
}

func TestACellMergedDownTheLastColumnBelongsToEachRow(t *testing.T) {
	book := excelize.NewFile()
	var out bytes.Buffer
	must(t, errors.Join(
		book.SetSheetRow("Sheet1", "A1", &[]any{"Peak", "Height", "Canton"}),
		book.SetSheetRow("Sheet1", "A2", &[]any{"Dom", 4545, "Valais"}),
		book.SetSheetRow("Sheet1", "A3", &[]any{"Weisshorn", 4506}),
		book.MergeCell("Sheet1", "C2", "C3"), book.Write(&out)))
	wantText(t, "a.xlsx", out.Bytes(),
		"## Sheet1\n\nPeak | Height | Canton\n\nPeak: Dom; Height: 4545; Canton: Valais\n\nPeak: Weisshorn; Height: 4506; Canton: Valais")
}
