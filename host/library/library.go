// Package library keeps settled briefs, the journals of running ones, and their saved trunks.
//
// The folders under reports are the only truth: a brief appears there by one rename and leaves by another, and
// whatever else is kept can be rebuilt from them. Any number of hosts may share a library.
package library

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/fieldnote-go/fieldnote/host/config"
)

// Errors that callers branch on.
var (
	ErrNotFound = errors.New("no such brief")
	ErrRunning  = errors.New("it is still running")
)

// A Library is safe for concurrent use.
type Library struct {
	dir      string // the briefs
	state    string // journals, catalogues, notes of deletions and the lock
	settings *config.Config
	disk     disk
}

// Open returns a project's library. It touches no file.
func Open(settings *config.Config) *Library {
	return &Library{dir: settings.String("sources.outputDir"), state: filepath.Join(settings.Dir(), ".fieldnote"), settings: settings}
}

// Dir is the folder that holds the briefs.
func (l *Library) Dir() string { return l.dir }

// Empty reports whether that folder holds nothing that could be remembered: no brief, and no file of the user's.
func (l *Library) Empty() bool {
	entries, err := os.ReadDir(l.dir)
	return (err == nil || errors.Is(err, os.ErrNotExist)) && !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return !strings.HasPrefix(e.Name(), ".") && e.Name() != "README.md"
	})
}

// A name is a brief's id that is safe to put in a path.
type name string

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$`)

func parseID(id string) (name, error) {
	if !namePattern.MatchString(id) {
		return "", notFound(id)
	}
	return name(id), nil
}

func notFound(id string) error {
	return fmt.Errorf("%w: %q; fieldnote library list shows the ids", ErrNotFound, id)
}

// newID sorts by time. Begin makes sure that it is free.
func newID(now time.Time) name { return name(now.UTC().Format("20060102-150405-") + randomText()) }

func randomText() string { return strings.ToLower(rand.Text()[:6]) }

func (l *Library) folder(id name) string { return filepath.Join(l.dir, string(id)) }

// Resolve returns the id that text stands for: all of one, or a beginning or end that only one has.
func (l *Library) Resolve(text string) (string, error) {
	id, err := parseID(text)
	if err != nil || exists(l.folder(id)) {
		return string(id), err
	}
	ids, err := l.ids()
	if err != nil {
		return "", err
	}
	for _, run := range l.runNames() {
		ids = append(ids, run.brief())
	}
	var match name
	for _, id := range ids {
		if len(text) < 4 || id == match || !strings.HasPrefix(string(id), text) && !strings.HasSuffix(string(id), text) {
			continue
		}
		if match != "" {
			return "", fmt.Errorf("%q could be %s or %s; give more of the id", text, match, id)
		}
		match = id
	}
	if match == "" {
		return "", notFound(text)
	}
	return string(match), nil
}

// locked runs f while no other host, and no other goroutine, changes the library.
func (l *Library) locked(f func() error) error {
	// What is in these folders is cleared away without asking, so a cloned project must not point them elsewhere.
	for _, dir := range []string{l.state, l.runFolder("")} {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is a link or a file, where fieldnote needs a folder of its own; remove it", dir)
		}
	}
	if err := os.MkdirAll(l.state, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(l.state, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if ignore := filepath.Join(l.state, ".gitignore"); !exists(ignore) {
		if err := os.WriteFile(ignore, []byte("*\n"), 0o644); err != nil {
			return err
		}
	}
	return f()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
