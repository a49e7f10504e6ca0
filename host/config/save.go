package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

const lockFile = ".harness.lock"

// Save checks a value, written as on the command line, and keeps it in harness.json. It counts as approved.
// Empty text removes the saved value. The environment and flags still override it.
func (c *Config) Save(key, text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now
	v, ok := now.values[key]
	if !ok {
		return now.unknown(key)
	}
	var value any
	if text != "" {
		var err error
		if value, err = v.parse(text); err != nil {
			return invalid{fmt.Errorf("%s %w", key, err)}
		}
		if v.Value = value; v.Type == Path {
			v.Value = resolve(c.dir, text)
		}
		if err := approval.Approve(c.dir, v.item()); err != nil {
			return err
		}
	}
	if err := c.store(key, value); err != nil {
		return fmt.Errorf("save %s: %w", key, err)
	}
	// Only this key is taken up: whatever else has entered the file since Load may not be approved.
	in := now.inputs
	var err error
	if in.saved, err = in.saved.with(key, value); err != nil {
		return err
	}
	return c.apply(in)
}

// store changes one key of the file as it now is, under a lock, so that two hosts lose none of each other's saves.
func (c *Config) store(key string, value any) error {
	lock := flock.New(filepath.Join(c.dir, lockFile))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	f, err := readFile(filepath.Join(c.dir, SavedFile), FromSaved)
	if err != nil {
		return err
	}
	if f, err = f.with(key, value); err != nil {
		return err
	}
	if err := Ignore(c.dir, SavedFile, lockFile); err != nil {
		return err
	}
	return durable.WriteFile(f.path, []byte(f.text), 0o600)
}

// with returns a copy of harness.json with one key set, or removed if value is nil.
func (f *file) with(key string, value any) (*file, error) {
	fresh, err := parseFile(f.path, f.layer, f.text)
	if err != nil {
		return nil, err
	}
	tree := fresh.tree
	if tree == nil {
		tree = map[string]any{}
	}
	tree["format"] = savedFormat
	if remove(tree, key); value != nil {
		put(tree, key, value)
	}
	data, err := json.MarshalIndent(tree, "", "  ")
	if err != nil {
		return nil, err
	}
	return parseFile(f.path, f.layer, string(data)+"\n")
}

// Ignore adds the names that are missing to a folder's .gitignore.
func Ignore(dir string, names ...string) error {
	path := filepath.Join(dir, ".gitignore")
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a link or a folder, which git does not read; replace it with a file", path)
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text, listed := string(data), strings.Fields(string(data))
	for _, name := range names {
		if slices.Contains(listed, name) || slices.Contains(listed, "/"+name) {
			continue
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += "/" + name + "\n"
	}
	if text == string(data) {
		return nil
	}
	return durable.WriteFile(path, []byte(text), 0o644)
}
