package view

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
)

// A Citation is one chip. Evidence is nil if the number names none: the chip is still shown, and leads nowhere.
type Citation struct {
	N        int
	Evidence *protocol.Evidence
	sentence protocol.Sentence
	attached []protocol.Attachment // to the brief
}

// A Passage is a quotation, split around the part that bears a sentence out. Its line breaks are those that
// its writer meant, as between rows.
type Passage struct{ Before, Support, After string }

// Passage is the source's own words. The record names the support within the first citation only;
// for the others it is the quotation's sentence that has most in common with the brief's.
func (c Citation) Passage() Passage {
	quote, support := c.Evidence.Quote, c.sentence.Support
	if support == "" || !strings.Contains(quote, support) {
		support = closest(quote, c.sentence.Text)
	}
	shown := unwrapped(quote)
	if support == "" {
		return Passage{Before: shown}
	}
	at := strings.Index(quote, support)
	return Passage{shown[:at], shown[at : at+len(support)], shown[at+len(support):]}
}

// unwrapped puts spaces for the line breaks inside sentences, and so keeps every offset.
func unwrapped(quote string) string {
	shown := []byte(quote)
	for _, sentence := range text.Sentences(quote) {
		copy(shown[sentence.Start:], strings.ReplaceAll(sentence.In(quote), "\n", " "))
	}
	return string(shown)
}

// closest compares runs of characters, not words, so that it serves scripts without spaces too.
func closest(quote, claim string) string {
	const run, atLeast = 4, 3
	claim = strings.ToLower(claim)
	best, most := "", atLeast-1
	for _, sentence := range text.Sentences(quote) {
		letters, shared := []rune(strings.ToLower(sentence.In(quote))), 0
		for i := range max(0, len(letters)-run+1) {
			if strings.Contains(claim, string(letters[i:i+run])) {
				shared++
			}
		}
		if shared > most {
			best, most = sentence.In(quote), shared
		}
	}
	return best
}

// Unchecked reports whether the check could not apply to the sentence.
func (c Citation) Unchecked() bool {
	return c.sentence.Check != protocol.Quoted && c.sentence.Check != protocol.Checked
}

// Standing says what the citation check made of the sentence.
func (c Citation) Standing() string {
	switch {
	case c.Evidence == nil:
		return "This citation names no passage in the record."
	case c.Unchecked():
		return "Unchecked: compare it yourself"
	case c.sentence.Check == protocol.Quoted:
		return "Quoted word for word"
	}
	return "Checked against the source"
}

// Link is the address of evidence on the web. Nothing else becomes a link, as a source chooses its own addresses.
func Link(e protocol.Evidence) string {
	u, err := url.Parse(e.URI)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return ""
	}
	return u.String()
}

// File is the path of evidence from a file on this machine, or empty.
func File(e protocol.Evidence) string {
	if u, err := url.Parse(e.URI); err == nil && u.Scheme == "file" {
		return u.Path
	}
	return ""
}

// Place says where evidence is from: a site, a file or an attachment.
func Place(e protocol.Evidence) string {
	u, err := url.Parse(e.URI)
	switch {
	case err != nil:
	case u.Scheme == "attachment":
		return "Attachment"
	case u.Scheme == "file":
		return path.Base(u.Path)
	case Link(e) != "":
		return strings.TrimPrefix(u.Hostname(), "www.")
	}
	return e.Source
}

// Place names an attachment's file too, unless that is its title already.
func (c Citation) Place() string {
	if name := c.attachment().Name; name != "" && name != c.Evidence.Title {
		return name
	}
	return Place(*c.Evidence)
}

// attachment is the one that the evidence is from, if any.
func (c Citation) attachment() protocol.Attachment {
	for _, a := range c.attached {
		if a.Digest == c.Evidence.Digest && strings.HasPrefix(c.Evidence.URI, "attachment:") {
			return a
		}
	}
	return protocol.Attachment{}
}

// HasPicture reports whether the evidence is a picture, or stands on a page that can be drawn. A slide or a sheet cannot.
func (c Citation) HasPicture() bool {
	kind := cmp.Or(c.attachment().MediaType, filetype.ByName(File(*c.Evidence)))
	ofEarlierBrief := kind == "" && strings.HasPrefix(c.Evidence.URI, "attachment:") // most are PDFs
	return c.Evidence.Media != "" || c.Evidence.Page > 0 && (filetype.IsPaged(kind) || ofEarlierBrief)
}

// Where is the place with its page, and the brief that it was found through.
func Where(e protocol.Evidence) string { return Citation{Evidence: &e}.Where() }

// Where is as the function, with an attachment's name.
func (c Citation) Where() string {
	e, where := c.Evidence, c.Place()
	if e.Page > 0 {
		where += fmt.Sprintf(" · page %d", e.Page)
	}
	if e.Via != "" {
		where += " · through an earlier brief"
	}
	return where
}

// Name is what to call the source of evidence.
func Name(e protocol.Evidence) string { return cmp.Or(e.Title, Place(e)) }

// A Card is one cited page, file or attachment, with all the evidence taken from it.
type Card struct {
	protocol.Evidence
	Citations []Citation
}

// Place is that of its citations.
func (c Card) Place() string { return c.Citations[0].Place() }

// Cards groups evidence by its source, in order of first citation.
func Cards(record *protocol.Record) []Card {
	citing := map[int]protocol.Sentence{}
	for _, s := range record.Sentences {
		for _, n := range s.Citations {
			if _, ok := citing[n]; !ok {
				citing[n] = s
			}
		}
	}
	var cards []Card
	index := map[string]int{}
	for i, e := range record.Evidence {
		whole, _, _ := strings.Cut(e.URI, "#")
		if strings.HasPrefix(whole, "attachment:") {
			whole, _, _ = strings.Cut(whole, "/page/")
		}
		if _, ok := index[whole]; !ok {
			index[whole] = len(cards)
			cards = append(cards, Card{Evidence: e})
		}
		card := &cards[index[whole]]
		card.Citations = append(card.Citations, Citation{e.N, &record.Evidence[i], citing[e.N], record.Attachments})
	}
	return cards
}
