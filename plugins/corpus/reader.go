package corpus

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"

	index "github.com/blevesearch/bleve_index_api"

	"github.com/fieldnote-go/fieldnote/plugins/internal/bm25"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// A reader is one state of the index.
type reader struct {
	index.IndexReader
	totals
}

// view runs read while no one writes.
func (s store) view(ctx context.Context, read func(*reader) error) error {
	lock, err := s.lock(ctx, false)
	if err != nil {
		return err
	}
	defer lock.Close()
	e, err := s.open(false)
	if err != nil {
		return fmt.Errorf("open the index in %s: %w; ask again to rebuild it", s.path, err)
	}
	defer e.Close()
	return e.view(read)
}

func (e *engine) view(read func(*reader) error) error {
	snapshot, err := e.Reader()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	r := &reader{IndexReader: snapshot}
	if data, err := r.GetInternal([]byte(totalsKey)); err != nil || json.Unmarshal(data, &r.totals) != nil || r.Format != indexFormat {
		return errors.New("the index is unfinished or from another version; ask again to rebuild it")
	}
	return read(r)
}

func (r *reader) entries() (map[string]entry, error) {
	data, err := r.GetInternal([]byte(entriesKey))
	if err != nil {
		return nil, err
	}
	entries := map[string]entry{}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&entries); err != nil {
		return nil, err
	}
	return entries, nil
}

// search returns a quotation once, however many briefs hold it.
func (r *reader) search(ctx context.Context, query string, limit int) ([]sdk.Passage, error) {
	collection := bm25.Collection{
		Passages: r.Passages, Terms: r.Terms, Languages: r.Languages,
		Postings: func(list []bm25.Posting, term string) ([]bm25.Posting, error) { return r.postings(ctx, list, term) },
	}
	hits, err := collection.Search(query, 8*limit)
	if err != nil {
		return nil, err
	}
	var found []sdk.Passage
	seen := map[[2]string]bool{}
	for _, hit := range hits {
		p, err := r.at(binary.BigEndian.AppendUint64(nil, hit.Passage))
		if err != nil {
			return nil, err
		}
		if quote := [2]string{p.URI, p.Text}; !seen[quote] {
			seen[quote] = true
			if found = append(found, p); len(found) == limit {
				break
			}
		}
	}
	return found, nil
}

func (r *reader) postings(ctx context.Context, list []bm25.Posting, term string) ([]bm25.Posting, error) {
	matches, err := r.TermFieldReader(ctx, []byte(term), termsField, true, true, false)
	if err != nil {
		return nil, err
	}
	defer matches.Close()
	var reused index.TermFieldDoc
	for {
		m, err := matches.Next(reused.Reset())
		if m == nil || err != nil {
			return list, err
		}
		length := int(math.Round(1 / (m.Norm * m.Norm))) // bleve keeps the inverse of its root
		list = append(list, bm25.Posting{Passage: binary.BigEndian.Uint64(m.ID), Count: int(m.Freq), Length: length})
	}
}

func (r *reader) at(number index.IndexInternalID) (sdk.Passage, error) {
	id, err := r.ExternalID(number)
	if err != nil {
		return sdk.Passage{}, err
	}
	p, _, err := r.passage(id)
	return p, err
}

func (r *reader) passage(id string) (p sdk.Passage, found bool, err error) {
	doc, err := r.Document(id)
	if doc == nil || err != nil {
		return p, false, err
	}
	doc.VisitFields(func(f index.Field) {
		if f.Name() == passageField {
			err = json.Unmarshal(f.Value(), &p)
		}
	})
	return p, err == nil, err
}

func (r *reader) all() iter.Seq2[sdk.Passage, error] {
	return func(yield func(sdk.Passage, error) bool) {
		numbers, err := r.DocIDReaderAll()
		if err != nil {
			yield(sdk.Passage{}, err)
			return
		}
		defer numbers.Close()
		for {
			number, err := numbers.Next()
			if err != nil {
				yield(sdk.Passage{}, err)
				return
			}
			if number == nil || !yield(r.at(number)) {
				return
			}
		}
	}
}
