package model

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestProseIsTheSameHoweverItIsSplit(t *testing.T) {
	letters := rapid.SampledFrom([]rune("ab é橋🌉"))
	rapid.Check(t, func(t *rapid.T) {
		text, stop := rapid.StringOf(letters).Draw(t, "text"), rapid.StringOfN(letters, 1, 3, -1).Draw(t, "stop")
		heard := ""
		prose := NewProse(Request{Prefix: stop, Stop: []string{stop}, OnToken: func(token Token) {
			if heard += token.Text; !utf8.ValidString(token.Text) {
				t.Fatalf("heard part of a character: %q", token.Text)
			}
		}})
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
			if prose.Add(Token{Text: rest[:n]}) {
				break
			}
			rest = rest[n:]
		}
		want, _, _ := strings.Cut(text, stop)
		if got := prose.End(); got != stop+want || heard != got {
			t.Fatalf("got %q and heard %q, want %q", got, heard, stop+want)
		}
	})
}
