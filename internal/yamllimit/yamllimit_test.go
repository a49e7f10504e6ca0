package yamllimit

import (
	"strings"
	"testing"
)

func TestOnlyWhatIsCostlyToParseIsRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		strings.Repeat("x", maxBytes+1):                true,
		strings.Repeat("[", 1000):                      true,
		strings.Repeat("- ", 1000):                     true,
		strings.Repeat("? ", 1000):                     true,
		strings.Repeat("k: 1\n", 20_000):               true,
		strings.Repeat("k", 1000) + ": [a, b]":         true,
		"s: |\n" + strings.Repeat("  [- x:\n", 5e4):    false,
		"[" + strings.Repeat(`{"k":[1]},`, 1000) + "]": false,
	} {
		if err := Check(text); (err != nil) != refused {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}
