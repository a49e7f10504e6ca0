package script

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/rogpeppe/go-internal/diff"
)

var reads = map[string]builtin{
	"fs.read": onText(func(text string) any { return text }),
	"fs.exists": onPath(reading, "", func(c *call, t target, _ []string) (any, error) {
		_, err := c.space.root.Stat(t.name)
		return err == nil, nil
	}),
	"fs.list":       onPath(reading, "", listFolder),
	"fs.stat":       onPath(reading, "", stat),
	"fs.glob":       onStrings("pattern", glob),
	"fs.line_count": onText(func(text string) any { return strings.Count(text, "\n") + 1 }),
	"fs.find":       onPath(reading, "pattern", find),
	"fs.read_lines": readLines,
	"fs.diff": func(c *call) (any, error) {
		before, after, beforeName, afterName := "", "", "old", "new"
		err := c.unpack("old_content", &before, "new_content", &after, "old_name??", &beforeName, "new_name??", &afterName)
		_, unified, _ := strings.Cut(string(diff.Diff(beforeName, []byte(before), afterName, []byte(after))), "\n")
		return unified, err
	},
}

// onPath makes a built-in whose arguments are a path and then more strings.
func onPath(want access, more string, fn func(c *call, t target, s []string) (any, error)) builtin {
	return onStrings("path "+more, func(c *call, s []string) (any, error) {
		t, err := c.locate(s[0], want)
		if err != nil {
			return nil, err
		}
		result, err := fn(c, t, s[1:])
		return result, plainly(err)
	})
}

func onText(fn func(text string) any) builtin {
	return onPath(reading, "", func(c *call, t target, _ []string) (any, error) {
		text, err := c.space.read(t)
		return fn(text), err
	})
}

func listFolder(c *call, t target, _ []string) (any, error) {
	if info, err := c.space.root.Stat(t.name); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", t.name)
	}
	entries, err := fs.ReadDir(c.space.root.FS(), filepath.ToSlash(t.name))
	var names []string
	for _, e := range entries {
		if !c.confined || c.space.grants(filepath.Join(t.name, e.Name())) {
			names = append(names, e.Name())
		}
	}
	return names, err
}

func stat(c *call, t target, _ []string) (any, error) {
	info, err := c.space.root.Stat(t.name)
	if err != nil {
		return nil, err
	}
	return record(map[string]any{
		"name": filepath.Base(t.shown), "size": info.Size(), "is_dir": info.IsDir(),
		"mode": info.Mode().String(), "mod_time": info.ModTime().Format(time.RFC3339),
	}), nil
}

func glob(c *call, s []string) (any, error) {
	pattern := filepath.Clean(s[0])
	if filepath.IsAbs(pattern) {
		pattern, _ = filepath.Rel(c.options.Dir, pattern)
	}
	if !filepath.IsLocal(pattern) {
		return nil, fmt.Errorf("%s is outside the working directory", s[0])
	}
	var names []string
	size := 0
	err := doublestar.GlobWalk(cancellableFS{c.space.root.FS(), c.ctx}, filepath.ToSlash(pattern), func(name string, _ fs.DirEntry) error {
		if size += len(name) + valueBytes; size > maxBytes {
			return errTooLarge
		}
		if c.confined {
			if _, err := c.locate(name, reading); err != nil {
				return nil
			}
		}
		names = append(names, name)
		return nil
	}, doublestar.WithNoFollow())
	if err == nil {
		err = context.Cause(c.ctx)
	}
	slices.Sort(names)
	return slices.Compact(slices.DeleteFunc(names, func(name string) bool { return name == "." })), err
}

// A cancellableFS ends a long walk once its context has.
type cancellableFS struct {
	fs.FS
	ctx context.Context
}

func (f cancellableFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(f.FS, name) }

func (f cancellableFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if info, err := f.Stat(name); err != nil || !info.IsDir() || f.ctx.Err() != nil {
		return nil, fs.ErrNotExist
	}
	return fs.ReadDir(f.FS, name)
}

func find(c *call, t target, s []string) (any, error) {
	const entryBytes = 128
	text, err := c.space.read(t)
	found := []any{}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSuffix(line, "\r"); strings.Contains(line, s[0]) {
			found = append(found, record(map[string]any{"line_num": i + 1, "text": line}))
		}
		if len(found)*entryBytes > maxResult {
			return nil, errMemory
		}
	}
	return found, err
}

func readLines(c *call) (any, error) {
	var name string
	var start, end int
	if err := c.unpack("path", &name, "start", &start, "end??", &end); err != nil {
		return nil, err
	}
	t, err := c.locate(name, reading)
	if err != nil {
		return nil, err
	}
	text, err := c.space.read(t)
	var rows strings.Builder
	for i, line := range strings.Split(text, "\n") {
		if i+1 >= start && (end <= 0 || i < end) {
			fmt.Fprintf(&rows, "%d. %s\n", i+1, strings.TrimSuffix(line, "\r"))
		}
	}
	return rows.String(), err
}
