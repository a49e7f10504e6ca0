package provision

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

var content = append([]byte("GGUF"), bytes.Repeat([]byte("weights "), 1<<14)...)

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func whole(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

// A hub is a loopback server that has every model of the catalogue, each file as the same small stand-in.
type hub struct {
	*Models
	mu      sync.Mutex
	fetched []string
	told    []string
}

func newHub(t *testing.T, opts Options, handle http.HandlerFunc) *hub {
	h := &hub{}
	t.Setenv("FIELDNOTE_RUNTIME", filepath.Join(t.TempDir(), "no runtime"))
	t.Setenv("HF_ENDPOINT", serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			h.mu.Lock()
			h.fetched = append(h.fetched, r.URL.Path)
			h.mu.Unlock()
		}
		handle(w, r)
	})+"/")
	opts.Cache, opts.Notify = t.TempDir(), func(line string) { h.told = append(h.told, line) }
	var err error
	if h.Models, err = New(opts); err != nil {
		t.Fatal(err)
	}
	h.memory, h.catalogue = func() uint64 { return 16e9 }, nil
	for _, w := range catalogue {
		small := Weights{ID: w.ID, Repository: w.Repository, revision: w.revision}
		for _, role := range w.Roles() {
			small.files = append(small.files, file{string(role), int64(len(content)), digest(content), role})
		}
		h.catalogue = append(h.catalogue, small)
	}
	return h
}

func (h *hub) pull(t *testing.T, names ...string) []Weights {
	t.Helper()
	named, err := h.Named(names...)
	for _, w := range named {
		err = errors.Join(err, h.Pull(t.Context(), w))
	}
	if err != nil {
		t.Fatal(err)
	}
	return named
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want an error about %q", err, word)
		}
	}
}

func filesIn(dir string) (names []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(path) != ".lock" {
			names = append(names, entry.Name())
		}
		return nil
	})
	return names
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestCatalogueIsPinnedAndProfilesAreInIt(t *testing.T) {
	for _, w := range catalogue {
		for _, f := range w.files {
			if sum, err := hex.DecodeString(f.sha256); err != nil || len(sum) != sha256.Size || f.size <= 0 {
				t.Errorf("%s/%s is not pinned", w.ID, f.name)
			}
		}
	}
	m := &Models{catalogue: catalogue}
	for _, p := range Profiles {
		if named, err := m.Named(p.IDs()...); err != nil || len(named) != len(p.IDs()) {
			t.Errorf("%s: %v", p.Name, err)
		}
	}
}

func TestAutoChoosesAProfile(t *testing.T) {
	refuse := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "Qwen") {
				w.WriteHeader(status)
			} else {
				whole(w, r)
			}
		}
	}
	for name, c := range map[string]struct {
		opts       Options
		handle     http.HandlerFunc
		memory     uint64
		onDisk     []string
		pixels     bool
		want, told string
	}{
		"by default":         {handle: whole, want: "standard", told: "about"},
		"declined":           {opts: Options{Offer: func(string) bool { return false }}, handle: whole, want: "starter"},
		"little memory":      {handle: whole, memory: 4e9, want: "starter", told: "8 GB"},
		"401":                {handle: refuse(401), want: "starter", told: "401"},
		"403, with pixels":   {handle: refuse(403), pixels: true, want: "starter-vision", told: "403"},
		"404":                {handle: refuse(404), want: "starter", told: "404"},
		"the best on disk":   {handle: whole, onDisk: []string{"starter", "standard"}, want: "standard"},
		"a small one":        {handle: whole, onDisk: []string{"starter", "starter-vision"}, want: "starter"},
		"one that sees":      {handle: whole, onDisk: []string{"starter", "starter-vision"}, pixels: true, want: "starter-vision"},
		"what was asked for": {opts: Options{Profile: "starter"}, handle: whole, onDisk: []string{"standard"}, pixels: true, want: "starter"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, c.opts, c.handle)
			if h.pull(t, c.onDisk...); c.memory > 0 {
				h.memory = func() uint64 { return c.memory }
			}
			source, err := h.writerSource(t.Context(), c.pixels)
			want, _ := profileNamed(c.want)
			if told := strings.Join(h.told, " "); err != nil || source.Name() != want.Writer || !strings.Contains(told, c.told) || c.told == "" && told != "" {
				t.Errorf("got %s, %v, and was told %q", source.Name(), err, told)
			}
			if advised := strings.Contains(h.Advice(), "models pull standard"); advised != (want.Judge == "" && c.opts.Profile == "") {
				t.Errorf("advice %q", h.Advice())
			}
		})
	}
}

