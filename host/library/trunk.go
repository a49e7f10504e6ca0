package library

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Trunks are in the user's cache folder, under one limit for all projects. Native code parses them, so a cloned
// project must not be able to bring one.
func trunkDir() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "fieldnote", "trunks"), err
}

func shortHash(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

// trunkPrefix leaves out the project, so a trunk is still found, and forgotten, after the project has moved.
func trunkPrefix(id name) string { return shortHash(string(id)) + "-" }

func trunkPath(id name, key string) (string, error) {
	dir, err := trunkDir()
	return filepath.Join(dir, trunkPrefix(id)+shortHash(key)), err
}

func (l *Library) trunkLimit() int64 { return int64(l.settings.Int("library.trunkCacheMB")) << 20 }

// SaveTrunk keeps the file that save writes as a brief's trunk, in place of any before it, and then drops the least
// recently used trunks that are over the limit. The key must cover all that the file depends on: the model and the text.
func (l *Library) SaveTrunk(id, key string, save func(path string) error) error {
	n, err := parseID(id)
	if err != nil {
		return err
	}
	if err := l.dropTrunks(n); err != nil {
		return err
	}
	if err := l.keep(n, key, save); err != nil || l.holds(n) {
		return err
	}
	return l.dropTrunks(n) // deleted meanwhile
}

// spines stands in for a brief's id. No id is so short.
const spines name = "spine"

// SaveSpine keeps a spine among the trunks, for every brief and project that starts with the same.
func (l *Library) SaveSpine(key string, save func(path string) error) error {
	return l.keep(spines, key, save)
}

// Spine returns the path of the spine that was saved under key, if it is still there.
func (l *Library) Spine(key string) (path string, ok bool) { return l.kept(spines, key) }

func (l *Library) keep(id name, key string, save func(path string) error) error {
	path, err := trunkPath(id, key)
	limit := l.trunkLimit()
	if err != nil || limit == 0 {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial := path + "." + randomText() + ".partial"
	defer os.Remove(partial)
	if err := save(partial); err != nil {
		return err
	}
	if err := os.Rename(partial, path); err != nil {
		return err
	}
	return evict(filepath.Dir(path), limit)
}

// Trunk returns the path of the trunk that was saved under key, if it is still there.
func (l *Library) Trunk(id, key string) (path string, ok bool) {
	n, err := parseID(id)
	if err != nil {
		return "", false
	}
	return l.kept(n, key)
}

func (l *Library) kept(id name, key string) (path string, ok bool) {
	path, err := trunkPath(id, key)
	return path, err == nil && l.trunkLimit() > 0 && os.Chtimes(path, time.Time{}, time.Now()) == nil
}

func (l *Library) dropTrunks(id name) (err error) {
	dir, noCache := trunkDir()
	if noCache != nil {
		return nil //nolint:nilerr // then none was saved
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), trunkPrefix(id)) {
			err = errors.Join(err, l.disk.remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

func evict(dir string, limit int64) (err error) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, f := range files {
		// A file with a dot is being written by another host or, after an hour, was left by a dead one.
		partial := strings.Contains(f.Name(), ".")
		switch {
		case partial && time.Since(f.ModTime()) < time.Hour:
		case partial || f.Size() > limit:
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, f.Name())))
		default:
			limit -= f.Size()
		}
	}
	return err
}
