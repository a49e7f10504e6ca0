package provision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fieldnote-go/fieldnote/host/model/llama"
)

const (
	debianSuite   = "forky"
	debianKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
)

// debianPackages are llama.cpp and the newer C libraries that Debian built it against.
var debianPackages = []string{"libllama0", "libggml0", "libc6", "libstdc++6", "libgcc-s1", "libgomp1"}

// debianGPUPackages reach a card of any make through its Vulkan driver.
var debianGPUPackages = []string{"libggml0-backend-vulkan", "libvulkan1"}

// debian is nil on any other system.
func debian(p platform) way {
	if _, err := os.Stat(debianKeyring); err != nil || !onPath("apt-get") {
		return nil
	}
	packages := debianPackages
	if p.hasGPU() {
		packages = slices.Concat(packages, debianGPUPackages)
	}
	return func(ctx context.Context, dir, scratch string) error { return fromDebian(ctx, packages, dir, scratch) }
}

// fromDebian unpacks Debian's build. apt checks it against Debian's signatures, in a state folder of its own:
// nothing is installed, and no privilege is needed.
func fromDebian(ctx context.Context, packages []string, dir, scratch string) error {
	scratch = filepath.Join(scratch, "apt")
	defer os.RemoveAll(scratch)
	if err := errors.Join(os.RemoveAll(scratch), os.MkdirAll(filepath.Join(scratch, "lists", "partial"), 0o755)); err != nil {
		return diskAdvice(err)
	}
	mirrors, err := debianMirrors(ctx)
	for _, mirror := range mirrors {
		if err = downloadPackages(ctx, packages, mirror, scratch); err == nil {
			break
		}
	}
	if err == nil {
		err = unpackPackages(ctx, scratch, dir)
	}
	if err != nil {
		return fmt.Errorf("from Debian: %w", err)
	}
	return nil
}

// debianMirrors lists the archives that the system is set up with and that may be Debian's.
func debianMirrors(ctx context.Context) (mirrors []string, err error) {
	out, err := run(ctx, "", "apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)", "Component: main")
	for mirror := range strings.FieldsSeq(out) {
		if strings.Contains(mirror, "debian") && !strings.Contains(mirror, "security") && !slices.Contains(mirrors, mirror) {
			mirrors = append(mirrors, mirror)
		}
	}
	if mirrors == nil {
		return nil, cmp.Or(err, errors.New("apt has no Debian mirror"))
	}
	return mirrors, nil
}

// aptSettings keep apt inside one folder, and away from the system's hooks and extra indexes.
const aptSettings = `Dir::Etc::sourcelist "%[1]s/sources.list";
Dir::Etc::sourceparts "%[1]s/none";
Dir::State::lists "%[1]s/lists";
Dir::Cache "%[1]s";
Acquire::Languages "none";
Acquire::Retries "1";
APT::Update::Error-Mode "any";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear Acquire::IndexTargets::deb::DEP-11;
#clear Acquire::IndexTargets::deb::Contents-deb;
`

func downloadPackages(ctx context.Context, packages []string, mirror, scratch string) error {
	source := fmt.Sprintf("deb [signed-by=%s] %s %s main\n", debianKeyring, mirror, debianSuite)
	settings := filepath.Join(scratch, "apt.conf")
	err := errors.Join(
		os.WriteFile(filepath.Join(scratch, "sources.list"), []byte(source), 0o644),
		os.WriteFile(settings, fmt.Appendf(nil, aptSettings, scratch), 0o644),
	)
	if err != nil {
		return diskAdvice(err)
	}
	if _, err := run(ctx, scratch, "apt-get", "-qq", "-c", settings, "update"); err != nil {
		return err
	}
	args := []string{"-qq", "-c", settings, "download"}
	for _, name := range packages {
		args = append(args, name+"/"+debianSuite)
	}
	_, err = run(ctx, scratch, "apt-get", args...)
	return err
}

func unpackPackages(ctx context.Context, scratch, dir string) error {
	root := os.DirFS(scratch)
	for _, deb := range glob(root, "*.deb") {
		if strings.HasPrefix(deb, "libllama0_") {
			version, err := run(ctx, scratch, "dpkg-deb", "--field", deb, "Version")
			if _, release, _ := strings.Cut(version, ":"); err != nil || !strings.HasPrefix(strings.ReplaceAll(release, "+", "-"), llama.Version+"-") {
				return cmp.Or(err, fmt.Errorf("its llama.cpp is now %s, not %s", strings.TrimSpace(version), llama.Version))
			}
		}
		if _, err := run(ctx, scratch, "dpkg-deb", "--extract", deb, "root"); err != nil {
			return err
		}
	}
	const lib = "root/usr/lib/*-linux-gnu*/"
	for _, path := range glob(root, lib+"*.so*", lib+"ggml/backends*/*") {
		if err := os.Rename(filepath.Join(scratch, path), filepath.Join(dir, filepath.Base(path))); err != nil {
			return err
		}
	}
	for _, name := range []string{"libggml.so", "libggml-base.so", "libllama.so", "libmtmd.so"} {
		if err := os.Symlink(name+".0", filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// run returns a program's output or, if it fails, its first error.
func run(ctx context.Context, dir, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(os.Environ(), "LC_ALL=C"), 300*time.Millisecond
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		said := string(exit.Stderr)
		if _, fatal, found := strings.Cut(said, "E: "); found {
			said = fatal
		}
		first, _, _ := strings.Cut(said, "\n")
		err = fmt.Errorf("%s: %s", program, cmp.Or(first, exit.String()))
	}
	return string(out), err
}

func glob(root fs.FS, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(root, pattern) // fails only on a malformed pattern
		paths = append(paths, found...)
	}
	return paths
}
