package media

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/registry"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T, dir string) *Store {
	s := New(dir)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func addText(t testing.TB, s *Store, text string) (protocol.Attachment, Digest) {
	t.Helper()
	a, err := s.Add("notes.txt", strings.NewReader(text))
	must(t, err)
	return a, digestOf([]byte(text))
}

func overwrite(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.Remove(path), os.WriteFile(path, []byte(text), 0o644))
}

func TestABriefWithoutMediaWritesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "media")
	s := New(dir)
	_, err := s.Add("empty.pdf", strings.NewReader(""))
	must(t, s.Hold("a"), s.Release("a"), s.Abandon("a"), s.Close())
	if err == nil || exists(dir) {
		t.Errorf("refusal: %v; folder made: %t", err, exists(dir))
	}
}

func TestOrasReadsABriefByItsID(t *testing.T) {
	s := newStore(t, t.TempDir())
	first, _ := addText(t, s, "first")
	second, _ := addText(t, s, "second")
	must(t, s.Hold("brief-1", first), s.Hold("brief-1", first, second), s.Hold("brief-10", second), s.Release("brief-10"))

	layout, err := oci.NewFromFS(t.Context(), os.DirFS(s.dir))
	must(t, err)
	manifest, err := layout.Resolve(t.Context(), "brief-1")
	must(t, err)
	parts, err := content.Successors(t.Context(), layout, manifest)
	must(t, err)
	var got []string
	for _, part := range parts {
		data, err := content.FetchAll(t.Context(), layout, part)
		must(t, err)
		got = append(got, string(data))
	}
	if want := []string{"{}", "first", "second"}; !slices.Equal(got, want) || len(list(s.blobs())) != 4 {
		t.Errorf("got %q in %d blobs, want %q and one manifest", got, len(list(s.blobs())), want)
	}
	if _, err := layout.Resolve(t.Context(), "brief-10"); err == nil {
		t.Error("a released brief is still tagged")
	}
}

func TestTagsThatAnotherToolAddsAreKept(t *testing.T) {
	s := newStore(t, t.TempDir())
	a, _ := addText(t, s, "text")
	must(t, s.Hold("first", a))
	layout, err := oci.New(s.dir)
	must(t, err)
	manifest, err := layout.Resolve(t.Context(), "first")
	must(t, err, layout.Tag(t.Context(), manifest, "theirs"), s.Hold("second", a), s.Hold("third", a), s.Release("second"))

	layout, err = oci.New(s.dir)
	must(t, err)
	if tags, err := registry.Tags(t.Context(), layout); !slices.Equal(tags, []string{"first", "theirs", "third"}) {
		t.Errorf("tags %q, %v", tags, err)
	}
}

// Two hosts do anything in any order; a blob is there exactly while a brief holds it or a host has leased it.
func TestABlobLivesExactlyWhileItIsUsed(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		dir := t.TempDir()
		hosts := []*Store{newStore(t, dir), newStore(t, dir)}
		users := map[string]map[string]bool{"a": {}, "b": {}, "c": {}}
		for step := range 50 {
			n := random.IntN(2)
			s, host := hosts[n], fmt.Sprint("host", n)
			text, brief := string('a'+random.Int32N(3)), fmt.Sprint("brief", random.IntN(3))
			switch op := random.IntN(7); op {
			case 0:
				addText(t, s, text)
				users[text][host] = true
			case 1, 2, 3:
				a, _ := addText(t, s, text)
				must(t, s.Hold(brief, a))
				users[text][brief] = true
				delete(users[text], host)
			case 4, 5:
				must(t, s.release(brief, op == 5))
				for _, by := range users {
					if by[brief] && op == 5 {
						by[host] = true
					}
					delete(by, brief)
				}
			case 6:
				must(t, s.Close())
				for _, by := range users {
					delete(by, host)
				}
			}
			for text, by := range users {
				if there := exists(s.blob(digestOf([]byte(text)))); there != (len(by) > 0) {
					t.Fatalf("seed %d, step %d: %q is stored: %t, and used by %v", seed, step, text, there, by)
				}
			}
		}
	}
}

