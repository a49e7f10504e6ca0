package research

import (
	"encoding/json"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A plan gives its own lines and no others, whatever they say and wherever it is cut short.
func FuzzPlan(f *testing.F) {
	f.Add(`{"text":"a reading"}`, `Tolls "} {`, `\`, uint(70))
	f.Fuzz(func(t *testing.T, reading, first, second string, cut uint) {
		if !utf8.ValidString(first) || !utf8.ValidString(second) {
			return
		}
		lines := []protocol.Line{{Text: first, Source: "web"}, {Text: second, Source: "any"}}
		written, _ := json.Marshal(plan{Readings: []string{reading}, Lines: lines})
		whole, partial := plannedLines(string(written)), plannedLines(string(written[:cut%uint(len(written))]))
		if !slices.Equal(whole, lines) || len(partial) > len(lines) || !slices.Equal(partial, lines[:len(partial)]) {
			t.Errorf("%s gave %+v, and cut short %+v", written, whole, partial)
		}
	})
}
