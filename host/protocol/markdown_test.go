package protocol

import (
	"bytes"
	"html"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"pgregory.net/rapid"
)

func TestEscapedTextRendersAsItself(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "b_c", " ", "_", "*", "[1]", "![x](y)", "<b>", "`", "#", "1.", "1)", "-", ">", "&amp;", "\\", "\x1b", "\n", "é", "="})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "") + " end"
		var page bytes.Buffer
		if err := goldmark.Convert([]byte(Escape(text)), &page); err != nil {
			t.Fatal(err)
		}
		if want := "<p>" + html.EscapeString(OneLine(text)) + "</p>\n"; page.String() != want {
			t.Fatalf("%q renders as %q, want %q", Escape(text), page.String(), want)
		}
	})
}

func TestMarkdown(t *testing.T) {
	got := Markdown([]Sentence{
		{Text: "One [7].", Citations: []int{1, 2}, Block: Paragraph},
		{Text: "Two.", Citations: []int{1}, Check: Unchecked},
		{Text: "Three.", Heading: "List", Block: Item},
		{Text: "Four.", Block: Item},
	})
	if want := "One \\[7\\]. [1][2] Two. [1] *(unchecked)*\n\n## List\n\n- Three.\n- Four."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
