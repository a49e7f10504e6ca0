package export

import (
	"fmt"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// A style is the role of a paragraph. The names are those of the Word styles.
type style string

const (
	title   style = "Title"
	byline  style = "Subtitle"
	heading style = "Heading1"
	body    style = "BodyText"
	item    style = "ListBullet"
	source  style = "Source"
	quote   style = "Quote"
)

// A paragraph is the unit of the paged formats, PDF and Word.
type paragraph struct {
	Style   style
	Anchor  string
	Spans   []span
	Picture *media.Picture
}

type span struct {
	Text   string
	Anchor string // that it jumps to
	URL    string
	Bold   bool
	Aside  bool // ours, not the brief's or the source's
}

func plain(s style, text string) paragraph {
	return paragraph{Style: s, Spans: []span{{Text: protocol.OneLine(text)}}}
}

func anchor(exchange, n int) string { return fmt.Sprintf("source_%d_%d", exchange, n) }

// blocks is a record's answer. One that has only an answer's text still shows it.
func blocks(r protocol.Record) []view.Block {
	if len(r.Sentences) == 0 {
		r.Sentences = []protocol.Sentence{{Text: r.Answer}}
	}
	return view.Blocks(r.Sentences, r.Evidence)
}

func layOut(b library.Brief, o Options) []paragraph {
	var all []paragraph
	for _, r := range b.Records() {
		all = append(all, plain(title, r.Question), plain(byline, library.Byline(r)))
		for _, block := range blocks(r) {
			all = append(all, layOutBlock(block, r.Exchange)...)
		}
		if len(r.Evidence) > 0 {
			all = append(all, plain(heading, "Sources"))
		}
		for _, e := range r.Evidence {
			all = append(all, layOutEvidence(e, r.Exchange, o)...)
		}
		for i, note := range library.Notes(r) {
			if i == 0 {
				all = append(all, plain(heading, "Notes"))
			}
			all = append(all, plain(item, note))
		}
	}
	return all
}

func layOutBlock(block view.Block, exchange int) (all []paragraph) {
	if block.Heading != "" {
		all = append(all, plain(heading, block.Heading))
	}
	for _, sentences := range block.Items {
		p := paragraph{Style: body}
		if block.List {
			p.Style = item
		}
		for i, s := range sentences {
			p.Spans = append(p.Spans, span{Text: strings.Repeat(" ", min(i, 1)) + protocol.OneLine(s.Text)})
			for j, c := range s.Citations {
				if j == 0 {
					p.Spans = append(p.Spans, span{Text: "\u00a0"}) // a marker never starts a line
				}
				marker := span{Text: fmt.Sprintf("[%d]", c.N)}
				if c.Evidence != nil {
					marker.Anchor = anchor(exchange, c.N)
				}
				p.Spans = append(p.Spans, marker)
			}
			if s.Unchecked {
				p.Spans = append(p.Spans, span{Text: " " + protocol.UncheckedMark, Aside: true})
			}
		}
		all = append(all, p)
	}
	return all
}

func layOutEvidence(e protocol.Evidence, exchange int, o Options) []paragraph {
	link := view.Link(e)
	head := paragraph{Style: source, Anchor: anchor(exchange, e.N), Spans: []span{
		{Text: fmt.Sprintf("[%d] %s", e.N, protocol.OneLine(view.Name(e))), Bold: true},
		{Text: " · " + provenance(e), Aside: true},
	}}
	if link != "" {
		head.Spans = append(head.Spans, span{Text: " · ", Aside: true}, span{Text: link, URL: link})
	}
	all := []paragraph{head}
	if e.Quote != "" {
		all = append(all, plain(quote, e.Quote))
	}
	if p, missing := o.picture(e); p != nil {
		all = append(all, paragraph{Style: quote, Picture: p})
	} else if missing != "" {
		all = append(all, paragraph{Style: quote, Spans: []span{{Text: missing, Aside: true}}})
	}
	return all
}

// provenance names a local file without its folders, which would tell a colleague nothing but the sender's affairs.
func provenance(e protocol.Evidence) string {
	text := view.Where(e)
	if !e.Read.IsZero() {
		text += " · read " + view.Date(e.Read)
	}
	return protocol.OneLine(text)
}

// picture returns the picture that e is, or else words to stand in for one that cannot be read.
func (o Options) picture(e protocol.Evidence) (_ *media.Picture, missing string) {
	if e.Media == "" {
		return nil, ""
	}
	var p media.Picture
	digest, err := media.ParseDigest(e.Media)
	if err == nil {
		p, err = o.Media.Image(digest, 1200)
	}
	if err != nil {
		return nil, "The picture is missing from the project's media, or damaged."
	}
	return &p, ""
}

func (o Options) look() view.Look {
	return view.NewLook(o.Settings.String("name"), view.Colour(o.Settings.String("accent")))
}

// accent is the colour of links on paper, as six hexadecimal digits.
func (o Options) accent() string { return string(o.look().Light.Accent[1:]) }
