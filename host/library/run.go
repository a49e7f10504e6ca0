package library

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

const journalFormat = 1

// Begun is what a run set out to do: the first line of its journal.
type Begun struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Exchange is above 0 for a follow-up. It may settle under a higher number, if another host's comes first.
	Exchange int          `json:"exchange,omitempty"`
	Ask      protocol.Ask `json:"ask"`
	Started  time.Time    `json:"started"`
}

// A Run is a brief or follow-up that has not settled. It is safe for concurrent use. It ends with the first of
// Settle, Discard and Release, and after that the last two do nothing.
type Run struct {
	Begun
	library *Library
	name    runName

	mu   sync.Mutex
	lock *flock.Flock // held while the run lives, so the system frees it if the host dies; nil once ended
}

// A runName is a brief's id, a dot, and text that tells its runs apart.
type runName string

func (n runName) brief() name {
	id, _, _ := strings.Cut(string(n), ".")
	return name(id)
}

func (l *Library) runFolder(n runName) string { return filepath.Join(l.state, "runs", string(n)) }
func (l *Library) journal(n runName) string   { return filepath.Join(l.runFolder(n), "journal.jsonl") }

func (l *Library) runNames() []runName {
	entries, _ := os.ReadDir(l.runFolder(""))
	var names []runName
	for _, entry := range entries {
		if id, token, _ := strings.Cut(entry.Name(), "."); entry.IsDir() && namePattern.MatchString(id) && namePattern.MatchString(token) {
			names = append(names, runName(entry.Name()))
		}
	}
	return names
}

func (l *Library) runsOf(id name) []runName {
	return slices.DeleteFunc(l.runNames(), func(n runName) bool { return n.brief() != id })
}

// Begin opens a journal for a question: under a new id, or under ask.Follow as its next exchange.
func (l *Library) Begin(ask protocol.Ask) (run *Run, err error) {
	err = l.locked(func() error {
		begun := Begun{Format: journalFormat, ID: ask.Follow, Ask: ask, Started: time.Now().UTC()}
		if ask.Follow == "" {
			begun.ID = string(l.freeID(begun.Started))
		} else if _, err := l.Load(ask.Follow); err != nil {
			return err
		} else {
			begun.Exchange = l.nextExchange(name(ask.Follow))
		}
		run, err = l.start(begun)
		return err
	})
	return run, err
}

func (l *Library) freeID(now time.Time) name {
	for {
		if id := newID(now); !exists(l.folder(id)) && len(l.runsOf(id)) == 0 {
			return id
		}
	}
}

func (l *Library) start(begun Begun) (*Run, error) {
	n := runName(begun.ID + "." + randomText())
	if err := l.disk.mkdir(l.runFolder(n)); err != nil {
		return nil, err
	}
	run, err := l.claim(n)
	if err != nil {
		return nil, err
	}
	run.Begun = begun
	if err := errors.Join(run.Append(begun), l.disk.syncDir(l.runFolder(n)), l.disk.syncDir(l.runFolder(""))); err != nil {
		return nil, errors.Join(err, run.erase())
	}
	return run, nil
}

// claim takes a run's lock, or returns ErrRunning. The library must be locked, or one host's look at a run would
// make it seem live to another.
func (l *Library) claim(n runName) (*Run, error) {
	lock := flock.New(filepath.Join(l.runFolder(n), "lock"))
	if free, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !free {
		return nil, fmt.Errorf("brief %s: %w; stop it first", n.brief(), ErrRunning)
	}
	return &Run{library: l, name: n, lock: lock}, nil
}

// Append adds v to the journal as JSON, and returns once it is on disk.
func (r *Run) Append(v any) error {
	line, err := json.Marshal(v)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lock == nil {
		return fmt.Errorf("the run of brief %s has ended", r.ID)
	}
	return r.library.disk.append(r.library.journal(r.name), append(line, '\n'))
}

// Entries returns what was appended, in this process and before it was interrupted.
func (r *Run) Entries() ([]json.RawMessage, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	lines, _, err := r.library.readJournal(r.name)
	return lines[min(1, len(lines)):], err
}

// readJournal returns the lines up to the first that is torn, and their size.
func (l *Library) readJournal(n runName) (lines []json.RawMessage, size int64, err error) {
	data, err := os.ReadFile(l.journal(n))
	for line := range bytes.Lines(data) {
		if !bytes.HasSuffix(line, []byte("\n")) || !json.Valid(line) {
			break
		}
		lines, size = append(lines, line[:len(line)-1]), size+int64(len(line))
	}
	return lines, size, err
}

// Release lets go of the run and keeps its journal, so that it counts as interrupted.
func (r *Run) Release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unlock()
}

func (r *Run) unlock() {
	if r.lock != nil {
		_ = r.lock.Close()
		r.lock = nil
	}
}

// Discard ends the run and leaves nothing of it. A follow-up's brief is untouched.
func (r *Run) Discard() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lock == nil {
		return nil
	}
	return r.library.locked(r.erase)
}

// erase needs the library locked.
func (r *Run) erase() error {
	r.unlock()
	if err := r.library.disk.remove(r.stage()); err != nil {
		return err
	}
	return r.library.disk.remove(r.library.runFolder(r.name))
}
