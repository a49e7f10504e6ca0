package script

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

// An access is what a script wants of a path. The higher ones change it.
type access int

const (
	reading access = iota
	writing
	unlinking // the path itself, not what it links to
)

// A space is the working directory, as scripts may use it. The checks here choose the message and apply the
// harness's own rules; os.Root is what holds against a link that is swapped in meanwhile.
type space struct {
	dir      string // with links resolved
	root     *os.Root
	confined bool
	globs    []string
	// folder and fixed are where .harness/ and the files read from it really are.
	folder string
	fixed  []string
	// changing makes each edit whole, though a reply's calls run at once.
	changing sync.Mutex
}

// openSpace also makes the options' paths absolute.
func openSpace(o *Options, confined bool) (*space, error) {
	var err error
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	s := &space{dir: realPath(o.Dir, 0), confined: confined, globs: o.Sandbox.FS}
	o.Home, _ = filepath.Abs(cmp.Or(o.Home, o.Dir)) // it fails only where the first did
	s.folder = realPath(filepath.Join(o.Home, files.Folder), 0)
	s.fixed, _ = files.List(o.Home) // what cannot be listed was not read
	for _, name := range files.RootNames {
		s.fixed = append(s.fixed, filepath.Join(o.Home, name))
	}
	if o.Root != "" {
		o.Root, _ = filepath.Abs(o.Root)
		s.fixed = append(s.fixed, o.Root)
	}
	s.root, err = os.OpenRoot(s.dir)
	return s, err
}

// realPath resolves links, also in a path whose end does not exist yet.
func realPath(name string, hops int) string {
	if real, err := filepath.EvalSymlinks(name); err == nil {
		return real
	}
	dir := filepath.Dir(name)
	if dir == name || hops > 40 {
		return name
	}
	dir = realPath(dir, hops)
	name = filepath.Join(dir, filepath.Base(name))
	if target, err := os.Readlink(name); err == nil && filepath.IsAbs(target) {
		return realPath(target, hops+1)
	} else if err == nil {
		return realPath(filepath.Join(dir, target), hops+1)
	}
	return name
}

// A target is a path that a script may use.
type target struct {
	shown string // absolute, as the script named it
	name  string // within the root
}

func (c *call) locate(name string, want access) (target, error) {
	shown := filepath.Clean(name)
	if !filepath.IsAbs(shown) {
		shown = filepath.Join(c.options.Dir, shown)
	}
	s := c.space
	real, own := realPath(shown, 0), filepath.Join(realPath(filepath.Dir(shown), 0), filepath.Base(shown))
	if want == unlinking {
		real = own
	}
	inner, err := filepath.Rel(s.dir, real)
	switch {
	case name == "":
		return target{}, errors.New("the path is empty")
	case err != nil || !filepath.IsLocal(inner):
		return target{}, fmt.Errorf("%s is outside the working directory", name)
	case s.confined && !s.grants(inner):
		return target{}, fmt.Errorf("%s is closed to scripts that the model wrote; see sandbox.fs", name)
	case want > reading && (s.isFixed(real) || s.isFixed(own) || s.isFixed(shown)):
		return target{}, fmt.Errorf("%s is part of the harness, and read-only to scripts", name)
	}
	return target{shown, inner}, nil
}

// within ignores letter case, as some file systems do.
func within(name, dir string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(strings.ToLower(name)+separator, strings.ToLower(dir)+separator)
}

// isFixed reports whether changing name would change what the harness loads.
func (s *space) isFixed(name string) bool {
	marked := strings.Contains(strings.ToLower(filepath.ToSlash(name)), "/"+files.Folder+"/") && !within(s.dir, s.folder)
	if (marked || within(name, s.folder)) && strings.EqualFold(filepath.Ext(name), ".md") {
		return true
	}
	info, err := os.Stat(name)
	return slices.ContainsFunc(s.fixed, func(file string) bool {
		if err != nil {
			return strings.EqualFold(filepath.Base(name), filepath.Base(file)) && strings.EqualFold(name, realPath(file, 0))
		}
		if info.IsDir() { // a link to a folder is how the harness finds what is in it
			link, _ := os.Lstat(name)
			return link != nil && !link.IsDir() && within(file, name)
		}
		fixed, _ := os.Stat(file)
		return os.SameFile(info, fixed)
	})
}

var (
	secretNames = []string{
		".git", ".env", ".env.*", "*.env", ".envrc", ".ssh", ".gnupg", ".aws", ".netrc", ".npmrc", ".pypirc", ".git-credentials",
		"*.pem", "*.key", "*.p12", "*.pfx", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*",
		files.Folder, ".fieldnote", "harness.md", "harness.yaml", "harness.yml", "harness.json", "harness.lock",
	}
	// projectFolders are fieldnote's own, where they stand beside a harness.yml.
	projectFolders = []string{"media", "models", "prompts", "reports", "trust", "vendor"}
)

// grants reports whether a confined script may use a path: it is under a glob, and nothing on the way is closed.
func (s *space) grants(inner string) bool {
	matches := func(globs []string, name string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { ok, _ := doublestar.Match(path.Clean(glob), name); return ok })
	}
	granted := false
	for name := filepath.ToSlash(inner); ; name = path.Dir(name) {
		base := strings.ToLower(path.Base(name))
		_, notProject := s.root.Stat(path.Join(path.Dir(name), "harness.yml"))
		if matches(secretNames, base) || notProject == nil && slices.Contains(projectFolders, base) {
			return false
		}
		if granted = granted || matches(s.globs, name) && (name != "." || inner == "." || slices.Contains(s.globs, ".")); name == "." {
			full := filepath.Join(s.dir, inner)
			return granted && !within(full, s.folder) && !s.isFixed(full)
		}
	}
}

// read gives a file's text. It refuses a pipe or a device, whose reading could outlive a cancel.
func (s *space) read(t target) (string, error) {
	if info, err := s.root.Stat(t.name); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not an ordinary file", t.name)
	}
	f, err := s.root.Open(t.name)
	if err != nil {
		return "", plainly(err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxBytes+1))
	if len(text) > maxBytes {
		return "", fmt.Errorf("%s: %w", t.name, errTooLarge)
	}
	return string(text), err
}

// plainly drops the name of the system call from an error.
func plainly(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", e.Path, e.Err)
	}
	return err
}