func TestTwoHostsShareAStoreAtOnce(t *testing.T) {
	dir := t.TempDir()
	var wg sync.WaitGroup
	for host := range 2 {
		s := newStore(t, dir)
		wg.Go(func() {
			for i := range 15 {
				brief := fmt.Sprint("brief-", host, "-", i)
				a, err := s.Add("same.txt", strings.NewReader("same"))
				if err = errors.Join(err, s.Hold(brief, a), s.verify(digestOf([]byte("same")))); i < 14 {
					err = errors.Join(err, s.Release(brief))
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	if n := len(New(dir).readIndex()); n != 2 {
		t.Errorf("the index has %d briefs, want each host's last", n)
	}
}

func TestADeadHostsBlobsAreFreed(t *testing.T) {
	dir := t.TempDir()
	dead, next := New(dir), newStore(t, dir)
	var freed []Digest
	next.OnFree = func(d Digest) { freed = append(freed, d) }
	_, d := addText(t, dead, "left behind")
	must(t, dead.lease.alive.Close()) // what the system does at a kill
	addText(t, next, "new")
	if exists(next.blob(d)) || !slices.Equal(freed, []Digest{d}) {
		t.Errorf("stored: %t; freed: %v", exists(next.blob(d)), freed)
	}
}

func TestPromise24ADamagedBlobIsNamedAndRepaired(t *testing.T) {
	s := newStore(t, t.TempDir())
	_, flipped := addText(t, s, "flipped")
	gone, deleted := addText(t, s, "deleted")
	_, sound := addText(t, s, "sound")
	overwrite(t, s.blob(flipped), "flipqed")
	must(t, os.Remove(s.blob(deleted)))

	if _, err := s.Read(flipped); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), flipped.Hex()[:12]) {
		t.Errorf("flipped: %v", err)
	}
	if _, err := s.Read(deleted); !errors.Is(err, ErrNotFound) {
		t.Errorf("deleted: %v", err)
	}
	if err := s.Hold("brief", gone); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), gone.Name) {
		t.Errorf("holding the deleted one: %v", err)
	}
	addText(t, s, "flipped")
	must(t, s.verify(sound), s.verify(flipped))
}

func TestPromise24DamagedBookkeepingLosesNothing(t *testing.T) {
	for _, part := range []string{"index", "tag", "manifest"} {
		t.Run(part, func(t *testing.T) {
			s := newStore(t, t.TempDir())
			own, ownDigest := addText(t, s, "own")
			shared, sharedDigest := addText(t, s, "shared")
			must(t, s.Hold("hurt", own, shared), s.Hold("sound", shared))
			manifests, _ := s.holdings("hurt")
			paths := map[string]string{"index": s.indexPath(), "tag": s.own("tags", "hurt"), "manifest": s.blob(manifests[0])}
			overwrite(t, paths[part], `{"cut`)

			must(t, s.Release("hurt"), s.verify(sharedDigest))
			if exists(s.blob(ownDigest)) || len(s.readIndex()) != 1 {
				t.Errorf("own blob kept: %t; index: %s", exists(s.blob(ownDigest)), s.readIndex())
			}
		})
	}
}

func TestPromise6DigestsAndIDsNeverBecomePaths(t *testing.T) {
	root := t.TempDir()
	s := newStore(t, filepath.Join(root, "media"))
	a, d := addText(t, s, "text")
	for _, bad := range []string{"", ".", "..", "../x", "/x", `a\b`, "a/b", "sha256:..", "sha256:" + d.Hex()[:2], "sha256:" + d.Hex() + "/.."} {
		_, parsed := ParseDigest(bad)
		_, resolved := s.Resolve(bad)
		for i, err := range []error{parsed, resolved, s.Hold(bad, a), s.Release(bad), s.Hold("brief", protocol.Attachment{Digest: bad})} {
			if err == nil {
				t.Errorf("call %d accepted %q", i, bad)
			}
		}
	}
	if a, err := s.Add(`../..\up.txt`, strings.NewReader("text")); err != nil || a.Name != "up.txt" || len(list(root)) != 1 {
		t.Errorf("name %q, %v; beside the store: %q", a.Name, err, list(root))
	}
}

func TestAPrefixResolvesOnlyIfOneDigestMatches(t *testing.T) {
	s := newStore(t, t.TempDir())
	_, d := addText(t, s, "text")
	must(t, os.WriteFile(filepath.Join(s.blobs(), d.Hex()[:8]+strings.Repeat("0", 56)), nil, 0o644))
	for prefix, resolves := range map[string]bool{d.Hex()[:8]: false, d.Hex()[:12]: true, d.String(): true, "abcdef": false} {
		if got, err := s.Resolve(prefix); (err == nil) != resolves || resolves && got != d {
			t.Errorf("Resolve(%s) = %v, %v", prefix, got, err)
		}
	}
}

func TestBadFilesAreRefusedByName(t *testing.T) {
	s := newStore(t, t.TempDir())
	picture := encoded(t, filetype.PNG, corners(64, 32))
	for _, c := range []struct {
		name  string
		data  []byte
		cause string
	}{
		{"empty.txt", nil, "empty"},
		{"login.pdf", []byte("<!DOCTYPE html><p>Sign in"), "mislabelled"},
		{"cut.png", picture[:len(picture)/2], "cut short"},
		{"bomb.gif", []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"), "65535 by 65535"},
	} {
		if _, err := s.Add(c.name, bytes.NewReader(c.data)); err == nil || !strings.HasPrefix(err.Error(), c.name) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: %v; want %q", c.name, err, c.cause)
		}
	}
	huge := filepath.Join(t.TempDir(), "huge.pdf")
	must(t, os.WriteFile(huge, nil, 0o644), os.Truncate(huge, filetype.MaxSize+1))
	for path, cause := range map[string]string{huge: "limit", huge + "x": "no such file", filepath.Dir(huge): "folder"} {
		if _, err := s.AddFile(path); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v; want %q", path, err, cause)
		}
	}
	if _, err := s.Add("broken.txt", io.MultiReader(strings.NewReader("a"), iotest.ErrReader(io.ErrUnexpectedEOF))); err == nil || len(list(s.blobs())) > 0 {
		t.Errorf("a broken upload: %v; blobs: %q", err, list(s.blobs()))
	}
}
