package research

import (
	"time"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// limits bound a run in tokens and turns, so a slow machine does as much research as a fast one.
type limits struct {
	lines int
	turns int
	// explore is how full the room may be while inquiries still explore.
	explore float64
	// For each line: passages reranked after a search, leads followed, passages admitted, and tokens.
	rerank, leads, passages  int
	evidence, written, think int
	// soft and hard are the shares of the room kept free: below soft inquiries wind up, below hard they must write.
	soft, hard float64
}

var depths = map[protocol.Depth]limits{
	protocol.Quick:    {lines: 2, turns: 10, explore: 0, rerank: 6, leads: 4, passages: 5, evidence: 500, written: 160, soft: 1. / 8, hard: 1. / 16},
	protocol.Standard: {lines: 4, turns: 10, explore: .4, rerank: 8, leads: 6, passages: 7, evidence: 800, written: 240, soft: 1. / 8, hard: 1. / 16},
	protocol.Thorough: {lines: 6, turns: 10, explore: .6, rerank: 16, leads: 8, passages: 10, evidence: 1300, written: 360, think: 192, soft: 1. / 8, hard: 1. / 16},
	protocol.Ultra:    {lines: 10, turns: 10, explore: .75, rerank: 30, leads: 12, passages: 14, evidence: 2000, written: 520, think: 512, soft: 1. / 8, hard: 1. / 16},
}

const (
	// A small model writes only a section's first sentence. More evidence than this, or reranking more than
	// standard's eight, found no more answers on the sets that evidence's weights were chosen on.
	smallEvidence = 0.3
	smallPassages = 0.6
	smallWritten  = 64
	// outboundLeads is fewer than a depth's leads, because each costs a request to someone else's service.
	outboundLeads = 2
	// hitsRead is how many pages are read when a search gives only snippets.
	hitsRead = 3
	// probeHits is how many passages a probe asks for: enough to see what a source's text falls into.
	probeHits = 80
	// callTokens bounds one turn of the model's own tool calls, and resultTokens what it reads of a plain result.
	callTokens   = 256
	resultTokens = 300
	// promptTokens allows for a stage's instructions.
	promptTokens = 200
	// toolWait bounds the wait for one tool call.
	toolWait = 5 * time.Minute
	// lateAt is the share of a deadline after which inquiries wind up.
	lateAt = 0.6
	// MostLines bounds an outline that the reader has added to.
	MostLines = 24
)

func limitsFor(depth protocol.Depth, m model.Model) limits {
	l := depths[depth]
	if m != nil && m.Info().Small {
		l.evidence, l.passages = int(float64(l.evidence)*smallEvidence), int(float64(l.passages)*smallPassages)
		l.written, l.think = smallWritten, 0
	}
	return l
}

// Work is about how many tokens a brief reads and writes, for scaling one brief's time to another's.
func Work(shape protocol.Shape, depth protocol.Depth) float64 {
	l := depths[depth]
	if shape == protocol.ShapeAsk {
		l.lines = 1
	}
	return float64(l.lines * (l.evidence + 3*(l.written+l.think)))
}

// free is the room that is left above the hard reserve.
func (r *Run) free() int {
	room := r.Model.Info().Room
	return room - r.held() - int(float64(room)*r.limits.hard)
}

// held is the cells in use. Conversations on a remote server do not share one room.
func (r *Run) held() int {
	if !r.Model.Info().Remote {
		return r.Model.Usage().Cells
	}
	if r.trunk == nil {
		return 0
	}
	return r.trunk.Cells()
}

// fitLanes lets as many inquiries hold a branch at once as the room and the seats allow, and shrinks a line's budget to a small room.
func (r *Run) fitLanes(lines int) {
	const seatsEach, seatsKept = 2, 3 // kept: two trunks during a follow-up, and the settler or an Investigate's sections
	l, free, info := &r.limits, r.free(), r.Model.Info()
	need := l.evidence + l.written + l.think + promptTokens + min(info.Moves, 2)*callTokens
	if need > free {
		l.evidence, l.written, l.think = l.evidence*free/need, max(smallWritten/2, l.written*free/need), 0
	}
	if !info.Remote {
		lines = min(lines, free/need, (info.Seats-seatsKept)/seatsEach)
	}
	r.lanes = make(chan struct{}, max(1, lines))
}
