package host

import (
	"context"
	"errors"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/plugins/web"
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
		if d.MayHaveUsed(web.Name) {
			_, cleared := h.abilities.Call(ctx, web.Name, "clear_cache", []byte("{}"))
			err = errors.Join(err, cleared)
		}
		return err
	})
}
