package store

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/fieldnote-go/fieldnote/sdk"
	"github.com/fieldnote-go/fieldnote/trust"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A world is a folder with a project that trusts acme, and acme's dist/.
type world struct {
	*testing.T
	Project
	root, dist string
	key        trust.PrivateKey
}

func newWorld(t *testing.T) *world {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	root := t.TempDir()
	w := &world{T: t, Project: Project(filepath.Join(root, "project")), root: root, dist: filepath.Join(root, "dist")}
	must(0, os.Mkdir(string(w.Project), 0o755))
	w.key = w.trusted("acme")
	return w
}

func (w *world) trusted(publisher string) trust.PrivateKey {
	key := must(trust.CreateKey(filepath.Join(w.TempDir(), "key")))
	must(w.Trust(publisher, key.Public()))
	return key
}

func manifest(name, version string, permissions ...sdk.Permission) sdk.Manifest {
	return sdk.Manifest{Name: name, Version: version, Protocol: sdk.Protocol, MemoryMB: 64, Permissions: permissions}
}

func binary(text string) Binary { return Binary{strings.NewReader(text), int64(len(text))} }

func (w *world) pack(name, version string, permissions ...sdk.Permission) string {
	binaries := map[string]Binary{Platform: binary(name + version), "plan9-mips": binary("another platform")}
	return must(Pack(w.dist, manifest(name, version, permissions...), binaries, w.key))
}

func (w *world) install(r Request) error {
	offer, err := w.Offer(w.Context(), r)
	if err == nil {
		_, err = offer.Install(w.Context())
	}
	return err
}

func (w *world) mustInstall(r Request) { w.Helper(); must(0, w.install(r)) }

// files lists the content of everything in the world.
func (w *world) files() (all []string) {
	must(0, filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all = append(all, path+digestOf(must(os.ReadFile(path))))
		}
		return err
	}))
	return all
}

// refuses requires an error with these words, and that no file has changed.
func (w *world) refuses(r Request, words string) {
	w.Helper()
	before := w.files()
	if err := w.install(r); err == nil || !strings.Contains(err.Error(), words) {
		w.Errorf("installing %s gave %v, want an error with %q", r.Source, err, words)
	}
	if after := w.files(); !slices.Equal(before, after) {
		w.Errorf("a refused install changed %v to %v", before, after)
	}
}

func (w *world) runs(name string) string {
	sealed, release, err := w.Binary(must(w.Pin(name)), filepath.Join(w.TempDir(), "cache"))
	if err != nil {
		return err.Error()
	}
	defer release()
	return string(must(io.ReadAll(io.NewSectionReader(sealed, 0, 1<<20))))
}

func copyFile(from, to string) { must(0, os.WriteFile(to, must(os.ReadFile(from)), 0o644)) }

// forge signs whatever statement it is given, as a careless or hostile publisher could.
func (w *world) forge(archive []byte, change func(*Statement)) string {
	s := Statement{
		Format: format, Manifest: manifest("acme/a", "1.0.0"),
		Archive: Blob{digestOf(archive), int64(len(archive))}, Binaries: map[string]Blob{Platform: {digestOf([]byte("ok")), 2}},
	}
	change(&s)
	path := filepath.Join(w.dist, "forged.tgz")
	must(0, errors.Join(sign(path+EnvelopeExt, w.key, statementType, s), os.WriteFile(path, archive, 0o644)))
	return path
}

func tgz(headers ...tar.Header) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, header := range headers {
		must(0, archive.WriteHeader(&header))
		must(archive.Write(bytes.Repeat([]byte("ok"), int(header.Size/2))))
	}
	must(0, errors.Join(archive.Close(), zipped.Close()))
	return out.Bytes()
}

var honest = tar.Header{Name: binDir + Platform, Size: 2}

