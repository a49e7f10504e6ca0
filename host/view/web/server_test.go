package web

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/viewtest"
)

func TestMain(m *testing.M) { viewtest.Main(m) }

type fixture struct {
	*viewtest.Host
	t      *testing.T
	server *Server
	origin string
}

func serve(t *testing.T, o Options) *fixture {
	t.Helper()
	h := viewtest.Open(t)
	server, err := Listen(h.Host, o)
	if err != nil {
		t.Fatal(err)
	}
	go server.Serve(t.Context()) //nolint:errcheck // a failure fails every request
	return &fixture{h, t, server, "http://" + server.listener.Addr().String()}
}

// open sends a script's request. Headers come in pairs, and an empty value removes one.
func (f *fixture) open(ctx context.Context, method, path, body string, headers ...string) *http.Response {
	f.t.Helper()
	r, _ := http.NewRequestWithContext(ctx, method, f.origin+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+f.server.guard.token)
	r.Header.Set("Origin", f.origin)
	for pair := range slices.Chunk(headers, 2) {
		if r.Header.Set(pair[0], pair[1]); pair[1] == "" {
			r.Header.Del(pair[0])
		}
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		f.t.Fatal(err)
	}
	return response
}

func (f *fixture) status(method, path, body string, headers ...string) int {
	f.t.Helper()
	response := f.open(f.t.Context(), method, path, body, headers...)
	response.Body.Close()
	return response.StatusCode
}

func (f *fixture) text(method, path, body string) string {
	f.t.Helper()
	response := f.open(f.t.Context(), method, path, body)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		f.t.Fatalf("%s %s: %s: %s", method, path, response.Status, text)
	}
	return string(text)
}

// everyRoute also gives a path that is none, as a refusal must not tell which exist.
func (f *fixture) everyRoute(visit func(method, path string)) {
	for pattern := range f.server.table() {
		method, path, _ := strings.Cut(strings.TrimSuffix(pattern, "{$}"), " ")
		visit(method, regexp.MustCompile(`\{.*?\}`).ReplaceAllString(path, "stop"))
	}
	visit("GET", "/nowhere")
}

// dialogs stands in for the window's.
type dialogs struct{ open, save string }

func (d dialogs) ChooseFiles() ([]string, error)    { return []string{d.open}, nil }
func (d dialogs) ChooseSave(string) (string, error) { return d.save, nil }

func TestPromise16TheServerBindsLoopbackAndChecksHost(t *testing.T) {
	for _, addr := range []string{"", ":0"} {
		f := serve(t, Options{Addr: addr, Window: dialogs{}})
		if !f.server.Loopback() || !strings.HasPrefix(f.origin, "http://127.0.0.1:") {
			t.Errorf("address %q is bound to %s", addr, f.origin)
		}
		port := strings.TrimPrefix(f.origin, "http://127.0.0.1")
		f.everyRoute(func(method, path string) {
			for _, name := range []string{"rebound.example", "localhost.example", "127.0.0.1.example", "192.0.2.1"} {
				if got := f.status(method, path, "{}", "Host", name+port, "Origin", "http://"+name+port); got != http.StatusForbidden {
					t.Errorf("%s %s as %s: %d", method, path, name, got)
				}
			}
		})
		if got := f.status("GET", "/", "", "Host", "localhost"+port, "Origin", ""); got != http.StatusOK {
			t.Errorf("as localhost: %d", got)
		}
	}
}

func TestPromise17EveryRouteNeedsTheTokenAndOurOrigin(t *testing.T) {
	f := serve(t, Options{Window: dialogs{}})
	f.everyRoute(func(method, path string) {
		for _, wrong := range []string{"", "Bearer ", "Bearer " + f.server.guard.token[1:]} {
			for _, path := range []string{path, "/static/.." + path} {
				got := f.status(method, path+"?token=", "{}", "Authorization", wrong, "Accept", "text/html")
				if got != http.StatusUnauthorized && !strings.HasSuffix(path, "/static/stop") {
					t.Errorf("%s %s with authorization %q: %d", method, path, wrong, got)
				}
			}
		}
		for _, origin := range []string{"http://foreign.example", "null", "http://127.0.0.1:1"} {
			if got := f.status(method, path, "{}", "Origin", origin); got != http.StatusForbidden {
				t.Errorf("%s %s from %s: %d", method, path, origin, got)
			}
		}
		// This is an image or a script on a page of another port, or for a command, no page at all.
		if got := f.status(method, path, "{}", "Origin", "", "Sec-Fetch-Site", "same-site", "Sec-Fetch-Mode", "no-cors"); got != http.StatusForbidden {
			t.Errorf("%s %s without an origin: %d", method, path, got)
		}
	})

	once := strings.TrimPrefix(f.server.OneTimeURL(), f.origin)
	for _, path := range []string{strings.TrimPrefix(f.server.URL(), f.origin), once} {
		response := f.open(t.Context(), "GET", path, "", "Authorization", "")
		response.Body.Close()
		cookie := response.Cookies()[0]
		if got := f.status("POST", "/api/commands/stop", "{}", "Authorization", "", "Cookie", cookie.Name+"="+cookie.Value); got != http.StatusOK || !cookie.HttpOnly {
			t.Errorf("with the cookie %v from %s: %d", cookie, path, got)
		}
	}
	if got := f.status("GET", once, "", "Authorization", ""); got != http.StatusUnauthorized {
		t.Errorf("a one-time address, again: %d", got)
	}
}

