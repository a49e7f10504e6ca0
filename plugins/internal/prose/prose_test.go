package prose_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/fieldnote-go/fieldnote/plugins/internal/prose"
	"github.com/fieldnote-go/fieldnote/sdk"
)

func TestMarkdown(t *testing.T) {
	long := strings.Repeat("word ", 40) + "end."
	for text, want := range map[string][]string{ // the title, then section>text
		"# A\n\nOne.\n\nTwo.\n## B ##\nThree.\n## C#\nFour.":    {"A", ">One.\n\nTwo.", "B>Three.", "C#>Four."},
		"---\nTitle: 'It''s'\ntags: [a\n---\n# Other\nOne.":     {"It's", "Other>One."},
		"---\ntitle: Ice: a history\n---\nOne.":                 {"Ice: a history", ">One."},
		"Peaks\n\na: 1; b: 2\n\na: 3; b: 4\n\nEnd.":             {"", ">Peaks", ">a: 1; b: 2", ">a: 3; b: 4", ">End."},
		"---\ntitle: 1984\n---\nOne.":                           {"1984", ">One."},
		"+++\ntitle = \"Ice\"\n+++\nOne.":                       {"Ice", ">One."},
		"---\nJust some prose.\n\n---\nMore.":                   {"", ">Just some prose.", ">More."},
		"A\n===\nOne.\n\nB\n---\nTwo.\n\n<!-- note -->\nThree.": {"A", ">One.", "B>Two.", "B>Three."},
		"```sh\n# a comment\n```\n#hashtag\n\n    # code":       {"", ">```sh\n# a comment\n```\n#hashtag\n\n    # code"},
		long + "\n\n" + long + "\n \t\nShort.":                  {"", ">" + long, ">" + long + "\n \t\nShort."},
	} {
		title, passages := prose.Markdown(text)
		got := []string{title}
		for _, p := range passages {
			got = append(got, p.Section+">"+p.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestLongParagraphsAreCutAtTheBestBreak(t *testing.T) {
	for unit, end := range map[string]string{
		"Dr. Ames met J. R. Bell of the U.S. Navy on Jan. 5, e.g. at\nnoon, and left. ": "left.",
		"海獭在睡觉的时候会手牵着手，以免漂走。":                                                           "。",
		"| a row | of a table |\n": "table |",
		"lengthy ":                 "lengthy",
	} {
		passages := prose.Plain(strings.Repeat(unit, 400))
		for _, p := range passages {
			if !strings.HasSuffix(p.Text, end) || len(p.Text) < 500 {
				t.Fatalf("a passage of %d bytes ends %q", len(p.Text), p.Text[max(0, len(p.Text)-30):])
			}
		}
	}
}

func TestSectionsCrossPages(t *testing.T) {
	title, passages := prose.Pages(sdk.Document{Pages: []sdk.Page{{Number: 1, Text: "# A\nOne.\n## B"}, {Number: 2, Text: "Two."}}})
	if p := passages[1]; fmt.Sprint(title, p.Section, p.Page, p.Offset) != "AB2 0" {
		t.Errorf("%q, %+v", title, passages)
	}
}

func TestATableOfContentsIsInNoPassage(t *testing.T) {
	const contents = "| | 1 Snow | 2 |\n| 1.1 | Firn … | 2 |\n| 1.2 | Drift … 6 | |\n\nIce … 9\n\nRock … 9\n\nWater … 14\n\nPrinted in 1998"
	prices := strings.Replace(contents, "Rock … 9", "Rock … 3", 1)
	for text, want := range map[string]string{contents: "Printed in 1998", prices: prices} {
		if _, got := prose.Pages(sdk.Document{Pages: []sdk.Page{{Text: text}}}); len(got) != 1 || got[0].Text != want {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

// checkSpans requires bounded, verbatim passages in order, and that plain text loses only space.
func checkSpans(t rapid.TB, text string) {
	_, markdown := prose.Markdown(text)
	var kept strings.Builder
	for i, passages := range [][]sdk.Passage{prose.Plain(text), markdown} {
		end := 0
		for _, p := range passages {
			if p.Offset < end || p.Text == "" || len(p.Text) > 1200 || !strings.HasPrefix(text[p.Offset:], p.Text) || !utf8.ValidString(p.Text) {
				t.Fatalf("bad passage %+v", p)
			}
			if end = p.Offset + len(p.Text); i == 0 {
				kept.WriteString(p.Text)
			}
		}
	}
	if strings.Join(strings.Fields(kept.String()), "") != strings.Join(strings.Fields(text), "") {
		t.Fatalf("text was lost")
	}
}

func TestPassagesAreVerbatim(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"\n", "\n\n", " ", "\u00a0", "# ", "```", "---", "===", "title: x", "Word. ", "。", strings.Repeat("語", 300), strings.Repeat(" ", 700),
	})
	rapid.Check(t, func(t *rapid.T) { checkSpans(t, strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")) })
}

func FuzzMarkdown(f *testing.F) {
	f.Add("---\ntitle: A\n---\n# B\n\nText.\n\nC\n--\n```\n# d\n```\n")
	f.Fuzz(func(t *testing.T, text string) { checkSpans(t, strings.ToValidUTF8(text, "?")) })
}
