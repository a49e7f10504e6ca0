package brief

import (
	"context"
	"fmt"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/research"
)

// warmth is the one trunk that stays in the room between questions.
type warmth struct {
	brief   string
	records int // that it has read: the brief and its follow-ups
	trunk   *research.Trunk
}

func (w *warmth) free() {
	w.trunk.Prune()
	*w = warmth{}
}

func trunkKey(spine string, records int) string { return fmt.Sprint(spine, " ", records) }

// recall gives the trunk of the brief being followed, from the room or from disk, if it was read under this spine.
// Any other is freed. A saved trunk is only a cache: without it the brief is read again.
func (r *Run) recall(ctx context.Context, m model.Model, spine string) *research.Trunk {
	w, records := &r.desk.warm, len(r.earlier)
	if w.trunk != nil && w.trunk.Spine == spine && w.records == records {
		return w.trunk
	}
	w.free()
	keeper, ok := m.(model.Keeper)
	if !ok || records == 0 {
		return nil
	}
	if path, ok := r.desk.Library.Trunk(r.ID(), trunkKey(spine, records)); ok {
		if branch, err := keeper.Restore(ctx, path); err == nil {
			*w = warmth{r.ID(), records, &research.Trunk{Branch: branch, Spine: spine}}
		}
	}
	return w.trunk
}

// warmUp reads the answer onto the new trunk and saves it, after the reader has the brief. A new question cuts it short.
func (r *Run) warmUp(ctx context.Context, m model.Model, trunk *research.Trunk) {
	r.desk.warm.free()
	if trunk.Remember(ctx, r.record) != nil {
		trunk.Prune()
		return
	}
	records := len(r.earlier) + 1
	r.desk.warm = warmth{r.ID(), records, trunk}
	// If another host's follow-up came in between, this trunk lacks it, and must not pass for the whole brief.
	if keeper, ok := m.(model.Keeper); ok && r.record.Exchange == len(r.earlier) {
		_ = r.desk.Library.SaveTrunk(r.ID(), trunkKey(trunk.Spine, records), func(path string) error { return keeper.Save(ctx, trunk.Branch, path) })
	}
}
