package host

import (
	"slices"
	"time"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/research"
)

// Estimate says how long a brief should take, from the latest ones that this writer wrote here. It is 0 until there is one.
func (h *Host) Estimate(shape protocol.Shape, depth protocol.Depth) time.Duration {
	return h.Estimates()(shape, depth)
}

// Estimates reads the library once, for any number of estimates.
func (h *Host) Estimates() func(protocol.Shape, protocol.Depth) time.Duration {
	listing, _ := h.library.List() // a library that cannot be listed gives no estimate
	var writer string
	if loaded := h.hub.Snapshot().Loaded; loaded != nil {
		writer = loaded.Models.LLM
	}
	return func(shape protocol.Shape, depth protocol.Depth) time.Duration {
		return estimate(listing.Briefs, writer, shape, depth)
	}
}

// estimate goes by briefs of the same shape and depth, or else scales from the others.
func estimate(briefs []library.Summary, writer string, shape protocol.Shape, depth protocol.Depth) time.Duration {
	const latest = 9
	var same, others []float64
	for _, b := range briefs {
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
