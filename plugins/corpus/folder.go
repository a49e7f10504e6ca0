package corpus

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// A folder is a corpus and its index.
type folder struct {
	path  string
	store store
	ready atomic.Bool // this process has brought the index up to date, and it holds something

	mu sync.Mutex // held by a refresh
	// failures are not stored, so that the next process tries again: Tesseract may be installed by then.
	failures map[string]failure
}

type failure struct {
	stamp stamp
	note  string
}

// refresh indexes what has changed in the folder, and describes it.
func (f *folder) refresh(ctx context.Context) (status sdk.Status, err error) {
	var done, total atomic.Int64
	defer keepSaying(ctx, func() string {
		if total.Load() == 0 {
			return "Looking through " + f.path
		}
		return fmt.Sprintf("Indexing %s: %d of %d", f.path, done.Load(), total.Load())
	})()
	f.mu.Lock()
	defer f.mu.Unlock()
	defer func() { f.ready.Store(err == nil) }()

	root, err := os.OpenRoot(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the corpus folder %s does not exist; check --corpus or abilities.corpus.corpusPath", f.path)
		return status, errors.Join(err, f.store.remove(ctx))
	}
	if err != nil {
		return status, fmt.Errorf("the corpus folder %s cannot be opened: %w; name a folder that you can read", f.path, cause(err))
	}
	defer root.Close()

	w, err := list(ctx, root, f.store.entries(ctx))
	if err != nil {
		return status, fmt.Errorf("read the corpus folder %s: %w", f.path, cause(err))
	}
	if changed, gone := f.compare(w.items, w.known); len(changed)+len(gone) > 0 {
		err := f.store.update(ctx, func(ix *writer) (err error) {
			// Again, now under the lock: an older list would undo what another host has just indexed.
			if w, err = list(ctx, root, ix.entries); err != nil {
				return err
			}
			changed, err := f.dropStale(ix, w.items)
			if err != nil {
				return err
			}
			w.known = ix.entries
			total.Store(int64(len(changed)))
			return f.index(ctx, ix, root, changed, &done)
		})
		if err != nil {
			return status, fmt.Errorf("index %s in %s: %w", f.path, f.store.path, cause(err))
		}
	}
	return f.describe(w)
}

// compare returns the items to read, and the keys of entries that have no item.
func (f *folder) compare(items []item, entries map[string]entry) (changed []item, gone []string) {
	left := maps.Clone(entries)
	for _, it := range items {
		e, indexed := entries[it.key]
		if !e.Stamp.matches(it.stamp) && (indexed || !f.failures[it.key].stamp.matches(it.stamp)) {
			changed = append(changed, it)
		}
		if e.Kind == it.kind {
			delete(left, it.key)
		}
	}
	return changed, slices.Collect(maps.Keys(left))
}

// dropStale deletes what has left the folder, and returns the items to read.
func (f *folder) dropStale(ix *writer, items []item) ([]item, error) {
	changed, gone := f.compare(items, ix.entries)
	// bleve only marks a passage as deleted. A brief must leave the disk, so the index starts over.
	if slices.ContainsFunc(gone, func(key string) bool { return ix.entries[key].Kind == briefKind }) {
		err := ix.startOver()
		changed, _ = f.compare(items, ix.entries)
		return changed, err
	}
	for _, key := range gone {
		ix.delete(key)
	}
	return changed, nil
}

// index adds items in order, so that equal scores rank the same in every build.
func (f *folder) index(ctx context.Context, ix *writer, root *os.Root, items []item, done *atomic.Int64) error {
	const large = 2 << 20 // such a file is read alone, so that memory holds only one
	for len(items) > 0 {
		n := slices.IndexFunc(items, func(it item) bool { return it.size > large })
		if n < 0 {
			n = len(items)
		}
		n = max(n, 1)
		for it, a := range analyseAll(ctx, root, items[:n]) {
			if err := f.add(ix, it, a); err != nil {
				return err
			}
			done.Add(1)
		}
		items = items[n:]
	}
	return ctx.Err()
}

func (f *folder) add(ix *writer, it item, a analysed) error {
	ix.delete(it.key)
	delete(f.failures, it.key)
	if a.err == nil {
		return ix.add(it, a)
	}
	if f.failures == nil {
		f.failures = map[string]failure{}
	}
	f.failures[it.key] = failure{it.stamp, skipped(it.name, a.err)}
	return nil
}

// keepSaying reports progress each second until it is stopped.
func keepSaying(ctx context.Context, text func() string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
				sdk.Progress(ctx, text())
			}
		}
	})
	return func() {
		cancel()
		wg.Wait()
	}
}
