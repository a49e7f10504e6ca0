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
	var cells records.Rows // of all sheets, which share the limits
	for i, name := range book.GetSheetList() {
		rows, err := readRows(book, name, &cells)
		if err != nil {
			return nil, err
		}
		fillMerged(book, name, rows)
		var page markup.Page
		if len(rows) > 0 {
			page.Heading(2, name)
		}
		if err := records.Write(&page, rows); err != nil {
			return nil, err
		}
		pages = append(pages, sdk.Page{Number: i + 1, Text: page.String()})
	}
	return pages, nil
}

// readRows returns a sheet's rows by their numbers, and counts those with cells in all.
func readRows(book *excelize.File, sheet string, all *records.Rows) (rows [][]string, err error) {
	each, err := book.Rows(sheet)
	if err != nil {
		return nil, err
	}
	defer each.Close()
	for number := 0; each.Next(); number++ {
		row, err := each.Columns()
		if err == nil && len(row) > 0 {
			err = all.Add(row)
			rows = append(append(rows, make([][]string, number-len(rows))...), row)
		}
		if err != nil {
			return nil, err
		}
	}
	return rows, each.Error()
}

// fillMerged repeats a cell that is merged downwards in each of its rows, as it belongs to them all.
func fillMerged(book *excelize.File, sheet string, rows [][]string) {
	const mostRows = 20_000 // finding merges loads the whole sheet again; sheets this long are exports, which have none
	const widest = 256      // columns that a row is padded to, which bounds the memory
	if len(rows) == 0 || len(rows) > mostRows {
		return
	}
	merges, _ := book.GetMergeCells(sheet, true)
	for _, m := range merges {
		column, top, _ := excelize.CellNameToCoordinates(m.GetStartAxis())
		_, bottom, _ := excelize.CellNameToCoordinates(m.GetEndAxis())
		for row := top; top > 0 && row < min(bottom, len(rows)); row++ {
			// A row ends with its last value, which may be short of the merged column.
			if n := len(rows[row]); n > 0 && n < column && column <= widest {
				rows[row] = append(rows[row], make([]string, column-n)...)
			}
			if column <= min(len(rows[top-1]), len(rows[row])) {
				rows[row][column-1] = rows[top-1][column-1]
			}
		}
	}
}
