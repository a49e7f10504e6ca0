package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/fieldnote-go/fieldnote/plugins/internal/htmltext"
)

// results is the list that Tavily and SearXNG both send.
type results []struct{ Title, URL, Content string }

func (list results) hits() (hits []hit, err error) {
	if list == nil {
		return nil, errGarbled
	}
	for _, r := range list {
		hits = append(hits, hit{title: r.Title, url: r.URL, text: r.Content})
	}
	return hits, nil
}

func searchTavily(ctx context.Context, s service, query string) ([]hit, error) {
	header := http.Header{"Content-Type": {"application/json"}, "X-Tavily-Access-Mode": {"keyless"}}
	if s.key != "" {
		header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + s.key}}
	}
	body, _ := json.Marshal(map[string]any{"query": clip(query, 400), "max_results": hitsAsked, "search_depth": "basic"})
	r, err := s.send(ctx, http.MethodPost, "/search", header, string(body))
	if err != nil {
		return nil, err
	}
	var answer struct {
		Results results
		Error   struct {
			RetryAfter  float64 `json:"retry_after_seconds"`
			NextActions []any   `json:"next_actions"`
		}
	}
	_ = json.Unmarshal(r.body, &answer) // results stay nil if it fails
	switch {
	case s.key == "" && (answer.Error.NextActions != nil || answer.Error.RetryAfter > 0):
		after := cmp.Or(time.Duration(answer.Error.RetryAfter*float64(time.Second)), r.retryAfter(), time.Hour)
		return nil, refusal{"it blocked the search at its limit for use without a key; set TAVILY_API_KEY for more", after}
	case s.key != "" && r.StatusCode == http.StatusUnauthorized:
		return nil, errKey
	case r.StatusCode == 432 || r.StatusCode == 433:
		return nil, refusal{"it blocked the search, as the plan's credits are spent", time.Hour}
	case r.StatusCode != http.StatusOK:
		return nil, r.check()
	}
	return answer.Results.hits()
}

func searchBrave(ctx context.Context, s service, query string) (hits []hit, err error) {
	if s.key == "" {
		return nil, errors.New("it needs a key; set BRAVE_API_KEY")
	}
	header := acceptJSON()
	header.Set("X-Subscription-Token", s.key)
	r, err := s.get(ctx, "/res/v1/web/search", url.Values{"q": {plain(query)}, "count": {strconv.Itoa(hitsAsked)}}, header)
	switch {
	case err != nil:
		return nil, err
	case r.StatusCode == http.StatusUnauthorized || r.StatusCode != http.StatusOK && bytes.Contains(r.body, []byte("SUBSCRIPTION_TOKEN_INVALID")):
		return nil, errKey
	case r.StatusCode == http.StatusTooManyRequests:
		return nil, refusal{r.check().Error(), max(r.retryAfter(), braveReset(r.Header))}
	}
	var answer struct {
		Type string
		Web  struct { // left out when nothing matched
			Results []struct{ Title, URL, Description string }
		}
	}
	if err := r.decode(&answer); err != nil || answer.Type != "search" && answer.Web.Results == nil {
		return nil, cmp.Or(err, errGarbled)
	}
	for _, r := range answer.Web.Results {
		hits = append(hits, hit{title: htmltext.Line(r.Title), url: r.URL, text: htmltext.Line(r.Description)})
	}
	return hits, nil
}

// braveReset reads headers that each hold a figure for the second and one for the month.
func braveReset(header http.Header) time.Duration {
	second, month, _ := strings.Cut(header.Get("X-RateLimit-Reset"), ",")
	_, left, _ := strings.Cut(header.Get("X-RateLimit-Remaining"), ",")
	_, limit, _ := strings.Cut(header.Get("X-RateLimit-Limit"), ",")
	if strings.TrimSpace(left) == "0" && strings.TrimSpace(limit) != "0" { // a limit of 0 is none
		return seconds(month)
	}
	return seconds(second)
}

