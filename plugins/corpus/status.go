package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/sdk"
)

const mostNotes = 20

var errEmpty = errors.New("has nothing to search")

// describe names no file, title or question: the planner reads it, and its outline may become web queries.
func (f *folder) describe(w *walk) (sdk.Status, error) {
	status := sdk.Status{Public: true, Notes: w.notes}
	counts := map[kind]int{}
	for _, it := range w.items {
		e, indexed := w.known[it.key]
		if !indexed {
			status.Notes = append(status.Notes, f.failures[it.key].note)
		}
		for _, note := range e.Notes {
			status.Notes = append(status.Notes, it.name+": "+note)
		}
		if e.Passages > 0 {
			counts[e.Kind]++
			status.Public = status.Public && !e.Private
		}
	}
	if more := len(status.Notes) - mostNotes; more > 1 {
		status.Notes = append(status.Notes[:mostNotes], fmt.Sprintf("%d more files were skipped or read in part", more))
	}
	if len(counts) == 0 {
		why := ""
		if len(status.Notes) > 0 {
			why = " (" + strings.Join(status.Notes, "; ") + ")"
		}
		return sdk.Status{}, fmt.Errorf("the corpus folder %s %w%s; add Markdown, text, PDF, HTML or Office files, or name another folder",
			f.path, errEmpty, why)
	}
	status.Holds = fmt.Sprintf("%s in the folder %s", tally(counts), filepath.Base(f.path))
	return status, nil
}

// tally reads like "12 Markdown files, 1 PDF file, the evidence of 3 past briefs".
func tally(counts map[kind]int) string {
	var parts []string
	for _, k := range mostFirst(counts) {
		part := fmt.Sprintf("%d %s file", counts[k], k)
		if k == briefKind {
			part = fmt.Sprintf("the evidence of %d past brief", counts[k])
		}
		if counts[k] != 1 {
			part += "s"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func mostFirst[K ~string](counts map[K]int) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}
