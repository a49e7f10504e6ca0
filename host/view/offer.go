package view

import "context"

// Offer waits for the reader to choose the large download or the small one, as host.Options.Offer does.
func (h *Hub) Offer(ctx context.Context, question string) (large bool) {
	choice := make(chan bool, 1)
	h.mu.Lock()
	h.choice = choice
	h.mu.Unlock()
	h.Emit(offered{question})
	defer h.Emit(offered{})
	select {
	case large = <-choice:
	case <-ctx.Done():
	}
	return large
}

type offered struct {
	Question string `json:"question"`
}

func (offered) EventName() string { return "offered" }

// Choose answers the open offer. With none open, or one that another view has answered, it does nothing.
func (h *Hub) Choose(large bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	select {
	case h.choice <- large:
	default:
	}
}