func TestAnOutageIsNotARefusal(t *testing.T) {
	h := newHub(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	_, err := h.Writer(t.Context(), false)
	wantError(t, err, "503", "check the network")
	closed := httptest.NewServer(nil)
	closed.Close()
	t.Setenv("HF_ENDPOINT", closed.URL)
	_, err = h.Reranker(t.Context())
	if wantError(t, err, closed.URL, "check the network"); filesIn(h.Cache()) != nil {
		t.Errorf("%v were left", filesIn(h.Cache()))
	}
}

func TestAPathWinsOverADroppedFileAndThatOverAnID(t *testing.T) {
	dir := t.TempDir()
	h := newHub(t, Options{Dir: dir, Profile: "large", LLM: Choice{ID: "smollm2-135m"}}, whole)
	want := func(name string) {
		t.Helper()
		if source, err := h.writerSource(t.Context(), false); err != nil || source.Name() != name {
			t.Errorf("got %s, %v; want %s", source.Name(), err, name)
		}
	}
	want("smollm2-135m")
	for _, name := range []string{"big-00001-of-00002.GGUF", "big-00002-of-00002.GGUF", "._big.gguf", "README.md"} {
		write(t, filepath.Join(dir, "llm", name), content)
	}
	want("big-00001-of-00002.GGUF (your own file)")
	h.opts.LLM.Path = filepath.Join(dir, "mine.gguf")
	_, err := h.writerSource(t.Context(), false)
	wantError(t, err, "model.llm.path", "mine.gguf")
	write(t, h.opts.LLM.Path, content)
	want("mine.gguf (your own file)")

	h.opts.Reranker.ID = "smollm2-135m"
	_, err = h.Reranker(t.Context())
	wantError(t, err, "model.reranker.id", miniLM)
}

// The runtime's folder does not exist here, so an error about it would show that the file got as far as native code.
func TestPromise8AlteredWeightsAreRefusedBeforeTheRuntimeSeesThem(t *testing.T) {
	flipped := bytes.Clone(content)
	flipped[len(flipped)/2] ^= 1
	h := newHub(t, Options{Profile: "standard"}, whole)
	w := h.pull(t, "standard")[0]
	for _, role := range w.Roles() {
		for _, altered := range [][]byte{content[:100], flipped} {
			write(t, h.Path(w, role), altered)
			if err := h.writeReceipt(w, role, digest(altered), stamp(h.Path(w, role))); err != nil { // only the pin counts
				t.Fatal(err)
			}
			_, err := h.Writer(t.Context(), false)
			wantError(t, err, h.Path(w, role), "damaged", "models pull "+w.ID)
			h.pull(t, w.ID)
			_, err = h.Writer(t.Context(), false)
			wantError(t, err, "no runtime")
		}
	}
}

func TestPromise8AStampDoesNotSurviveAWrite(t *testing.T) {
	h := newHub(t, Options{}, whole)
	w := h.pull(t, miniLM)[0]
	path := h.Path(w, Reranker)
	before, _ := os.Stat(path)
	time.Sleep(settledAfter + 100*time.Millisecond)
	if _, err := h.check(t.Context(), w, Reranker, false); err != nil {
		t.Fatal(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := h.check(cancelled, w, Reranker, false); err != nil && stamp(path) != "" {
		t.Errorf("an unchanged file was read again: %v", err)
	}
	write(t, path, bytes.ToUpper(content))
	if err := os.Chtimes(path, before.ModTime(), before.ModTime()); err != nil {
		t.Fatal(err)
	}
	time.Sleep(settledAfter + 100*time.Millisecond)
	if _, err := h.check(t.Context(), w, Reranker, false); !errors.Is(err, ErrDamaged) {
		t.Errorf("a file of the same size and date gave %v", err)
	}
}

func TestHostsThatStartAtOnceFetchOnce(t *testing.T) {
	h := newHub(t, Options{}, whole)
	w, _ := h.weights(miniLM, Reranker)
	var hosts sync.WaitGroup
	for range 4 {
		other := &Models{opts: h.opts, catalogue: h.catalogue}
		hosts.Go(func() {
			if _, _, err := other.ready(t.Context(), Source{Weights: w}, Reranker); err != nil {
				t.Error(err)
			}
		})
	}
	if hosts.Wait(); len(h.fetched) != 1 {
		t.Errorf("fetched %v", h.fetched)
	}
}

func TestRemovingAProfileKeepsWhatAnotherUses(t *testing.T) {
	h := newHub(t, Options{}, whole)
	h.pull(t, "starter", "standard")
	for _, c := range [][2]string{{"standard", "qwen3.5-4b " + qwenReranker}, {"starter", "smollm2-360m " + miniLM}} {
		if removed, err := h.Remove(t.Context(), c[0]); err != nil || strings.Join(removed, " ") != c[1] {
			t.Errorf("removing %s removed %v, %v", c[0], removed, err)
		}
	}
	if left := filesIn(h.Cache()); left != nil {
		t.Errorf("%v were left", left)
	}
}
