package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/internal/decode"
	"github.com/fieldnote-go/fieldnote/internal/durable"
	"github.com/fieldnote-go/fieldnote/trust"
)

// A Project is a folder with vendor/ and trust/.
type Project string

// A Pin is one entry of the lock file.
type Pin struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Digest is the archive's, and Statement that of all that was signed, permissions included.
	Digest    string `json:"digest"`
	Statement string `json:"statement"`
	Key       string `json:"key"`
	// Catalogue is where upgrades come from. One that was issued before Issued is a replay.
	Catalogue string    `json:"catalogue,omitempty"`
	Issued    time.Time `json:"issued,omitzero"`
}

type lock struct {
	Format    int   `json:"format"`
	Abilities []Pin `json:"abilities"`
}

// Roots are the keys that the project trusts.
func (p Project) Roots() trust.Roots { return trust.Roots(filepath.Join(string(p), "trust")) }

func (p Project) vendor(name ...string) string {
	return filepath.Join(string(p), "vendor", filepath.Join(name...))
}

func (p Project) lockPath() string       { return p.vendor("abilities.lock") }
func (p Project) archive(pin Pin) string { return p.vendor(archiveName(pin.Name, pin.Version)) }

// Pins reads the lock file. Only what it names is installed, whatever else is in vendor/.
func (p Project) Pins() ([]Pin, error) {
	data, err := readSmall(openPlain(p.lockPath()))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var pins []Pin
	if err == nil {
		pins, err = parseLock([]byte(decode.Text(data, "")))
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w; restore it, or delete it and install the abilities again", p.lockPath(), err)
	}
	return pins, nil
}

func parseLock(data []byte) ([]Pin, error) {
	var l lock
	if err := parse(data, &l); err != nil {
		return nil, err
	}
	for i, pin := range l.Abilities {
		if err := checkRelease(pin.Name, pin.Version); err != nil {
			return nil, err
		}
		if find(l.Abilities, shortName(pin.Name)) != i {
			return nil, fmt.Errorf("it has two abilities named %s", shortName(pin.Name))
		}
	}
	return l.Abilities, nil
}

// find takes a name with or without its publisher.
func find(pins []Pin, name string) int {
	return slices.IndexFunc(pins, func(pin Pin) bool { return pin.Name == name || shortName(pin.Name) == name })
}

// Pin finds an installed ability by its name, with or without the publisher.
func (p Project) Pin(name string) (Pin, error) {
	pins, err := p.Pins()
	if err != nil {
		return Pin{}, err
	}
	if i := find(pins, name); i >= 0 {
		return pins[i], nil
	}
	return Pin{}, fmt.Errorf("%q is not installed; see `fieldnote ability list`", name)
}

// edit changes the lock file, one process at a time, and then deletes the packages that it no longer names.
func (p Project) edit(change func([]Pin) ([]Pin, error)) error {
	if info, err := os.Lstat(p.vendor()); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a link or a file; replace it with a folder", p.vendor())
	}
	dir, err := approval.UserDir()
	if err != nil {
		return err
	}
	turn := flock.New(filepath.Join(dir, "install.lock"))
	if err := cmp.Or(os.MkdirAll(dir, 0o700), turn.Lock()); err != nil {
		return err
	}
	defer turn.Close()
	before, err := p.Pins()
	if err != nil {
		return err
	}
	after, err := change(append([]Pin{}, before...))
	if err != nil {
		return err
	}
	slices.SortFunc(after, func(a, b Pin) int { return strings.Compare(a.Name, b.Name) })
	data, err := json.MarshalIndent(lock{format, after}, "", "  ")
	if err != nil {
		return err
	}
	if err := durable.WriteFile(p.lockPath(), append(data, '\n'), 0o644); err != nil {
		return err
	}
	for _, old := range before {
		if !slices.ContainsFunc(after, func(pin Pin) bool { return p.archive(pin) == p.archive(old) }) {
			_, _ = os.Remove(p.archive(old)), os.Remove(p.archive(old)+EnvelopeExt) // unpinned, they are inert
		}
	}
	return nil
}

// Remove uninstalls an ability. Its private folder stays, since other projects may use it.
func (p Project) Remove(name string) (Pin, error) {
	pin, err := p.Pin(name)
	if err != nil {
		return pin, err
	}
	return pin, p.edit(func(pins []Pin) ([]Pin, error) {
		return slices.DeleteFunc(pins, func(other Pin) bool { return other.Name == pin.Name }), nil
	})
}