func searchSearXNG(ctx context.Context, s service, query string) ([]hit, error) {
	r, err := s.get(ctx, "/search", url.Values{"q": {plain(query)}, "format": {"json"}}, acceptJSON())
	if err != nil {
		return nil, err
	}
	if r.StatusCode == http.StatusForbidden {
		return nil, fmt.Errorf("%w; add json to search.formats in its settings.yml", r.check())
	}
	var answer struct {
		Results      results
		Unresponsive [][]any `json:"unresponsive_engines"`
	}
	if err := r.decode(&answer); err != nil {
		return nil, err
	}
	hits, err := answer.Results.hits()
	if err == nil && len(hits) == 0 && len(answer.Unresponsive) > 0 { // with hits, it is everyday: it asks many engines
		err = fmt.Errorf("its engines were blocked or failed: %s", clip(fmt.Sprint(answer.Unresponsive), 200))
	}
	return hits, err
}

func searchDuckDuckGo(ctx context.Context, s service, query string) (hits []hit, err error) {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	r, err := s.send(ctx, http.MethodPost, "/html/", header, url.Values{"q": {plain(query)}}.Encode())
	if err != nil {
		return nil, err
	}
	doc, err := html.Parse(bytes.NewReader(r.body))
	if err != nil {
		return nil, errGarbled
	}
	if r.StatusCode == http.StatusAccepted || first(doc, "id", "challenge-form") != nil {
		return nil, refusal{"it blocked the search with a test for bots", max(r.retryAfter(), 5*time.Minute)}
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	for n := range doc.Descendants() {
		if !has(n, "class", "web-result") || has(n, "class", "result--ad") || has(n, "class", "result--no-result") {
			continue
		}
		if link := first(n, "class", "result__a"); link != nil {
			hits = append(hits, hit{title: textOf(link), url: unwrapLink(link), text: textOf(first(n, "class", "result__snippet"))})
		}
	}
	if len(hits) == 0 && first(doc, "class", "no-results") == nil {
		return nil, errGarbled
	}
	return hits, nil
}

// unwrapLink skips DuckDuckGo's counter of clicks.
func unwrapLink(link *html.Node) string {
	href := htmltext.Attribute(link, "href")
	if u, err := url.Parse(href); err == nil && u.Path == "/l/" {
		return cmp.Or(u.Query().Get("uddg"), href)
	}
	return href
}

func has(n *html.Node, attribute, value string) bool {
	return slices.Contains(strings.Fields(htmltext.Attribute(n, attribute)), value)
}

func first(under *html.Node, attribute, value string) *html.Node {
	for n := range under.Descendants() {
		if has(n, attribute, value) {
			return n
		}
	}
	return nil
}

func textOf(n *html.Node) string {
	if n == nil {
		return ""
	}
	return htmltext.Text(n)
}

func searchWikipedia(ctx context.Context, s service, query string) (hits []hit, err error) {
	r, err := s.get(ctx, "/w/api.php", url.Values{
		"action": {"query"}, "list": {"search"}, "format": {"json"}, "srprop": {"snippet"},
		"srsearch": {strings.Join(keywords(query), " ")}, "srlimit": {strconv.Itoa(hitsAsked)},
	}, acceptJSON())
	if err != nil {
		return nil, err
	}
	var answer struct {
		Error struct{ Code string } // comes with status 200
		Query struct {
			Search []struct{ Title, Snippet string }
		}
	}
	switch err := r.decode(&answer); {
	case err != nil:
		return nil, err
	case answer.Error.Code == "ratelimited" || strings.Contains(answer.Error.Code, "too-busy"):
		return nil, refusal{"it blocked the search with a rate limit", r.retryAfter()}
	case answer.Error.Code != "":
		return nil, fmt.Errorf("it reported the error %.60q", answer.Error.Code)
	case answer.Query.Search == nil:
		return nil, errGarbled
	}
	for _, r := range answer.Query.Search {
		article := url.URL{Path: "/wiki/" + strings.ReplaceAll(r.Title, " ", "_")}
		hits = append(hits, hit{title: r.Title, url: s.address + article.EscapedPath(), text: htmltext.Line(r.Snippet)})
	}
	return hits, nil
}
