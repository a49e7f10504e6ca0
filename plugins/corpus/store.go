package corpus

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	"github.com/gofrs/flock"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// indexFormat changes with anything that changes what is stored: the splitting, the terms or the entries.
// An index of another format is built again.
const indexFormat = 4

// The fields of a passage, and the keys of what is stored beside the passages, in the same transaction.
const (
	termsField   = "t"
	passageField = "p"
	totalsKey    = "totals"
	entriesKey   = "entries"
)

// A store is a bleve index on disk. It is open only for the length of one operation, because
// bleve admits one writing process: that way any number of hosts share one index.
type store struct{ path string }

// An entry is what the index knows of an item.
type entry struct {
	Stamp           stamp
	Kind            kind
	Language        string
	Passages, Terms int
	Private         bool
	Notes           []string
}

// totals sum up the entries, so that a search need not read them.
type totals struct {
	Format          int
	Passages, Terms int
	Languages       []string
}

// keyOf stands for a name, so that no trace of a deleted name stays in the entries.
func keyOf(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:10])
}

func passageID(key string, n int) string { return key + strconv.Itoa(n) }

// lock waits for the other users of the index, in this process too. Readers share it.
func (s store) lock(ctx context.Context, write bool) (io.Closer, error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(s.path + ".lock")
	try := lock.TryRLockContext
	if write {
		try = lock.TryLockContext
	}
	for {
		patience, cancel := context.WithTimeout(ctx, 2*time.Second)
		locked, err := try(patience, 5*time.Millisecond)
		gaveUp := patience.Err() != nil && ctx.Err() == nil
		cancel()
		if locked || !gaveUp {
			return lock, err
		}
		sdk.Progress(ctx, "Waiting for another run to finish indexing")
	}
}

// An engine is bleve's index without its mapping and query layers: the terms and scores come from package bm25.
type engine struct {
	*scorch.Scorch
	queue *index.AnalysisQueue
}

func (s store) open(write bool) (*engine, error) {
	queue := index.NewAnalysisQueue(2)
	made, err := scorch.NewScorch(scorch.Name, map[string]any{"path": s.path, "read_only": !write}, queue)
	if err == nil {
		err = made.Open()
	}
	if err != nil {
		queue.Close()
		return nil, err
	}
	return &engine{made.(*scorch.Scorch), queue}, nil
}

func (e *engine) Close() error {
	defer e.queue.Close()
	return e.Scorch.Close()
}

// entries is empty if the index is missing, damaged or of another format.
func (s store) entries(ctx context.Context) (entries map[string]entry) {
	_ = s.view(ctx, func(r *reader) (err error) {
		entries, err = r.entries()
		return err
	})
	return entries
}

func (s store) remove(ctx context.Context) error {
	lock, err := s.lock(ctx, true)
	if err != nil {
		return err
	}
	defer lock.Close()
	return os.RemoveAll(s.path)
}
