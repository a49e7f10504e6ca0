package model

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// Prose gathers a reply's text piece by piece, and applies the request's Stop, Until and OnToken.
// What OnToken hears adds up to what End returns: a piece that may begin a stop is held back.
type Prose struct {
	req  Request
	text []byte
	sent int
	part []byte // of a character
	last Token  // carries the measures of what is held back
}

// NewProse starts a reply with the request's Prefix.
func NewProse(req Request) *Prose {
	p := &Prose{req: req, text: []byte(req.Prefix)}
	p.send(len(p.text))
	return p
}

// Add takes the next piece, which may hold part of a character, and reports whether the reply has ended.
func (p *Prose) Add(t Token) (ended bool) {
	p.part, p.last = append(p.part, t.Text...), t
	whole := len(p.part) - brokenTail(p.part)
	p.text, p.part = append(p.text, bytes.ToValidUTF8(p.part[:whole], nil)...), p.part[whole:]
	fresh, cut := string(p.text[p.sent:]), -1
	for _, stop := range p.req.Stop {
		if i := strings.Index(fresh, stop); stop != "" && i >= 0 && (cut < 0 || i < cut) {
			cut = i
		}
	}
	if cut >= 0 {
		p.text = p.text[:p.sent+cut]
		return true
	}
	p.send(len(p.text) - p.openStop(fresh))
	return p.req.Until != nil && p.req.Until(string(p.text))
}

// End releases what was held back, and returns the whole text.
func (p *Prose) End() string {
	p.send(len(p.text))
	return string(p.text)
}

func (p *Prose) send(end int) {
	if end <= p.sent {
		return
	}
	t := p.last
	t.Text, p.sent = string(p.text[p.sent:end]), end
	if p.req.OnToken != nil {
		p.req.OnToken(t)
	}
}

// openStop is the length of the longest end of text that begins a stop.
func (p *Prose) openStop(text string) int {
	longest := 0
	for _, stop := range p.req.Stop {
		for n := min(len(stop)-1, len(text)); n > longest; n-- {
			if strings.HasSuffix(text, stop[:n]) {
				longest = n
			}
		}
	}
	return longest
}

// brokenTail is the length of an unfinished character at the end of text.
func brokenTail(text []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(text); n++ {
		if tail := text[len(text)-n:]; utf8.RuneStart(tail[0]) {
			if utf8.FullRune(tail) {
				return 0
			}
			return n
		}
	}
	return 0
}
