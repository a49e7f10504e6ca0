package store

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/internal/durable"
	"github.com/fieldnote-go/fieldnote/sdk"
	"github.com/fieldnote-go/fieldnote/trust"
)

// A Binary is a program to pack.
type Binary struct {
	Content io.Reader
	Size    int64
}

const binDir = "bin/"

// Pack writes a package of binaries, by platform, into dir, and returns the archive's path.
// The same input gives the same bytes.
func Pack(dir string, m sdk.Manifest, binaries map[string]Binary, key trust.PrivateKey) (string, error) {
	if err := checkRelease(m.Name, m.Version); err != nil {
		return "", err
	}
	s := Statement{Format: format, Manifest: m, Binaries: map[string]Blob{}}
	path := filepath.Join(dir, archiveName(m.Name, m.Version))
	err := durable.Write(path, 0o644, func(w io.Writer) (err error) {
		r, pipe := io.Pipe()
		defer r.Close()
		go func() { pipe.CloseWithError(writeArchive(pipe, binaries, s.Binaries)) }()
		if s.Archive, err = measure(w, r); err != nil {
			return err
		}
		return s.validate()
	})
	if err != nil {
		return "", err
	}
	return path, sign(path+EnvelopeExt, key, statementType, s)
}

func sign(path string, key trust.PrivateKey, payloadType string, v any) error {
	payload, err := json.Marshal(v)
	if err != nil {
		return err
	}
	envelope, err := key.Sign(payloadType, payload)
	if err != nil {
		return err
	}
	return durable.WriteFile(path, envelope, 0o644)
}

func writeArchive(w io.Writer, binaries map[string]Binary, blobs map[string]Blob) (err error) {
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	for _, platform := range slices.Sorted(maps.Keys(binaries)) {
		binary := binaries[platform]
		if err := archive.WriteHeader(&tar.Header{Name: binDir + platform, Mode: 0o755, Size: binary.Size}); err != nil {
			return err
		}
		if blobs[platform], err = measure(archive, binary.Content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// unpack checks that an archive holds the signed binaries and nothing else, and copies this platform's to w.
// No name in the archive ever becomes a path.
func (s Statement) unpack(w io.Writer, r io.Reader) error {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return fmt.Errorf("is not an archive: %w", err)
	}
	limit := int64(1 << 20) // for the headers
	for _, binary := range s.Binaries {
		limit += binary.Size
	}
	archive, missing := tar.NewReader(io.LimitReader(unzipped, limit)), maps.Clone(s.Binaries)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && len(missing) == 0 {
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: %w", ErrModified, err)
		}
		platform, inBin := strings.CutPrefix(header.Name, binDir)
		binary, signed := missing[platform]
		if !inBin || !signed || header.Typeflag != tar.TypeReg || header.Size != binary.Size {
			return fmt.Errorf("%w: it holds %.80q", ErrModified, header.Name)
		}
		delete(missing, platform)
		to := io.Discard
		if platform == Platform {
			to = w
		}
		if err := binary.copy(to, archive); err != nil {
			return err
		}
	}
}

// openPlain opens a regular file, and not a link, a pipe or a device that a cloned project put in its place.
func openPlain(path string) (*os.File, error) {
	if info, err := os.Lstat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", path)
	}
	return os.Open(path)
}

// readSmall reads an envelope or a lock file to its end, and closes it.
func readSmall(r io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, maxEnvelope+1))
	if len(data) > maxEnvelope {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxEnvelope>>20)
	}
	return data, err
}
