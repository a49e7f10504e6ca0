package evidence

import (
	"sync"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// Claims records which sentences the inquiries of one brief have taken, so that each section has its own evidence.
// The same words under another title are another sentence.
type Claims struct{ taken sync.Map }

func claimKey(title, plain string) string { return title + "\n" + text.Key(plain) }

// Take claims every sentence of a piece of evidence.
func (c *Claims) Take(e protocol.Evidence) {
	for _, s := range text.Sentences(e.Quote) {
		c.taken.Store(claimKey(e.Title, text.Plain(s.In(e.Quote))), true)
	}
}

// Release gives them up again.
func (c *Claims) Release(e protocol.Evidence) {
	for _, s := range text.Sentences(e.Quote) {
		c.taken.Delete(claimKey(e.Title, text.Plain(s.In(e.Quote))))
	}
}

func (c *Claims) take(s *sentence) bool {
	if c == nil {
		return true
	}
	_, taken := c.taken.LoadOrStore(claimKey(s.of.Title, s.plain), true)
	return !taken
}

func (c *Claims) has(s *sentence) bool {
	if c == nil {
		return false
	}
	_, taken := c.taken.Load(claimKey(s.of.Title, s.plain))
	return taken
}
