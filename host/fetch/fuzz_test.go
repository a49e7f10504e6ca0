package fetch_test

import (
	"net/netip"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/fetch"
)

// The dialer only records. The standard library's idea of a private address is the second opinion.
func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"http://[::ffff:10.0.0.1]:81/", `https://allowed.test:8\@inner.test/`, "http://ALLOWED.test:80", "http://public.test#@10.0.0.1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		const allowed = "10.1.1.1"
		n := newNetwork(t, nil)
		n.answers["inner.test"], n.answers["allowed.test"] = []string{"10.0.0.1"}, []string{allowed}
		_, _ = n.get(address, fetch.Allow{Hosts: []string{"allowed.test:80"}})
		for _, dial := range n.dials {
			if ip := netip.MustParseAddrPort(dial).Addr(); dial != allowed+":80" && (!ip.IsGlobalUnicast() || ip.IsPrivate()) {
				t.Errorf("%q dialled %s", address, dial)
			}
		}
	})
}
