package web_test

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/sdk"
)

const (
	duckPage = `<div class="result web-result result--ad"><a class="result__a" href="http://ad.test/">Buy</a></div>
<div class="result web-result"><a class="result__a" href="//duckduckgo.com/l/?uddg=http%3A%2F%2Fsite.test%2Fa&amp;rut=1">Otters</a>
<a class="result__snippet"><b>Otters</b> swim.</a></div>`
	arXivFeed = `<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>http://arxiv.org/abs/2401.00010v2</id><title>Sea
 otters</title><summary>Otters
 swim.</summary><published>2024-01-02T00:00:00Z</published><author><name>A. One</name></author><author><name>B. Two</name></author></entry></feed>`
	openAlexWorks = `{"results": [{"id": "https://openalex.org/W1", "title": "No abstract", "abstract_inverted_index": null},
{"id": "https://openalex.org/W2", "is_retracted": true, "abstract_inverted_index": {"Otters": [0], "fly.": [1]}},
{"doi": "https://doi.org/10.1/x", "title": "Sea <i>otters</i>", "publication_year": 2021,
 "authorships": [{"author": {"display_name": "A. One"}}], "abstract_inverted_index": {"swim": [1, 3], "Otters": [0], "and": [2]}}]}`
)

func TestProvidersAskAndUnderstand(t *testing.T) {
	for _, c := range []struct {
		provider, key, route string
		reply                http.HandlerFunc
		sent, got            []string
	}{
		{"tavily", "", "POST /search", reply(200, `{"results": [{"url": "http://site.test/a"}]}`),
			[]string{"X-Tavily-Access-Mode:[keyless]", `"query":"!!g the otters`, "not Authorization"}, []string{otters}},
		{"tavily", "tavilyKey", "POST /search", hits("http://site.test/a"), []string{"Bearer k3y", "not keyless"}, []string{otters}},
		{"brave", "braveKey", "GET /res/v1/web/search", reply(200, `{"type": "search", "web": {"results": [{"url": "http://site.test/a"}]}}`),
			[]string{"X-Subscription-Token:[k3y]", "q=g the otters and swim"}, []string{otters}},
		{"searxng", "", "GET /search", hits("http://site.test/a"), []string{"format=json&q=g the otters and swim", "not me@"}, []string{otters}},
		{"duckduckgo", "", "POST /html/", reply(200, duckPage), []string{"q=g the otters and swim"}, []string{otters, "not ad.test"}},
		{"wikipedia", "", "GET /w/api.php", reply(200, `{"query": {"search": [{"title": "Otter? (100% wet)"}]}}`),
			[]string{"srsearch=g otters swim", "fieldnote/0.1.0 (me@example.org)"}, []string{otters, "/wiki/Otter%3F_%28100%25_wet%29"}},
		{"arxiv", "", "GET /api/query", reply(200, arXivFeed), []string{`all:"g" OR all:"otters" OR all:"swim"`},
			[]string{"Text:Otters swim. Title:Sea otters", "https://arxiv.org/abs/2401.00010v2", "Authors:[A. One B. Two] Year:2024 DOI:10.48550/arXiv.2401.00010}"}},
		{"openalex", "openalexKey", "GET /works", reply(200, openAlexWorks), []string{"api_key=k3y", "search=g otters swim&"},
			[]string{"Text:Otters swim and swim Title:Sea otters", "Authors:[A. One] Year:2021 DOI:10.1/x}", "not fly", "not No abstract"}},
	} {
		inWorld(t, c.provider, func(w *world) {
			if w.Config["contact"] = "me@example.org"; c.key != "" {
				w.Config[c.key] = "k3y"
			}
			w.HandleFunc(c.route, func(out http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				sent, _ := url.QueryUnescape(r.URL.RawQuery + string(body))
				w.says(r.Header, sent)(append(c.sent, "Fieldnote-Provider:["+c.provider+"]")...)
				c.reply(out, r)
			})
			w.HandleFunc("/", func(out http.ResponseWriter, r *http.Request) {
				w.says(r.Header)("fieldnote/", "not k3y", "not Provider", "not me@")
				article(otters)(out, r)
			})
			w.says(w.search(`!!g the otters AND -"swim"?`))(append(c.got, "Notes:[]", "<nil>")...)
		})
	}
}

