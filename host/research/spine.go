package research

import (
	"context"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// Spines keeps spines between runs, as files that a model saves. It is only a cache.
type Spines interface {
	Spine(key string) (path string, ok bool)
	SaveSpine(key string, save func(path string) error) error
}

// longSpine is where restoring a spine beats reading it. With its tools a larger model's has about 600 cells, and a small one's 20.
const longSpine = 200

// readSpine starts a branch with the instructions and tools, from disk if an earlier run has read the same.
// One that lists attachments is not kept, since deleting their brief must leave no trace of them.
func (r *Run) readSpine(ctx context.Context, key, system string, tools []model.Tool) (model.Branch, error) {
	keeper, keeps := r.Model.(model.Keeper)
	if keeps = keeps && r.Spines != nil && len(r.Ask.Attachments) == 0; keeps {
		if path, ok := r.Spines.Spine(key); ok {
			if branch, err := keeper.Restore(ctx, path); err == nil {
				return branch, nil
			}
		}
	}
	branch, err := r.Model.Root(ctx, system, tools)
	if err == nil && keeps && branch.Cells() >= longSpine {
		_ = r.Spines.SaveSpine(key, func(path string) error { return keeper.Save(ctx, branch, path) })
	}
	return branch, err
}
