package library

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	trashPrefix = ".deleted-brief-"
	notePrefix  = "deleted-"
)

// Delete removes a brief, settled, damaged or interrupted, with its journals, its saved trunk and its catalogue
// entries. It refuses one that is running, or whose folder holds files of the user's. What is kept of the brief
// outside the library is for Sweep.
func (l *Library) Delete(id string) error {
	n, err := parseID(id)
	if err != nil {
		return err
	}
	return l.locked(func() error {
		var runs []*Run
		for _, runName := range l.runsOf(n) {
			run, err := l.claim(runName)
			if err != nil {
				return err
			}
			defer run.unlock()
			runs = append(runs, run)
		}
		if len(runs) == 0 && !l.holds(n) {
			return notFound(id)
		}
		if other := l.foreignFile(n); other != "" {
			return fmt.Errorf("%s holds %s, which fieldnote did not write; move that away first, or remove the folder yourself", l.folder(n), other)
		}
		if err := l.forget(n, runs); err != nil {
			return fmt.Errorf("delete brief %s: %w", id, err)
		}
		return nil
	})
}

// ownFile also matches the hidden files that file managers leave.
var ownFile = regexp.MustCompile(`^(?:(?:report|annexure-\d+|exchange-\d+)\.(?:md|json)|\.DS_Store|Thumbs\.db|desktop\.ini)$`)

// foreignFile names something of the user's in a brief's folder. With a report.md in it, any folder looks like a damaged brief.
func (l *Library) foreignFile(id name) string {
	entries, _ := os.ReadDir(l.folder(id))
	for _, entry := range entries {
		if !ownFile.MatchString(entry.Name()) {
			return entry.Name()
		}
	}
	return ""
}

func (l *Library) forget(id name, runs []*Run) error {
	if err := l.noteDeletion(id); err != nil {
		return err
	}
	for _, run := range runs {
		if err := run.erase(); err != nil {
			return err
		}
	}
	// What was derived from the brief goes first: if this is cut short, the brief is still there to delete again.
	if err := errors.Join(l.dropTrunks(id), l.dropOldCatalogues(), summaries.forget(l, id), wordings.forget(l, id)); err != nil {
		return err
	}
	if l.holds(id) {
		if err := l.disk.move(l.folder(id), filepath.Join(l.dir, trashPrefix+randomText())); err != nil {
			return err
		}
	}
	return l.emptyTrash()
}

func (l *Library) emptyTrash() error {
	dir, err := os.Open(l.dir)
	if err != nil {
		return nil //nolint:nilerr // no folder, no trash
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if strings.HasPrefix(name, trashPrefix) {
			err = errors.Join(err, l.disk.remove(filepath.Join(l.dir, name)))
		}
	}
	return err
}

// A Deletion is a brief that has left the library, and may have left media and caches elsewhere.
type Deletion struct {
	ID      string
	sources []string // nil if they are not known
}

// MayHaveUsed reports whether the brief drew on a source, or might have.
func (d Deletion) MayHaveUsed(source string) bool {
	return d.sources == nil || slices.Contains(d.sources, source)
}

func (l *Library) deletionNote(id name) string { return filepath.Join(l.state, notePrefix+string(id)) }

func (l *Library) deletionNotes() (ids []name) {
	entries, _ := os.ReadDir(l.state)
	for _, entry := range entries {
		if id, ok := strings.CutPrefix(entry.Name(), notePrefix); ok && namePattern.MatchString(id) && entry.Type().IsRegular() {
			ids = append(ids, name(id))
		}
	}
	return ids
}

// noteDeletion comes before anything is removed, so that a host that is killed leaves word for the next.
func (l *Library) noteDeletion(id name) error {
	var sources []string
	if b, err := l.Load(string(id)); err == nil && len(b.Damaged) == 0 && len(l.runsOf(id)) == 0 {
		sources = []string{}
		for _, r := range b.Records() {
			sources = append(sources, r.Sources...)
		}
	}
	data, _ := json.Marshal(sources) // strings always encode
	path := l.deletionNote(id)
	if err := l.disk.remove(path); err != nil {
		return err
	}
	// Deleting must work on a full disk, where the note stays empty.
	if err := l.disk.append(path, data); err != nil && !exists(path) {
		return err
	}
	return l.disk.syncDir(l.state)
}

// Sweep calls forget for each deleted brief, whichever host deleted it, until that has once succeeded.
func (l *Library) Sweep(forget func(Deletion) error) error {
	if len(l.deletionNotes()) == 0 {
		return nil
	}
	var deletions []Deletion
	err := l.locked(func() (err error) {
		for _, id := range l.deletionNotes() {
			if l.holds(id) || len(l.runsOf(id)) > 0 { // it was not deleted after all
				err = errors.Join(err, l.disk.remove(l.deletionNote(id)))
				continue
			}
			d := Deletion{ID: string(id)}
			data, _ := os.ReadFile(l.deletionNote(id))
			_ = json.Unmarshal(data, &d.sources) // or else they are not known
			deletions = append(deletions, d)
		}
		return errors.Join(err, l.emptyTrash())
	})
	for _, d := range deletions {
		if failed := forget(d); failed != nil {
			err = errors.Join(err, fmt.Errorf("brief %s is deleted, but not yet all that it left behind: %w", d.ID, failed))
		} else {
			err = errors.Join(err, l.disk.remove(l.deletionNote(name(d.ID))))
		}
	}
	return err
}
