package view

import (
	"context"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// Offer waits for the reader to choose the large download or the small one, as host.Options.Offer does.
func (h *Hub) Offer(ctx context.Context, question string) (large bool) {
	choice := make(chan bool, 1)
	h.mu.Lock()
	h.choice = choice
	h.mu.Unlock()
	h.Emit(protocol.Offered{Question: question})
	defer h.Emit(protocol.Offered{})
	select {
	case large = <-choice:
	case <-ctx.Done():
	}
	return large
}

// Choose answers the open offer. With none open, or one that another view has answered, it does nothing.
func (h *Hub) Choose(large bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	select {
	case h.choice <- large:
	default:
	}
}

// A Download is one answer to an offer.
type Download struct {
	Large        bool
	Label, About string
}

// Downloads are the answers.
var Downloads = []Download{
	{true, "Fetch the standard models", "They plan, and write in their own words."},
	{false, "Fetch the small ones", "Ready sooner, and faster. They mostly quote the sources."},
}
