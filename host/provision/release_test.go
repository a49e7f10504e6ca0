package provision

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const linuxArchive, windowsArchive = "llama-b1-bin-ubuntu-x64.tar.gz", "llama-b1-bin-win-cpu-x64.zip"

// tarball holds the files, and a link for each text that starts with "->".
func tarball(files ...[2]string) []byte {
	var packed bytes.Buffer
	squeeze := gzip.NewWriter(&packed)
	out := tar.NewWriter(squeeze)
	for _, f := range files {
		if target, link := strings.CutPrefix(f[1], "->"); link {
			_ = out.WriteHeader(&tar.Header{Name: f[0], Typeflag: tar.TypeSymlink, Linkname: target})
		} else {
			_ = out.WriteHeader(&tar.Header{Name: f[0], Size: int64(len(f[1]))})
			_, _ = out.Write([]byte(f[1]))
		}
	}
	out.Close()
	squeeze.Close()
	return packed.Bytes()
}

func zipped(name, text string) []byte {
	var packed bytes.Buffer
	out := zip.NewWriter(&packed)
	f, _ := out.Create(name)
	_, _ = f.Write([]byte(text))
	out.Close()
	return packed.Bytes()
}

// site serves a manifest of archives, and then whatever the map holds under each name.
func site(t *testing.T, archives map[string][]byte) *Models {
	assets := map[string]any{}
	for name, data := range archives {
		assets[name] = map[string]string{"sha256": digest(data)}
	}
	list, _ := json.Marshal(map[string]any{"sources": map[string]any{"ggml-org/llama.cpp": map[string]any{"tag": "b1", "assets": assets}}})
	archives["v0.7.0.json"] = list
	t.Setenv("FIELDNOTE_RUNTIME", "")
	m, _ := New(Options{Cache: filepath.Join(t.TempDir(), "cache")})
	m.release.sha256, m.release.unpacked = digest(list), 1<<16
	m.release.site = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if dir, name := path.Split(r.URL.Path); dir == "/ggml-org/llama.cpp/releases/download/b1/" || dir == "/"+m.release.repository+"/releases/download/v0.7.0/" {
			_, _ = w.Write(archives[name])
		}
	})
	return m
}

func installFor(t *testing.T, m *Models, p platform) (string, error) {
	dir, _ := m.RuntimeDir()
	noDebian := func(context.Context, string, string) error { return errors.New("Debian has moved on") }
	return dir, m.install(t.Context(), dir, m.ways(p, noDebian))
}

func TestAReleaseIsInstalledWhenTheWaysBeforeItFail(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the Linux archive has links")
	}
	for p, library := range map[platform]string{{os: "linux", arch: "amd64", nvidia: true}: "libllama.so", {os: "windows", arch: "amd64"}: "llama.dll"} {
		dir, err := installFor(t, site(t, map[string][]byte{
			linuxArchive:   tarball([2]string{"llama-b1/libllama.so", "->libllama.so.0"}, [2]string{"llama-b1/libllama.so.0", "code"}),
			windowsArchive: zipped("llama.dll", "code"),
		}), p)
		if got, _ := os.ReadFile(filepath.Join(dir, library)); err != nil || string(got) != "code" {
			t.Errorf("%+v: got %q, %v", p, got, err)
		}
	}
}

func TestPromise7ArchivesAreCheckedAndBounded(t *testing.T) {
	linux, windows, bomb := platform{os: "linux", arch: "amd64"}, platform{os: "windows", arch: "amd64"}, strings.Repeat("0", 1<<20)
	for _, c := range []struct {
		platform       platform
		swapped, cause string
	}{
		{linux, "", "holds more than"}, {windows, "", "holds more than"},
		{linux, linuxArchive, "SHA-256"}, {linux, "v0.7.0.json", "SHA-256"},
		{platform{os: "darwin", arch: "arm64"}, "", "no archive like"},
	} {
		archives := map[string][]byte{linuxArchive: tarball([2]string{"libllama.so", bomb}), windowsArchive: zipped("llama.dll", bomb)}
		m := site(t, archives)
		archives[c.swapped] = tarball([2]string{"libllama.so", "other code"})
		dir, err := installFor(t, m, c.platform)
		wantError(t, err, c.cause, "FIELDNOTE_RUNTIME")
		if _, err := os.Stat(dir); err == nil || filesIn(m.Cache()) != nil {
			t.Errorf("%+v: %v were left", c, filesIn(m.Cache()))
		}
	}
}

