package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
	"github.com/fieldnote-go/fieldnote/host/ability/store"
	"github.com/fieldnote-go/fieldnote/internal/decode"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// A Build is what goes into a package. Close it once it is packed.
type Build struct {
	Manifest sdk.Manifest
	Binaries map[string]store.Binary

	files   []*os.File
	scratch string
}

// manifestFile marks a folder whose binaries were built some other way, and lie in bin/ under their platforms' names.
const manifestFile = "manifest.json"

// IsSource reports whether dir holds an ability that can be built.
func IsSource(dir string) bool {
	return slices.ContainsFunc([]string{"go.mod", "main.go", manifestFile}, func(name string) bool { return exists(dir, name) })
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

// FromSource builds the ability in dir for each platform, such as "linux-amd64". With none, it builds for this machine.
func FromSource(ctx context.Context, dir string, platforms []string) (*Build, error) {
	b := &Build{Binaries: map[string]store.Binary{}}
	var err error
	if exists(dir, manifestFile) && exists(dir, "bin") {
		err = b.collect(dir, platforms)
	} else {
		err = b.compile(ctx, dir, platforms)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// FromSelf packs this program as one of its built-in abilities, under a publisher's name.
func FromSelf(a *sdk.Ability, publisher string) (*Build, error) {
	manifest, err := a.Manifest()
	if err != nil {
		return nil, err
	}
	manifest.Name = publisher + "/" + a.Name
	self, err := sandbox.Self()
	if err != nil {
		return nil, err
	}
	b := &Build{Manifest: manifest, Binaries: map[string]store.Binary{}}
	return b, b.add(store.Platform, self)
}

// Close deletes what was built.
func (b *Build) Close() error {
	for _, f := range b.files {
		_ = f.Close() // only read
	}
	return os.RemoveAll(b.scratch)
}

func (b *Build) add(platform string, f *os.File) error {
	info, err := f.Stat()
	if err == nil {
		b.Binaries[platform] = store.Binary{Content: io.NewSectionReader(f, 0, info.Size()), Size: info.Size()}
	}
	return err
}

func (b *Build) addFrom(dir string, platforms []string) error {
	for _, platform := range platforms {
		f, err := os.Open(filepath.Join(dir, platform))
		if err != nil {
			return err
		}
		b.files = append(b.files, f)
		if err := b.add(platform, f); err != nil {
			return err
		}
	}
	return nil
}

func (b *Build) collect(dir string, platforms []string) error {
	data, err := os.ReadFile(filepath.Join(dir, manifestFile))
	if err != nil {
		return err
	}
	if err := b.readManifest(data); err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(dir, manifestFile), err)
	}
	bin := filepath.Join(dir, "bin")
	if len(platforms) == 0 {
		entries, _ := os.ReadDir(bin)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") {
				platforms = append(platforms, entry.Name())
			}
		}
	}
	if len(platforms) == 0 {
		return fmt.Errorf("%s has no binaries; name each after its platform, such as %s", bin, store.Platform)
	}
	return b.addFrom(bin, platforms)
}

func (b *Build) readManifest(data []byte) error {
	in := json.NewDecoder(strings.NewReader(decode.Text(data, "")))
	in.DisallowUnknownFields()
	b.Manifest.MemoryMB = sdk.DefaultMemoryMB
	return in.Decode(&b.Manifest)
}

func (b *Build) compile(ctx context.Context, dir string, platforms []string) (err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("building an ability needs the go command; install Go, and put it on your PATH")
	}
	if b.scratch, err = os.MkdirTemp("", "fieldnote-pack"); err != nil {
		return err
	}
	if len(platforms) == 0 {
		platforms = []string{store.Platform}
	}
	// This machine's binary is built in any case, since it is asked for the manifest.
	for _, platform := range slices.Compact(slices.Sorted(slices.Values(append([]string{store.Platform}, platforms...)))) {
		if err := goBuild(ctx, dir, platform, b.scratch); err != nil {
			return err
		}
	}
	if err := b.askManifest(ctx); err != nil {
		return fmt.Errorf("read the manifest of %s, whose main must call sdk.Serve: %w", dir, err)
	}
	return b.addFrom(b.scratch, platforms)
}

func goBuild(ctx context.Context, dir, platform, into string) error {
	if err := store.CheckPlatform(platform); err != nil {
		return err
	}
	system, architecture, _ := strings.Cut(platform, "-")
	args := []string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(into, platform)}
	if !strings.Contains(os.Getenv("GOFLAGS"), "-trimpath") {
		args = append(args, "-trimpath") // keeps the author's folders out of the package
	}
	cmd := exec.CommandContext(ctx, "go", append(args, ".")...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED="+cmp.Or(os.Getenv("CGO_ENABLED"), "0"))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s for %s: %w\n%s", dir, platform, err, bytes.TrimSpace(out))
	}
	return nil
}

func (b *Build) askManifest(ctx context.Context) error {
	binary, err := os.Open(filepath.Join(b.scratch, store.Platform))
	if err != nil {
		return err
	}
	defer binary.Close()
	sealed, release, err := sandbox.Seal(binary)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var stdout, stderr bytes.Buffer
	if err := sandbox.Run(ctx, &exec.Cmd{Args: []string{"ability"}, Stdout: &stdout, Stderr: &stderr}, sandbox.Policy{Program: sealed}); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return b.readManifest(stdout.Bytes())
}