func TestABrowserIsGivenNoCookie(t *testing.T) {
	f := serve(t, Options{})
	for _, header := range [][2]string{{"User-Agent", "Mozilla/5.0"}, {"Sec-Fetch-Site", "none"}} {
		response := f.open(t.Context(), "GET", strings.TrimPrefix(f.server.URL(), f.origin), "", "Authorization", "", header[0], header[1])
		response.Body.Close()
		if response.StatusCode != http.StatusOK || len(response.Cookies()) > 0 {
			t.Errorf("with %v: %s, %v", header, response.Status, response.Cookies())
		}
	}
}

func TestPromise18NoViewCanNameAProgramOrAFile(t *testing.T) {
	f := serve(t, Options{})
	for _, command := range protocol.Commands {
		if got := f.status("POST", "/api/commands/"+command.CommandName(), `{"program":"./marker"}`); got != http.StatusBadRequest {
			t.Errorf("%s with an unknown field: %d", command.CommandName(), got)
		}
	}
	for _, c := range [][2]string{
		{"run", `{}`},
		{"stop", `{} {}`},
		{"ask", `{"question":"tides","sources":["./marker"]}`},
		{"ask", `{"question":"tides","attachments":[{"path":"./marker"}]}`},
		{"set_setting", `{"key":"abilities.web.command","value":"./marker"}`},
		{"set_setting", `{"key":"model.llm.path","value":"./marker"}`},
		{"set_setting", `{"key":"model.reranker.path","value":"./marker"}`},
		{"set_setting", `{"key":"model.llm.api_key_env","value":"HOME"}`},
	} {
		if got := f.status("POST", "/api/commands/"+c[0], c[1]); got/100 != 4 {
			t.Errorf("%s %s: %d", c[0], c[1], got)
		}
	}
	if seq := f.Hub().Snapshot().Seq; seq != 0 {
		t.Errorf("refused commands caused %d events", seq)
	}
	cited := f.server.pictureURL(protocol.Evidence{URI: "file:///cited.pdf", Page: 1})
	if got := f.status("GET", strings.Replace(cited, "cited.pdf", "other.pdf", 1), ""); got != http.StatusNotFound {
		t.Errorf("a page of a file that nothing cites: %d", got)
	}
}

// wantInert fails if a page has an element or an attribute that the hostile text put there.
func wantInert(t *testing.T, page string) {
	t.Helper()
	root, _ := html.Parse(strings.NewReader(page))
	shown := false
	for n := range root.Descendants() {
		shown = shown || n.Type == html.TextNode && strings.Contains(n.Data, "<script>window.harmed")
		if n.Data == "script" && n.FirstChild != nil {
			t.Errorf("an inline script: %s", n.FirstChild.Data)
		}
		for _, a := range n.Attr {
			loads := a.Key == "src" || a.Key == "href"
			if strings.HasPrefix(a.Key, "on") || loads && !regexp.MustCompile(`^(#|/($|\w))`).MatchString(a.Val) {
				t.Errorf("<%s %s=%q>", n.Data, a.Key, a.Val)
			}
		}
	}
	if !shown {
		t.Error("the text itself is not shown")
	}
}

func TestPromise19ModelAndSourceTextIsInertOnThePage(t *testing.T) {
	f := serve(t, Options{Dev: true})
	hostile := viewtest.Hostile("http://127.0.0.1:1")
	wantInert(t, f.text("GET", "/brief/"+f.Store(viewtest.Record(hostile)), ""))
	for _, event := range viewtest.Run("live", hostile) {
		if f.Emit(event); f.Hub().Snapshot().Live() != nil {
			wantInert(t, f.text("GET", "/brief/live", ""))
		}
		wantInert(t, f.text("GET", "/", ""))
	}
	response := f.open(t.Context(), "GET", "/", "")
	response.Body.Close()
	csp := response.Header.Get("Content-Security-Policy")
	if !strings.HasPrefix(csp, "default-src 'none'; script-src 'self';") || regexp.MustCompile(`unsafe|\*|https?:|data:`).MatchString(csp) {
		t.Errorf("the policy is %q", csp)
	}
}

