package library

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// disk makes every change to a brief or a journal, so that tests can watch, fail or kill each step.
type disk struct{ before func(op, path string) error }

func (d disk) do(op, path string, step func() error) error {
	if d.before != nil {
		if err := d.before(op, path); err != nil {
			return err
		}
	}
	return step()
}

func (d disk) mkdir(path string) error {
	return d.do("mkdir", path, func() error { return os.MkdirAll(path, 0o755) })
}

// append adds data to a file, which it makes if need be, and syncs it. After a failure the file is as long as before.
func (d disk) append(path string, data []byte) error {
	var f *os.File
	err := d.do("open", path, func() (err error) {
		f, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
		return err
	})
	if err != nil {
		return err
	}
	defer f.Close()
	before, err := f.Stat()
	if err != nil {
		return err
	}
	err = d.do("write", path, func() error {
		_, err := f.Write(data)
		return err
	})
	if err == nil {
		err = d.do("sync", path, f.Sync)
	}
	if err != nil {
		return errors.Join(err, os.Truncate(path, before.Size()))
	}
	return nil
}

func (d disk) syncDir(path string) error {
	return d.do("syncdir", path, func() error { return durable.SyncDir(path) })
}

// move renames, and makes the new name survive a power cut.
func (d disk) move(from, to string) error {
	if err := d.do("rename", to, func() error { return os.Rename(from, to) }); err != nil {
		return err
	}
	return d.syncDir(filepath.Dir(to))
}

func (d disk) remove(path string) error {
	return d.do("remove", path, func() error { return os.RemoveAll(path) })
}
