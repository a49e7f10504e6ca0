package library

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// A catalogue caches something small about each brief, so that listing and searching need not parse them all.
// Settling never touches it: each read compares it with the folders and mends it.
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
		_ = l.locked(func() error { return c.store(l, cards, "") })
	}
	return cards, nil
}

func (c catalogue[T]) write(l *Library, id name) card[T] {
	// The stamp is taken first, so that a change during the reading is seen next time.
	fresh := card[T]{ID: id, Exchanges: len(l.exchanges(id))}
	fresh.Stamp = l.stamp(id, fresh.Exchanges)
	b, err := l.Load(string(id))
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
	return filepath.Join(l.state, fmt.Sprintf("%s-%d.gob", c.file, protocol.Format))
}

// load returns nothing from a file that is missing or fails its checksum.
func (c catalogue[T]) load(l *Library) (cards []card[T]) {
	data, _ := os.ReadFile(c.path(l))
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	for in := gob.NewDecoder(bytes.NewReader(data[:end])); ; {
		var next card[T]
		if in.Decode(&next) != nil {
			return cards
		}
		cards = append(cards, next)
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
		sum := crc32.NewIEEE()
		buffered := bufio.NewWriterSize(io.MultiWriter(w, sum), 1<<16)
		out := gob.NewEncoder(buffered)
		for _, card := range cards {
			if present[card.ID] {
				if err := out.Encode(card); err != nil {
					return err
				}
			}
		}
		return errors.Join(buffered.Flush(), binary.Write(w, binary.BigEndian, sum.Sum32()))
	})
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
