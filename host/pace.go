package host

import (
	"slices"
	"time"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/research"
)

// Estimate says how long a brief should take, from the latest ones that this writer wrote here. It is 0 until there is one.
func (h *Host) Estimate(shape protocol.Shape, depth protocol.Depth) time.Duration {
	const latest = 9
	listing, _ := h.library.List() // a library that cannot be listed gives no estimate
	var writer string
	if loaded := h.hub.Snapshot().Loaded; loaded != nil {
		writer = loaded.Models.LLM
	}
	var same, others []float64
	for _, b := range listing.Briefs {
		if writer == "" {
			writer = b.LLM
		}
		switch pace := b.Seconds / research.Work(b.Shape, b.Depth); {
		case b.LLM != writer || b.Status != protocol.Settled || !slices.Contains(protocol.Depths, b.Depth):
		case b.Shape == shape && b.Depth == depth && len(same) < latest:
			same = append(same, pace)
		case len(others) < latest:
			others = append(others, pace)
		}
	}
	if len(same) == 0 {
		same = others
	}
	if len(same) == 0 {
		return 0
	}
	slices.Sort(same)
	return time.Duration(same[len(same)/2] * research.Work(shape, depth) * float64(time.Second))
}
