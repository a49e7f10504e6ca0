// Package fetch is the host's fetch service, an ability's only way to the network.
// It reaches public addresses only, and bounds redirects, bodies and time.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// The bounds of one request, redirects included.
const (
	MaxBody      = 64 << 20 // bytes, after decompression
	MaxRedirects = 8
	Timeout      = 2 * time.Minute
)

// Options replace the machine's network, for tests.
type Options struct {
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	// Dial is given IP addresses only.
	Dial  func(ctx context.Context, network, address string) (net.Conn, error)
	Proxy func(*http.Request) (*url.URL, error)
}

// A Fetcher makes requests, any number at once.
type Fetcher struct {
	Options
	// Each has its own connections, so that one made under an exception never serves a request without it.
	checked, unchecked *http.Transport
}

// New returns a Fetcher. By default it obeys HTTP_PROXY, HTTPS_PROXY and NO_PROXY.
func New(o Options) *Fetcher {
	if o.Resolve == nil {
		o.Resolve = net.DefaultResolver.LookupNetIP
	}
	if o.Dial == nil {
		o.Dial = (&net.Dialer{Timeout: 4 * time.Second}).DialContext
	}
	if o.Proxy == nil {
		o.Proxy = http.ProxyFromEnvironment
	}
	f := &Fetcher{Options: o}
	f.checked, f.unchecked = f.transport(isPublic), f.transport(func(netip.Addr) bool { return true })
	f.unchecked.Proxy = o.Proxy
	return f
}

func (f *Fetcher) transport(allowed func(netip.Addr) bool) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return f.dial(ctx, address, allowed)
		},
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    10 * time.Second,
		ResponseHeaderTimeout:  30 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
		MaxIdleConns:           32,
		MaxIdleConnsPerHost:    8,
		IdleConnTimeout:        30 * time.Second,
	}
}

// Close drops idle connections.
func (f *Fetcher) Close() {
	f.checked.CloseIdleConnections()
	f.unchecked.CloseIdleConnections()
}

// Do makes a request and follows its redirects. An error wraps sdk.ErrDenied if an address was refused and
// sdk.ErrUnreachable if no connection was made. It never holds the URL's query, where a key may be.
func (f *Fetcher) Do(req *http.Request, allow Allow) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Host = ""
	client := http.Client{Transport: route{f, allow}, CheckRedirect: checkRedirect, Timeout: Timeout}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	}
	resp.Body = &boundedBody{resp.Body, MaxBody}
	return resp, nil
}

func checkRedirect(req *http.Request, earlier []*http.Request) error {
	if len(earlier) > MaxRedirects {
		return fmt.Errorf("it redirects in a loop, or more than %d times", MaxRedirects)
	}
	if origin(req.URL) != origin(earlier[0].URL) { // any other header may be a key
		maps.DeleteFunc(req.Header, func(name string, _ []string) bool {
			return !slices.Contains([]string{"Accept", "Accept-Language", "Content-Type", "User-Agent"}, name)
		})
	}
	return nil
}

// A route sends each hop of a request by the transport that its address calls for.
type route struct {
	*Fetcher
	allow Allow
}

func (r route) RoundTrip(req *http.Request) (*http.Response, error) {
	transport, err := r.choose(req)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	return transport.RoundTrip(req)
}

func (r route) choose(req *http.Request) (*http.Transport, error) {
	if err := r.allow.restricted(req); err != nil {
		return nil, err
	}
	u := req.URL
	switch {
	case u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, fmt.Errorf("%w: only http and https addresses can be fetched", sdk.ErrDenied)
	case r.allow.covers(u):
		return r.unchecked, nil
	case u.User != nil:
		return nil, fmt.Errorf("%w: the address holds a user name, which can disguise its host", sdk.ErrDenied)
	}
	proxy, err := r.Proxy(req)
	if proxy == nil || err != nil {
		return r.checked, err
	}
	// The proxy resolves the name again and may pick any answer, so each must be public.
	addresses, err := r.resolve(req.Context(), u.Hostname())
	if slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !isPublic(a) }) {
		err = notPublic(u.Hostname())
	}
	return r.unchecked, err
}

type boundedBody struct {
	io.ReadCloser
	left int64
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.left -= int64(n); b.left < 0 {
		return 0, fmt.Errorf("it is larger than %d MB", MaxBody>>20)
	}
	return n, err
}
