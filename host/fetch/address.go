package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"code.dny.dev/ssrf"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// Allow lists the exceptions for one request. The zero value has none.
type Allow struct {
	// Hosts are names or IP addresses, each with or without a port. They are compared with the URL as it is
	// written, so a stranger's name that resolves to one of them is still refused.
	Hosts []string
	// Origin is a URL whose scheme, host and port may be reached: the provider that the request is for.
	Origin string
	// Search marks a query to a search provider, which [Restrict] does not bind.
	Search bool
}

type permitKey struct{}

// Restrict narrows the requests made under a context, redirects included, to the hosts that permit does not refuse.
func Restrict(ctx context.Context, permit func(host string) error) context.Context {
	return context.WithValue(ctx, permitKey{}, permit)
}

func (a Allow) restricted(req *http.Request) error {
	if permit, ok := req.Context().Value(permitKey{}).(func(string) error); ok && !a.Search {
		if err := permit(req.URL.Hostname()); err != nil {
			return fmt.Errorf("%w: %w", sdk.ErrDenied, err)
		}
	}
	return nil
}

func (a Allow) covers(u *url.URL) bool {
	if provider, err := url.Parse(a.Origin); err == nil && origin(provider) == origin(u) {
		return true
	}
	return slices.ContainsFunc(a.Hosts, func(entry string) bool {
		if whole, err := url.Parse(entry); err == nil && whole.Host != "" { // pasted with its scheme
			return origin(whole) == origin(u)
		}
		return strings.EqualFold(strings.Trim(entry, "[]"), u.Hostname()) || strings.EqualFold(entry, hostPort(u))
	})
}

func hostPort(u *url.URL) string {
	usual := "80"
	if u.Scheme == "https" {
		usual = "443"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), usual))
}

func origin(u *url.URL) string { return u.Scheme + "://" + hostPort(u) }

func isPublic(address netip.Addr) bool { return ssrf.New().SafeAddr(address) == nil }

func notPublic(host string) error {
	return fmt.Errorf("%w: %s is not a public address; if you trust it, add it to abilities.web.allowHosts", sdk.ErrDenied, host)
}

// dial connects to the very addresses that it checked, so a name cannot change its answer in between.
func (f *Fetcher) dial(ctx context.Context, address string, allowed func(netip.Addr) bool) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addresses, err := f.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	err = notPublic(host)
	addresses = slices.DeleteFunc(addresses, func(a netip.Addr) bool { return !allowed(a) })
	for _, a := range addresses {
		conn, failure := f.Dial(ctx, "tcp", net.JoinHostPort(a.String(), port))
		if failure == nil {
			return conn, nil
		}
		err = fmt.Errorf("%w: %w", sdk.ErrUnreachable, failure)
	}
	return nil, err
}

// resolve puts IPv4 first, as an IPv6 route that is broken fails only by timing out.
func (f *Fetcher) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if literal, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{literal.Unmap()}, nil
	}
	answers, err := f.Resolve(ctx, "ip", host)
	if err != nil || len(answers) == 0 {
		return nil, fmt.Errorf("%w: the name %s could not be resolved", sdk.ErrUnreachable, host)
	}
	var addresses []netip.Addr
	for _, a := range answers {
		addresses = append(addresses, a.Unmap())
	}
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	return addresses, nil
}
