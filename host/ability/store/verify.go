package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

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
