package provision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func fetchFrom(t *testing.T, handle http.HandlerFunc) (download, string) {
	d := download{url: serve(t, handle), sha256: digest(content), limit: int64(len(content)), stall: time.Minute, progress: func(int64) {}}
	return d, filepath.Join(t.TempDir(), "weights")
}

func wantContent(t *testing.T, err error, path string) {
	t.Helper()
	if got, _ := os.ReadFile(path); err != nil || !bytes.Equal(got, content) || len(filesIn(filepath.Dir(path))) != 1 {
		t.Errorf("got %d bytes in %v: %v", len(got), filesIn(filepath.Dir(path)), err)
	}
}

// cutOff sends a third of the file from wherever it is asked to start, and hangs up.
func cutOff(w http.ResponseWriter, r *http.Request) {
	from := 0
	w.Header().Set("Content-Length", fmt.Sprint(len(content)))
	if n, _ := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &from); n == 1 {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)-from))
		w.WriteHeader(http.StatusPartialContent)
	}
	_, _ = w.Write(content[from:min(from+len(content)/3, len(content))])
}

func TestPromise7DownloadsAreBounded(t *testing.T) {
	for cause, handle := range map[string]http.HandlerFunc{
		"longer than": func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				_, _ = w.Write(content)
			}
		},
		"nothing arrived": func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
		"SHA-256":   func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bytes.ToUpper(content)) },
		"redirects": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/again", http.StatusFound) },
	} {
		d, path := fetchFrom(t, handle)
		if cause == "nothing arrived" {
			d.stall = 100 * time.Millisecond
		}
		if wantError(t, d.to(t.Context(), path), cause, d.url); filesIn(filepath.Dir(path)) != nil {
			t.Errorf("%s: %v were left", cause, filesIn(filepath.Dir(path)))
		}
	}
}

func TestABrokenConnectionIsResumed(t *testing.T) {
	d, path := fetchFrom(t, cutOff)
	wantContent(t, d.to(t.Context(), path), path)
}

func TestAnInterruptedDownloadGoesOnInTheNextRun(t *testing.T) {
	ranges := make(chan string, 9)
	d, path := fetchFrom(t, func(w http.ResponseWriter, r *http.Request) {
		ranges <- r.Header.Get("Range")
		cutOff(w, r)
	})
	ctx, cancel := context.WithCancel(t.Context())
	first := d
	first.progress = func(int64) { cancel() }
	if err := first.to(ctx, path); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if wantContent(t, d.to(t.Context(), path), path); <-ranges != "" || <-ranges == "" {
		t.Error("the second run started from the beginning")
	}
}

func TestWhateverWasLeftBehindTheFileEndsUpRight(t *testing.T) {
	noRanges := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
	for _, left := range [][]byte{content[:9], content, []byte("rubbish"), bytes.Repeat(content, 2)} {
		for _, handle := range []http.HandlerFunc{whole, noRanges} {
			d, path := fetchFrom(t, handle)
			write(t, path+".part", left)
			wantContent(t, d.to(t.Context(), path), path)
		}
	}
}

func TestAFullDiskIsNamed(t *testing.T) {
	d, path := fetchFrom(t, whole)
	if _, err := os.Stat("/dev/full"); err != nil || os.Symlink("/dev/full", path+".part") != nil {
		t.Skip("this system has no /dev/full")
	}
	if wantError(t, d.to(t.Context(), path), "no space left", "FIELDNOTE_MODELS"); filesIn(filepath.Dir(path)) != nil {
		t.Errorf("%v were left", filesIn(filepath.Dir(path)))
	}
}

func TestTheTokenGoesToTheHubAlone(t *testing.T) {
	heard := make(chan string, 2)
	storage := strings.Replace(serve(t, func(w http.ResponseWriter, r *http.Request) {
		heard <- r.Header.Get("Authorization")
		whole(w, r)
	}), "127.0.0.1", "localhost", 1)
	h := newHub(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		heard <- r.Header.Get("Authorization")
		http.Redirect(w, r, storage, http.StatusFound)
	})
	t.Setenv("HF_TOKEN", "secret")
	h.pull(t, miniLM)
	if hub, other := <-heard, <-heard; hub != "Bearer secret" || other != "" {
		t.Errorf("the hub heard %q, and its storage %q", hub, other)
	}
}
