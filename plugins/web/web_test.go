package web_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fieldnote-go/fieldnote/plugins/web"
	"github.com/fieldnote-go/fieldnote/sdk"
	"github.com/fieldnote-go/fieldnote/sdk/sdktest"
)

// A world is a web in memory, on a fake clock. Each provider is at NAME.test.
type world struct {
	*sdktest.Host
	*http.ServeMux
	t    *testing.T
	mu   sync.Mutex
	seen []string // host and path of each request
}

func inWorld(t *testing.T, providers string, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{Host: sdktest.New(t, web.New()), ServeMux: http.NewServeMux(), t: t}
		w.Config["providers"] = strings.Fields(providers)
		for name := range strings.FieldsSeq(providers) {
			w.Config[name] = "http://" + name + ".test"
		}
		w.Services.Fetch = w.fetch
		test(w)
		time.Sleep(time.Hour) // for the pages that no search waited for
	})
}

func (w *world) fetch(req *http.Request) (*http.Response, error) {
	w.mu.Lock()
	w.seen = append(w.seen, req.URL.Host+req.URL.Path)
	w.mu.Unlock()
	switch {
	case strings.HasPrefix(req.URL.Host, "offline"):
		return nil, sdk.ErrUnreachable
	case strings.HasPrefix(req.URL.Host, "private"):
		return nil, sdk.ErrDenied
	}
	recorder := httptest.NewRecorder()
	w.ServeHTTP(recorder, req)
	resp := recorder.Result()
	resp.Request = req
	return resp, req.Context().Err()
}

func (w *world) count(request string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(w.seen), func(r string) bool { return r != request }))
}

// reply answers with a status, a body and pairs of headers.
func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// inTurn gives each request the next reply, and the last one stays.
func inTurn(replies ...http.HandlerFunc) http.HandlerFunc {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		next := replies[0]
		replies = replies[min(1, len(replies)-1):]
		mu.Unlock()
		next(w, r)
	}
}

func after(delay time.Duration, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(delay):
			next(w, r)
		case <-r.Context().Done():
		}
	}
}

// hits is a reply of Tavily or SearXNG.
func hits(addresses ...string) http.HandlerFunc {
	var list []string
	for _, a := range addresses {
		list = append(list, fmt.Sprintf(`{"title": "Hit", "url": %q, "content": "An otter snippet."}`, a))
	}
	return reply(200, `{"results": [`+strings.Join(list, ",")+`]}`)
}

func article(text string, headers ...string) http.HandlerFunc {
	return reply(200, "<html><title>Page</title><script>run()</script><nav>Menu</nav><article><p>"+text+"</p></article>", headers...)
}

const otters = "Sea otters hold hands while they sleep, so that they do not drift apart."

func (w *world) search(query string) (sdk.Result, error) {
	return w.Call("web_search", map[string]any{"query": query})
}

func (w *world) read(address string) (sdk.Result, error) {
	return w.Call("fetch_page", map[string]any{"url": address})
}

func (w *world) newBrief() {
	if _, err := w.Status(); err != nil {
		w.t.Fatal(err)
	}
}

