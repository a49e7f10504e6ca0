// Package media keeps the bytes of attachments, once each, in an OCI Image Layout that all of a project's briefs share.
//
// A blob stays while a brief holds it (hold.go) or a running host has a lease on it (lease.go). Every change is made
// under one file lock, so any number of hosts may use a store. Reading takes no lock.
package media

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content/oci"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/internal/durable"
	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
)

var (
	// ErrNotFound means that no blob has the digest, or that several begin with the prefix.
	ErrNotFound = errors.New("not in the media store")
	// ErrDamaged means that a blob's bytes no longer match its digest.
	ErrDamaged = errors.New("damaged in the media store")
)

// A Store is one host's handle on a media folder. Its methods may be called at the same time.
type Store struct {
	// OnFree, if set before first use, is called with each blob that is removed, to forget what was derived from it.
	OnFree func(Digest)

	dir       string
	passwords sync.Map // by digest
	mu        sync.Mutex
	lease     *lease // nil until something is added
}

// New returns the store in dir. It touches nothing: the folder is made when the first file is added.
func New(dir string) *Store { return &Store{dir: dir} }

// AddFile adds the file at path, as Add does.
func (s *Store) AddFile(path string) (protocol.Attachment, error) {
	data, err := ReadFile(path)
	if err != nil {
		return protocol.Attachment{}, err
	}
	return s.add(filepath.Base(path), data)
}

// ReadFile reads a file that is small enough to attach. Its errors name the file.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: there is no such file; check the path", path)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s: this is a folder; name a file in it, or search it with --corpus", path)
	}
	if err := filetype.CheckSize(info.Size()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readBounded(f, info.Size())
}

// readBounded stops one byte past the limit, which is enough for filetype.Detect to refuse.
func readBounded(r io.Reader, expected int64) ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
	_, err := buf.ReadFrom(io.LimitReader(r, filetype.MaxSize+1))
	return buf.Bytes(), err
}

// Add stores what r holds, typed by content. A file that is empty, too large, cut short, mislabelled, of an unknown
// kind or a pixel bomb is refused by name, and nothing is written. The blob stays until a brief holds it or the store
// is closed.
func (s *Store) Add(name string, r io.Reader) (protocol.Attachment, error) {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	data, err := readBounded(r, 0)
	if err != nil {
		return protocol.Attachment{}, fmt.Errorf("%s: %w", name, err)
	}
	return s.add(name, data)
}

func (s *Store) add(name string, data []byte) (protocol.Attachment, error) {
	mediaType, err := filetype.Detect(name, data)
	if err == nil && filetype.IsImage(mediaType) {
		_, err = decode(data, mediaType)
	}
	if err != nil {
		return protocol.Attachment{}, fmt.Errorf("%s: %w", name, err)
	}
	d := digestOf(data)
	err = s.change(func() error {
		if err := s.takeLease(d); err != nil {
			return err
		}
		_, err := s.push(mediaType, data, d)
		return err
	})
	if err != nil {
		return protocol.Attachment{}, fmt.Errorf("store %s: %w", name, err)
	}
	return protocol.Attachment{Digest: d.String(), Name: name, MediaType: mediaType, Size: int64(len(data))}, nil
}

// push writes a blob unless a sound copy is there, so adding a file again repairs it.
func (s *Store) push(mediaType string, data []byte, d Digest) (ocispec.Descriptor, error) {
	desc := d.descriptor(mediaType, int64(len(data)))
	if s.verify(d) == nil {
		return desc, nil
	}
	blobs, err := oci.NewStorage(s.dir)
	if err != nil {
		return desc, err
	}
	if err := remove(s.blob(d)); err != nil {
		return desc, err
	}
	if err := blobs.Push(context.Background(), desc, bytes.NewReader(data)); err != nil {
		return desc, err
	}
	// oras does not sync. SyncDir serves for a file too.
	return desc, errors.Join(durable.SyncDir(s.blob(d)), durable.SyncDir(s.blobs()))
}

// Open returns a blob whose bytes match its digest.
func (s *Store) Open(d Digest) (*os.File, error) {
	f, err := os.Open(s.blob(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%.19s is %w; attach the file again", d, ErrNotFound)
	} else if err != nil {
		return nil, err
	}
	got, err := digest.FromReader(f)
	if err == nil && got.String() != d.String() {
		err = fmt.Errorf("%.19s is %w; attach the file again to repair it", d, ErrDamaged)
	}
	if err == nil {
		_, err = f.Seek(0, io.SeekStart)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (s *Store) verify(d Digest) error {
	f, err := s.Open(d)
	if err != nil {
		return err
	}
	return f.Close()
}

// Read returns the verified bytes of a blob.
func (s *Store) Read(d Digest) ([]byte, error) {
	f, err := s.Open(d)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

// Unlock remembers an encrypted file's password, in this process alone. It is in no command, event or file.
func (s *Store) Unlock(digest, password string) { s.passwords.Store(digest, password) }

// Password returns what Unlock was given for a digest, or nothing.
func (s *Store) Password(digest string) string {
	password, _ := s.passwords.Load(digest)
	text, _ := password.(string)
	return text
}

// minPrefix keeps a slip of the keyboard from naming a blob.
const minPrefix = 6

// Resolve returns the one digest that begins with prefix, which may leave out "sha256:".
func (s *Store) Resolve(prefix string) (Digest, error) {
	digits := strings.TrimPrefix(prefix, "sha256:")
	if d, err := ParseDigest("sha256:" + digits); err == nil {
		if _, err := os.Stat(s.blob(d)); err == nil {
			return d, nil
		}
	}
	if len(digits) < minPrefix || !isHex(digits) {
		return Digest{}, fmt.Errorf("%.80q is %w: a digest's prefix is at least %d hex digits", prefix, ErrNotFound, minPrefix)
	}
	var matches []string
	for _, name := range list(s.blobs()) {
		if strings.HasPrefix(name, digits) {
			matches = append(matches, name)
		}
	}
	switch len(matches) {
	case 0:
		return Digest{}, fmt.Errorf("%.12s is %w; attach the file again", digits, ErrNotFound)
	case 1:
		return ParseDigest("sha256:" + matches[0])
	}
	return Digest{}, fmt.Errorf("%s is %w: %d digests begin that way; give more of it", digits, ErrNotFound, len(matches))
}

// change runs do with the store locked against other goroutines and other hosts.
func (s *Store) change(do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.MkdirAll(s.own(), 0o700); err != nil {
		return err
	}
	lock := flock.New(s.own("lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := s.ensureLayout(); err != nil {
		return err
	}
	return do()
}

func (s *Store) blobs() string        { return filepath.Join(s.dir, ocispec.ImageBlobsDir, "sha256") }
func (s *Store) blob(d Digest) string { return filepath.Join(s.blobs(), d.Hex()) }

// own is a path among our additions to the layout, which OCI tools ignore. The folder's name carries their format.
func (s *Store) own(path ...string) string {
	return filepath.Join(append([]string{s.dir, "fieldnote.v1"}, path...)...)
}

// list names a folder's entries, in no order. A folder that is missing has none.
func list(dir string) []string {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(0)
	return names
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
