package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
)

func TestBlocksFollowTheSentences(t *testing.T) {
	blocks := Blocks([]protocol.Sentence{
		{Text: "a", Citations: []int{1, 9}}, {Text: "b"},
		{Text: "c", Heading: "H", Block: protocol.Item}, {Text: "d"}, {Text: "e", Block: protocol.Item},
		{Text: "f", Block: protocol.Paragraph},
	}, []protocol.Evidence{{N: 1}})
	var got []string
	for _, b := range blocks {
		shape := fmt.Sprint(b.Heading, " ", b.List)
		for _, item := range b.Items {
			shape += fmt.Sprint(" ", len(item))
		}
		got = append(got, shape)
	}
	if want := []string{" false 2", "H true 2 1", " false 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if chips := blocks[0].Items[0][0].Citations; chips[0].Evidence == nil || chips[1].Evidence != nil || chips[1].N != 9 {
		t.Errorf("a citation that cannot resolve should stay, without evidence: %+v", chips)
	}
}

func passageOf(sentence protocol.Sentence, quote string) Passage {
	return Citation{Evidence: &protocol.Evidence{Quote: quote}, sentence: sentence}.Passage()
}

func TestAPassageHighlightsWhatBearsTheSentenceOut(t *testing.T) {
	for _, c := range []struct{ claim, support, quote, want string }{
		{"It opened in 1966.", "opened in 1966", "It is long. It opened in 1966.", "opened in 1966"},
		{"The barrage has 24 turbines.", "of another quote", "It spans the river. Its 24 turbines turn both ways.", "Its 24 turbines turn both ways."},
		{"发电站于一九六六年开始运行。", "", "河流很长。这座发电站于一九六六年开始运行。", "这座发电站于一九六六年开始运行。"},
		{"Unrelated.", "", "It spans the river.", ""},
	} {
		if got := passageOf(protocol.Sentence{Text: c.claim, Support: c.support}, c.quote).Support; got != c.want {
			t.Errorf("%q: highlighted %q, want %q", c.claim, got, c.want)
		}
	}
}

func TestAPassageIsAlwaysTheWholeQuotation(t *testing.T) {
	words := rapid.StringOf(rapid.SampledFrom([]rune("aAb .İ。\n")))
	rapid.Check(t, func(t *rapid.T) {
		quote := words.Draw(t, "quote")
		p := passageOf(protocol.Sentence{Text: words.Draw(t, "claim"), Support: words.Draw(t, "support")}, quote)
		if strings.ReplaceAll(p.Before+p.Support+p.After, "\n", " ") != strings.ReplaceAll(quote, "\n", " ") {
			t.Fatalf("%+v is not %q", p, quote)
		}
	})
}

func TestPromise19OnlyWebAddressesBecomeLinks(t *testing.T) {
	for _, uri := range []string{"javascript:alert(1)", "JaVaScRiPt://a/%0aalert(1)", "data:text/html,x", "//example.org", "http:x", "file:///a", "https://a/\x1b"} {
		if link := Link(protocol.Evidence{URI: uri}); link != "" {
			t.Errorf("%q became the link %q", uri, link)
		}
	}
	if e := (protocol.Evidence{URI: "https://www.example.org/a?b=c", Page: 2}); Link(e) != e.URI || Where(e) != "example.org · page 2" {
		t.Errorf("link %q, from %q", Link(e), Where(e))
	}
}

func TestADraftShowsNoHandles(t *testing.T) {
	draft := Tokens{{Text: "One [1]"}, {Text: " [sic].\n\nTwo [e2, e3]. Three ["}, {Text: "4"}}
	if got := strings.Join(draft.Paragraphs(), "|"); got != "One [sic].|Two. Three" {
		t.Errorf("got %q", got)
	}
}

func TestEveryTextColourCanBeReadOnEveryGround(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		look := NewLook("", Colour(rapid.StringMatching(`|#[0-9a-f]{6}|#000000|#ffffff`).Draw(t, "accent")))
		for _, p := range []Palette{look.Light, look.Dark} {
			for _, ink := range []Colour{p.Ink, p.Quiet, p.Accent, p.Good, p.Caution, p.Bad} {
				for _, ground := range []Colour{p.Paper, p.Raised, p.Sunken, p.Highlight} {
					if ratio := ink.Contrast(ground); ratio < 4.5 {
						t.Fatalf("%s on %s is %.2f:1", ink, ground, ratio)
					}
				}
			}
		}
	})
	if ratio := Colour("#767676").Contrast("#ffffff"); ratio < 4.53 || ratio > 4.55 {
		t.Errorf("WCAG gives 4.54 for this grey on white, not %.2f", ratio)
	}
}

func TestACitationNamesItsAttachment(t *testing.T) {
	record := &protocol.Record{
		Attachments: []protocol.Attachment{{Name: "a.pdf", Digest: "sha256:a"}, {Name: "b.pdf", Digest: "sha256:b"}},
		Evidence: []protocol.Evidence{
			{N: 1, Title: "Tides", URI: "attachment://b/page/2", Page: 2, Digest: "sha256:b"},
			{N: 2, Title: "a.pdf", URI: "attachment://a/page/1", Page: 1, Digest: "sha256:a"},
		},
	}
	for i, want := range []string{"b.pdf · page 2", "Attachment · page 1"} {
		if got := Cards(record)[i].Citations[0].Where(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyAPageThatCanBeDrawnIsOffered(t *testing.T) {
	attached := []protocol.Attachment{{Digest: "a", MediaType: filetype.PDF}, {Digest: "b", MediaType: filetype.XLSX}}
	for uri, want := range map[string]bool{
		"attachment://a": true, "attachment://b": false, "file:///a.PDF": true, "file:///a.pptx": false, "https://a.example/a.pdf": false,
	} {
		e := protocol.Evidence{URI: uri, Page: 2, Digest: strings.TrimPrefix(uri, "attachment://")}
		if got := (Citation{Evidence: &e, attached: attached}).HasPicture(); got != want {
			t.Errorf("%s: %v", uri, got)
		}
	}
}

func TestAPassageKeepsOnlyTheLineBreaksThatWereMeant(t *testing.T) {
	c := Citation{Evidence: &protocol.Evidence{Quote: "The huts are\nthese two.\n\n| Dom | 75 |\n| Täsch | 80 |"}, sentence: protocol.Sentence{Support: "are\nthese"}}
	if got, want := c.Passage(), (Passage{"The huts ", "are these", " two.\n\n| Dom | 75 |\n| Täsch | 80 |"}); got != want {
		t.Errorf("got %q", got)
	}
}
