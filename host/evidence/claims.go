package evidence

import (
	"sync"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
)

// Claims records which sentences the inquiries of one brief have taken, so that each section has its own evidence.
type Claims struct{ taken sync.Map }

// Take claims every sentence of a quote.
func (c *Claims) Take(quote string) {
	for _, s := range text.Sentences(quote) {
		c.take(text.Plain(s.In(quote)))
	}
}

func (c *Claims) take(plain string) bool {
	if c == nil {
		return true
	}
	_, taken := c.taken.LoadOrStore(text.Key(plain), true)
	return !taken
}

func (c *Claims) has(plain string) bool {
	if c == nil {
		return false
	}
	_, taken := c.taken.Load(text.Key(plain))
	return taken
}
