package web

import (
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
)

// ProviderHeader names the provider that a request is for. The host lets such a request
// reach that provider's [ProviderAddress], and does not send the header on.
const ProviderHeader = "Fieldnote-Provider"

// ProviderAddress returns the address that the settings give to a provider, if any.
func ProviderAddress(settings map[string]any, name string) string {
	if !slices.ContainsFunc(providers, func(p provider) bool { return p.name == name }) {
		return ""
	}
	address, _ := settings[name].(string)
	return strings.TrimSpace(address)
}

const (
	providerTime = 15 * time.Second
	largestReply = 8 << 20
	hitsAsked    = 10
)

// A provider is a search service.
type provider struct {
	name, title string
	address     string        // unless a setting gives another
	every       time.Duration // between requests, after the first burst
	burst       int
	scholarly   bool
	// literal providers find only pages that have every word, or may be in front of an engine that does.
	literal bool
	search  func(ctx context.Context, s service, query string) ([]hit, error)
}

// providers are in the default order.
var providers = []provider{
	{name: "tavily", title: "Tavily", address: "https://api.tavily.com", every: 600 * time.Millisecond, burst: 4, search: searchTavily},
	{name: "brave", title: "Brave", address: "https://api.search.brave.com", every: time.Second, burst: 1, search: searchBrave},
	{name: "searxng", title: "SearXNG", every: 100 * time.Millisecond, burst: 20, literal: true, search: searchSearXNG},
	{name: "duckduckgo", title: "DuckDuckGo", address: "https://html.duckduckgo.com", every: 2 * time.Second, burst: 2, search: searchDuckDuckGo},
	{name: "wikipedia", title: "Wikipedia", address: "https://en.wikipedia.org", every: 9 * time.Second, burst: 3, literal: true, search: searchWikipedia},
	{name: "arxiv", title: "arXiv", address: "https://export.arxiv.org", every: 3 * time.Second, burst: 1, scholarly: true, search: searchArXiv},
	{name: "openalex", title: "OpenAlex", address: "https://api.openalex.org", every: 200 * time.Millisecond, burst: 2, scholarly: true, search: searchOpenAlex},
}

// A service is a provider as the settings have it for one call.
type service struct {
	provider
	key, contact string
}

// A hit is a search result.
type hit struct {
	title, url, text string
	address          *url.URL // url, once it has been checked
	abstract         bool     // text is a paper's abstract, which is used in place of its page
	authors          []string
	year             int
	doi              string
}

// services returns the providers to try, in order.
func (c Config) services() ([]service, error) {
	names := c.Providers
	switch {
	case len(names) > 0:
	case c.SearXNG != "":
		names = []string{"searxng"}
	case c.BraveKey != "" && c.TavilyKey != "":
		names = []string{"tavily", "brave", "duckduckgo", "wikipedia", "arxiv", "openalex"}
	case c.BraveKey != "":
		names = []string{"brave", "tavily", "duckduckgo", "wikipedia", "arxiv", "openalex"}
	default:
		names = []string{"tavily", "duckduckgo", "wikipedia", "arxiv", "openalex"}
	}
	var services []service
	for _, name := range names {
		s, err := c.service(strings.ToLower(strings.TrimSpace(name)))
		if err != nil {
			return nil, err
		}
		services = append(services, s)
	}
	return services, nil
}

func (c Config) service(name string) (service, error) {
	i := slices.IndexFunc(providers, func(p provider) bool { return p.name == name })
	if i < 0 {
		return service{}, fmt.Errorf("abilities.web.providers names %q; choose from tavily, brave, searxng, duckduckgo, wikipedia, arxiv and openalex", name)
	}
	addresses := map[string]string{
		"tavily": c.Tavily, "brave": c.Brave, "searxng": c.SearXNG, "duckduckgo": c.DuckDuckGo,
		"wikipedia": c.Wikipedia, "arxiv": c.ArXiv, "openalex": c.OpenAlex,
	}
	keys := map[string]string{"tavily": c.TavilyKey, "brave": c.BraveKey, "openalex": c.OpenAlexKey}
	s := service{provider: providers[i], key: strings.TrimSpace(keys[name])}
	address, err := parseAddress(cmp.Or(addresses[name], s.address))
	if err != nil {
		return s, fmt.Errorf("abilities.web.%s is not a web address; set it to one like http://127.0.0.1:8888", name)
	}
	address.RawQuery = ""
	s.address = strings.TrimSuffix(strings.TrimRight(address.String(), "/"), "/search")
	if s.scholarly || name == "wikipedia" { // those that ask for it
		s.contact = clip(c.Contact, 200)
	}
	if name == "wikipedia" && s.contact != "" {
		s.every = 400 * time.Millisecond
	}
	return s, nil
}

// A reply is what a provider sent, whatever its status.
type reply struct {
	*http.Response
	body []byte
}

func (s service) get(ctx context.Context, path string, query url.Values, header http.Header) (reply, error) {
	return s.send(ctx, http.MethodGet, path+"?"+query.Encode(), header, "")
}

func (s service) send(ctx context.Context, method, path string, header http.Header, body string) (reply, error) {
	ctx, cancel := within(ctx, providerTime)
	defer cancel()
	header.Set(ProviderHeader, s.name)
	if s.contact != "" {
		header.Set("User-Agent", userAgent+" ("+s.contact+")")
	}
	resp, err := send(ctx, method, s.address+path, header, body)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	data, err := readBody(ctx, resp, largestReply)
	return reply{resp, data}, err
}

// A refusal is a provider's "not now".
type refusal struct {
	why   string
	after time.Duration // as the provider asked, or 0
}

func (r refusal) Error() string { return r.why }

var (
	errGarbled = errors.New("its reply was not a list of results")
	errKey     = errors.New("it refused the key; check the key in the settings")
)

// check reads the statuses that mean the same everywhere. A provider's own words are never passed on:
// they may repeat the key.
func (r reply) check() error {
	switch code := r.StatusCode; {
	case code == http.StatusOK:
		return nil
	case code == http.StatusTooManyRequests:
		return refusal{"it blocked the search with a rate limit (" + statusOf(r.Response) + ")", r.retryAfter()}
	case code >= http.StatusInternalServerError:
		return refusal{"it failed (" + statusOf(r.Response) + ")", r.retryAfter()}
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("it blocked the search (%s)", statusOf(r.Response))
	}
	return fmt.Errorf("it answered %s", statusOf(r.Response))
}

// retryAfter reads seconds or a date.
func (r reply) retryAfter() time.Duration {
	value := r.Header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return seconds(value)
}

func seconds(text string) time.Duration {
	n, _ := strconv.ParseUint(strings.TrimSpace(text), 10, 31) // too large a number gives the largest
	return time.Duration(n) * time.Second
}

func (r reply) decode(into any) error {
	if err := r.check(); err != nil {
		return err
	}
	if json.Unmarshal(r.body, into) != nil {
		return errGarbled
	}
	return nil
}

func acceptJSON() http.Header { return http.Header{"Accept": {"application/json"}} }
