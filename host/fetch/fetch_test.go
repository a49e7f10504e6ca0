package fetch_test

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/fetch"
	"github.com/fieldnote-go/fieldnote/sdk"
)

const public = "93.184.216.34"

// A network is a fake resolver and a recording dialer. Whatever is dialled, only the test's own server answers.
type network struct {
	*fetch.Fetcher
	mu      sync.Mutex
	answers map[string][]string // each look-up takes the next, and the last one stays
	dials   []string
	proxy   *url.URL
}

func newNetwork(t *testing.T, handler http.HandlerFunc) *network {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	n := &network{answers: map[string][]string{"public.test": {public}, "other.test": {public}}}
	n.Fetcher = fetch.New(fetch.Options{
		Resolve: func(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
			n.mu.Lock()
			defer n.mu.Unlock()
			answers := n.answers[host]
			if len(answers) == 0 {
				return nil, errors.New("no such host")
			}
			n.answers[host] = answers[min(1, len(answers)-1):]
			for a := range strings.FieldsSeq(answers[0]) {
				addresses = append(addresses, netip.MustParseAddr(a))
			}
			return addresses, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.dials = append(n.dials, address)
			if handler == nil {
				return nil, errors.New("recorded")
			}
			return net.Dial("tcp", server.Listener.Addr().String())
		},
		Proxy: func(*http.Request) (*url.URL, error) { return n.proxy, nil },
	})
	t.Cleanup(n.Close)
	return n
}

func (n *network) get(address string, allow fetch.Allow) (string, error) {
	req, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	req.Header.Set("X-Key", "secret")
	resp, err := n.Do(req, allow)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func (n *network) wantDials(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(n.dials, want) {
		t.Errorf("dialled %q, want %q", n.dials, want)
	}
}

// site redirects to its parameter "to", or else shows the headers that could leak.
func site(w http.ResponseWriter, r *http.Request) {
	if to := r.FormValue("to"); to != "" {
		w.Header().Set("Location", to)
		w.WriteHeader(http.StatusFound)
		return
	}
	_, _ = io.WriteString(w, r.Header.Get("X-Key")+r.Referer())
}

var private = strings.Fields(`127.0.0.1 127.8.8.8 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1
	255.255.255.255 :: ::1 fe80::1 fc00::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::`)

func TestPromise15PrivateAddressesAreNeverDialled(t *testing.T) {
	for _, proxy := range []*url.URL{nil, {Scheme: "http", Host: "10.9.9.9:3128"}} {
		n := newNetwork(t, nil)
		n.proxy = proxy
		for _, address := range private {
			n.answers["inner.test"] = []string{address}
			for _, target := range []string{"http://inner.test/", "https://inner.test/", "http://" + net.JoinHostPort(address, "8080")} {
				if _, err := n.get(target, fetch.Allow{}); !errors.Is(err, sdk.ErrDenied) {
					t.Errorf("%s at %s: %v", target, address, err)
				}
			}
		}
		for _, target := range []string{
			`http://public.test\@127.0.0.1/`, `http://127.0.0.1\@public.test/`, `http://127.0.0.1\.public.test/`, `http:\\127.0.0.1\`,
			"http://public.test@127.0.0.1/", "http://user@public.test/", "http://[fe80::1%25eth0]/", "http://:80/", "http:///x",
			"http://2130706433/", "http://0x7f.1/", "file:///notes.txt", "ftp://public.test/", "//public.test/",
		} {
			if _, err := n.get(target, fetch.Allow{}); err == nil {
				t.Errorf("%s was fetched", target)
			}
		}
		n.wantDials(t)
	}
}

func TestPromise15RedirectsAreChecked(t *testing.T) {
	n := newNetwork(t, site)
	n.answers["inner.test"] = []string{"10.0.0.1"}
	for _, to := range []string{"http://inner.test/", "http://127.0.0.1/", "//[::1]/", "file:///notes.txt"} {
		if _, err := n.get("http://public.test/?to="+url.QueryEscape(to), fetch.Allow{}); !errors.Is(err, sdk.ErrDenied) {
			t.Errorf("redirect to %s: %v", to, err)
		}
	}
	n.wantDials(t, public+":80")
}

func TestPromise15ChangedAnswerIsChecked(t *testing.T) {
	n := newNetwork(t, nil)
	n.answers["shifty.test"] = []string{"10.0.0.1 " + public, "127.0.0.1"}
	_, first := n.get("http://shifty.test/?key=secret", fetch.Allow{})
	_, second := n.get("http://shifty.test/", fetch.Allow{})
	if !errors.Is(first, sdk.ErrUnreachable) || strings.Contains(first.Error(), "secret") || !errors.Is(second, sdk.ErrDenied) {
		t.Errorf("got %v, then %v", first, second)
	}
	n.wantDials(t, public+":80")
}

func TestExceptionsAreNarrow(t *testing.T) {
	n := newNetwork(t, site)
	n.answers["wiki.test"], n.answers["stranger.test"] = []string{"10.0.0.1"}, []string{"10.0.0.1"}
	hosts := func(entries ...string) fetch.Allow { return fetch.Allow{Hosts: entries} }
	provider := fetch.Allow{Origin: "http://10.0.0.1:8888/searx"}
	for _, c := range []struct {
		allow   fetch.Allow
		target  string
		allowed bool
	}{
		{hosts("Wiki.test"), "http://wiki.test:81/", true},
		{hosts("wiki.test:80"), "http://wiki.test/", true},
		{hosts("http://wiki.test/"), "http://wiki.test/", true},
		{hosts("::1"), "http://[::1]:81/", true},
		{hosts("wiki.test:80"), "http://wiki.test:81/", false},
		{hosts("wiki.test", "10.0.0.1", ""), "http://stranger.test/", false},
		{hosts("wiki.test"), "http://wiki.test/?to=http://10.0.0.1/", false},
		{provider, "http://10.0.0.1:8888/search", true},
		{provider, "http://10.0.0.1:8888/?to=http://10.0.0.1:22/", false},
		{fetch.Allow{}, "http://10.0.0.1:8888/search", false}, // though a connection to it is open
	} {
		if _, err := n.get(c.target, c.allow); (err == nil) != c.allowed {
			t.Errorf("%s with %+v: %v", c.target, c.allow, err)
		}
	}
}

func TestKeysDoNotFollowARedirectElsewhere(t *testing.T) {
	n := newNetwork(t, site)
	if got, err := n.get("http://public.test/?to=/here", fetch.Allow{}); !strings.HasPrefix(got, "secret") {
		t.Errorf("the same site got %q, %v", got, err)
	}
	if got, err := n.get("http://public.test/?to=http://other.test/", fetch.Allow{}); got != "" || err != nil {
		t.Errorf("another site got %q, %v", got, err)
	}
}

func TestProxyCarriesPublicRequests(t *testing.T) {
	n := newNetwork(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	n.proxy = &url.URL{Scheme: "http", Host: "10.9.9.9:3128"}
	if got, err := n.get("http://public.test/page", fetch.Allow{}); got != "http://public.test/page" {
		t.Errorf("the proxy got %q, %v", got, err)
	}
	n.wantDials(t, "10.9.9.9:3128")
}

func TestRedirectsAndBodiesAreBounded(t *testing.T) {
	n := newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/loop" {
			http.Redirect(w, r, "/loop", http.StatusFound)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		endless, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		for zeros, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = endless.Write(zeros)
		}
	})
	for path, want := range map[string]string{"/loop": "redirects in a loop", "/bomb": "larger than 64 MB"} {
		if _, err := n.get("http://public.test"+path, fetch.Allow{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
