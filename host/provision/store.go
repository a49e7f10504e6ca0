package provision

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/fieldnote-go/fieldnote/host/provision/convert"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// ErrDamaged means that fetched weights no longer have the digest that they had.
var ErrDamaged = errors.New("damaged")

// A receipt stands beside each file in the cache. It is written last, so a file without one does not count.
type receipt struct {
	Format int    `json:"format"`
	Source string `json:"source"` // what the file was made from, and how
	SHA256 string `json:"sha256"`
	// Stamp is the file's stamp when it was last hashed. While that holds, the file has not been written to.
	Stamp string `json:"stamp,omitempty"`
}

const receiptFormat = 1

// settledAfter is longer than a tick of any file system's clock.
const settledAfter = 2 * time.Second

func (w Weights) source(role Role) string {
	if pin := w.pin(role); pin != "" {
		return pin
	}
	return fmt.Sprintf("%s@%s, conversion %d", w.Repository, w.revision, convert.Version)
}

func (m *Models) dir(w Weights) string { return filepath.Join(m.opts.Cache, "weights", w.ID) }

// Path is where fetched weights keep the file for a role.
func (m *Models) Path(w Weights, role Role) string {
	return filepath.Join(m.dir(w), string(role)+".gguf")
}

func (m *Models) receipt(w Weights, role Role) (r receipt, ok bool) {
	data, err := os.ReadFile(m.Path(w, role) + ".json")
	if err != nil || json.Unmarshal(data, &r) != nil {
		return r, false
	}
	_, err = os.Stat(m.Path(w, role))
	return r, err == nil && r.Format == receiptFormat && r.Source == w.source(role)
}

func (m *Models) writeReceipt(w Weights, role Role, sum, stamp string) error {
	data, _ := json.Marshal(receipt{receiptFormat, w.source(role), sum, stamp})
	return durable.WriteFile(m.Path(w, role)+".json", data, 0o644)
}

// Has reports whether weights have been fetched, without checking them.
func (m *Models) Has(w Weights) bool {
	return !slices.ContainsFunc(w.Roles(), func(role Role) bool {
		_, ok := m.receipt(w, role)
		return !ok
	})
}

// check returns the digest of a fetched file, after making sure that it is still the right one.
func (m *Models) check(ctx context.Context, w Weights, role Role, always bool) (string, error) {
	path := m.Path(w, role)
	r, _ := m.receipt(w, role)
	want, now := cmp.Or(w.pin(role), r.SHA256), stamp(path)
	if !always && now != "" && now == r.Stamp && r.SHA256 == want {
		return want, nil
	}
	sum, err := hashFile(ctx, path)
	if err != nil {
		return "", err
	}
	if sum != want {
		_ = m.writeReceipt(w, role, want, "") // so that no stamp vouches for it
		return "", fmt.Errorf("%s is %w: its SHA-256 is not the one it was fetched with; run `fieldnote models pull %s` to replace it", path, ErrDamaged, w.ID)
	}
	_ = m.writeReceipt(w, role, sum, now) // a cache that cannot be written is hashed every time
	return sum, nil
}

// Verify hashes every file of fetched weights.
func (m *Models) Verify(ctx context.Context, w Weights) error {
	for _, role := range w.Roles() {
		if _, err := m.check(ctx, w, role, true); err != nil {
			return err
		}
	}
	return nil
}

// locked runs do while no other process works on dir.
func (m *Models) locked(ctx context.Context, dir, what string, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return diskAdvice(err)
	}
	lock := flock.New(dir + ".lock")
	got, err := lock.TryLock()
	if err != nil {
		return diskAdvice(err)
	}
	if !got {
		m.opts.Progress(Progress{What: "Waiting for another process to fetch " + what})
		if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
	defer lock.Close()
	return do()
}

// fetch makes sure that weights are in the cache.
func (m *Models) fetch(ctx context.Context, w Weights) error {
	if m.Has(w) {
		return nil
	}
	return m.locked(ctx, m.dir(w), w.ID, func() error {
		if m.Has(w) {
			return nil
		}
		if err := m.download(ctx, w); err != nil {
			return err
		}
		for _, role := range w.Roles() {
			if err := m.finish(ctx, w, role); err != nil {
				return err
			}
		}
		return m.tidy(w)
	})
}

