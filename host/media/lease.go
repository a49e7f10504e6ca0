package media

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// A lease keeps the blobs that a host has added and no brief of its own holds yet, so that deleting a brief with the
// same file does not take them away. It is a folder with an empty file for each blob, and a lock that the system
// drops when the host dies.
type lease struct {
	dir   string
	alive *flock.Flock
}

const aliveFile = "alive"

func (s *Store) takeLease(d Digest) error {
	if s.lease == nil {
		if err := errors.Join(s.sweepLeases(), os.MkdirAll(s.own("leases"), 0o700)); err != nil {
			return err
		}
		dir, err := os.MkdirTemp(s.own("leases"), "")
		if err != nil {
			return err
		}
		alive := flock.New(filepath.Join(dir, aliveFile))
		if err := alive.Lock(); err != nil {
			return err
		}
		s.lease = &lease{dir, alive}
	}
	return os.WriteFile(filepath.Join(s.lease.dir, d.Hex()), nil, 0o644)
}

// endLeases is called once a brief holds the blobs.
func (s *Store) endLeases(layers []ocispec.Descriptor) error {
	var errs []error
	if s.lease != nil {
		for _, d := range digests(layers) {
			errs = append(errs, remove(filepath.Join(s.lease.dir, d.Hex())))
		}
	}
	return errors.Join(errs...)
}

func (s *Store) leased(d Digest) bool {
	return slices.ContainsFunc(list(s.own("leases")), func(host string) bool { return exists(s.own("leases", host, d.Hex())) })
}

// sweepLeases frees what was leased by hosts that have closed or died.
func (s *Store) sweepLeases() error {
	for _, host := range list(s.own("leases")) {
		alive := flock.New(s.own("leases", host, aliveFile))
		if dead, _ := alive.TryLock(); !dead {
			continue
		}
		var blobs []Digest
		for _, name := range list(s.own("leases", host)) {
			if d, err := ParseDigest("sha256:" + name); err == nil {
				blobs = append(blobs, d)
			}
		}
		if err := errors.Join(alive.Close(), os.RemoveAll(s.own("leases", host)), s.free(blobs)); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the blobs that were added through s and that no brief came to hold.
func (s *Store) Close() error {
	s.mu.Lock()
	ended := s.lease
	s.lease = nil
	s.mu.Unlock()
	if ended == nil {
		return nil
	}
	return errors.Join(ended.alive.Close(), s.change(s.sweepLeases))
}
