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
		fillMerged(book, name, rows)
		var page markup.Page
		if len(rows) > 0 {
			page.Heading(2, name)
			records.Write(&page, rows)
		}
		pages = append(pages, sdk.Page{Number: i + 1, Text: page.String()})
	}
	return pages, nil
}

// fillMerged repeats a cell that is merged downwards in each of its rows, as it belongs to them all.
func fillMerged(book *excelize.File, sheet string, rows [][]string) {
	const mostRows = 20_000 // finding merges loads the whole sheet again; sheets this long are exports, which have none
	if len(rows) == 0 || len(rows) > mostRows {
		return
	}
	merges, _ := book.GetMergeCells(sheet, true)
	for _, m := range merges {
		column, top, _ := excelize.CellNameToCoordinates(m.GetStartAxis())
		_, bottom, _ := excelize.CellNameToCoordinates(m.GetEndAxis())
		for row := top; top > 0 && row < min(bottom, len(rows)); row++ {
			if column <= min(len(rows[top-1]), len(rows[row])) {
				rows[row][column-1] = rows[top-1][column-1]
			}
		}
	}
}
