package library

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const trashPrefix = ".deleted-brief-"

// Delete removes a brief, settled, damaged or interrupted, with its journals, its saved trunk and its catalogue
// entries. It refuses one that is running, or whose folder holds files of the user's.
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
	for _, run := range runs {
		if err := run.erase(); err != nil {
			return err
		}
	}
	// What was derived from the brief goes first: if this is cut short, the brief is still there to delete again.
	if err := errors.Join(l.dropTrunks(id), summaries.forget(l, id), wordings.forget(l, id)); err != nil {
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
