package endtoend_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func TestANewBriefCitesThroughAnOldOne(t *testing.T) {
	w := newWorld(t)
	old := w.askIn(w.notes, lampQuestion)
	recalled := w.askIn(w.reports(), "Which keeper first lit the Quillon lighthouse?")
	if len(recalled.Evidence) != 1 {
		t.Fatalf("the new brief is %+v", recalled)
	}
	if got, want := recalled.Evidence[0], old.Evidence[0]; got.Via != old.ID || got.URI != want.URI || got.Quote != want.Quote || !recalled.Private {
		t.Errorf("it cites %+v, want %+v through %s", got, want, old.ID)
	}
	w.with(host.Options{}, func(h *host.Host) { w.verify(h, recalled.ID, library.Unchanged) })
}

func TestAnEmptyLibraryIsNoFailedSource(t *testing.T) {
	w := newWorld(t)
	w.with(host.Options{Flags: map[string]string{"abilities.corpus.corpusPath": w.reports()}}, func(h *host.Host) {
		attachment, err := h.Media().Add("lamp.md", strings.NewReader(lampNote))
		must(t, err)
		for _, want := range []string{"[documents]", "[corpus documents]"} {
			r := w.ask(h, protocol.Ask{Question: lampQuestion, Attachments: []protocol.Attachment{attachment}})
			failed := slices.ContainsFunc(r.Marks, func(m protocol.Mark) bool { return m.Kind == protocol.MarkFailedSource })
			if got := fmt.Sprint(slices.Sorted(slices.Values(r.Sources))); failed || got != want {
				t.Errorf("the sources are %s, want %s, with the marks %v", got, want, r.Marks)
			}
		}
	})
}

func TestADeletedBriefIsForgottenAtOnce(t *testing.T) {
	w := newWorld(t)
	w.askIn(w.notes, tideQuestion)
	var id string
	w.with(host.Options{}, func(h *host.Host) {
		attachment, err := h.Media().Add("lamp.md", strings.NewReader(strings.ReplaceAll(lampNote, "Zyxwarden", "Canaryquist")))
		must(t, err)
		id = w.ask(h, protocol.Ask{Question: lampQuestion, Attachments: []protocol.Attachment{attachment}}).ID
	})
	recall := func(h *host.Host) int {
		found, _, err := h.Search(t.Context(), protocol.Ask{Question: lampQuestion}, 5)
		must(t, err)
		hits, err := h.SearchLibrary(t.Context(), lampQuestion, 5)
		must(t, err)
		return len(found) + len(hits)
	}
	w.with(host.Options{Corpus: w.reports()}, func(remembering *host.Host) {
		if n := recall(remembering); n != 2 {
			t.Fatalf("%d results before the deletion", n)
		}
		before := strings.Join(w.holding("Canaryquist"), " ")
		for _, place := range []string{"reports", "media", "trunks", "corpus", "documents", "wordings"} {
			if !strings.Contains(before, place) {
				t.Errorf("nothing in %s to forget: %s", place, before)
			}
		}
		// The host that deletes was never told that the library is a corpus.
		w.with(host.Options{}, func(h *host.Host) { must(t, h.Send(t.Context(), protocol.Delete{Brief: id})) })
		if left := w.holding("Canaryquist"); len(left) > 0 {
			t.Errorf("it is still in %v", left)
		}
		if n := recall(remembering); n != 0 {
			t.Errorf("%d results after the deletion", n)
		}
	})
}

func TestPromise23ADeletionThatWasCutShortIsFinishedAtTheNextStart(t *testing.T) {
	w := newWorld(t)
	var killed *library.Library
	var id string
	w.with(host.Options{}, func(h *host.Host) {
		attachment, err := h.Media().Add("lamp.md", strings.NewReader(lampNote))
		must(t, err)
		killed, id = h.Library(), w.ask(h, protocol.Ask{Question: lampQuestion, Attachments: []protocol.Attachment{attachment}}).ID
	})
	w.askIn(w.reports(), tideQuestion)
	must(t, killed.Delete(id)) // and the host gets no further
	if left := strings.Join(w.holding("Zyxwarden"), " "); !strings.Contains(left, "media") || !strings.Contains(left, "corpus") {
		t.Fatalf("only %s is left to forget", left)
	}
	w.with(host.Options{}, func(*host.Host) {})
	if left := w.holding("Zyxwarden"); len(left) > 0 {
		t.Errorf("it is still in %v", left)
	}
}

