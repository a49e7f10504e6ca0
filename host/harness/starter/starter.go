// Package starter writes a new harness that runs on the resident model.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

//go:embed all:files
var starters embed.FS

// Write makes a harness in dir and lists its files. A dir that has a root file is refused, and no file is overwritten.
func Write(dir string) (written []string, err error) {
	if root := files.Find(dir); root != "" {
		return nil, fmt.Errorf("%s already exists; choose another name", root)
	}
	tree, err := fs.Sub(starters, "files")
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, _ error) error {
		path := filepath.Join(dir, name)
		if entry.IsDir() {
			return os.MkdirAll(path, 0o755)
		}
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			return nil
		} else if err != nil {
			return err
		}
		written = append(written, path)
		content, readErr := fs.ReadFile(tree, name)
		_, err = f.Write(content)
		return errors.Join(readErr, err, f.Close())
	})
	return written, err
}
