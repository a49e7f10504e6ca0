package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// A location is a path, or an HTTP or HTTPS address. Signatures, not the transport, vouch for what is there.
type location string

func (l location) url() *url.URL {
	if u, err := url.Parse(string(l)); err == nil && (u.Scheme == "https" || u.Scheme == "http") {
		return u
	}
	return nil
}

func (l location) remote() bool { return l.url() != nil }

// listed reports whether l is a name in a catalogue. No archive's path is one, since a name has no dot.
func (l location) listed() bool {
	name, _, _ := strings.Cut(string(l), "@")
	return CheckName(name) == nil && !strings.HasSuffix(string(l), ".tgz")
}

// String leaves out credentials and the query, so that it can be shown and put in a lock file.
func (l location) String() string {
	if u := l.url(); u != nil {
		u.User, u.RawQuery = nil, ""
		return u.String()
	}
	return string(l)
}

func (l location) absolute() (location, error) {
	if l.remote() {
		return l, nil
	}
	dir, err := filepath.Abs(string(l))
	return location(dir), err
}

func (l location) join(name string) location {
	if u := l.url(); u != nil {
		return location(u.JoinPath(name).String())
	}
	return location(filepath.Join(string(l), name))
}

func (l location) withSuffix(suffix string) location {
	if u := l.url(); u != nil {
		u.Path, u.RawPath = u.Path+suffix, u.EscapedPath()+suffix
		return location(u.String())
	}
	return l + location(suffix)
}

func (l location) base() string {
	if u := l.url(); u != nil {
		return path.Base(u.Path)
	}
	return filepath.Base(string(l))
}

// open gives a body that fails when fewer than a kilobyte arrives within stall. The caller bounds its length.
func (l location) open(ctx context.Context, stall time.Duration) (io.ReadCloser, error) {
	if !l.remote() {
		return os.Open(string(l))
	}
	d := &download{stall: cmp.Or(stall, 30*time.Second)}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	d.timer = time.AfterFunc(d.stall, func() { d.cancel(fmt.Errorf("%s stalled for %s; try again", l, d.stall)) })
	if err := d.get(l); err != nil {
		err = cmp.Or(context.Cause(d.ctx), err)
		_ = d.Close()
		return nil, err
	}
	return d, nil
}

type download struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	stall  time.Duration
	timer  *time.Timer
	body   io.ReadCloser
	recent int // bytes since the timer was reset
}

func (d *download) get(l location) error {
	req, err := http.NewRequestWithContext(d.ctx, http.MethodGet, string(l), nil)
	if err != nil {
		return err
	}
	req.Header.Set("Accept-Encoding", "identity") // or a server that labels a .tgz as gzip would have it unzipped
	resp, err := http.DefaultClient.Do(req)       //nolint:bodyclose // Close does
	if err != nil {
		return err
	}
	switch d.body = resp.Body; resp.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusNotFound:
		return fmt.Errorf("%s: %w", l, fs.ErrNotExist)
	}
	return fmt.Errorf("%s answered %d %s", l, resp.StatusCode, http.StatusText(resp.StatusCode))
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	if d.recent += n; d.recent >= 1<<10 {
		d.recent = 0
		d.timer.Reset(d.stall)
	}
	if err != nil {
		err = cmp.Or(context.Cause(d.ctx), err)
	}
	return n, err
}

func (d *download) Close() error {
	d.timer.Stop()
	d.cancel(nil)
	if d.body == nil {
		return nil
	}
	return d.body.Close()
}
