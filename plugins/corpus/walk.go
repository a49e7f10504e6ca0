package corpus

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// mostFiles stops a walk of a whole disk early.
const mostFiles = 500_000

// An item is what is indexed and replaced as one: a file, or a brief's folder.
type item struct {
	name  string // in the corpus, with slashes
	key   string
	kind  kind
	stamp stamp
	size  int64
}

// A stamp changes when its item does. Records are renamed into place, which stamps their folder.
// The zero stamp matches nothing.
type stamp struct {
	Size, Modified int64
	Mode           fs.FileMode
}

func stampOf(info fs.FileInfo) stamp {
	// A second write within one tick of the file system's clock would leave the same stamp.
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if time.Since(info.ModTime()).Abs() < tick {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano(), info.Mode()}
}

func (s stamp) matches(other stamp) bool { return s == other && s != stamp{} }

// A walk lists a corpus. Its root lets no name or link lead outside.
type walk struct {
	root  *os.Root
	known map[string]entry
	items []item
	notes []string
}

func list(ctx context.Context, root *os.Root, known map[string]entry) (*walk, error) {
	w := &walk{root: root, known: known}
	return w, w.folder(ctx, item{name: ".", key: keyOf("."), kind: briefKind}, nil)
}

func (w *walk) folder(ctx context.Context, dir item, rules []ignoreRule) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if known := w.known[dir.key]; known.Kind == briefKind && known.Stamp.matches(dir.stamp) {
		w.items = append(w.items, dir)
		return nil
	}
	children, err := readDir(w.root, dir.name)
	if err != nil {
		return err
	}
	switch {
	case has(children, recordName) && isRecord(w.root, path.Join(dir.name, recordName)):
		w.items = append(w.items, dir)
		return nil
	case has(children, ignoreName):
		if rules, err = readIgnore(w.root, dir.name, rules); err != nil {
			return err
		}
	}
	for _, child := range children {
		name := path.Join(dir.name, child.Name())
		if hidden(child.Name()) || ignored(rules, name, child.IsDir()) {
			continue
		}
		switch err := w.child(ctx, name, child, rules); {
		case ctx.Err() != nil:
			return ctx.Err()
		case len(w.items) > mostFiles:
			return fmt.Errorf("it has more than %d files; choose a folder inside it", mostFiles)
		case err != nil:
			w.notes = append(w.notes, skipped(name, err))
		}
	}
	return nil
}

func (w *walk) child(ctx context.Context, name string, child fs.DirEntry, rules []ignoreRule) error {
	info, err := child.Info()
	if child.Type()&fs.ModeSymlink != 0 {
		if info, err = w.root.Stat(name); err != nil {
			return errors.New("it is a link that does not lead to a place inside the folder")
		}
	}
	if err != nil {
		return err
	}
	it := item{name: name, key: keyOf(name), kind: kindOf(name), stamp: stampOf(info), size: info.Size()}
	switch {
	case child.IsDir(): // not a link to one: its files are found under their own names
		it.kind = briefKind // if it turns out to be one
		return w.folder(ctx, it, rules)
	case info.Mode().IsRegular() && it.kind != "":
		w.items = append(w.items, it)
	}
	return nil
}

func readDir(root *os.Root, name string) ([]fs.DirEntry, error) {
	dir, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	children, err := dir.ReadDir(-1)
	slices.SortFunc(children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return children, err
}

func has(children []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(children, func(c fs.DirEntry) bool { return c.Name() == name && c.Type().IsRegular() })
}

// hidden also covers the lock files of Office.
func hidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") }

func skipped(name string, err error) string { return fmt.Sprintf("skipped %s: %v", name, cause(err)) }

// cause drops the system call and the path, which a message names in its own way.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
