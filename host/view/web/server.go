// Package web is the browser's surface: a page that the host draws, and the same commands and events for scripts.
package web

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

//go:embed static templates
var files embed.FS

// Options are safe at their zero value: a free port on loopback.
type Options struct {
	// Addr is HOST:PORT. Without a host it is loopback.
	Addr string
	// Dev docks the dev pane. The host must be in dev mode too.
	Dev bool
	// Window is set when the page is shown in a native window.
	Window Window
}

// A Server serves one host to any number of tabs.
type Server struct {
	host      *host.Host
	options   Options
	listener  net.Listener
	guard     *guard
	templates *template.Template
	gauges    gauges
	signing   []byte // the key of picture addresses
}

// Listen binds the address. Connections wait there until Serve is called.
func Listen(h *host.Host, o Options) (*Server, error) {
	name, port, err := net.SplitHostPort(o.Addr)
	if err != nil && o.Addr != "" {
		return nil, fmt.Errorf("%w; write the address as HOST:PORT", err)
	}
	if name == "" {
		name = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(name, port))
	if err != nil {
		return nil, err
	}
	s := &Server{host: h, options: o, listener: listener, guard: newGuard(listener.Addr().(*net.TCPAddr), name)}
	s.signing = []byte(rand.Text())
	s.templates = template.Must(template.New("").Funcs(s.funcs()).ParseFS(files, "templates/*.html"))
	return s, nil
}

// URL is the page's address, with the token.
func (s *Server) URL() string { return s.guard.address(s.guard.token) }

// OneTimeURL opens the page once. It is for another program's command line, which other users of the machine can read.
func (s *Server) OneTimeURL() string { return s.guard.address(s.guard.ticket()) }

// Loopback reports whether only this machine can connect.
func (s *Server) Loopback() bool { return s.guard.bound.IP.IsLoopback() }

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server := &http.Server{
		Handler:           s.guard.wrap(s.routes()),
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	context.AfterFunc(ctx, func() { server.Close() })
	if s.options.Dev {
		go s.gauges.watch(ctx)
	}
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// A handler's error is answered as JSON.
type handler func(http.ResponseWriter, *http.Request) error

// table is every route.
func (s *Server) table() map[string]handler {
	table := map[string]handler{
		"GET /{$}":                        s.page,
		"GET /brief/{id}":                 s.page,
		"GET /frames":                     s.frames,
		"GET /search":                     s.search,
		"GET /look.css":                   s.look,
		"GET /static/{file...}":           static,
		"GET /picture":                    s.picture,
		"GET /brief/{id}/export/{format}": s.export,
		"GET /api/state":                  s.state,
		"GET /api/events":                 s.events,
		"GET /api/sources":                s.sources,
		"GET /api/briefs":                 s.briefs,
		"GET /api/briefs/{id}":            s.brief,
		"POST /api/commands/{name}":       s.command,
		"POST /api/attachments/unlock":    s.unlock,
		"POST /api/attachments":           s.attach,
	}
	if s.options.Window != nil {
		table["POST /window/attach"] = s.windowAttach
		table["POST /window/open"] = s.windowOpen
		table["POST /window/brief/{id}/export/{format}"] = s.windowExport
	}
	return table
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range s.table() {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			err := handle(w, r)
			if gone, ok := errors.AsType[*net.OpError](err); err != nil && (!ok || gone.Op != "write") {
				refuse(w, statusOf(err), err.Error())
			}
		})
	}
	return mux
}

func static(w http.ResponseWriter, r *http.Request) error {
	name := "static/" + r.PathValue("file")
	switch {
	case strings.HasSuffix(name, ".woff2"):
		w.Header().Set("Cache-Control", "private, max-age=86400")
	case strings.HasSuffix(name, ".js"):
		w.Header().Set("Content-Type", "text/javascript") // some Windows registries say text/plain, which a module refuses
	}
	http.ServeFileFS(w, r, files, name)
	return nil
}

// look is the palettes as CSS. Paper is always light.
func (s *Server) look(w http.ResponseWriter, _ *http.Request) error {
	look := pages.Look(s.host)
	w.Header().Set("Content-Type", "text/css")
	fmt.Fprintf(w, "%s\n@media screen and (prefers-color-scheme: dark) { %s }\n", variables(look.Light), variables(look.Dark))
	return nil
}

func variables(p view.Palette) string {
	return fmt.Sprintf(":root { --paper: %s; --raised: %s; --sunken: %s; --highlight: %s; --rule: %s; --edge: %s; "+
		"--ink: %s; --quiet: %s; --accent: %s; --good: %s; --caution: %s; --bad: %s; }",
		p.Paper, p.Raised, p.Sunken, p.Highlight, p.Rule, p.Edge, p.Ink, p.Quiet, p.Accent, p.Good, p.Caution, p.Bad)
}
