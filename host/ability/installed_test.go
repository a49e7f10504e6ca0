package ability

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
	"github.com/fieldnote-go/fieldnote/host/ability/store"
	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/trust"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func rewrite(path string, change func([]byte) []byte) error {
	return os.WriteFile(path, change(must(os.ReadFile(path))), 0o600)
}

func flip(data []byte) []byte {
	data[len(data)/2] ^= 1
	return data
}

// inEnvelope changes the decoded payload or signature of an envelope.
func inEnvelope(signature bool, change func([]byte) []byte) func([]byte) []byte {
	return func(data []byte) []byte {
		var envelope struct {
			Payload    string
			Signatures []struct{ Sig string }
		}
		_ = json.Unmarshal(data, &envelope)
		old := envelope.Payload
		if signature {
			old = envelope.Signatures[0].Sig
		}
		changed := base64.StdEncoding.EncodeToString(change(must(base64.StdEncoding.DecodeString(old))))
		return bytes.Replace(data, []byte(old), []byte(changed), 1)
	}
}

type installed struct {
	store.Project
	archive, envelope string
}

func (p installed) approve() installed {
	must(0, approval.Approve(string(p.Project), must(p.Brought())...))
	return p
}

// ran reports whether the packaged probe has run under s.
func ran(s *Supervisor) bool {
	return len(must(filepath.Glob(filepath.Join(s.StateDir, "abilities", "*", marker)))) > 0
}

// packed is a project's files. Packing takes a second, so the tests share it.
var packed fstest.MapFS

// cloned gives a new copy of a project in which this test binary is installed as acme/probe.
func cloned(t *testing.T) installed {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	if packed == nil {
		packed = installProbe(t)
	}
	dir := t.TempDir()
	must(0, os.CopyFS(dir, packed))
	archive := filepath.Join(dir, "vendor", "acme__probe-1.0.0.tgz")
	return installed{store.Project(dir), archive, archive + store.EnvelopeExt}
}

func installProbe(t *testing.T) fstest.MapFS {
	dist, project := t.TempDir(), store.Project(t.TempDir())
	key := must(trust.CreateKey(filepath.Join(dist, "acme.key")))
	self := must(sandbox.Self())
	size := must(self.Stat()).Size()
	binaries := map[string]store.Binary{store.Platform: {Content: io.NewSectionReader(self, 0, size), Size: size}}
	archive := must(store.Pack(dist, must(probe("acme/probe").Manifest()), binaries, key))
	must(project.Trust("acme", key.Public()))
	must(must(project.Offer(t.Context(), store.Request{Source: archive})).Install(t.Context()))
	files, dir := fstest.MapFS{}, os.DirFS(string(project))
	for _, name := range must(fs.Glob(dir, "*/*")) {
		files[name] = &fstest.MapFile{Data: must(fs.ReadFile(dir, name))}
	}
	return files
}

func TestPromise1OnlySignedBytesRun(t *testing.T) {
	widen := func(statement []byte) []byte { return bytes.Replace(statement, []byte("512"), []byte("513"), 1) }
	for name, c := range map[string]struct {
		damage func(installed) error
		says   string
	}{
		"binary":       {func(p installed) error { return rewrite(p.archive, flip) }, "does not match its signature"},
		"manifest":     {func(p installed) error { return rewrite(p.envelope, inEnvelope(false, widen)) }, "no trusted key signed it"},
		"signature":    {func(p installed) error { return rewrite(p.envelope, inEnvelope(true, flip)) }, "no trusted key signed it"},
		"no signature": {func(p installed) error { return os.Remove(p.envelope) }, "signature cannot be read"},
		"unknown key":  {func(p installed) error { return os.RemoveAll(string(p.Roots())) }, "no trusted key signed it"},
	} {
		p := cloned(t).approve()
		must(0, c.damage(p))
		s := open(t, Options{Project: string(p.Project)})
		// By its short name, too: the built-in namesake must not quietly take its place.
		_, err := s.Lease(t.Context(), "probe", Brief{})
		if wantError(t, err, c.says); ran(s) {
			t.Errorf("with a bad %s, it ran", name)
		}
		if _, err := p.Verify(must(p.Pin("probe"))); err == nil {
			t.Errorf("with a bad %s, it verified", name)
		}
	}
}

func TestPromise4RevokedKeyStartsNothing(t *testing.T) {
	p := cloned(t).approve()
	s := open(t, Options{Project: string(p.Project)})
	l := lease(t, s, "probe", Brief{})
	must(p.Roots().Revoke("acme", ""))
	_, err := s.Lease(t.Context(), "probe", Brief{})
	wantError(t, err, "revoked")
	_, _ = do(t.Context(), l, "crash", "")
	_, err = do(t.Context(), l, "pid", "")
	wantError(t, err, "revoked")
	if len(must(s.Settings())["probe"]) == 0 {
		t.Error("the built-in namesake's settings are no longer declared")
	}
}

func TestPromise5VerifiedAtEachLaunch(t *testing.T) {
	p := cloned(t).approve()
	s := open(t, Options{Project: string(p.Project)})
	l := lease(t, s, "acme/probe", Brief{})
	if l.BuiltIn || l.Publisher != "acme" || !ran(s) {
		t.Fatalf("the package did not take the built-in's place: %+v", l.Info)
	}

	// Between the check and the start, every file is changed, and the checked copy cannot be.
	cache := must(filepath.Glob(filepath.Join(s.StateDir, "programs", "*")))[0]
	check := l.slot.program.open
	l.slot.program.open = func() (*os.File, func(), error) {
		sealed, release, err := check()
		if err == nil {
			must(0, errors.Join(os.WriteFile(cache, []byte("not a program"), 0o600), rewrite(p.archive, flip)))
			if _, err := sealed.WriteAt([]byte("x"), 0); err == nil && runtime.GOOS == "linux" {
				t.Error("the verified copy could be written to")
			}
		}
		return sealed, release, err
	}
	relaunch := func() error {
		_, _ = do(t.Context(), l, "crash", "")
		_, err := do(t.Context(), l, "pid", "")
		return err
	}
	if err := relaunch(); err != nil {
		t.Errorf("what ran was not what was checked: %v", err)
	}
	wantError(t, relaunch(), "does not match its signature; install it again")

	l.slot.program.open = check
	must(0, rewrite(p.archive, flip))
	if mustDo(t, l, "pid", ""); must(os.Stat(cache)).Size() < 1000 {
		t.Error("the damaged cache was not replaced")
	}
}

func TestCloneNeedsApproval(t *testing.T) {
	p := cloned(t)
	s := open(t, Options{Project: string(p.Project)})
	_, err := s.Lease(t.Context(), "probe", Brief{})
	if wantError(t, err, "--trust-project"); ran(s) {
		t.Error("a clone's package ran unapproved")
	}
	if p.approve(); strings.Contains(must(s.Info("probe")).Needs, "approval") {
		t.Error("approval did not reach the running host")
	}
}

func TestBuiltInsAreVerifiedAtEachLaunch(t *testing.T) {
	s := open(t, Options{})
	l := lease(t, s, "probe", Brief{})
	if info := must(os.Stat(filepath.Join(s.StateDir, "builtin.key"))); runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the key's mode is %s", info.Mode())
	}
	s.signer.envelopes["probe"] = inEnvelope(true, flip)(s.signer.envelopes["probe"])
	_, _ = do(t.Context(), l, "crash", "")
	_, err := do(t.Context(), l, "pid", "")
	wantError(t, err, "has changed")
}
