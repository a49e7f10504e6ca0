package approval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Files lists the prompts and scripts that a project brings to its briefs. It follows links, as their readers do.
func Files(project string) ([]Item, error) {
	w := walker{project: os.DirFS(project)}
	const depth = 4 // below anything that is loaded, and an end to a loop of links
	err := errors.Join(w.walk("prompt", "prompts", 1), w.walk("script", ".harness", depth),
		w.walk("script", "harness.md", 0), w.walk("script", "harness.yaml", 0))
	if err != nil {
		return nil, fmt.Errorf("list the prompts and scripts in %s: %w", project, err)
	}
	return w.items, nil
}

// The limits of one project's prompts and scripts.
const (
	maxEntries  = 10_000
	maxFileSize = 16 << 20
)

type walker struct {
	project fs.FS
	items   []Item
	seen    int
}

func (w *walker) walk(kind, name string, depth int) error {
	if w.seen++; w.seen > maxEntries {
		return fmt.Errorf("there are over %d files", maxEntries)
	}
	info, err := fs.Stat(w.project, name)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ELOOP):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return w.walkFolder(kind, name, depth)
	case !slices.Contains([]string{".md", ".star", ".yaml", ".yml"}, strings.ToLower(path.Ext(name))):
		return nil
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return fmt.Errorf("%q is not a plain file of at most %d MiB", name, maxFileSize>>20)
	}
	content, err := fs.ReadFile(w.project, name)
	w.items = append(w.items, Item{kind, name, Digest(content)})
	return err
}

func (w *walker) walkFolder(kind, name string, depth int) error {
	if depth == 0 {
		return nil
	}
	entries, err := fs.ReadDir(w.project, name)
	for _, entry := range entries {
		if err == nil {
			err = w.walk(kind, path.Join(name, entry.Name()), depth-1)
		}
	}
	return err
}
