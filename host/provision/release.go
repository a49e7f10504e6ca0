package provision

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/model/llama"
)

// A release is a manifest, pinned by its digest, that gives the digest of each of llama.cpp's archives.
type release struct {
	site, repository, sha256 string
	// The most bytes in an archive, and in all that comes out of one.
	packed, unpacked int64
}

var pinnedRelease = release{
	site: "https://github.com", repository: "hybridgroup/llama-cpp-builder",
	sha256: "f8fac86089bf92657fd33fa1ea0f2ee147b4c729567a99610c64a150d7ca97d3",
	packed: 2 << 30, unpacked: 4 << 30,
}

type manifest struct {
	Sources map[string]struct { // by repository
		Tag    string
		Assets map[string]struct{ SHA256 string }
	}
}

func (r release) download(repository, tag, name, sha256 string, limit int64) download {
	url := strings.Join([]string{r.site, repository, "releases/download", tag, name}, "/")
	return download{url: url, sha256: sha256, limit: limit, stall: defaultStall, progress: func(int64) {}}
}

func (m *Models) fromRelease(ctx context.Context, b build, dir, scratch string) error {
	list, err := m.release.manifest(ctx, scratch)
	if err != nil {
		return err
	}
	for _, pattern := range b.archives {
		d, found := m.release.find(list, pattern)
		if !found {
			return fmt.Errorf("release %s has no archive like %s", llama.Version, pattern)
		}
		report, archive := m.reporter("Downloading "+path.Base(d.url)), filepath.Join(scratch, path.Base(d.url))
		d.progress = func(done int64) { report(done, 0) }
		if err := d.to(ctx, archive); err != nil {
			return err
		}
		if err := errors.Join(unpack(ctx, archive, dir, m.release.unpacked), os.Remove(archive)); err != nil {
			return fmt.Errorf("unpack %s: %w", d.url, err)
		}
	}
	return checkLinks(ctx, dir)
}

// checkLinks refuses a build that needs a library, or a version of one, that this system lacks, so that another is tried.
// llama.cpp would leave out such a backend without a word. Where there is no ldd, every build passes.
func checkLinks(ctx context.Context, dir string) error {
	for _, name := range glob(os.DirFS(dir), "libllama.so", "libggml-cuda.so", "libggml-hip.so", "libggml-vulkan.so") {
		cmd := exec.CommandContext(ctx, "ldd", filepath.Join(dir, name))
		cmd.Env = append(os.Environ(), "LC_ALL=C", "LD_LIBRARY_PATH="+libraryPath(dir))
		out, _ := cmd.CombinedOutput()
		for line := range strings.Lines(string(out)) {
			if strings.Contains(line, "not found") {
				return fmt.Errorf("the release's %s cannot run here: %s", name, strings.TrimSpace(line))
			}
		}
	}
	return nil
}

func (r release) manifest(ctx context.Context, scratch string) (list manifest, err error) {
	tag, file := "v"+llama.Version, filepath.Join(scratch, "manifest.json")
	defer os.Remove(file)
	if err := r.download(r.repository, tag, tag+".json", r.sha256, 8<<20).to(ctx, file); err != nil {
		return list, err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return list, err
	}
	return list, json.Unmarshal(data, &list)
}

// find prefers llama.cpp's own archives, whose repository sorts first, to those that the binding's authors build.
func (r release) find(list manifest, pattern string) (download, bool) {
	wanted := regexp.MustCompile("^" + pattern + "$")
	for _, repository := range slices.Sorted(maps.Keys(list.Sources)) {
		source := list.Sources[repository]
		for _, name := range slices.Sorted(maps.Keys(source.Assets)) {
			if wanted.MatchString(name) {
				return r.download(repository, source.Tag, name, source.Assets[name].SHA256, r.packed), true
			}
		}
	}
	return download{}, false
}

// An unpacker puts an archive's libraries in one folder. It uses only the last part of each name and link, so none can lead out of it.
type unpacker struct {
	ctx  context.Context
	root *os.Root
	left int64
}

func unpack(ctx context.Context, archive, dir string, limit int64) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := &unpacker{ctx, root, limit}
	if strings.HasSuffix(archive, ".zip") {
		return u.zip(archive)
	}
	return u.tar(archive)
}

func (u *unpacker) tar(archive string) error {
	f, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer f.Close()
	plain, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	for entries := tar.NewReader(plain); err == nil; {
		var entry *tar.Header
		if entry, err = entries.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil && entry.Typeflag == tar.TypeSymlink {
			err = u.root.Symlink(path.Base(entry.Linkname), path.Base(entry.Name))
		} else if err == nil && entry.Typeflag == tar.TypeReg {
			err = u.write(entry.Name, entries)
		}
	}
	return err
}

func (u *unpacker) zip(archive string) error {
	entries, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer entries.Close()
	for _, entry := range entries.File {
		if !entry.Mode().IsRegular() {
			continue
		}
		body, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(u.write(entry.Name, body), body.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) write(name string, body io.Reader) error {
	f, err := u.root.OpenFile(path.Base(name), os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o755)
	if err != nil {
		return err
	}
	err = copyUntil(u.ctx, writerFunc(func(chunk []byte) (int, error) {
		if u.left -= int64(len(chunk)); u.left < 0 {
			return 0, errors.New("it holds more than any release of llama.cpp should")
		}
		return f.Write(chunk)
	}), body)
	return errors.Join(err, f.Sync(), f.Close())
}
