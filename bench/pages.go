package main

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/fetch"
	"github.com/fieldnote-go/fieldnote/plugins/web"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// pagesSuite measures the web ability and the fetch service against servers on loopback.
func pagesSuite(ctx context.Context, b *bench) error {
	articles, err := readLines[webArticle](b.data("web-articles", "gold.jsonl"))
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/article/{n}", func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.PathValue("n"))
		file, err := os.Open(b.data("web-articles", articles[n].File))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		defer file.Close()
		if page, err := gzip.NewReader(file); err == nil {
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.Copy(w, page)
		}
	})
	for _, measure := range []func() error{
		func() error { return mainText(ctx, b, mux, articles) },
		func() error { return charsets(ctx, b) },
		func() error { return slowPages(ctx, b, mux) },
		func() error { return recordings(ctx, b) },
	} {
		if err := measure(); err != nil {
			return err
		}
	}
	return nil
}

type webArticle struct{ File, Text string }

// callWeb calls a tool of a new web ability, which can reach only loopback.
func (b *bench) callWeb(ctx context.Context, config web.Config, tool string, arguments map[string]any) (sdk.Result, error) {
	ability, fetcher := web.New(), fetch.New(fetch.Options{})
	defer fetcher.Close()
	services := sdk.Services{Fetch: func(req *http.Request) (*http.Response, error) {
		if req.URL.Hostname() != "127.0.0.1" {
			return nil, fmt.Errorf("%s is not the benchmark's server", req.URL.Host)
		}
		return fetcher.Do(req, fetch.Allow{Hosts: []string{"127.0.0.1"}})
	}}
	ctx = sdk.WithEnv(ctx, sdk.Env{Config: config, StateDir: filepath.Join(b.scratch, rand.Text()), Services: services, Granted: ability.Permissions})
	data, _ := json.Marshal(arguments)
	return ability.Call(ctx, tool, data)
}

// readPage returns a page's passages with the headings between them.
func (b *bench) readPage(ctx context.Context, server, path string) (string, error) {
	result, err := b.callWeb(ctx, web.Config{}, "fetch_page", map[string]any{"url": server + path})
	var parts []string
	section := ""
	for _, p := range result.Passages {
		if p.Section != section {
			section, parts = p.Section, append(parts, p.Section)
		}
		parts = append(parts, p.Text)
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " "), err
}

// mainText scores as the set's authors do: precision and recall over runs of four words, each averaged over the pages.
func mainText(ctx context.Context, b *bench, site http.Handler, articles []webArticle) error {
	server := httptest.NewServer(site)
	defer server.Close()
	word := regexp.MustCompile(`[\pL\pN_]+`)
	shingles := func(text string) (counts map[string]int, total float64) {
		words, counts := word.FindAllString(text, -1), map[string]int{}
		for i := range max(1, len(words)-3) {
			counts[strings.Join(words[i:min(i+4, len(words))], " ")]++
			total++
		}
		return counts, total
	}
	var precision, recall float64
	for n, article := range articles {
		text, err := b.readPage(ctx, server.URL, fmt.Sprintf("/article/%d", n))
		if err != nil {
			return err
		}
		got, gotTotal := shingles(text)
		want, wantTotal := shingles(article.Text)
		shared := 0.0
		for shingle, count := range got {
			shared += float64(min(count, want[shingle]))
		}
		precision += shared / gotTotal / float64(len(articles))
		recall += shared / wantTotal / float64(len(articles))
	}
	b.row("`web-articles`: F1 of the main text", "0.96", "%.3f (precision %.3f, recall %.3f)", 2*precision*recall/(precision+recall), precision, recall)
	return nil
}

func charsets(ctx context.Context, b *bench) error {
	pages, err := readLines[struct{ File, Charset, Contains string }](b.data("web-charsets", "manifest.jsonl"))
	if err != nil {
		return err
	}
	files := http.FileServer(http.Dir(b.data("web-charsets")))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.FormValue("type"))
		files.ServeHTTP(w, r)
	}))
	defer server.Close()
	var named, unnamed int
	for _, page := range pages {
		for contentType, right := range map[string]*int{"text/html%3Bcharset=" + page.Charset: &named, "text/html": &unnamed} {
			text, err := b.readPage(ctx, server.URL, "/"+page.File+"?type="+contentType)
			if err != nil {
				return err
			}
			if strings.Contains(text, page.Contains) {
				*right++
			}
		}
	}
	b.row("`web-charsets`: pages read right, the server naming the charset; naming none", "all", "%d of %d; %d", named, len(pages), unnamed)
	return nil
}

func slowPages(ctx context.Context, b *bench, site *http.ServeMux) error {
	const delay = 500 * time.Millisecond
	asked := make(chan time.Time, 1)
	site.HandleFunc("/search", func(w http.ResponseWriter, r *http.Request) {
		var results []map[string]string
		for n := range 8 {
			results = append(results, map[string]string{"url": fmt.Sprintf("http://%s/article/%d", r.Host, n)})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"results": results})
		asked <- time.Now()
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		site.ServeHTTP(w, r)
	}))
	defer server.Close()
	start := time.Now()
	result, err := b.callWeb(ctx, web.Config{SearXNG: server.URL}, "web_search", map[string]any{"query": "news", "limit": 200})
	if err != nil {
		return err
	}
	pages := map[string]bool{}
	for _, p := range result.Passages {
		pages[p.URI] = true
	}
	b.row("With 500 ms added to each request: pages read, after robots.txt", "8 in under 1.5 s", "%d in %.2f s; %.2f s with the search before them",
		len(pages), time.Since(<-asked).Seconds(), time.Since(start).Seconds())
	return nil
}

// recordings replays what the real providers once sent. The hits' pages are out of reach, so snippets come back.
func recordings(ctx context.Context, b *bench) error {
	var results []string
	for _, name := range []string{"tavily", "searxng", "duckduckgo", "wikipedia", "arxiv", "openalex"} {
		files, _ := filepath.Glob(b.data("search-responses", name+"-*"))
		i := slices.IndexFunc(files, func(f string) bool { return strings.Contains(f, name+"-search.") || strings.HasSuffix(f, ".html") })
		if i < 0 {
			return fmt.Errorf("there is no recording of %s", name)
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(web.ProviderHeader) != "" {
				http.ServeFile(w, r, files[i])
				return
			}
			fmt.Fprintln(w, "A page at", r.URL.Path) // Wikipedia's hits are on its own server
		}))
		u := server.URL
		config := web.Config{Providers: []string{name}, Tavily: u, SearXNG: u, DuckDuckGo: u, Wikipedia: u, ArXiv: u, OpenAlex: u}
		result, err := b.callWeb(ctx, config, "web_search", map[string]any{"query": "testing"})
		server.Close()
		if err != nil {
			return err
		}
		sources := map[string]bool{}
		for _, p := range result.Passages {
			sources[p.URI] = true
		}
		results = append(results, fmt.Sprintf("%s %d", name, len(sources)))
	}
	b.row("`search-responses`: sources taken from each recorded reply", "some from each", "%s", strings.Join(results, ", "))
	return nil
}