func TestPromise24ADamagedAttachmentIsNamedAndItsBriefStillOpens(t *testing.T) {
	w := newWorld(t)
	w.with(host.Options{}, func(h *host.Host) {
		attachment, err := h.Media().Add("lamp.md", strings.NewReader(lampNote))
		must(t, err)
		ask := protocol.Ask{Question: lampQuestion, Attachments: []protocol.Attachment{attachment}}
		first, second := w.ask(h, ask), w.ask(h, ask)
		must(t, h.Delete(t.Context(), first.ID))
		if v := w.verify(h, second.ID, library.Unchanged); !v.Sound() {
			t.Errorf("deleting one brief harmed another: %+v", v)
		}
		blob := filepath.Join(w.project, "media", "blobs", strings.Replace(attachment.Digest, ":", "/", 1))
		must(t, os.Remove(blob), os.WriteFile(blob, []byte(strings.Replace(lampNote, "1874", "1875", 1)), 0o644))
		if v := w.verify(h, second.ID, library.Missing); len(v.Faults) != 1 || !strings.Contains(v.Faults[0], "attachment lamp.md") {
			t.Errorf("the faults are %q", v.Faults)
		}
	})
}

func TestAWebPageIsVerifiedAgainstItsSiteAndForgotten(t *testing.T) {
	w := newWorld(t)
	var body atomic.Value
	var requests atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		requests.Add(1)
		switch {
		case req.URL.Path == "/search":
			out.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(out, `{"results": [{"url": "http://%s/lamp", "title": "Quillon lighthouse", "content": "A lighthouse."}]}`, req.Host)
		case req.URL.Path == "/lamp" && body.Load() != "":
			fmt.Fprint(out, body.Load())
		default:
			http.NotFound(out, req)
		}
	}))
	defer site.Close()
	body.Store(lampNote)
	w.with(host.Options{Flags: map[string]string{"abilities.web.searxng": site.URL, "abilities.web.allowHosts": "127.0.0.1"}}, func(h *host.Host) {
		id := w.ask(h, protocol.Ask{Question: lampQuestion, Sources: []string{"web"}}).ID
		w.verify(h, id, library.Unchanged)
		for _, now := range []struct {
			body string
			want library.State
		}{{"", library.Missing}, {strings.Replace(lampNote, "1874", "1875", 1), library.QuoteGone}, {lampNote + "\nIt is white.", library.Changed}} {
			body.Store(now.body)
			w.verify(h, id, now.want)
		}
		before := requests.Load()
		if v, err := h.Verify(t.Context(), id, true); err != nil || v.Evidence[0].State != library.NotRead || requests.Load() != before {
			t.Errorf("offline: %+v, %v, after %d requests", v, err, requests.Load()-before)
		}
		must(t, h.Delete(t.Context(), id))
	})
	if left := w.holding("Zyxwarden"); len(left) > 0 {
		t.Errorf("it is still in %v", left)
	}
}

func TestTwoHostsShareAProjectAndItsMemory(t *testing.T) {
	w := newWorld(t)
	first := w.askIn(w.notes, lampQuestion)
	memory := host.Options{Corpus: w.reports()}
	w.with(memory, func(a *host.Host) {
		w.with(memory, func(b *host.Host) {
			var hosts sync.WaitGroup
			for _, h := range []*host.Host{a, b} {
				hosts.Go(func() {
					for _, follow := range []string{"", first.ID, ""} {
						if r, err := h.Ask(t.Context(), protocol.Ask{Question: lampQuestion, Follow: follow}); err != nil || r.Status != protocol.Settled {
							t.Errorf("%s: %v", r.Status, err)
						}
					}
				})
			}
			hosts.Wait()
			listing, err := a.Library().List()
			must(t, err)
			if len(listing.Briefs) != 5 || listing.Briefs[4].FollowUps != 2 || len(listing.Damaged) > 0 {
				t.Errorf("the library is %+v", listing)
			}
		})
	})
}

func TestVerifyReadsAFileAsTheCorpusDid(t *testing.T) {
	for name, text := range map[string]string{
		"windows.md": "\ufeff# Quillon\r\n\r\nThe **Quillon** lighthouse was first\r\nlit in 1874.[3]\r\n",
		"latin.txt":  "The Quillon lighthouse was first lit in 1874, beside the caf\xe9.",
		"a page.htm": "<title>Quillon</title><p>The <b>Quillon</b> lighthouse was first lit in 1874 &amp; painted.</p>",
		"table.csv":  "lighthouse;first lit\nQuillon;1874\n",
	} {
		w := newWorld(t)
		must(t, os.Remove(filepath.Join(w.notes, "lamp.md")))
		w.write(name, text)
		id := w.askIn(w.notes, lampQuestion).ID
		w.with(host.Options{}, func(h *host.Host) {
			if v := w.verify(h, id, library.Unchanged); !v.Sound() {
				t.Errorf("%s: %+v", name, v)
			}
		})
	}
}