func TestFailingProviderIsNamedAndTheNextTried(t *testing.T) {
	for _, c := range []struct {
		provider, want string
		reply          http.HandlerFunc
	}{
		{"tavily", "set TAVILY_API_KEY", reply(429, `{"error": {"code": "x", "retry_after_seconds": 3000, "next_actions": []}}`)},
		{"tavily", "credits are spent", reply(432, `{}`)},
		{"tavily", "was not a list", reply(200, `{"status": "fine"}`)},
		{"tavily", "none of its results", hits("javascript:run()")},
		{"brave", "refused the key", reply(422, `{"error": {"code": "SUBSCRIPTION_TOKEN_INVALID", "detail": "k3y"}}`)},
		{"brave", "rests for 25h", reply(429, `{}`, "X-RateLimit-Remaining", "1, 0", "X-RateLimit-Reset", "1, 90000")},
		{"brave", "was not a list", reply(200, `{}`)},
		{"duckduckgo", "test for bots", reply(202, "")},
		{"duckduckgo", "test for bots", reply(200, `<form id="challenge-form">`)},
		{"duckduckgo", "was not a list", reply(200, `<h1>Hotel network</h1>`)},
		{"wikipedia", `error "odd"`, reply(200, `{"error": {"code": "odd"}}`)},
		{"wikipedia", "too slow", after(time.Hour, hits())},
		{"arxiv", "bad id", reply(200, `<feed><entry><id>https://arxiv.org/api/errors#x</id><summary>bad id</summary></entry></feed>`)},
		{"arxiv", "was not a list", reply(200, `<html></html>`)},
		{"openalex", "HTTP 503", reply(503, "")},
	} {
		inWorld(t, c.provider+" searxng", func(w *world) {
			w.Config["braveKey"] = "k3y"
			w.Handle(c.provider+".test/", c.reply)
			w.Handle("searxng.test/search", hits("http://site.test/a"))
			w.Handle("site.test/a", article(otters))
			w.says(w.search("otter"))(otters, "provider "+c.provider, c.want, "not k3y")
			w.Config["providers"] = []string{c.provider}
			w.says(w.search("otter"))("the web search failed", c.want)
		})
	}
}

func TestBlockedIsNeverNoResults(t *testing.T) {
	inWorld(t, "searxng tavily", func(w *world) {
		w.Handle("tavily.test/", hits())
		w.Handle("searxng.test/", inTurn(reply(403, ""), reply(200, `{"results": [], "unresponsive_engines": [["ddg", "CAPTCHA"]]}`), hits()))
		w.says(w.search("otter"))("blocked", "search.formats")
		w.says(w.search("otter"))("blocked", "CAPTCHA")
		w.says(w.search("otter"))("Passages:[]", "<nil>")
	})
}

func TestNoNetwork(t *testing.T) {
	inWorld(t, "tavily arxiv", func(w *world) {
		w.Config["tavily"], w.Config["arxiv"] = "http://offline.test", "http://offline.test"
		_, err := w.search("otter")
		w.says(err)("no network", "--corpus", "--attach")
		w.equal("unreachable", errors.Is(err, sdk.ErrUnreachable), true)
	})
}

func TestRetryAfterHoldsEveryLine(t *testing.T) {
	for _, header := range []string{"20", "Sat, 01 Jan 2000 00:00:20 GMT"} { // the fake clock starts at midnight
		inWorld(t, "searxng", func(w *world) {
			w.Handle("searxng.test/", inTurn(reply(429, "", "Retry-After", header), hits("http://site.test/a")))
			w.Handle("site.test/a", article(otters))
			start := time.Now()
			var lines sync.WaitGroup
			for range 3 {
				lines.Go(func() {
					w.says(w.search("otter"))(otters, "Notes:[]")
					w.equal("wait", time.Since(start), 20*time.Second)
				})
				time.Sleep(time.Second)
			}
			lines.Wait()
			w.equal("requests", w.count("searxng.test/search"), 4)
			w.says(w.Notices())("SearXNG: it blocked the search with a rate limit", start.Add(20*time.Second).Format(time.TimeOnly))
		})
	}
}

func TestLastProviderBacksOff(t *testing.T) {
	inWorld(t, "searxng", func(w *world) {
		w.Handle("searxng.test/", reply(503, ""))
		start := time.Now()
		w.says(w.search("otter"))("failed", "HTTP 503")
		w.equal("wait", time.Since(start), (2+4+8)*time.Second)
	})
}