func TestAScriptAsksAndFollowsTheEvents(t *testing.T) {
	f := serve(t, Options{})
	stream := f.open(t.Context(), "GET", "/api/events", "")
	defer stream.Body.Close()
	release := f.Pause()
	ask := `{"question":"` + viewtest.Question + `"}`
	var started struct{ Brief string }
	_ = json.Unmarshal([]byte(f.text("POST", "/api/commands/ask", ask)), &started)
	if got := f.status("POST", "/api/commands/ask", ask); got != http.StatusConflict {
		t.Errorf("a second question: %d", got)
	}
	release()

	var names []string
	lines := bufio.NewScanner(stream.Body)
	for lines.Buffer(nil, 1<<20); !slices.Contains(names, "ended") && lines.Scan(); {
		if name, ok := strings.CutPrefix(lines.Text(), "event: "); ok {
			names = append(names, name)
		}
	}
	if names[0] != "snapshot" || names[1] != "started" || !slices.Contains(names, "wrote") {
		t.Errorf("the events were %v", names)
	}
	for path, want := range map[string]string{
		"/api/briefs/" + started.Brief:           `"status":"settled"`,
		"/api/briefs":                            started.Brief,
		"/api/state":                             `"moment":"settle"`,
		"/api/sources":                           `"name":"corpus"`,
		"/brief/" + started.Brief:                `class="chip"`,
		"/brief/" + started.Brief + "/export/md": "# " + viewtest.Question,
		"/search?q=" + url.QueryEscape("tidal"):  started.Brief,
	} {
		if got := f.text("GET", path, ""); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s:\n%s", path, want, got)
		}
	}
	f.text("POST", "/api/commands/delete", `{"brief":"`+started.Brief+`"}`)
	if got := f.status("GET", "/brief/"+started.Brief, ""); got != http.StatusNotFound {
		t.Errorf("a deleted brief: %d", got)
	}
}

func TestOpeningABriefOnlyMovesTheView(t *testing.T) {
	f := serve(t, Options{})
	old := f.Store(viewtest.Record("An earlier brief"))
	f.text("POST", "/api/commands/ask", `{"question":"`+viewtest.Question+`","shape":"survey","review":true}`)
	before := f.Await("the outline", func(s view.State) bool { return s.Run.Reviewing() })
	page := f.text("GET", "/brief/"+old, "")
	if after := f.Hub().Snapshot().Live(); after == nil || after.Brief != before.Run.Brief || !after.Reviewing() {
		t.Errorf("the run became %+v", after)
	}
	if strings.Contains(page, "Tidal barrages") || !strings.Contains(page, `data-action="running"`) {
		t.Error("the page should be the earlier brief's, with only a way back to the running one")
	}
}

func TestFinishedTextIsNotSentAgain(t *testing.T) {
	f := serve(t, Options{})
	f.Emit(append(viewtest.Run("live", "words"), protocol.Held{Held: true})...) // held, so that no clock runs
	stream := f.open(t.Context(), "GET", "/frames?brief=live", "")
	defer stream.Body.Close()
	lines := bufio.NewScanner(stream.Body)
	lines.Buffer(nil, 1<<20)
	next := func() (got frame) {
		for lines.Scan() && json.Unmarshal([]byte(strings.TrimPrefix(lines.Text(), "data: ")), &got) != nil {
		}
		return got
	}
	if first := next(); first.HTML["section-1-text"] == "" {
		t.Fatalf("the first frame lacks the finished section: %v", first.Shell)
	}
	f.Emit(protocol.Wrote{Text: " and more"})
	if second := next(); second.Shell != nil || len(second.HTML) != 1 || !strings.Contains(string(second.HTML["draft-0"]), "words and more") {
		t.Errorf("a token should send its own draft and nothing else: %v", second.HTML)
	}
}

func TestASecretIsNeverShown(t *testing.T) {
	f := serve(t, Options{})
	for _, setting := range f.Config().Settings() {
		if setting.Secret {
			f.text("POST", "/api/commands/set_setting", `{"key":"`+setting.Key+`","value":"canary"}`)
		}
	}
	if all := f.text("GET", "/", "") + f.text("GET", "/api/state", ""); strings.Contains(all, "canary") || !strings.Contains(all, "Set, and never shown") {
		t.Error("a secret should show as set, and no more")
	}
}

func TestTheWindowsDialogsChooseThePaths(t *testing.T) {
	chosen := dialogs{viewtest.PDF(t, "", "A page."), t.TempDir() + "/brief.md"}
	f := serve(t, Options{Window: chosen})
	if got := f.text("POST", "/window/attach", ""); !strings.Contains(got, `"name":"survey.pdf"`) {
		t.Errorf("attached %s", got)
	}
	f.text("POST", "/window/brief/"+f.Store(viewtest.Record("Tides"))+"/export/md", "")
	if saved, _ := os.ReadFile(chosen.save); !strings.HasPrefix(string(saved), "# Tides") {
		t.Errorf("saved %q", saved)
	}
	if got := f.status("POST", "/window/open?url="+url.QueryEscape("file://"+chosen.save), ""); got != http.StatusBadRequest {
		t.Errorf("opening a file as a link: %d", got)
	}
}

func FuzzDecodeCommand(f *testing.F) {
	f.Add("ask", `{"question":"a","sources":["b"]}`)
	f.Add("hold", `null`)
	f.Fuzz(func(t *testing.T, name, body string) {
		if command, err := decodeCommand(name, strings.NewReader(body)); err == nil && (command.CommandName() != name || !json.Valid([]byte(body))) {
			t.Errorf("%s %q gave %#v", name, body, command)
		}
	})
}
