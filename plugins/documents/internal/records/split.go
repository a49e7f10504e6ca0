package records

import (
	"encoding/csv"
	"strings"

	"github.com/fieldnote-go/fieldnote/plugins/documents/internal/markup"
)

// Text writes a file of separated values as records.
func Text(values string) (string, error) {
	rows, err := split(values)
	if err != nil {
		return "", err
	}
	var page markup.Page
	if err := Write(&page, rows); err != nil {
		return "", err
	}
	return page.String(), nil
}

// split parses separated values, with whichever separator cuts the most rows alike.
func split(text string) ([][]string, error) {
	if first, rest, _ := strings.Cut(text, "\n"); len(first) == 5 && strings.HasPrefix(first, "sep=") { // Excel's hint
		return parse(rest, rune(first[4]))
	}
	best, most := ',', 0
	// A comma comes last, as other separators are chosen where the cells hold commas.
	for _, separator := range "\t;|," {
		widths := map[int]int{}
		sample, _ := parse(text[:min(len(text), 64<<10)], separator)
		for _, row := range sample {
			if widths[len(row)]++; len(row) > 1 && widths[len(row)] > most {
				best, most = separator, widths[len(row)]
			}
		}
	}
	return parse(text, best)
}

// parse keeps blank lines, as empty rows.
func parse(text string, separator rune) ([][]string, error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	var rows Rows
	for {
		blank := strings.HasPrefix(text[r.InputOffset():], "\n")
		row, err := r.Read()
		if err != nil { // with these options, only the end, or a separator that cannot be one
			return rows.All, nil
		}
		if blank {
			rows.All = append(rows.All, nil)
		}
		if err := rows.Add(row); err != nil {
			return rows.All, err
		}
	}
}