func TestInstallUpgradeAndRemove(t *testing.T) {
	w := newWorld(t)
	first := w.pack("acme/a", "1.9.0")
	if before := w.files(); w.pack("acme/a", "1.9.0") != first || !slices.Equal(before, w.files()) {
		t.Error("packing again gave other bytes")
	}
	w.mustInstall(Request{Source: first})
	server := httptest.NewServer(http.FileServer(http.Dir(w.dist)))
	defer server.Close()
	w.mustInstall(Request{Source: server.URL + "/" + filepath.Base(w.pack("acme/a", "1.10.0")) + "?token=1"})
	if got := w.runs("a"); got != "acme/a1.10.0" || len(must(os.ReadDir(w.vendor()))) != 3 {
		t.Errorf("after the upgrade, %q runs from %v", got, must(os.ReadDir(w.vendor())))
	}
	must(w.Remove("acme/a"))
	if len(must(w.Pins())) != 0 || len(must(os.ReadDir(w.vendor()))) != 1 {
		t.Errorf("removal left %v", must(os.ReadDir(w.vendor())))
	}
}

func TestInstallsAtOnceLoseNothing(t *testing.T) {
	w := newWorld(t)
	var wg sync.WaitGroup
	for _, name := range []string{"acme/a", "acme/b", "acme/c", "acme/d"} {
		source := w.pack(name, "1.0.0")
		wg.Go(func() { w.mustInstall(Request{Source: source}) })
	}
	if wg.Wait(); len(must(w.Pins())) != 4 {
		t.Errorf("pins: %v", must(w.Pins()))
	}
}

func TestInstallKeepsAGoModuleBuilding(t *testing.T) {
	w := newWorld(t)
	must(0, os.WriteFile(filepath.Join(string(w.Project), "go.mod"), nil, 0o644))
	w.mustInstall(Request{Source: w.pack("acme/a", "1.0.0")})
	if got := string(must(os.ReadFile(w.vendor("modules.txt")))); got != "## workspace\n" {
		t.Errorf("modules.txt has %q", got)
	}
}

func TestPromise1InstallNeedsTheNamedPublishersKey(t *testing.T) {
	w := newWorld(t)
	w.refuses(Request{Source: w.pack("other/a", "1.0.0")}, "trusted for acme, and not for other")
	w.key = must(trust.CreateKey(filepath.Join(t.TempDir(), "key")))
	source := w.pack("acme/a", "1.0.0")
	w.refuses(Request{Source: source}, "no trusted key signed it")
	must(w.Roots().Add("acme", w.key.Public())) // as if it came with a clone
	w.refuses(Request{Source: source}, "needs your approval")
	must(0, os.Remove(source+EnvelopeExt))
	w.refuses(Request{Source: source}, "it has no signature")
}

// A flipped byte also breaks gzip's own checksum, so this archive is well formed, and only the digest tells.
func TestPromise1AnotherBinaryOfTheSameSizeIsRefused(t *testing.T) {
	w := newWorld(t)
	source := w.forge(tgz(honest), func(s *Statement) { s.Binaries[Platform] = Blob{digestOf([]byte("no")), 2} })
	w.refuses(Request{Source: source}, "does not match its signature")
}

func TestPromise2OneSignatureBindsEverything(t *testing.T) {
	w := newWorld(t)
	a, b := w.pack("acme/a", "1.0.0"), w.pack("acme/b", "1.0.0")
	must(Catalogue(w.dist, "acme", w.key, time.Now().Add(time.Hour)))
	listed := Request{Source: "acme/a", Catalogue: w.dist}
	w.pack("acme/a", "1.0.0", sdk.MayFetch)
	w.refuses(listed, "not the package that the catalogue lists")
	copyFile(b, a)
	w.refuses(Request{Source: a}, "does not match its signature")
	copyFile(b+EnvelopeExt, a+EnvelopeExt)
	w.refuses(Request{Source: a}, "it is signed as acme/b 1.0.0")
	w.refuses(listed, "it is signed as acme/b 1.0.0")
	w.refuses(Request{Source: must(Pack(w.dist, manifest("acme/c", "1.0.0"), map[string]Binary{"plan9-mips": binary("x")}, w.key))}, "packed for plan9-mips")
	w.refuses(Request{Source: w.forge(tgz(honest), func(s *Statement) { s.Manifest.Protocol++ })}, "speaks protocol 2")
	copyFile(filepath.Join(w.dist, catalogueName("acme")), a+EnvelopeExt)
	w.refuses(Request{Source: a}, "no trusted key signed it")

	// After the install, too: the same archive, validly signed with wider permissions, is not what was pinned.
	w.mustInstall(Request{Source: w.pack("acme/a", "1.0.0")})
	copyFile(w.pack("acme/a", "1.0.0", sdk.MayFetch)+EnvelopeExt, w.archive(must(w.Pin("a")))+EnvelopeExt)
	if got := w.runs("a"); !strings.Contains(got, "not the one that the lock file pins") {
		t.Errorf("got %q", got)
	}
}