// says checks that the values, printed together, hold each phrase. One that starts with "not " must be absent.
func (w *world) says(got ...any) func(want ...string) {
	return func(want ...string) {
		w.t.Helper()
		text := fmt.Sprintf("%+v", got)
		for _, phrase := range want {
			if phrase, absent := strings.CutPrefix(phrase, "not "); strings.Contains(text, phrase) == absent {
				w.t.Errorf("holds %q: %t, in %s", phrase, absent, text)
			}
		}
	}
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if got != want {
		w.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestSearchReadsPagesSideBySideAndSharesThem(t *testing.T) {
	inWorld(t, "searxng", func(w *world) {
		var addresses []string
		for i := range 10 {
			addresses = append(addresses, fmt.Sprintf("http://site.test/%d#top", i))
			w.Handle(fmt.Sprintf("site.test/%d", i), after(time.Second, article(fmt.Sprintf("Otter %d lives in river %d, which is cold.", i, i))))
		}
		w.Handle("searxng.test/search", hits(addresses...))
		start := time.Now()
		var lines sync.WaitGroup
		for range 3 {
			lines.Go(func() {
				got, err := w.search("otter 5")
				w.says(got.Passages[0], err)("Text:Otter 5 lives", "Title:Page", "URI:http://site.test/5 ", "Digest:sha256:", "not Menu")
				w.equal("passages", len(got.Passages), 8)
			})
		}
		lines.Wait()
		w.says(w.read("http://SITE.test/5"))("Otter 5")
		w.equal("time", time.Since(start), time.Second)
		w.equal("fetches", w.count("site.test/5")+w.count("site.test/robots.txt"), 2)
	})
}

func TestBadPagesAreNamed(t *testing.T) {
	for want, page := range map[string]http.HandlerFunc{
		"too slow":          after(time.Hour, article("Late.")),
		"too large":         reply(200, "", "Content-Length", "1000000000", "Content-Type", "text/html"),
		"(over 8 MB)":       reply(200, strings.Repeat("a", 9<<20), "Content-Type", "text/html"),
		"large (over 8":     reply(200, strings.Repeat("1", 9<<20), "Content-Type", "application/json"),
		"400000 tags":       reply(200, "<html>"+strings.Repeat("<p>a", 400_000)),
		"512 levels":        reply(200, "<html>"+strings.Repeat("<div>", 600)),
		"only a script":     reply(200, `<html><div id="root">Loading…</div><noscript>Turn it on</noscript><script src="a.js"></script>`),
		"login wall":        reply(200, `<html><h1>Members</h1><p>Welcome back to our site for members.</p><form><input type="password"></form>`),
		"HTTP 401":          reply(401, ""),
		"site blocked":      reply(403, "<html>Just a moment"),
		"reading it failed": func(http.ResponseWriter, *http.Request) { panic("a fault") },
		"HTTP 500":          reply(500, ""),
		"but video/mp4":     reply(200, "", "Content-Type", "video/mp4"),
		"it has no text":    reply(200, "<html><img src=a.png>"),
	} {
		inWorld(t, "searxng", func(w *world) {
			w.Handle("searxng.test/search", hits("http://site.test/bad", "http://site.test/good"))
			w.Handle("site.test/bad", page)
			w.Handle("site.test/good", article(otters))
			w.says(w.search("otter"))("could not read http://site.test/bad: ", want, otters, "Section:Search snippet")
			w.says(w.read("http://site.test/bad"))(want, "Passages:[]")
			w.equal("fetches", w.count("site.test/bad"), 1)
		})
	}
}

func TestNothingBacksALyingProvidersSnippet(t *testing.T) {
	inWorld(t, "searxng", func(w *world) {
		w.Handle("searxng.test/search", hits("http://site.test/missing", "http://private.test/", "javascript:run()"))
		w.says(w.search("otter"))("no page", "HTTP 404", "private.test/: not permitted", "not snippet", "not javascript")
	})
}

func TestRobotsAreObeyed(t *testing.T) {
	inWorld(t, "searxng", func(w *world) {
		w.Handle("site.test/robots.txt", reply(200, "\ufeffDisallow: /a\r\nUser-agent: *\r\nDisallow: /\r\n\r\nUser-Agent: Fieldnote\r\nCrawl-delay: soon\r\nDisallow: /b # no\r\n"))
		w.Handle("down.test/robots.txt", reply(503, ""))
		w.Handle("/", article(otters))
		w.says(w.read("http://site.test/a"))(otters)
		w.says(w.read("http://site.test/b"))("robots.txt does not allow")
		w.says(w.read("http://down.test/b"))("robots.txt is failing")
		w.says(w.read("http://other.test/b"))(otters) // its robots.txt is a page
		w.equal("fetches", w.count("site.test/b")+w.count("down.test/b"), 0)
	})
}

func TestCacheRevalidatesInEachBrief(t *testing.T) {
	inWorld(t, "searxng", func(w *world) {
		unchanged := func(out http.ResponseWriter, r *http.Request) {
			w.equal("condition", r.Header.Get("If-None-Match"), `"v1"`)
			out.WriteHeader(http.StatusNotModified)
		}
		w.Handle("site.test/a", inTurn(article(otters, "ETag", `"v1"`), unchanged, article("The page has a new text as of today.")))
		w.Handle("site.test/fresh", article(otters, "Cache-Control", "public, max-age=60"))
		w.Handle("site.test/secret", article(otters, "Cache-Control", "no-store, max-age=60"))
		for _, want := range []string{otters, otters, "new text"} {
			w.newBrief()
			w.says(w.read("http://site.test/a"))(want)
			w.says(w.read("http://site.test/fresh"))(otters)
			w.says(w.read("http://site.test/secret"))(otters)
		}
		w.equal("fetches with max-age", w.count("site.test/fresh"), 1)
		w.equal("fetches with no-store", w.count("site.test/secret"), 3)
		w.MustCall("clear_cache", "{}")
		w.says(w.read("http://site.test/fresh"))(otters)
		w.equal("fetches after clearing", w.count("site.test/fresh"), 2)
	})
}

func TestMirrorsCountOnce(t *testing.T) {
	inWorld(t, "tavily", func(w *world) {
		var text string
		for i := range 30 {
			text += fmt.Sprintf("Otter %d dives for %d seconds. ", i, 3*i)
		}
		w.Handle("tavily.test/search", inTurn(hits("http://a.test/p", "http://b.test/p"), hits("http://b.test/p")))
		w.Handle("a.test/p", article(text))
		w.Handle("b.test/p", article("Copied from elsewhere. "+text))
		w.says(w.search("otter"))("a.test", "not b.test")
		w.says(w.search("dives"))("a.test", "not b.test")
		w.says(w.read("http://b.test/p"))("Copied")
	})
}

func TestPDFGoesToTheReader(t *testing.T) {
	inWorld(t, "searxng", func(w *world) {
		w.Handle("site.test/paper", reply(200, "%PDF-1.7", "Content-Type", "text/html"))
		w.Services.Extract = func(_ context.Context, f sdk.File) (sdk.Document, error) {
			w.equal("type", f.MediaType, "application/pdf")
			return sdk.Document{Title: "Paper", Pages: []sdk.Page{{Number: 1, Text: "First."}, {Number: 2, Text: "Second."}}}, nil
		}
		w.says(w.Call("fetch_page", `{"url": "http://site.test/paper", "page": 2}`))("Second.", "Page:2", "Title:Paper", "not First")
		w.says(w.Call("fetch_page", `{"url": "http://site.test/paper", "query": "first"}`))("First.", "not Second")
		w.says(w.read("file:///notes.txt"))("is not a web address")
	})
}
