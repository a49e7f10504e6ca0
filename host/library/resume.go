package library

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// Interrupted lists the runs that no host holds and that never settled, latest first.
// It also clears away what a killed host left behind.
func (l *Library) Interrupted() (list []Begun, err error) {
	if !exists(l.state) {
		return nil, nil
	}
	err = l.locked(func() error {
		runs, _ := l.claimInterrupted()
		for _, run := range runs {
			list = append(list, run.Begun)
			run.unlock()
		}
		return l.emptyTrash()
	})
	return list, err
}

// Resume takes over a brief's interrupted run; without an id, the latest of all.
func (l *Library) Resume(id string) (run *Run, err error) {
	if id != "" {
		if id, err = l.Resolve(id); err != nil {
			return nil, err
		}
	}
	err = l.locked(func() error {
		runs, refused := l.claimInterrupted()
		for _, candidate := range runs {
			if run == nil && (id == "" || id == candidate.ID) {
				run = candidate
			} else {
				candidate.unlock()
			}
		}
		switch {
		case run != nil:
			return nil
		case refused[id] != nil:
			return refused[id]
		case id == "":
			return fmt.Errorf("%w: none was interrupted", ErrNotFound)
		}
		return fmt.Errorf("%w: %q is not among the interrupted ones", ErrNotFound, id)
	})
	return run, err
}

// claimInterrupted returns the interrupted runs, latest first, and by id why each of the others is not one.
func (l *Library) claimInterrupted() (runs []*Run, refused map[string]error) {
	refused = map[string]error{}
	for _, n := range l.runNames() {
		run, err := l.claim(n)
		if err != nil {
			refused[string(n.brief())] = err
			continue
		}
		switch unfinished, err := run.recover(); {
		case err != nil:
			refused[string(n.brief())] = err
			run.unlock()
		case unfinished:
			runs = append(runs, run)
		default:
			_ = run.erase() // tried again at the next look
		}
	}
	slices.SortFunc(runs, func(a, b *Run) int { return b.Started.Compare(a.Started) })
	return runs, refused
}

// recover reads a dead host's journal, cuts off a torn end, and reports whether there is work left to do.
func (r *Run) recover() (unfinished bool, err error) {
	l := r.library
	lines, size, err := l.readJournal(r.name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if len(lines) == 0 || err != nil {
		return false, err
	}
	if err := json.Unmarshal(lines[0], &r.Begun); err != nil || r.Format != journalFormat {
		return false, fmt.Errorf("%s is not a journal of format %d; resume it with the fieldnote that wrote it", l.journal(r.name), journalFormat)
	}
	r.ID = string(r.name.brief())
	if r.settled() {
		return false, nil
	}
	return true, os.Truncate(l.journal(r.name), size)
}

// settled reports whether the run's record is in the library, as it is if the host died just after putting it there.
func (r *Run) settled() bool {
	if r.Exchange == 0 {
		return r.library.holds(r.name.brief())
	}
	b, _ := r.library.Load(r.ID)
	return slices.ContainsFunc(b.FollowUps, func(f protocol.Record) bool { return f.Created.Equal(r.Started) })
}
