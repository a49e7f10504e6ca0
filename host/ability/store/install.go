package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// A Request says what to install.
type Request struct {
	// Source is an archive's path or URL, or publisher/name[@version] in a catalogue.
	Source string
	// Catalogue is a URL or a folder. If empty, it is the one that the ability was last installed from.
	Catalogue string
	// Replace allows an older version, or another publisher or key, to take an installed ability's place.
	Replace bool
	// Stall is how long a download may make no progress. Zero means 30 seconds.
	Stall time.Duration
}

// An Offer is a package that could be installed. Its signature is good; its archive has not been read.
type Offer struct {
	*Package
	// Replaces is the installed ability of the same name, if there is one.
	Replaces *Pin
	// Wider lists the grants that the replaced ability did not have.
	Wider []string

	project   Project
	request   Request
	archive   location
	catalogue Pin // only Catalogue and Issued
}

// Offer finds and checks a package, and changes nothing. The caller shows it to the user before calling Install.
func (p Project) Offer(ctx context.Context, r Request) (*Offer, error) {
	o := &Offer{project: p, request: r, archive: location(r.Source)}
	if err := o.find(ctx); err != nil {
		return nil, fmt.Errorf("install %s: %w", location(r.Source), err)
	}
	return o, nil
}

func (o *Offer) find(ctx context.Context) (err error) {
	var listed *release
	if o.archive.listed() {
		if listed, err = o.lookUp(ctx); err != nil {
			return err
		}
	} else if !o.archive.remote() {
		if _, err := os.Stat(o.request.Source); err != nil {
			return fmt.Errorf("%w; name a .tgz from `fieldnote ability pack`, its URL, or publisher/name", errors.Unwrap(err))
		}
	}
	signature := o.archive.withSuffix(EnvelopeExt)
	envelope, err := readSmall(signature.open(ctx, o.request.Stall))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("it has no signature: %s must be beside it", signature)
	} else if err != nil {
		return fmt.Errorf("read its signature: %w", err)
	}
	if o.Package, err = open(o.project.Roots(), envelope); err != nil {
		return err
	}
	if err := o.isWhatWasAsked(listed); err != nil {
		return err
	}
	if err := cmp.Or(o.Runs(), o.project.approved(keyItem(o.Root.Publisher, o.Root.Key.ID()))); err != nil {
		return err
	}
	pins, err := o.project.Pins()
	if err != nil {
		return err
	}
	return o.compare(pins)
}

// isWhatWasAsked keeps one valid package from standing in for another.
func (o *Offer) isWhatWasAsked(listed *release) error {
	m := o.Manifest
	if name := o.archive.base(); strings.Contains(name, "__") && name != archiveName(m.Name, m.Version) {
		return fmt.Errorf("it is signed as %s %s, so it should be named %s", m.Name, m.Version, archiveName(m.Name, m.Version))
	}
	if listed != nil && listed.Statement != o.Digest {
		return errors.New("it is not the package that the catalogue lists; tell its publisher")
	}
	return nil
}

// ErrReplaces means that a package would put back an older version, or change who is trusted for a name.
var ErrReplaces = errors.New("pass --replace if you mean to")

func (o *Offer) compare(pins []Pin) error {
	i := find(pins, shortName(o.Manifest.Name))
	if o.Replaces, o.Wider = nil, nil; i < 0 {
		return nil
	}
	old, next := pins[i], o.pin()
	o.Replaces = &old
	var had []string
	if pkg, err := o.project.Package(old); err == nil {
		had = Grants(pkg.Manifest)
	}
	o.Wider = slices.DeleteFunc(Grants(o.Manifest), func(grant string) bool { return slices.Contains(had, grant) })
	switch {
	case o.request.Replace:
		return nil
	case old.Name != next.Name:
		return fmt.Errorf("it would replace %s, from another publisher; %w", old.Name, ErrReplaces)
	case old.Key != next.Key:
		return fmt.Errorf("it is signed by key %s, but the installed version by %.32q; %w", next.Key, old.Key, ErrReplaces)
	case compareVersions(next.Version, old.Version) < 0:
		return fmt.Errorf("it would go back from version %s to %s; %w", old.Version, next.Version, ErrReplaces)
	}
	return nil
}

func compareVersions(a, b string) int { return semver.Compare("v"+a, "v"+b) }

// Install copies the package into vendor/, checking every byte, and pins it. The lock file is written last.
func (o *Offer) Install(ctx context.Context) (Pin, error) {
	pin, p := o.pin(), o.project
	pin.Catalogue, pin.Issued = o.catalogue.Catalogue, o.catalogue.Issued
	err := p.edit(func(pins []Pin) ([]Pin, error) {
		if err := cmp.Or(o.compare(pins), p.shieldGo()); err != nil { // again, in case another install came between
			return nil, err
		}
		if err := durable.Write(p.archive(pin), 0o644, func(w io.Writer) error { return o.download(ctx, w) }); err != nil {
			return nil, err
		}
		if err := durable.WriteFile(p.archive(pin)+EnvelopeExt, o.envelope, 0o644); err != nil {
			return nil, err
		}
		pins = slices.DeleteFunc(pins, func(old Pin) bool { return shortName(old.Name) == shortName(pin.Name) })
		return append(pins, pin), approval.Approve(string(p), pin.items()...)
	})
	if err != nil {
		return pin, fmt.Errorf("install %s: %w", pin.Name, err)
	}
	return pin, nil
}

// download unpacks nothing until the whole archive is known to be the signed one.
func (o *Offer) download(ctx context.Context, w io.Writer) error {
	body, err := o.archive.open(ctx, o.request.Stall)
	if err != nil {
		return err
	}
	defer body.Close()
	whole, err := durable.Temp(o.project.vendor())
	if err != nil {
		return err
	}
	defer os.Remove(whole.Name())
	defer whole.Close()
	if err = o.Archive.copy(io.MultiWriter(w, whole), body); err == nil {
		err = o.unpack(io.Discard, io.NewSectionReader(whole, 0, o.Archive.Size))
	}
	if errors.Is(err, ErrModified) {
		return fmt.Errorf("%s %w; get it again from its publisher", o.archive, err)
	}
	return err
}

// shieldGo stops the go command from taking a new vendor/ for vendored modules, which would break every build.
func (p Project) shieldGo() error {
	_, noModule := os.Stat(filepath.Join(string(p), "go.mod"))
	if _, noVendor := os.Stat(p.vendor()); noModule != nil || noVendor == nil {
		return nil
	}
	return durable.WriteFile(p.vendor("modules.txt"), []byte("## workspace\n"), 0o644)
}
