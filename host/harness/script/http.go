package script

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/fieldnote-go/fieldnote/host/fetch"
)

var outside = map[string]builtin{
	"http.get":  effect(func(c *call) (any, error) { return c.request(http.MethodGet) }),
	"http.post": effect(func(c *call) (any, error) { return c.request(http.MethodPost) }),
	"exec.run":  effect(execRun),
}

// send makes a request, and applies network.allowed_domains to every hop.
func (e *Engine) send(req *http.Request) (*http.Response, error) {
	permit := func(hop *http.Request) error { return e.options.Network.Permit(hop.URL.Hostname()) }
	if !e.confined {
		if err := permit(req); err != nil {
			return nil, err
		}
		client := http.Client{CheckRedirect: func(hop *http.Request, earlier []*http.Request) error {
			if len(earlier) > fetch.MaxRedirects {
				return errors.New("too many redirects")
			}
			return permit(hop)
		}}
		return client.Do(req)
	}
	if len(e.options.Network.AllowedDomains) == 0 {
		return nil, errors.New("scripts that the model wrote reach only hosts in network.allowed_domains, which is empty")
	}
	// The fetcher keeps to public addresses. It asks for each hop's proxy, and that is where the list is applied.
	options := e.options.Fetch
	options.Proxy = func(hop *http.Request) (*url.URL, error) { return nil, permit(hop) }
	req.Close = true
	return fetch.New(options).Do(req, fetch.Allow{})
}

func (c *call) request(method string) (any, error) {
	var address string
	var body starlark.Value = starlark.None
	var seconds span
	headers := &starlark.Dict{}
	pairs := []any{"url", &address, "body?", &body, "headers??", &headers, "timeout_seconds??", &seconds}
	if method == http.MethodGet {
		pairs = slices.Delete(pairs, 2, 4)
	}
	if err := c.unpack(pairs...); err != nil {
		return nil, err
	}
	text, err := show(body)
	if err != nil {
		return nil, err
	}
	ctx, cancel := limit(c.ctx, cmp.Or(seconds.of(time.Second), 30*time.Second))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	if _, structured := body.(starlark.Iterable); structured {
		req.Header.Set("Content-Type", "application/json")
	}
	for name, value := range headers.Entries() {
		req.Header.Set(str(name), str(value))
	}
	defer c.wait()()
	return c.fetch(req)
}

func (c *call) fetch(req *http.Request) (any, error) {
	reply, err := c.send(req)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxBytes+1))
	if len(body) > maxBytes {
		return nil, fmt.Errorf("the response: %w", errTooLarge)
	}
	headers := map[string]any{}
	for name, values := range reply.Header {
		headers[name] = strings.Join(values, ", ")
	}
	return map[string]any{
		"status": reply.StatusCode, "ok": reply.StatusCode/100 == 2, "url": reply.Request.URL.String(), "body": string(body), "headers": headers,
	}, err
}