func TestPromise3NoSilentDowngradeOrChangeOfPublisher(t *testing.T) {
	w := newWorld(t)
	stale := must(w.Offer(t.Context(), Request{Source: w.pack("acme/a", "1.0.0")}))
	w.mustInstall(Request{Source: w.pack("acme/a", "1.2.0")})
	if _, err := stale.Install(t.Context()); !errors.Is(err, ErrReplaces) {
		t.Errorf("an offer made before the upgrade gave %v", err)
	}
	w.refuses(Request{Source: w.pack("acme/a", "1.1.0")}, "go back from version 1.2.0 to 1.1.0")
	w.refuses(Request{Source: w.pack("acme/a", "1.2.0-rc.1")}, "go back")
	w.key = w.trusted("acme")
	w.refuses(Request{Source: w.pack("acme/a", "1.3.0")}, "but the installed version by")
	w.key = w.trusted("other")
	source := w.pack("other/a", "1.3.0")
	w.refuses(Request{Source: source}, "from another publisher")
	if w.mustInstall(Request{Source: source, Replace: true}); w.runs("a") != "other/a1.3.0" {
		t.Error("--replace did not replace it")
	}
}

func TestPromise4StaleCataloguesAreNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		publish := func(version string) string {
			time.Sleep(time.Hour)
			w.pack("acme/a", version)
			return must(Catalogue(w.dist, "acme", w.key, time.Now().AddDate(0, 0, 30)))
		}
		old := must(os.ReadFile(publish("1.0.0")))
		publish("2.0.0-beta")
		path := publish("1.1.0")
		if w.mustInstall(Request{Source: "acme/a@1.0.0", Catalogue: w.dist}); w.runs("a") != "acme/a1.0.0" {
			t.Error("the named version was not installed")
		}
		w.mustInstall(Request{Source: "acme/a"})
		w.refuses(Request{Source: "acme/a@3.0.0"}, "has only 1.0.0, 1.1.0, 2.0.0-beta")
		w.refuses(Request{Source: "acme/b", Catalogue: w.dist}, "does not list it")

		must(0, os.WriteFile(path, old, 0o644))
		w.refuses(Request{Source: "acme/a"}, "older than the one seen before")
		publish("1.2.0")
		time.Sleep(31 * 24 * time.Hour)
		w.refuses(Request{Source: "acme/a"}, "expired")
		publish("1.2.0")
		must(Catalogue(w.dist, "acme", w.trusted("other"), time.Now().Add(time.Hour)))
		w.refuses(Request{Source: "acme/a"}, "trusted for other, and not for acme")

		must(0, os.RemoveAll(w.dist))
		if got := w.runs("a"); got != "acme/a1.1.0" {
			t.Errorf("offline, got %q", got)
		}
		must(w.Roots().Revoke("acme", ""))
		w.refuses(Request{Source: w.pack("acme/a", "1.3.0")}, "revoked")
	})
}

