package web

import (
	"crypto/rand"
	"crypto/subtle"
	_ "embed"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// policy lets the page load only what this server sends, and run no inline script or style.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// gate is what a browser gets for a reload or a link, which carry no token. Its script comes back with the one it has kept.
//
//go:embed gate.html
var gate []byte

// A guard stands before every route, and keeps out other sites, other machines and other users of this one.
type guard struct {
	bound   *net.TCPAddr
	names   []string // that a Host header may hold, beside addresses
	token   string
	tickets sync.Map
}

func newGuard(bound *net.TCPAddr, name string) *guard {
	g := &guard{bound: bound, names: []string{"localhost", strings.ToLower(name)}, token: rand.Text()}
	if machine, err := os.Hostname(); err == nil && !bound.IP.IsLoopback() {
		g.names = append(g.names, strings.ToLower(machine))
	}
	return g
}

func (g *guard) address(token string) string {
	name := g.bound.IP.String()
	if g.bound.IP.IsUnspecified() {
		name = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(name, strconv.Itoa(g.bound.Port)) + "/?token=" + token
}

// ticket stands for the token in one request.
func (g *guard) ticket() string {
	ticket := rand.Text()
	g.tickets.Store(ticket, nil)
	return ticket
}

func (g *guard) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-DNS-Prefetch-Control", "off")
		header.Set("Cache-Control", "no-store")
		switch {
		case !g.knows(r.Host):
			refuse(w, http.StatusForbidden, "this server does not answer to that name; use the address that fieldnote serve printed")
		case !fromUs(r):
			refuse(w, http.StatusForbidden, "only this server's own page may ask that; a script sends the header Origin: http://"+r.Host)
		case isStatic(r), g.admits(w, r):
			next.ServeHTTP(w, r)
		case r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html"):
			header.Set("Content-Type", "text/html; charset=utf-8")
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = w.Write(gate)
		default:
			refuse(w, http.StatusUnauthorized, "this needs the token; open the whole address that fieldnote serve printed")
		}
	})
}

// knows refuses the names by which another site could reach us through DNS. Any port will do, as a tunnel changes it.
func (g *guard) knows(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if ip, err := netip.ParseAddr(name); err == nil {
		return ip.IsLoopback() || !g.bound.IP.IsLoopback()
	}
	return slices.Contains(g.names, strings.ToLower(name))
}

// fromUs checks reads too, which Go's CrossOriginProtection lets through.
func fromUs(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" || (r.Method != http.MethodGet && r.Method != http.MethodHead) {
		return origin == "http://"+r.Host
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return site == "" || site == "same-origin" || r.Header.Get("Sec-Fetch-Mode") == "navigate"
}

// isStatic is true of the scripts, styles and fonts, which are the same for everyone. A module's imports cannot carry a token.
func isStatic(r *http.Request) bool { return strings.HasPrefix(r.URL.EscapedPath(), "/static/") }

// admits looks for the token. One in the address also goes to a script's cookie jar, but never to a browser's:
// a browser would send it to the server on every other port of this host.
func (g *guard) admits(w http.ResponseWriter, r *http.Request) bool {
	name := fmt.Sprintf("fieldnote-%d", g.bound.Port) // cookies do not tell ports apart
	given := r.URL.Query().Get("token")
	if _, ticket := g.tickets.LoadAndDelete(given); ticket || g.is(given) {
		if !isBrowser(r) {
			http.SetCookie(w, &http.Cookie{Name: name, Value: g.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
		}
		return true
	}
	if cookie, err := r.Cookie(name); err == nil && g.is(cookie.Value) {
		return true
	}
	return g.is(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
}

func isBrowser(r *http.Request) bool {
	return r.Header.Get("Sec-Fetch-Site") != "" || strings.HasPrefix(r.UserAgent(), "Mozilla/")
}

func (g *guard) is(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(g.token)) == 1
}
