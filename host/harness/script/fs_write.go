package script

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var writes = map[string]builtin{
	"fs.write": change(onPath(writing, "content", func(c *call, t target, s []string) (any, error) {
		return "written: " + t.shown, c.space.write(t, s[0])
	})),
	"fs.append": change(onPath(writing, "content", func(c *call, t target, s []string) (any, error) {
		return "appended to: " + t.shown, c.space.append(t, s[0])
	})),
	"fs.mkdir": change(onPath(writing, "", func(c *call, t target, _ []string) (any, error) {
		return "created: " + t.shown, c.space.root.MkdirAll(t.name, 0o755)
	})),
	"fs.remove": change(onPath(unlinking, "", func(c *call, t target, _ []string) (any, error) {
		return "removed: " + t.shown, c.space.root.Remove(t.name)
	})),
	"fs.copy": change(transfer("copied: ", reading, (*space).copy)),
	"fs.move": change(transfer("moved: ", unlinking, (*space).move)),
}

// change marks a built-in that changes files. One runs at a time.
func change(fn builtin) builtin {
	return effect(func(c *call) (any, error) {
		c.space.changing.Lock()
		defer c.space.changing.Unlock()
		return fn(c)
	})
}

func (s *space) write(t target, text string) error {
	if len(text) > maxBytes {
		return errTooLarge
	}
	return s.replace(t, 0o644, strings.NewReader(text))
}

// replace puts a whole new file in t's place, so that a failure leaves the old one. The old one's mode beats perm.
func (s *space) replace(t target, perm fs.FileMode, content io.Reader) error {
	if err := s.prepare(t); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(t.name), ".tmp-"+rand.Text())
	f, err := s.root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	defer func() { _ = s.root.Remove(temporary) }() // it is gone if all went well
	if old, statErr := s.root.Stat(t.name); statErr == nil {
		err = f.Chmod(old.Mode().Perm())
	}
	_, copyErr := io.Copy(f, content)
	if err := errors.Join(err, copyErr, f.Close()); err != nil {
		return err
	}
	return s.root.Rename(temporary, t.name)
}

// prepare makes t's parents, and refuses anything but a file that may be written.
func (s *space) prepare(t target) error {
	if info, err := s.root.Stat(t.name); err == nil && (!info.Mode().IsRegular() || info.Mode()&0o200 == 0) {
		return fmt.Errorf("%s is not a writable file", t.name)
	}
	return s.root.MkdirAll(filepath.Dir(t.name), 0o755)
}

func (s *space) append(t target, text string) error {
	if len(text) > maxBytes {
		return errTooLarge
	}
	if err := s.prepare(t); err != nil {
		return err
	}
	f, err := s.root.OpenFile(t.name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

// A hop is one entry of a copy or a move.
type hop struct {
	from, to target
	mode     fs.FileMode
}

func transfer(done string, want access, carry func(*space, context.Context, []hop) error) builtin {
	return onStrings("src dst", func(c *call, s []string) (any, error) {
		hops, err := c.plan(s[0], s[1], want)
		if err != nil {
			return nil, plainly(err)
		}
		return done + hops[0].to.shown, plainly(carry(c.space, c.ctx, hops))
	})
}

// plan lists src and all that is in it, parents first. Every entry is checked at both ends before any is touched.
func (c *call) plan(src, dst string, want access) ([]hop, error) {
	from, fromErr := c.locate(src, want)
	to, toErr := c.locate(dst, writing)
	if err := errors.Join(fromErr, toErr, context.Cause(c.ctx)); err != nil {
		return nil, err
	}
	info, err := c.space.root.Lstat(from.name)
	if err != nil {
		return nil, err
	}
	other, _ := c.space.root.Stat(to.name)
	if from.name == "." || os.SameFile(info, other) || info.IsDir() && within(to.name, from.name) {
		return nil, fmt.Errorf("%s cannot go onto or into itself", src)
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not an ordinary file or folder", src)
	}
	hops := []hop{{from, to, info.Mode()}}
	if !info.IsDir() {
		return hops, nil
	}
	entries, err := fs.ReadDir(c.space.root.FS(), filepath.ToSlash(from.name))
	for _, e := range entries {
		if e.Type()&fs.ModeSymlink != 0 {
			return nil, fmt.Errorf("%s is a link, which would point elsewhere from its new place", filepath.Join(src, e.Name()))
		}
		inner, err := c.plan(filepath.Join(src, e.Name()), filepath.Join(dst, e.Name()), want)
		if err != nil {
			return nil, err
		}
		hops = append(hops, inner...)
	}
	return hops, err
}

func (s *space) copy(ctx context.Context, hops []hop) error {
	for _, h := range hops {
		if err := errors.Join(context.Cause(ctx), s.copyOne(h)); err != nil {
			return err
		}
	}
	return nil
}

func (s *space) copyOne(h hop) error {
	if h.mode.IsDir() {
		return s.root.MkdirAll(h.to.name, 0o755)
	}
	f, err := s.root.Open(h.from.name)
	if err != nil {
		return err
	}
	defer f.Close()
	return s.replace(h.to, h.mode.Perm(), f)
}

// move renames where it can. Onto a folder that exists it goes entry by entry, and keeps what else is there.
func (s *space) move(_ context.Context, hops []hop) error {
	top := hops[0]
	if err := s.root.MkdirAll(filepath.Dir(top.to.name), 0o755); err != nil {
		return err
	}
	if _, err := s.root.Stat(top.to.name); err != nil || !top.mode.IsDir() {
		return s.root.Rename(top.from.name, top.to.name)
	}
	for _, h := range hops {
		var err error
		if h.mode.IsDir() {
			err = s.root.MkdirAll(h.to.name, 0o755)
		} else {
			err = s.root.Rename(h.from.name, h.to.name)
		}
		if err != nil {
			return err
		}
	}
	for i := len(hops) - 1; i >= 0; i-- {
		if hops[i].mode.IsDir() {
			_ = s.root.Remove(hops[i].from.name) // one that is not empty has just been moved into
		}
	}
	return nil
}