func TestPromise6NamesNeverBecomePaths(t *testing.T) {
	w := newWorld(t)
	outside := filepath.Join(w.root, "outside")
	for _, bad := range []string{"..", "../../x", outside, `..\x`, "a/b", "a\x00", "", "A", "a__b", "a.b"} {
		for _, m := range []sdk.Manifest{manifest("acme/"+bad, "1.0.0"), manifest(bad+"/a", "1.0.0"), manifest("acme/a", "1.0.0/"+bad)} {
			w.refuses(Request{Source: w.forge(tgz(honest), func(s *Statement) { s.Manifest = m })}, "install ")
			if _, err := Pack(w.dist, m, map[string]Binary{Platform: binary("x")}, w.key); err == nil {
				t.Errorf("packed %q %q", m.Name, m.Version)
			}
			if _, err := parseLock(must(json.Marshal(lock{format, []Pin{{Name: m.Name, Version: m.Version}}}))); err == nil {
				t.Errorf("a lock file pinned %q %q", m.Name, m.Version)
			}
		}
		_, trusting := w.Trust(bad, w.key.Public())
		_, revoking := w.Roots().Revoke(bad, "")
		_, removing := w.Remove(bad)
		_, listing := Catalogue(w.dist, bad, w.key, time.Now())
		if slices.Contains([]error{trusting, revoking, removing, listing}, nil) {
			t.Errorf("%q was taken as a name: %v, %v, %v, %v", bad, trusting, revoking, removing, listing)
		}
		w.refuses(Request{Source: w.forge(tgz(honest), func(s *Statement) { s.Binaries[bad] = s.Archive })}, "is not a platform")
		w.refuses(Request{Source: w.forge(tgz(honest), func(s *Statement) { s.Archive.Digest = "sha256:ab" + bad })}, "does not match")
	}
	for _, extra := range []tar.Header{{Name: "../../outside", Size: 2}, {Name: outside, Size: 2}, honest} {
		w.refuses(Request{Source: w.forge(tgz(honest, extra), func(*Statement) {})}, "it holds")
	}
	w.refuses(Request{Source: w.forge(tgz(tar.Header{Name: honest.Name, Typeflag: tar.TypeSymlink, Linkname: outside}), func(*Statement) {})}, "it holds")

	good := w.forge(tgz(honest), func(*Statement) {})
	must(0, errors.Join(os.Mkdir(outside, 0o755), os.RemoveAll(w.vendor())))
	if os.Symlink(outside, w.vendor()) != nil {
		t.Skip("this user cannot make links")
	}
	w.refuses(Request{Source: good}, "is a link")
	must(0, os.Remove(w.vendor()))
	w.mustInstall(Request{Source: good})
	must(0, errors.Join(os.RemoveAll(string(w.Roots())), os.Symlink(outside, string(w.Roots()))))
	if _, err := w.Trust("acme", w.key.Public()); err == nil || len(must(os.ReadDir(outside))) > 0 {
		t.Errorf("a key was written through a link: %v", err)
	}
}

func TestPromise7DownloadsAndArchivesAreBounded(t *testing.T) {
	w := newWorld(t)
	source := w.pack("acme/a", "1.0.0")
	endless := func(out http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = out.Write(make([]byte, 64<<10))
		}
	}
	stalled := func(out http.ResponseWriter, r *http.Request) {
		out.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	for _, c := range []struct {
		suffix string
		serve  http.HandlerFunc
		says   string
	}{
		{".tgz", endless, "does not match its signature"},
		{EnvelopeExt, endless, "over the limit"},
		{".tgz", stalled, "stalled"},
		{EnvelopeExt, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "stalled"},
		{".tgz", func(http.ResponseWriter, *http.Request) {}, "does not match its signature"},
		{".tgz", func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusForbidden) }, "403 Forbidden"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, c.suffix) {
				c.serve(out, r)
			} else {
				http.FileServer(http.Dir(w.dist)).ServeHTTP(out, r)
			}
		}))
		r := Request{Source: server.URL + "/" + filepath.Base(source)}
		if c.says == "stalled" {
			r.Stall = 100 * time.Millisecond
		}
		w.refuses(r, c.says)
		server.Close()
	}
	bomb := tgz(tar.Header{Name: honest.Name, Size: 16 << 20})
	w.refuses(Request{Source: w.forge(bomb, func(*Statement) {})}, "it holds")
	w.refuses(Request{Source: w.forge(bomb, func(s *Statement) { s.Binaries[Platform] = Blob{Size: 1 << 40} })}, "over the limit")
	w.refuses(Request{Source: w.forge(bomb, func(s *Statement) { s.Archive.Size = 1 << 40 })}, "at most")
	w.refuses(Request{Source: w.forge(tgz(), func(*Statement) {})}, "does not match")
}