func TestLinesShareAProvidersPace(t *testing.T) {
	inWorld(t, "tavily arxiv", func(w *world) {
		w.Handle("arxiv.test/", reply(200, arXivFeed))
		start := time.Now()
		var lines sync.WaitGroup
		for range 3 {
			lines.Go(func() { w.MustCall("web_search", `{"query": "otters", "scholarly": true}`) })
		}
		lines.Wait()
		w.equal("time", time.Since(start).Round(time.Millisecond), 6*time.Second)
		w.equal("requests to Tavily", w.count("tavily.test/search"), 0)
	})
}

func TestSavedKeyServesTheNextSearch(t *testing.T) {
	inWorld(t, "tavily", func(w *world) {
		w.Handle("tavily.test/", inTurn(reply(429, `{"error": {"retry_after_seconds": 3600}}`), hits("http://site.test/a")))
		w.Handle("site.test/a", article(otters))
		w.says(w.search("otter"))("TAVILY_API_KEY")
		w.says(w.search("otter"))("TAVILY_API_KEY")
		w.Config["tavilyKey"] = "k3y"
		w.says(w.search("otter"))(otters)
	})
}

func TestLiteralEngineIsAskedForTheParts(t *testing.T) {
	inWorld(t, "searxng", func(w *world) {
		var asked []string
		w.HandleFunc("searxng.test/", func(out http.ResponseWriter, r *http.Request) {
			if asked = append(asked, r.FormValue("q")+";"); r.FormValue("q") == "Monterey Bay" {
				hits("http://site.test/a")(out, r)
				return
			}
			hits()(out, r)
		})
		w.Handle("site.test/a", article(otters))
		w.says(w.search("Do the sea otters of Monterey Bay, or Alaska's, sleep?"))(otters)
		w.says(asked[1:])("[Monterey Bay; Alaska; sea otters sleep;]")
	})
}

func TestDefaultProviders(t *testing.T) {
	inWorld(t, "", func(w *world) {
		w.says(w.Status())("through Tavily, DuckDuckGo, Wikipedia, arXiv, OpenAlex ")
		w.Config["braveKey"] = "k3y"
		w.says(w.Status())("through Brave, Tavily, ")
		w.Config["searxng"] = "http://searxng.test/search?q="
		w.says(w.Status())("through SearXNG ")
		w.Config["searxng"] = "searxng.test:8888"
		w.says(w.Status())("abilities.web.searxng is not a web address")
		w.Config["providers"] = []string{"bing"}
		w.says(w.Status())(`names "bing"; choose from`)
		w.equal("requests", len(w.seen), 0)
	})
}

func TestEmptyRepliesAreNoResults(t *testing.T) {
	inWorld(t, "brave duckduckgo wikipedia arxiv openalex", func(w *world) {
		w.Config["braveKey"] = "k3y"
		w.Handle("brave.test/", reply(200, `{"type": "search"}`))
		w.Handle("duckduckgo.test/", reply(200, `<div class="web-result result--no-result"><a class="result__a"></a><span class="no-results">`))
		w.Handle("wikipedia.test/", reply(200, `{"query": {"search": []}}`))
		w.Handle("arxiv.test/", reply(200, `<feed></feed>`))
		w.Handle("openalex.test/", reply(200, `{"results": []}`))
		w.says(w.search("otter"))("Passages:[]", "<nil>")
		w.equal("requests", len(w.seen), 5)
	})
}

// FuzzReply serves the same bytes as every provider's reply, as robots.txt and as a page.
func FuzzReply(f *testing.F) {
	for _, seed := range []string{duckPage, arXivFeed, openAlexWorks, "User-agent: *\nDisallow: /*a$"} {
		f.Add(seed, "Who met O'Neil of the Navy?")
	}
	f.Fuzz(func(t *testing.T, body, query string) {
		inWorld(t, "brave searxng duckduckgo wikipedia arxiv openalex", func(w *world) {
			w.Config["braveKey"] = "k3y"
			w.Handle("/", reply(200, body))
			w.says(w.search(query))("not runtime error")
			w.says(w.read("http://site.test/"))("not runtime error")
		})
	})
}
