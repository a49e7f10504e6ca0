package corpus

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"os"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/document"
	"github.com/blevesearch/bleve/v2/index/scorch/mergeplan"
	index "github.com/blevesearch/bleve_index_api"
)

// batchTerms bounds the memory of indexing.
const batchTerms = 250_000

// A writer changes the index in batches. Each carries the entries, so the two agree after any kill.
type writer struct {
	store   store
	engine  *engine // nil after a failed start
	entries map[string]entry
	batch   *index.Batch
	pending int // terms in the batch
	changed bool
}

// update runs write while no one else reads or writes.
func (s store) update(ctx context.Context, write func(*writer) error) error {
	lock, err := s.lock(ctx, true)
	if err != nil {
		return err
	}
	defer lock.Close()
	w := &writer{store: s, batch: index.NewBatch()}
	defer w.close()
	if w.resume() != nil { // the index is only a copy of the folder
		if err := w.startOver(); err != nil {
			return err
		}
	}
	if err := write(w); err != nil {
		return err
	}
	if err := w.flush(); err != nil {
		return err
	}
	return w.merge(ctx)
}

func (w *writer) resume() (err error) {
	if w.engine, err = w.store.open(true); err != nil {
		return err
	}
	return w.engine.view(func(r *reader) error {
		w.entries, err = r.entries()
		return err
	})
}

func (w *writer) startOver() (err error) {
	w.close()
	if err := os.RemoveAll(w.store.path); err != nil {
		return err
	}
	w.entries, w.changed = map[string]entry{}, true
	w.engine, err = w.store.open(true)
	return err
}

func (w *writer) close() {
	if w.engine != nil {
		_ = w.engine.Close() // every batch is on disk already
		w.engine = nil
	}
}

func (w *writer) delete(key string) {
	e, indexed := w.entries[key]
	for n := range e.Passages {
		w.batch.Delete(passageID(key, n))
	}
	delete(w.entries, key)
	w.changed = w.changed || indexed
}

func (w *writer) add(it item, a analysed) error {
	e := entry{Kind: it.kind, Language: a.language, Notes: a.notes}
	for n, p := range a.passages {
		stored, err := json.Marshal(p)
		if err != nil {
			return err
		}
		doc := document.NewDocument(passageID(it.key, n))
		doc.AddField(document.NewTextFieldCustom(termsField, nil, nil, index.IndexField, terms(a.terms[n])))
		doc.AddField(document.NewTextFieldWithIndexingOptions(passageField, nil, stored, index.StoreField))
		w.batch.Update(doc)
		e.Passages++
		e.Terms += len(a.terms[n])
		e.Private = e.Private || !p.Public
		if w.pending += len(a.terms[n]) + 1; w.pending >= batchTerms {
			w.entries[it.key], w.changed = e, true // without its stamp, as it is not whole yet
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	e.Stamp = it.stamp
	w.entries[it.key], w.changed = e, true
	return nil
}

func (w *writer) flush() error {
	if !w.changed {
		return nil
	}
	var entries bytes.Buffer
	sums, err := json.Marshal(w.totals())
	if err := cmp.Or(err, gob.NewEncoder(&entries).Encode(w.entries)); err != nil {
		return err
	}
	batch := w.batch
	batch.SetInternal([]byte(entriesKey), entries.Bytes())
	batch.SetInternal([]byte(totalsKey), sums)
	w.batch, w.pending, w.changed = index.NewBatch(), 0, false
	return w.engine.Batch(batch)
}

func (w *writer) totals() totals {
	t := totals{Format: indexFormat}
	languages := map[string]int{}
	for _, e := range w.entries {
		t.Passages += e.Passages
		t.Terms += e.Terms
		languages[e.Language] += e.Passages
	}
	t.Languages = mostFirst(languages)
	return t
}

// merge waits for a round of merging once segments pile up. Closing at once would cut every round short.
func (w *writer) merge(ctx context.Context) error {
	const tolerated = 24
	if segments, _ := w.engine.StatsMap()["TotFileSegmentsAtRoot"].(uint64); segments <= tolerated {
		return nil
	}
	return w.engine.ForceMerge(ctx, &mergeplan.DefaultMergePlanOptions)
}

// terms is an analyzer whose work is already done.
type terms []string

func (t terms) Analyze([]byte) analysis.TokenStream {
	tokens, stream := make([]analysis.Token, len(t)), make(analysis.TokenStream, len(t))
	for i, term := range t {
		tokens[i].Term = []byte(term)
		stream[i] = &tokens[i]
	}
	return stream
}