func TestPromise10UpgradeShowsWiderGrants(t *testing.T) {
	w := newWorld(t)
	w.mustInstall(Request{Source: w.pack("acme/a", "1.0.0", sdk.MayRerank)})
	offer := must(w.Offer(t.Context(), Request{Source: w.pack("acme/a", "1.1.0", sdk.MayRerank, sdk.MayFetch)}))
	if len(offer.Wider) != 1 || !strings.Contains(offer.Wider[0], "network") || w.runs("a") != "acme/a1.0.0" {
		t.Errorf("wider: %q", offer.Wider)
	}
	offer = must(w.Offer(t.Context(), Request{Source: w.pack("acme/a", "1.2.0", sdk.MayReadMedia, sdk.MayFetch)}))
	if !slices.Contains(offer.Wider, "send what it reads of your files off this machine") {
		t.Errorf("with both permissions: %q", offer.Wider)
	}
}

func FuzzStatement(f *testing.F) {
	f.Add(must(json.Marshal(Statement{format, manifest("acme/a", "1.0.0"), Blob{"x", 1}, map[string]Blob{Platform: {"x", 1}}})))
	f.Add(must(json.Marshal(lock{format, []Pin{{Name: "acme/a", Version: "1.0.0-rc.1"}}})))
	f.Fuzz(func(t *testing.T, data []byte) {
		pins, _ := parseLock(data)
		if s, err := parseStatement(data); err == nil {
			pins = append(pins, Pin{Name: s.Manifest.Name, Version: s.Manifest.Version})
		}
		for _, pin := range pins {
			if name := archiveName(pin.Name, pin.Version); !filepath.IsLocal(name) || strings.ContainsAny(name, `/\`) {
				t.Errorf("%q is a path", name)
			}
		}
	})
}

// What a user is asked to approve is plain text, whatever a publisher signs.
func FuzzManifest(f *testing.F) {
	f.Add("acme/a", "1.0.0-rc.1", "Looks up", "fetch", "apiKey", "ACME_KEY")
	f.Fuzz(func(t *testing.T, name, version, description, permission, key, env string) {
		m := manifest(name, version, sdk.Permission(permission))
		m.Description, m.Settings = description, []sdk.Setting{{Key: key, Env: env, Type: "string"}}
		s, err := parseStatement(must(json.Marshal(Statement{format, m, Blob{"x", 1}, nil})))
		if m = s.Manifest; err != nil {
			return
		}
		file, grants := archiveName(m.Name, m.Version), Grants(m)
		if filepath.Base(file) != file || slices.Contains(grants, "") || strings.ContainsFunc(file+m.Description+strings.Join(grants, ""), unicode.IsControl) {
			t.Errorf("%q would be shown with %q", file, grants)
		}
	})
}

func FuzzArchive(f *testing.F) {
	for _, seed := range [][]byte{tgz(honest), tgz(honest, tar.Header{Name: strings.Repeat("long/", 60), Typeflag: tar.TypeDir})} {
		f.Add(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(seed))))))
	}
	s := Statement{Binaries: map[string]Blob{Platform: {digestOf([]byte("ok")), 2}}}
	zipped := must(gzip.NewWriterLevel(nil, gzip.NoCompression))
	f.Fuzz(func(t *testing.T, archive []byte) {
		var in, out bytes.Buffer
		zipped.Reset(&in)
		must(must(zipped.Write(archive)), zipped.Close())
		if err := s.unpack(&out, &in); err == nil && out.String() != "ok" || out.Len() > 2 {
			t.Errorf("unpacked %q: %v", &out, err)
		}
	})
}
