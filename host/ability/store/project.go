package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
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

// Package checks an installed ability's signature against the roots and the pin. It does not read the archive.
func (p Project) Package(pin Pin) (*Package, error) {
	envelope, err := readSmall(openPlain(p.archive(pin) + EnvelopeExt))
	if err != nil {
		return nil, damaged(fmt.Errorf("its signature cannot be read: %w", err))
	}
	pkg, err := open(p.Roots(), envelope)
	if err != nil {
		return nil, err
	}
	signed := pkg.pin()
	if signed.Catalogue, signed.Issued = pin.Catalogue, pin.Issued; signed != pin {
		return nil, damaged(errors.New("its package is not the one that the lock file pins"))
	}
	return pkg, nil
}

func damaged(err error) error {
	return fmt.Errorf("%w; install it again to restore the signed copy", err)
}

func (pkg *Package) pin() Pin {
	return Pin{Name: pkg.Manifest.Name, Version: pkg.Manifest.Version, Digest: pkg.Archive.Digest, Statement: pkg.Digest, Key: pkg.Root.Key.ID()}
}

// Runs reports whether the package has a binary for this machine.
func (pkg *Package) Runs() error {
	if _, ok := pkg.Binaries[Platform]; !ok {
		return fmt.Errorf("it was packed for %s; ask its publisher for %s", strings.Join(pkg.Platforms(), ", "), Platform)
	}
	return nil
}

// Verify checks all of an installed ability: signature, pin, archive and every binary.
func (p Project) Verify(pin Pin) (*Package, error) {
	pkg, err := p.Package(pin)
	if err != nil {
		return nil, err
	}
	return pkg, cmp.Or(p.readArchive(pin, io.Discard, pkg.Archive.copy), p.readArchive(pin, io.Discard, pkg.unpack))
}

func (p Project) readArchive(pin Pin, w io.Writer, read func(io.Writer, io.Reader) error) error {
	f, err := openPlain(p.archive(pin))
	if err != nil {
		return damaged(err)
	}
	defer f.Close()
	if err = read(w, f); errors.Is(err, ErrModified) {
		return damaged(fmt.Errorf("%s %w", f.Name(), err))
	}
	return err
}

// Binary verifies an installed ability and returns its program, sealed, so that the bytes hashed are the bytes run.
// The file at cache saves unpacking it at every launch, and is trusted no more than the archive.
func (p Project) Binary(pin Pin, cache string) (sealed *os.File, release func(), err error) {
	pkg, err := p.Package(pin)
	if err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(pkg.Runs(), p.readArchive(pin, io.Discard, pkg.Archive.copy)); err != nil {
		return nil, nil, err
	}
	binary := pkg.Binaries[Platform]
	if cached, err := openPlain(cache); err == nil {
		defer cached.Close()
		if sealed, release, err := binary.seal(cached); err == nil {
			return sealed, release, nil
		}
	}
	var unpacked bytes.Buffer
	unpacked.Grow(int(binary.Size))
	if err := p.readArchive(pin, &unpacked, pkg.unpack); err != nil {
		return nil, nil, err
	}
	_ = durable.WriteFile(cache, unpacked.Bytes(), 0o600) // without it, the next launch is only slower
	return binary.seal(&unpacked)
}

func (b Blob) seal(r io.Reader) (*os.File, func(), error) {
	sealed, release, err := sandbox.Seal(io.LimitReader(r, b.Size+1))
	if err != nil {
		return nil, nil, err
	}
	if err := b.copy(io.Discard, io.NewSectionReader(sealed, 0, b.Size+1)); err != nil {
		release()
		return nil, nil, err
	}
	return sealed, release, nil
}

// Brought lists the project's keys and packages, which need the user's approval.
func (p Project) Brought() (items []approval.Item, err error) {
	roots, err := p.Roots().List()
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if !root.Revoked {
			items = append(items, keyItem(root.Publisher, root.Key.ID()))
		}
	}
	pins, err := p.Pins()
	for _, pin := range pins {
		items = append(items, pin.items()...)
	}
	return items, err
}

func keyItem(publisher, id string) approval.Item {
	return approval.Item{Kind: "key", Name: publisher, Value: id}
}

func (pin Pin) items() []approval.Item {
	items := []approval.Item{{Kind: "package", Name: pin.Name + " " + pin.Version, Value: pin.Statement}}
	if pin.Catalogue != "" {
		items = append(items, approval.Item{Kind: "address", Name: "the catalogue of " + pin.Name, Value: pin.Catalogue})
	}
	return items
}

// Approved reports whether this user has approved an installed ability and its key.
func (p Project) Approved(pin Pin) error {
	return p.approved(append(pin.items(), keyItem(publisherOf(pin.Name), pin.Key))...)
}

// ErrUnapproved means that something came with the project, and this user has not approved it.
var ErrUnapproved = errors.New("came with the project and needs your approval; run again with --trust-project")

func (p Project) approved(items ...approval.Item) error {
	pending, err := approval.Pending(string(p), items)
	if len(pending) > 0 {
		return fmt.Errorf("the %s %s %w", pending[0].Kind, pending[0].Name, ErrUnapproved)
	}
	return err
}

// Trust adds a key for a publisher, as the user's own choice.
func (p Project) Trust(publisher string, key trust.PublicKey) (trust.Root, error) {
	root, err := p.Roots().Add(publisher, key)
	if err != nil {
		return root, err
	}
	return root, approval.Approve(string(p), keyItem(publisher, key.ID()))
}
