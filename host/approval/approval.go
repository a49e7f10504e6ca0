// Package approval remembers what a user has let each project do.
//
// A cloned project can bring things that run code or move data. Each is an [Item], and approvals are kept by digest in
// the user's config folder, where no project can write. An item that changes needs approval again, unless the user
// changed it in a project of their own.
package approval

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/opencontainers/go-digest"
)

// An Item is one thing that needs approval.
type Item struct {
	Kind string `json:"kind"` // "key", "package", "script", "prompt", "weights", "setting"
	Name string `json:"name"` // a path in the project, or a setting's key
	// Value is a setting's text or a file's digest. It is shown to the user, so give a secret's digest.
	Value string `json:"value"`
}

// String is safe to print on a terminal.
func (i Item) String() string {
	text := fmt.Sprintf("%-8s %s", i.Kind, i.Name)
	if !strings.HasPrefix(i.Value, "sha256:") {
		text += ": " + i.Value
	}
	quoted := fmt.Sprintf("%q", strings.ReplaceAll(text, `"`, "'"))
	return quoted[1 : len(quoted)-1]
}

// Digest gives the Value of an item with this content.
func Digest(content []byte) string { return digest.FromBytes(content).String() }

// UserDir is this user's config folder for fieldnote.
func UserDir() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("find your config folder: %w", err)
	}
	return filepath.Join(dir, "fieldnote"), nil
}

// Approve records the items for this project. Several processes may do so at once.
func Approve(project string, items ...Item) error {
	for _, item := range items {
		path, err := marker(project, item)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
		if err == nil {
			err = os.WriteFile(path, nil, 0o600)
		}
		if err != nil {
			return fmt.Errorf("record the approval of %s: %w", item.Name, err)
		}
	}
	return nil
}

// Pending returns the items that have not been approved for this project.
func Pending(project string, items []Item) ([]Item, error) {
	var pending []Item
	for _, item := range items {
		path, err := marker(project, item)
		if err == nil {
			_, err = os.Stat(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			pending = append(pending, item)
		} else if err != nil {
			return nil, fmt.Errorf("read approvals: %w", err)
		}
	}
	return pending, nil
}

// marker is the empty file whose presence approves an item. One file each needs no lock and cannot be half written.
func marker(project string, item Item) (string, error) {
	dir, err := UserDir()
	if err != nil {
		return "", err
	}
	if project, err = filepath.Abs(project); err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(project); err == nil {
		project = resolved
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{project, item.Kind, item.Name, item.Value}))
	return filepath.Join(dir, "approvals", "v1", fmt.Sprintf("%x", sum)), nil
}
