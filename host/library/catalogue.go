package library

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// A catalogue caches something small about each brief, so that listing and searching need not parse them all.
// Settling appends a card, and each read compares the cards with the folders and mends them.
type catalogue[T any] struct {
	file     string // its name carries its format
	describe func(Brief) T
}

type card[T any] struct {
	ID        name
	Stamp     stamp
	Exchanges int  // that the stamp covers
	Whole     bool // or else there is no Value
	Value     T
	Damaged   []Damage
}

// A stamp changes when one of a brief's records does, or is added or removed.
type stamp struct{ Times, Sizes int64 }

func (l *Library) stamp(id name, exchanges int) (s stamp) {
	add := func(path string) {
		if info, err := os.Stat(path); err == nil {
			s.Times, s.Sizes = s.Times+info.ModTime().UnixNano(), s.Sizes+info.Size()
		}
	}
	folder := l.folder(id)
	add(filepath.Join(folder, reportJSON))
	for n := range exchanges + 1 {
		add(filepath.Join(folder, exchangeFile(n+1, "json")))
	}
	return s
}

func (l *Library) ids() ([]name, error) {
	entries, err := os.ReadDir(l.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the library: %w", err)
	}
	var ids []name
	for _, entry := range entries {
		if id, err := parseID(entry.Name()); err == nil && !entry.Type().IsRegular() {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// cards returns a card for each folder, as it is now.
func (c catalogue[T]) cards(l *Library) ([]card[T], error) {
	ids, err := l.ids()
	if err != nil {
		return nil, err
	}
	known := map[name]card[T]{}
	for _, card := range c.load(l) {
		known[card.ID] = card
	}
	cards := make([]card[T], len(ids))
	inParallel(len(ids), func(i int) {
		// Damage is looked at afresh, as mending it need not change the stamp.
		old := known[ids[i]]
		if cards[i] = old; !old.Whole || len(old.Damaged) > 0 || old.Stamp != l.stamp(ids[i], old.Exchanges) {
			cards[i] = c.write(l, ids[i])
		}
	})
	changed := len(known) != len(cards)
	for _, card := range cards {
		changed = changed || known[card.ID].Stamp != card.Stamp
	}
	if changed {
		// Without the cache, as in a read-only project, all still works.
		_ = l.locked(func() error { return errors.Join(l.dropOldCatalogues(), c.store(l, cards, "")) })
	}
	return cards, nil
}

func (c catalogue[T]) write(l *Library, id name) card[T] {
	// The stamp is taken first, so that a change during the reading is seen next time.
	exchanges := l.exchanges(id)
	fresh := card[T]{ID: id, Exchanges: len(exchanges), Stamp: l.stamp(id, len(exchanges))}
	b, err := l.load(id, exchanges)
	fresh.Whole, fresh.Damaged = err == nil, b.Damaged
	if damage, ok := errors.AsType[Damage](err); ok {
		fresh.Damaged = []Damage{damage}
	} else if err == nil {
		fresh.Value = c.describe(b)
	}
	return fresh
}

func (c catalogue[T]) path(l *Library) string {
	// A record that an older program cannot read has a different card in a newer one.
	return filepath.Join(l.state, fmt.Sprintf("%s-%d.cards", c.file, protocol.Format))
}

// line is a card as its file holds it: a checksum, then JSON. Of a brief's lines, the last counts.
func (c card[T]) line() []byte {
	data, _ := json.Marshal(c) // what does not encode has no card
	return slices.Concat(checksum(data), []byte(" "), data, []byte("\n"))
}

func checksum(data []byte) []byte { return fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(data)) }

// load gives an empty card for a line that is torn or damaged.
func (c catalogue[T]) load(l *Library) []card[T] {
	file, _ := os.ReadFile(c.path(l))
	lines := slices.Collect(bytes.Lines(file))
	cards := make([]card[T], len(lines))
	inParallel(len(lines), func(i int) {
		sum, data, _ := bytes.Cut(bytes.TrimSpace(lines[i]), []byte(" "))
		if !bytes.Equal(sum, checksum(data)) || unmarshal(data, &cards[i]) != nil {
			cards[i] = card[T]{}
		}
	})
	return cards
}

// add needs the library locked. If it fails, the next read mends the catalogue.
func (c catalogue[T]) add(l *Library, id name) {
	state, err := os.OpenRoot(l.state) // a cloned project could bring a link in the file's place
	if err != nil {
		return
	}
	defer state.Close()
	if f, err := state.OpenFile(filepath.Base(c.path(l)), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = f.Write(c.write(l, id).line())
		_ = f.Close()
	}
}

// store needs the library locked. It leaves out one brief, and any that was deleted since its card was written.
func (c catalogue[T]) store(l *Library, cards []card[T], except name) error {
	ids, err := l.ids()
	if err != nil {
		return err
	}
	present := map[name]bool{}
	for _, id := range ids {
		present[id] = id != except
	}
	return durable.Write(c.path(l), 0o600, func(w io.Writer) error {
		out := bufio.NewWriterSize(w, 1<<16)
		for _, card := range cards {
			if present[card.ID] {
				_, _ = out.Write(card.line()) // Flush reports it
			}
		}
		return out.Flush()
	})
}

// dropOldCatalogues needs the library locked. It removes those of other versions, and those that a kill left half written.
func (l *Library) dropOldCatalogues() error {
	entries, err := os.ReadDir(l.state)
	for _, entry := range entries {
		path := filepath.Join(l.state, entry.Name())
		isCatalogue := slices.Contains([]string{".cards", ".gob"}, filepath.Ext(path)) || strings.HasPrefix(entry.Name(), ".tmp-")
		if isCatalogue && path != summaries.path(l) && path != wordings.path(l) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

func (c catalogue[T]) forget(l *Library, id name) error {
	if !exists(c.path(l)) || c.store(l, c.load(l), id) == nil {
		return nil
	}
	return os.Remove(c.path(l)) // deleting must work on a full disk
}

func inParallel(n int, f func(int)) {
	var workers sync.WaitGroup
	count := runtime.GOMAXPROCS(0)
	for first := range count {
		workers.Go(func() {
			for i := first; i < n; i += count {
				f(i)
			}
		})
	}
	workers.Wait()
}
