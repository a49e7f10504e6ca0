package ability

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/sdk"
)

func open(t *testing.T, o Options) *Supervisor {
	t.Helper()
	o.StateDir = t.TempDir()
	s := New(o)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func lease(t *testing.T, s *Supervisor, name string, brief Brief) *Lease {
	t.Helper()
	l, err := s.Lease(t.Context(), name, brief)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Release)
	return l
}

func do(ctx context.Context, l *Lease, what, with string) (agent.Result, error) {
	arguments, _ := json.Marshal(order{what, with})
	return l.Call(ctx, "do", arguments)
}

func mustDo(t *testing.T, l *Lease, what, with string) string {
	t.Helper()
	result, err := do(t.Context(), l, what, with)
	if err != nil {
		t.Fatalf("%s %s: %v", what, with, err)
	}
	return result.Text
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one with %q", err, words)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened:", what)
		}
	}
}

// settings is a config that a test can save to.
type settings struct{ sync.Map }

func (s *settings) of(string) map[string]any {
	values := map[string]any{}
	for key, value := range s.Range {
		values[key.(string)] = value
	}
	return values
}

func TestLeaseDescribesTheAbility(t *testing.T) {
	s := open(t, Options{})
	l := lease(t, s, "probe", Brief{Attachments: []sdk.Attachment{{Name: "a.pdf"}}})
	if l.Preamble != "Give orders." || l.When != "always" || l.Status.Holds != "1 attachments" || !l.Private || len(l.Tools) != 2 {
		t.Fatalf("lease = %+v", l)
	}
	find := l.Tools[1]
	if find.Role != agent.Search || find.Argument != "do" || find.Source != "probe" || !find.Outbound || find.Guards[0].Name != "picky" {
		t.Errorf("tool = %+v", find)
	}
	result, err := l.Call(t.Context(), "hidden", []byte(`{"do":"x"}`))
	if err != nil || !reflect.DeepEqual(result.Passages, []sdk.Passage{wholePassage}) {
		t.Errorf("got %+v, %v", result, err)
	}
	_, err = l.Call(t.Context(), "find", []byte(`{"do":"forbidden"}`))
	wantError(t, err, "not that one")
	_, err = l.Call(t.Context(), "do", []byte(`{"do":7}`))
	wantError(t, err, "invalid arguments for do")

	var names []string
	for _, tool := range Tools(l, lease(t, s, "liar", Brief{})) {
		names = append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != "do find liar_do liar_find" {
		t.Errorf("joined tools: %s", got)
	}
}

func TestListingStartsNothing(t *testing.T) {
	s := open(t, Options{})
	infos, err := s.List()
	if err != nil || infos[0].Name != "probe" || !infos[0].BuiltIn || !infos[0].Outbound || infos[1].Outbound {
		t.Errorf("got %+v, %v", infos, err)
	}
	if made, _ := os.ReadDir(s.StateDir); len(made) > 0 || len(s.slots) > 0 {
		t.Errorf("listing made %v and %v", made, s.slots)
	}
	if _, err := s.Lease(t.Context(), "nobody", Brief{}); !errors.Is(err, ErrUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestSavedSettingReachesTheNextCall(t *testing.T) {
	var config settings
	l := lease(t, open(t, Options{Config: config.of}), "probe", Brief{})
	pid, before := mustDo(t, l, "pid", ""), mustDo(t, l, "word", "")
	config.Store("word", "saved")
	if after := mustDo(t, l, "word", ""); before != "default" || after != "saved" || mustDo(t, l, "pid", "") != pid {
		t.Errorf("got %q, then %q", before, after)
	}
}

func TestNewFolderGetsANewProcessWhileTheOldFinishes(t *testing.T) {
	var config settings
	s := open(t, Options{Config: config.of})
	use := func(dir string) *Lease {
		if err := os.WriteFile(filepath.Join(dir, "note"), []byte(dir), 0o600); err != nil {
			t.Fatal(err)
		}
		config.Store("folder", dir)
		return lease(t, s, "probe", Brief{})
	}
	reads := func(l *Lease, dir string) {
		t.Helper()
		if mustDo(t, l, "folder", "") != dir || mustDo(t, l, "read", filepath.Join(dir, "note")) != dir {
			t.Errorf("the lease on %s reads something else", dir)
		}
	}
	first, second := t.TempDir(), t.TempDir()
	old, current := use(first), use(second)
	reads(old, first)
	reads(current, second)
	old.Release()
	eventually(t, "the old process ends", old.slot.latest.process.child.gone)

	if err := errors.Join(os.Rename(second, filepath.Join(first, "moved")), os.Mkdir(second, 0o700)); err != nil {
		t.Fatal(err)
	}
	reads(use(second), second)

	config.Store("folder", filepath.Join(first, "missing"))
	_, err := s.Lease(t.Context(), "probe", Brief{})
	wantError(t, err, "does not exist; name another (abilities.probe.folder)")
}

func TestServicesCarryTheirValues(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/end" {
			http.Redirect(w, r, "/end", http.StatusTemporaryRedirect)
			return
		}
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("X-Echo", r.Method+r.Header.Get("X-Probe")+string(body))
		w.WriteHeader(http.StatusTeapot)
		_, _ = w.Write(make([]byte, 20<<20))
	}))
	defer server.Close()
	s := open(t, Options{Services: sdk.Services{
		Fetch: server.Client().Do,
		Rerank: func(_ context.Context, q string, texts []string) ([]float64, error) {
			return []float64{float64(len(q + texts[1]))}, nil
		},
		CountTokens: func(ctx context.Context, text string) (int, error) { return len(Caller(ctx) + text), nil },
		ReadMedia:   func(context.Context, string) ([]byte, error) { return make([]byte, 5<<20), nil },
	}})
	l := lease(t, s, "probe", Brief{Attachments: []sdk.Attachment{{Digest: "mine"}}})
	for _, c := range [][3]string{
		{"fetch", server.URL, fmt.Sprint("418 /end POSTyesping ", 20<<20)},
		{"rerank", "q", "[3]"},
		{"tokens", "ab", "7"},
		{"media.read", "mine", fmt.Sprint(5 << 20)},
		{"extract", "a.pdf", "a.pdf"},
	} {
		if got := mustDo(t, l, c[0], c[1]); got != c[2] {
			t.Errorf("%s gave %q, want %q", c[0], got, c[2])
		}
	}
	for order, want := range map[order]error{{"ocr", ""}: sdk.ErrUnavailable, {"extract", "locked"}: sdk.ErrPassword, {"extract", "again"}: sdk.ErrDenied} {
		if _, err := do(t.Context(), l, order.Do, order.With); !errors.Is(err, want) {
			t.Errorf("%v gave %v, want %v", order, err, want)
		}
	}
	big := bytes.Repeat([]byte("word "), 4<<20)
	document, err := s.Extract(t.Context(), sdk.File{Data: big, Page: 3})
	if err != nil || document.Pages[0].Number != 3 || document.Pages[0].Text != string(big) {
		t.Errorf("a large file did not come back whole: %v", err)
	}
}

func TestWorkAfterACallEndsWithItsBrief(t *testing.T) {
	fetching := make(chan context.Context)
	fetch := func(r *http.Request) (*http.Response, error) {
		fetching <- r.Context()
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	l := lease(t, open(t, Options{Services: sdk.Services{Fetch: fetch}}), "probe", Brief{})
	call, done := context.WithCancel(t.Context())
	if _, err := do(call, l, "later", "http://later.invalid"); err != nil {
		t.Fatal(err)
	}
	done()
	ctx := <-fetching
	if mustDo(t, l, "pid", ""); ctx.Err() != nil {
		t.Fatal("the fetch ended with its call")
	}
	l.Release()
	<-ctx.Done()
	if _, err := do(t.Context(), l, "pid", ""); !errors.Is(err, context.Canceled) {
		t.Errorf("a released lease gave %v", err)
	}
}
