package library

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func TestTheAnswerComesFirstThenSourcesThenMarks(t *testing.T) {
	r := record("When was it lit?")
	r.Sentences = append(r.Sentences, protocol.Sentence{Text: "That is 150 years ago.", Citations: []int{1}, Check: protocol.Unchecked})
	r.Evidence[0].Quote, r.Evidence[0].Page = "It was lit\nin 1874.[12]", 3
	r.Marks = []protocol.Mark{{Kind: protocol.MarkSingleSource, Text: "One source."}}
	r.Models.Remote = true
	want := `The lamp was lit in 1874. [1] That is 150 years ago. [1] *(unchecked)*

## Sources

[1] Lamps, page 3 · <file:///notes/lamps.md>

> It was lit in 1874.\[12\]

## Notes

- One source.
- Written by small, a remote model.
- A sentence marked as unchecked could not be compared with its source; read the passage that it cites.
`
	equal(t, Markdown(r), want)
	equal(t, Report(r), "# When was it lit?\n\n*Ask · quick · written by small, a remote model*\n\n"+want)
}

// inert fails if Markdown holds anything that a viewer would fetch or run, or a link that hides its address.
func inert(t interface{ Errorf(string, ...any) }, markdown string) {
	document := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Footnote)).Parser().Parse(text.NewReader([]byte(markdown)))
	_ = ast.Walk(document, func(n ast.Node, _ bool) (ast.WalkStatus, error) {
		link, isLink := n.(*ast.AutoLink)
		if isLink && Link(string(link.URL([]byte(markdown)))) == "" || slices.Contains([]ast.NodeKind{ast.KindImage, ast.KindLink, ast.KindRawHTML, ast.KindHTMLBlock}, n.Kind()) {
			t.Errorf("%s in:\n%s", n.Kind(), markdown)
		}
		return ast.WalkContinue, nil
	})
	if strings.Contains(markdown, "\x1b") {
		t.Errorf("a terminal escape in %q", markdown)
	}
}

func TestPromise20StoredMarkdownFetchesNothing(t *testing.T) {
	pieces := []string{
		"![a](http://a.test/x)", "![a][r]", "\n\n[r]: http://a.test/x\n", `<img src="http://a.test/x">`, "<script>", "[7]", "[^7]", "javascript:a()",
		"http://a.test/", "file:///", "!", ":", "(http://a.test)", ">", "<", `\`, "`", " ", "\n", "\x1b[2J", "a",
	}
	hostile := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 5), func(s []string) string { return strings.Join(s, "") })
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return hostile.Draw(t, "text") }
		r := protocol.Record{
			Status: protocol.Settled, Question: draw(), Reading: draw(), Answer: draw(), Models: protocol.Models{LLM: draw()}, Marks: []protocol.Mark{{Text: draw()}},
			Evidence:  []protocol.Evidence{{N: 1, Title: draw(), URI: draw(), Quote: draw(), Via: draw()}},
			Inquiries: []protocol.Inquiry{{Line: draw(), Reason: draw(), Findings: "[1]", Steps: []protocol.Step{{Input: draw(), Error: draw()}}}},
		}
		for range rapid.IntRange(0, 2).Draw(t, "sentences") {
			r.Sentences = append(r.Sentences, protocol.Sentence{Text: draw(), Heading: draw(), Citations: []int{1}})
		}
		for _, markdown := range []string{Report(r), annexure(r, 0)} {
			inert(t, markdown)
			if regexp.MustCompile(`\[7\]`).MatchString(markdown) {
				t.Errorf("a source's number became a marker:\n%s", markdown)
			}
		}
	})
}
