// Package records writes a sheet of cells so that each row can be found and quoted alone: "Peak: Dom; Height: 4545".
package records

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/markup"
)

// Write adds rows to a page. Rows above the header, and all rows of a sheet without one, keep bars between their cells.
// It trims the cells in place.
func Write(page *markup.Page, rows [][]string) error {
	for _, row := range rows {
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
	}
	for _, table := range tables(rows) {
		at := headerOf(table)
		names, last := columnNames(table, at)
		for i, row := range table {
			switch {
			case at < 0 || i <= last:
				page.Paragraph(strings.Join(slices.DeleteFunc(slices.Clone(row), isBlank), " | "))
			case !slices.Equal(row, table[at]): // a header repeated for printing
				page.Paragraph(record(names, row))
			}
			if page.Size() > mostText { // each row repeats the header
				return overLimit(mostText>>20, "MB of text")
			}
		}
	}
	return nil
}

func isBlank(cell string) bool { return cell == "" }

func filled(row []string) (n int) {
	for _, cell := range row {
		if cell != "" {
			n++
		}
	}
	return n
}

func cellAt(row []string, column int) string {
	if column < len(row) {
		return row[column]
	}
	return ""
}

func record(header, row []string) string {
	var fields []string
	several := filled(row) > 1
	for i, cell := range row {
		if name := strings.TrimSuffix(cellAt(header, i), ":"); cell != "" && name != "" && several {
			fields = append(fields, name+": "+cell)
		} else if cell != "" {
			fields = append(fields, cell)
		}
	}
	return strings.Join(fields, "; ")
}

// tables drops empty rows, and starts a new table where a gap is followed by names above numbers.
func tables(rows [][]string) [][][]string {
	all := [][][]string{nil}
	gap := false
	for i, row := range rows {
		last := &all[len(all)-1]
		if filled(row) == 0 {
			gap = true
			continue
		}
		if gap && len(*last) > 1 && i+1 < len(rows) && namesNumbers(row, rows[i+1]) && !slices.Equal(row, (*last)[0]) {
			all = append(all, [][]string{row})
		} else {
			*last = append(*last, row)
		}
		gap = gap && filled(row) == 1 // a caption may come between
	}
	return all
}

func namesNumbers(row, next []string) bool {
	for i, cell := range next {
		if name := cellAt(row, i); isValue(cell) && len(name) > 3 && !isValue(name) {
			return filled(row) > 1 && !slices.ContainsFunc(row, isValue)
		}
	}
	return false
}

// headerOf finds the first row that reaches across the table, under any title. It is the header unless it holds values.
func headerOf(table [][]string) int {
	var uses []int // of each column, by rows with several cells
	wide := 0
	for _, row := range table {
		if filled(row) < 2 {
			continue
		}
		wide++
		uses = append(uses, make([]int, max(0, len(row)-len(uses)))...)
		for i, cell := range row {
			if cell != "" {
				uses[i]++
			}
		}
	}
	common := func(n int) bool { return n*3 > wide }
	corner := slices.IndexFunc(uses, common) // may be blank above the rows' names
	at := slices.IndexFunc(table, func(row []string) bool {
		for i, n := range uses {
			if i > corner && common(n) && cellAt(row, i) == "" {
				return false
			}
		}
		return filled(row) > 1
	})
	if at < 0 || slices.ContainsFunc(table[at], isValue) && !isYears(table[at]) {
		return -1
	}
	return at
}

// columnNames returns the header's names, and the index of its last row. The row below is part of it if it holds
// units, or tells apart columns that the header names alike.
func columnNames(table [][]string, at int) (names []string, last int) {
	if at < 0 {
		return nil, at
	}
	names = slices.Clone(table[at])
	if at+2 >= len(table) || slices.ContainsFunc(table[at+1], isValue) || !slices.ContainsFunc(table[at+2], isValue) {
		return names, at
	}
	below := table[at+1]
	isNone := func(cell string) bool { return cell == "" || cell == "-" }
	units := isNone(below[0]) && !slices.ContainsFunc(below, func(cell string) bool { return len(cell) > 8 })
	grouped := filled(slices.Compact(slices.Clone(names))) < filled(names) && filled(below) >= filled(names)
	if !units && !grouped {
		return names, at
	}
	for i := range names {
		if cell := cellAt(below, i); !isNone(cell) {
			names[i] = strings.TrimSpace(names[i] + " (" + strings.Trim(cell, "()[]") + ")")
		}
	}
	return names, at + 1
}

// isValue is true of numbers, amounts, dates and times.
func isValue(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsDigit) && !strings.ContainsFunc(cell, unicode.IsLetter)
}

// isYears is true of a header such as "Country, 2019, 2020": its values are two or more years, a few apart.
func isYears(row []string) bool {
	var years []int
	for _, cell := range row {
		if !isValue(cell) {
			continue
		}
		year, _ := strconv.Atoi(cell)
		if n := len(years); year < 1800 || year > 2200 || n > 0 && (year == years[n-1] || max(year-years[n-1], years[n-1]-year) > 10) {
			return false
		}
		years = append(years, year)
	}
	return len(years) > 1
}
