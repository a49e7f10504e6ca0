package host

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// SearchLibrary finds past briefs, best first. It needs the reranker but not the writer, and works during a run.
func (h *Host) SearchLibrary(ctx context.Context, query string, top int) ([]library.Hit, error) {
	return h.library.Search(ctx, h.Reranker, query, top)
}

// Delete removes a brief and forgets it: its trunk, the media that only it used, its place in the corpus's index,
// and the cached web pages. A running brief is refused.
func (h *Host) Delete(ctx context.Context, id string) error {
	h.desk.Forget(id)
	if err := h.library.Delete(id); err != nil {
		return err
	}
	defer h.hub.Emit(protocol.Deleted{Brief: id})
	return h.sweep(context.WithoutCancel(ctx))
}

// sweep clears away what deleted briefs have left outside the library.
func (h *Host) sweep(ctx context.Context) error {
	return h.library.Sweep(func(d library.Deletion) error {
		err := h.media.Release(d.ID)
		h.forgetInIndexes(ctx)
		if d.MayHaveUsed(webSource) {
			_, cleared := h.abilities.Call(ctx, webSource, "clear_cache", []byte("{}"))
			err = errors.Join(err, cleared)
		}
		return err
	})
}

// forgetInIndexes refreshes the index of each folder that holds the library and has been a corpus, even if only by
// a flag. Taking a lease does that, and reports an error when the last brief has gone.
func (h *Host) forgetInIndexes(ctx context.Context) {
	for dir, last := h.library.Dir(), ""; dir != last; dir, last = filepath.Dir(dir), dir {
		if !h.usedBefore(dir) {
			continue
		}
		if lease, err := h.abilities.Lease(ctx, corpusSource, ability.Brief{Config: map[string]any{"corpusPath": dir}}); err == nil {
			lease.Release()
		}
	}
}
