package host

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/fetch"
	"github.com/fieldnote-go/fieldnote/plugins/web"
)

// newFetcher resolves only localhost in a test that brings no resolver. The web is on by default,
// so any test that asks a question would otherwise send it to a search provider.
func newFetcher(network fetch.Options) *fetch.Fetcher {
	if network.Resolve == nil && testing.Testing() {
		network.Resolve = func(ctx context.Context, family, name string) ([]netip.Addr, error) {
			if name != "localhost" {
				return nil, errors.ErrUnsupported
			}
			return net.DefaultResolver.LookupNetIP(ctx, family, name)
		}
	}
	return fetch.New(network)
}

// fetch is the fetch service. A provider's own address is open to searches, and not to a page's link.
func (h *Host) fetch(req *http.Request) (*http.Response, error) {
	settings := h.config.Ability(web.Name)
	var allow fetch.Allow
	allow.Hosts, _ = settings["allowHosts"].([]string)
	if provider := req.Header.Get(web.ProviderHeader); provider != "" && ability.Caller(req.Context()) == web.Name {
		allow.Origin, allow.Search = web.ProviderAddress(settings, provider), true
	}
	req.Header.Del(web.ProviderHeader)
	return h.fetcher.Do(req, allow)
}