func TestPromise6NoNameInAnArchiveLeavesItsFolder(t *testing.T) {
	for _, files := range [][][2]string{
		{{"../../../out", "x"}}, {{"/out", "x"}}, {{"link", "->../../../out"}, {"link", "x"}}, {{"up", "->.."}, {"up/out", "x"}}, {{"..", "x"}},
	} {
		m := site(t, map[string][]byte{linuxArchive: tarball(files...)})
		dir, _ := installFor(t, m, platform{os: "linux", arch: "amd64"})
		if all := filesIn(filepath.Dir(m.Cache())); !slices.Equal(all, filesIn(dir)) {
			t.Errorf("%v left %v, of which only %v are in the runtime's folder", files, all, filesIn(dir))
		}
	}
}

func TestABuildThatLacksALibraryGivesWayToTheNext(t *testing.T) {
	program, err := os.ReadFile("/bin/sh")
	if err != nil || !onPath("ldd") || !bytes.Contains(program, []byte("libc.so.6")) {
		t.Skip("this needs ldd, and a shell that is linked against glibc")
	}
	needy := strings.ReplaceAll(string(program), "libc.so.6", "libQ.so.6")
	m := site(t, map[string][]byte{
		"llama-b1-bin-ubuntu-rocm-10.0-x64.tar.gz": tarball([2]string{"libggml-hip.so", needy}),
		"llama-b1-bin-ubuntu-vulkan-x64.tar.gz":    tarball([2]string{"libggml-vulkan.so", string(program)}),
	})
	var told string
	m.release.unpacked, m.opts.Notify = int64(len(program)), func(line string) { told += line }
	dir, err := installFor(t, m, platform{os: "linux", arch: "amd64", rocm: true, vulkan: true})
	if got := filesIn(dir); err != nil || !slices.Equal(got, []string{"libggml-vulkan.so"}) || !strings.Contains(told, "libQ.so.6") {
		t.Errorf("got %v, %v, and was told %q", got, err, told)
	}
}

// The names are those in the pinned manifest, with some that no platform should take.
func TestEachPlatformFindsItsArchives(t *testing.T) {
	const own, cudart = "llama-b1-bin-", " cudart-llama-"
	want := map[platform]string{
		{os: "linux", arch: "amd64"}:                 own + "ubuntu-x64.tar.gz",
		{os: "linux", arch: "arm64"}:                 own + "ubuntu-arm64.tar.gz",
		{os: "linux", arch: "amd64", nvidia: true}:   own + "ubuntu-cuda-12.8-x64.tar.gz" + cudart + "b1-bin-ubuntu-cuda-12.8-x64.tar.gz",
		{os: "linux", arch: "arm64", nvidia: true}:   own + "ubuntu-cuda-13.4-arm64.tar.gz" + cudart + "b1-bin-ubuntu-cuda-13.4-arm64.tar.gz",
		{os: "linux", arch: "amd64", rocm: true}:     own + "ubuntu-rocm-10.0-x64.tar.gz",
		{os: "linux", arch: "amd64", vulkan: true}:   own + "ubuntu-vulkan-x64.tar.gz",
		{os: "darwin", arch: "arm64"}:                own + "macos-arm64.tar.gz",
		{os: "darwin", arch: "amd64"}:                own + "macos-x64.tar.gz",
		{os: "windows", arch: "amd64"}:               own + "win-cpu-x64.zip",
		{os: "windows", arch: "amd64", nvidia: true}: own + "win-cuda-12.4-x64.zip" + cudart + "bin-win-cuda-12.4-x64.zip",
		{os: "windows", arch: "arm64", nvidia: true}: own + "win-cuda-13.4-arm64.zip" + cudart + "bin-win-cuda-13.4-arm64.zip",
		{os: "windows", arch: "amd64", rocm: true}:   own + "win-rocm-10.0-x64.zip",
		{os: "windows", arch: "amd64", vulkan: true}: own + "win-vulkan-x64.zip",
	}
	archives := map[string][]byte{own + "ubuntu-cuda-13.4-x64.tar.gz": nil, own + "ubuntu-sycl-fp16-x64.tar.gz": nil, own + "android-arm64.tar.gz": nil}
	for _, names := range want {
		for name := range strings.FieldsSeq(names) {
			archives[name] = nil
		}
	}
	m := site(t, archives)
	list, err := m.release.manifest(t.Context(), t.TempDir())
	for p, names := range want {
		var got []string
		for _, pattern := range p.builds()[0].archives {
			d, _ := m.release.find(list, pattern)
			got = append(got, path.Base(d.url))
		}
		if err != nil || strings.Join(got, " ") != names {
			t.Errorf("%+v gets %v, %v", p, got, err)
		}
	}
}

func TestTheUsersLibraryFoldersSurviveTheRestart(t *testing.T) {
	for theirs, want := range map[string]string{"": "/runtime", "/driver:/cuda": "/runtime:/driver:/cuda"} {
		if t.Setenv("LD_LIBRARY_PATH", theirs); libraryPath("/runtime") != want {
			t.Errorf("%q gives %q", theirs, libraryPath("/runtime"))
		}
	}
}
