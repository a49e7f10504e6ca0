package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

// Any file is refused or has items with ids that can be printed, and a question in JSON Lines or an array comes back as it went in.
func FuzzBatch(f *testing.F) {
	f.Add("Title\n\n{\"id\":7,\"query\":\"Why?\"}\n{")
	f.Add("id;question\n1;Why?")
	f.Fuzz(func(t *testing.T, text string) {
		lines, err := splitLines("batch", text)
		if (err == nil) == (len(lines) == 0) {
			t.Errorf("%q gave %d items and %v", text, len(lines), err)
		}
		for _, line := range lines {
			if !json.Valid(line.id) {
				t.Errorf("%q has the id %s", text, line.id)
			}
		}
		if strings.TrimSpace(text) == "" || !utf8.ValidString(text) {
			return
		}
		item, _ := json.Marshal(map[string]string{"question": text})
		for _, form := range []string{"%s\n\n%s\n", "[%s,\n%s]"} {
			if lines, err = splitLines("batch", fmt.Sprintf(form, item, item)); len(lines) != 2 {
				t.Fatalf("%s twice gave %d items and %v", item, len(lines), err)
			}
			if got, err := lines[1].question(); got != text {
				t.Errorf("%s came back as %q, %v", item, got, err)
			}
		}
	})
}