func (m *Models) download(ctx context.Context, w Weights) error {
	report, before := m.reporter("Downloading "+w.ID), int64(0)
	for _, f := range w.files {
		d, path := m.fromHub(w, f), filepath.Join(m.dir(w), f.name)
		d.progress = func(done int64) { report(min(before+done, w.Download()-1), w.Download()) }
		if f.role != "" {
			path = m.Path(w, f.role)
		}
		if err := d.to(ctx, path); refused(err) {
			return fmt.Errorf("%s cannot be fetched: %w; set HF_TOKEN or HF_ENDPOINT, or choose other models with --models", w.ID, err)
		} else if err != nil {
			return err
		}
		before += f.size
	}
	report(before, before)
	return nil
}

func (m *Models) fromHub(w Weights, f file) download {
	hub := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	seconds, _ := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"))
	return download{
		url:    strings.Join([]string{hub, w.Repository, "resolve", w.revision, f.name}, "/"),
		token:  os.Getenv("HF_TOKEN"),
		sha256: f.sha256, limit: 2 * f.size,
		stall: cmp.Or(time.Duration(seconds)*time.Second, defaultStall),
	}
}

const defaultStall = time.Minute

// finish converts what was downloaded, if need be, and writes its receipt.
func (m *Models) finish(ctx context.Context, w Weights, role Role) error {
	if pin := w.pin(role); pin != "" {
		return m.writeReceipt(w, role, pin, "")
	}
	runtime, err := m.Runtime(ctx)
	if err != nil {
		return err
	}
	defer debug.FreeOSMemory() // before the models load on top of it
	sum := sha256.New()
	err = durable.Write(m.Path(w, role), 0o644, func(file io.Writer) error {
		return w.recipes[role].Write(ctx, io.MultiWriter(file, sum), m.dir(w), runtime.Encode, m.reporter("Converting "+w.ID))
	})
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return diskAdvice(fmt.Errorf("convert %s: %w", w.ID, failed))
	} else if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return m.writeReceipt(w, role, hex.EncodeToString(sum.Sum(nil)), "")
}

// tidy removes the sources of a conversion, and whatever a killed process left.
func (m *Models) tidy(w Weights) error {
	entries, err := os.ReadDir(m.dir(w))
	for _, entry := range entries {
		if !strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".json"), ".gguf") {
			err = errors.Join(err, os.Remove(filepath.Join(m.dir(w), entry.Name())))
		}
	}
	return err
}

// Pull fetches weights, or checks them in full and fetches again what is damaged.
func (m *Models) Pull(ctx context.Context, w Weights) error {
	if m.Has(w) {
		if err := m.Verify(ctx, w); !errors.Is(err, ErrDamaged) {
			return err
		}
		m.opts.Notify(w.ID + " is damaged, so it is being fetched again.")
		for _, role := range w.Roles() {
			os.Remove(m.Path(w, role) + ".json")
		}
	}
	return m.fetch(ctx, w)
}

// Remove deletes a file of the project's own, or weights with any unfinished download, and lists what it deleted.
// Of a profile, it keeps what another on disk uses.
func (m *Models) Remove(ctx context.Context, name string) (removed []string, err error) {
	for _, role := range Roles {
		for _, path := range m.Own(role) {
			if filepath.Base(path) == name {
				return []string{path}, os.Remove(path)
			}
		}
	}
	named, err := m.Named(name)
	for _, w := range named {
		if _, err := os.Stat(m.dir(w)); err != nil || w.ID != name && m.usedOutside(name, w) {
			continue
		}
		if err := m.locked(ctx, m.dir(w), w.ID, func() error { return os.RemoveAll(m.dir(w)) }); err != nil {
			return removed, err
		}
		removed = append(removed, w.ID)
	}
	return removed, err
}

func (m *Models) usedOutside(profile string, w Weights) bool {
	return slices.ContainsFunc(Profiles, func(p Profile) bool {
		writer, _ := m.weights(p.Writer, LLM)
		return p.Name != profile && m.Has(writer) && slices.Contains(p.IDs(), w.ID)
	})
}

// reporter passes on a step's progress ten times a second at most, and always its end.
func (m *Models) reporter(what string) func(done, total int64) {
	var last time.Time
	return func(done, total int64) {
		if done == total || time.Since(last) > 100*time.Millisecond {
			last = time.Now()
			m.opts.Progress(Progress{what, done, total})
		}
	}
}
