package host

import (
	"context"
	"path/filepath"

	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/plugins/corpus"
)

// corpusAt points one lease of the corpus ability at a folder.
func corpusAt(folder string) map[string]any { return map[string]any{"corpusPath": folder} }

func corpusItem(folder string) approval.Item {
	return approval.Item{Kind: "folder", Name: folder, Value: folder}
}

// usedBefore reports whether this user has had the project read a folder. A record or a journal may have
// come with a clone, so the folder that it names is not read on its word alone.
func (h *Host) usedBefore(folder string) bool {
	if folder == h.config.String(config.CorpusKey) {
		return true
	}
	pending, err := approval.Pending(h.config.Dir(), []approval.Item{corpusItem(folder)})
	return err == nil && len(pending) == 0
}

// refreshMemory brings the corpus's index up to date when the corpus is the library.
func (h *Host) refreshMemory(ctx context.Context) {
	if h.config.String(config.CorpusKey) == h.library.Dir() {
		h.refreshCorpus(ctx)
	}
}

// refreshCorpus leaves any failure to the next brief, which meets it too and reports it.
func (h *Host) refreshCorpus(ctx context.Context) {
	_, _ = h.abilities.Call(ctx, corpus.Name, "refresh", []byte("{}"))
}

// forgetInIndexes refreshes the index of each folder that holds the library and has been a corpus, even if only by
// a flag. Taking a lease does that, and reports an error when the last brief has gone.
func (h *Host) forgetInIndexes(ctx context.Context) {
	for dir, last := h.library.Dir(), ""; dir != last; dir, last = filepath.Dir(dir), dir {
		if !h.usedBefore(dir) {
			continue
		}
		if lease, err := h.abilities.Lease(ctx, corpus.Name, ability.Brief{Config: corpusAt(dir)}); err == nil {
			lease.Release()
		}
	}
}
