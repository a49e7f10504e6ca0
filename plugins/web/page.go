package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/fieldnote-go/fieldnote/internal/decode"
	"github.com/fieldnote-go/fieldnote/plugins/internal/prose"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// The bounds of one page.
const (
	pageTime        = 30 * time.Second
	largestPage     = 8 << 20
	largestDocument = 48 << 20
	longestTitle    = 200
)

// A page is what was read at an address. It never changes, as lines share it.
type page struct {
	passages []sdk.Passage
	notes    []string
	shingles []uint64
}

// page reads an address once in a brief.
func (w *web) page(ctx context.Context, address *url.URL) (*page, error) {
	key := cacheKey(ctx, address)
	return w.pages.get(ctx, key, func(ctx context.Context) (*page, error) {
		c := w.cache.load(ctx, key)
		if time.Now().After(c.FreshUntil) {
			var err error
			if c, err = w.download(ctx, address, c); err != nil {
				return nil, err
			}
			w.cache.save(ctx, key, c)
		}
		defer w.turn()()
		return c.page()
	})
}

// turn lets two pages be parsed at once: a search's eight could together take more memory than the ability has.
func (w *web) turn() (done func()) {
	w.parsing <- struct{}{}
	return func() { <-w.parsing }
}

// download asks whether the cached copy still holds, if there is one.
func (w *web) download(ctx context.Context, address *url.URL, c cached) (cached, error) {
	if err := w.mayRead(ctx, address); err != nil {
		return c, err
	}
	limited, cancel := within(ctx, pageTime)
	defer cancel()
	header := c.conditions()
	header.Set("Accept", "text/html,application/xhtml+xml,application/pdf,text/*;q=0.9,*/*;q=0.5")
	resp, err := get(limited, address.String(), header)
	if err != nil {
		return c, err
	}
	defer resp.Body.Close()
	final, err := parseAddress(resp.Request.URL.String())
	if err == nil {
		err = w.mayRead(ctx, final)
	}
	if err != nil {
		return c, err
	}
	if resp.StatusCode == http.StatusNotModified && c.Digest != "" {
		c.readLifetime(resp.Header)
		return c, nil
	}
	file, err := readFile(limited, resp)
	if err != nil {
		return c, err
	}
	c = cached{URL: final.String(), Digest: digest.FromBytes(file.Data).String(), ETag: resp.Header.Get("ETag"), Modified: resp.Header.Get("Last-Modified")}
	c.readLifetime(resp.Header)
	c.Document, err = w.readText(ctx, file)
	return c, err
}

func readFile(ctx context.Context, resp *http.Response) (file sdk.File, err error) {
	switch resp.StatusCode {
	case http.StatusOK, http.StatusNonAuthoritativeInfo:
	case http.StatusNotFound, http.StatusGone:
		return file, fmt.Errorf("the page was %w (%s)", sdk.ErrNotFound, statusOf(resp))
	case http.StatusUnauthorized, http.StatusPaymentRequired:
		return file, fmt.Errorf("%w (%s)", errLogin, statusOf(resp))
	case http.StatusForbidden, http.StatusTooManyRequests:
		return file, fmt.Errorf("the site blocked the request (%s)", statusOf(resp))
	default:
		return file, fmt.Errorf("the site answered %s", statusOf(resp))
	}
	file = sdk.File{Name: path.Base(resp.Request.URL.Path), MediaType: resp.Header.Get("Content-Type")}
	limit := int64(largestDocument)
	switch family, _, _ := strings.Cut(strings.ToLower(file.MediaType), "/"); family {
	case "audio", "video", "image", "font":
		return file, fmt.Errorf("it is not a page or a document, but %s", clip(file.MediaType, 40))
	case "text":
		limit = largestPage
	}
	file.Data, err = readBody(ctx, resp, limit)
	return file, err
}

func (w *web) readText(ctx context.Context, file sdk.File) (sdk.Document, error) {
	media, _, _ := mime.ParseMediaType(file.MediaType)
	sniffed, _, _ := mime.ParseMediaType(http.DetectContentType(file.Data))
	if media == "" || media == "application/octet-stream" || sniffed == "application/pdf" {
		media = sniffed
	}
	isHTML := media == "text/html" || media == "application/xhtml+xml"
	isText := media == "text/plain" || media == "text/markdown" || media == "application/json"
	switch {
	case (isHTML || isText) && len(file.Data) > largestPage:
		return sdk.Document{}, tooLarge(largestPage)
	case isHTML:
		defer w.turn()()
		return readHTML(decode.Text(file.Data, file.MediaType))
	case isText:
		return sdk.Document{Pages: []sdk.Page{{Text: decode.Text(file.Data, file.MediaType)}}}, nil
	}
	file.MediaType = media
	doc, err := sdk.Extract(ctx, file)
	if errors.Is(err, sdk.ErrPassword) {
		err = errors.New("it is encrypted; download it, and give it with --attach and --password")
	}
	return doc, err
}

func (c cached) page() (*page, error) {
	title, passages := prose.Pages(c.Document)
	if len(passages) == 0 {
		return nil, errors.New(cmp.Or(strings.Join(c.Document.Notes, "; "), "it has no text"))
	}
	title = clip(cmp.Or(title, c.URL), longestTitle)
	for i := range passages {
		passages[i].Title, passages[i].URI, passages[i].Digest, passages[i].Public = title, c.URL, c.Digest, true
	}
	p := &page{passages: passages, shingles: shingles(passages)}
	for _, note := range c.Document.Notes {
		p.notes = append(p.notes, c.URL+": "+note)
	}
	return p, nil
}
