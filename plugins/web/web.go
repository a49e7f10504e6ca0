// Package web is the ability that searches and reads the web, with or without a key.
package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/plugins/internal/bm25"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// Name is the ability's name.
const Name = "web"

// Config is abilities.web.
type Config struct {
	Providers  []string `json:"providers" describe:"the search providers to try, in order: tavily, brave, searxng, duckduckgo, wikipedia, arxiv, openalex"`
	SearXNG    string   `json:"searxng" describe:"the address of your own SearXNG, which is then the only provider unless providers says otherwise"`
	AllowHosts []string `json:"allowHosts" describe:"hosts that may be fetched although they are not public, each with or without a port"`
	Contact    string   `json:"contact" describe:"your e-mail or web address, sent to Wikipedia, arXiv and OpenAlex; Wikipedia then allows more searches"`

	TavilyKey   string `json:"tavilyKey" describe:"a Tavily key" sdk:"secret" env:"TAVILY_API_KEY"`
	BraveKey    string `json:"braveKey" describe:"a Brave Search key" sdk:"secret" env:"BRAVE_API_KEY"`
	OpenAlexKey string `json:"openalexKey" describe:"an OpenAlex key" sdk:"secret" env:"OPENALEX_API_KEY"`

	Tavily     string `json:"tavily" describe:"another address for Tavily"`
	Brave      string `json:"brave" describe:"another address for Brave Search"`
	DuckDuckGo string `json:"duckduckgo" describe:"another address for DuckDuckGo"`
	Wikipedia  string `json:"wikipedia" describe:"another address for Wikipedia, such as https://de.wikipedia.org"`
	ArXiv      string `json:"arxiv" describe:"another address for arXiv"`
	OpenAlex   string `json:"openalex" describe:"another address for OpenAlex"`
}

const (
	version   = "0.1.0"
	robotName = "fieldnote"
	userAgent = robotName + "/" + version
)

// How many passages a call returns.
const (
	usualLimit = 24
	mostLimit  = 200
	mostRead   = 1000
)

// New returns the web ability.
func New() *sdk.Ability {
	w := &web{parsing: make(chan struct{}, 2)}
	return &sdk.Ability{
		Name:        Name,
		Version:     version,
		Description: "Searches and reads the web",
		When:        "Public facts, recent events and published research.",
		Preamble:    "web_search reads the best pages and returns their passages. fetch_page reads an address that the reader or a source gave.",
		Permissions: []sdk.Permission{sdk.MayFetch, sdk.MayExtract},
		Config:      Config{},
		Status:      w.status,
		Tools: []sdk.Tool{
			sdk.NewTool("web_search", "Search the web and read the best pages.", w.search).As(sdk.Search),
			sdk.NewTool("fetch_page", "Read a web page or a PDF.", w.fetchPage).As(sdk.Read),
			sdk.NewTool("clear_cache", "Forget every page that was read.", w.clearCache).HostOnly(),
		},
	}
}

// web is what all inquiries share.
type web struct {
	pacers    pacers
	pages     memo[*page] // by cacheKey
	robots    memo[robots]
	originals originals
	cache     cache
	parsing   chan struct{}
}

// status marks the start of a brief, so pages are checked again. It makes no request.
func (w *web) status(ctx context.Context) (sdk.Status, error) {
	w.forget()
	services, err := sdk.Config[Config](ctx).services()
	var names []string
	for _, s := range services {
		names = append(names, s.title)
	}
	return sdk.Status{Holds: "the public web, searched through " + strings.Join(names, ", "), Public: true}, err
}

func (w *web) forget() {
	w.pages.clear()
	w.robots.clear()
	w.originals.clear()
}

func (w *web) clearCache(ctx context.Context, _ struct{}) (string, error) {
	w.forget()
	return "The cache is empty.", w.cache.clear(ctx)
}

type fetchInput struct {
	URL    string `json:"url" describe:"the address"`
	Query  string `json:"query,omitempty" describe:"return only the passages about this"`
	Page   int    `json:"page,omitempty" describe:"read only this page of a PDF"`
	Resume int    `json:"resume,omitempty" describe:"where an earlier call stopped"`
}

func (w *web) fetchPage(ctx context.Context, in fetchInput) (sdk.Result, error) {
	address, err := parseAddress(in.URL)
	if err != nil {
		return sdk.Result{}, err
	}
	if in.Resume == 0 {
		sdk.Progress(ctx, "Reading "+address.String())
	}
	p, err := w.page(ctx, address)
	if err != nil {
		return sdk.Result{}, unread(address.String(), err)
	}
	result := sdk.Result{Passages: p.passages, Notes: p.notes}
	if in.Page > 0 {
		result.Passages = slices.DeleteFunc(slices.Clone(p.passages), func(p sdk.Passage) bool { return p.Page != in.Page })
		if len(result.Passages) == 0 {
			return sdk.Result{}, fmt.Errorf("%s has no text on a page %d; leave the page out to read it all", address, in.Page)
		}
	}
	if in.Query != "" {
		if found := bm25.New(result.Passages).Search(in.Query, usualLimit); len(found) > 0 {
			result.Passages = found
		}
	}
	from := min(max(in.Resume, 0), len(result.Passages))
	if result.Passages = result.Passages[from:]; len(result.Passages) > mostRead {
		result.Passages = result.Passages[:mostRead]
		result.Text = fmt.Sprintf("The page goes on; call again with resume %d.", from+mostRead)
	}
	return result, nil
}

func bounded(limit int) int { return min(cmp.Or(max(limit, 0), usualLimit), mostLimit) }
