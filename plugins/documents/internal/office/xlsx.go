package office

import (
	"bytes"

	"github.com/xuri/excelize/v2"

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/markup"
	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/records"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// sheets makes a page of each sheet. Cells read as they are shown, but dates in the reader's local form become ISO.
func sheets(data []byte) ([]sdk.Page, error) {
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		ShortDatePattern:  "yyyy-mm-dd",
		UnzipXMLSizeLimit: 512 << 20, // or it would leave the cells in a temporary file
	})
	if err != nil {
		return nil, err
	}
	defer book.Close()
	var pages []sdk.Page
	for i, name := range book.GetSheetList() {
		rows, err := book.GetRows(name)
		if err != nil {
			return nil, err
		}
		var page markup.Page
		if len(rows) > 0 {
			page.Heading(2, name)
			records.Write(&page, rows)
		}
		pages = append(pages, sdk.Page{Number: i + 1, Text: page.String()})
	}
	return pages, nil
}
