package web

import (
	"bytes"
	"fmt"
	"html/template"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

// gather is how long a frame waits for more of a run's events. Each frame costs the browser a few milliseconds,
// which on a small machine are taken from the model, and a token should show within a tenth of a second.
const gather = 75 * time.Millisecond

// A part is a piece of the page that is sent as a whole whenever its data changes.
type part struct {
	slot, id, template string
	data               any
}

// A frame is what the page's script needs to bring itself up to date; host.js describes the fields.
type frame struct {
	Seq   uint64                   `json:"seq"`
	Shell *shell                   `json:"shell,omitempty"`
	HTML  map[string]template.HTML `json:"html"`
}

// A shell is what holds the parts. It is sent only when it changes, so most frames touch nothing but a draft.
type shell struct {
	Title string              `json:"title"`
	Facts map[string]string   `json:"facts"`
	Order map[string][]string `json:"order"`
}

// Slot is a slot's parts, for the first drawing of the page.
func (f frame) Slot(name string) template.HTML {
	var b strings.Builder
	for _, id := range f.Shell.Order[name] {
		b.WriteString(string(f.HTML[id]))
	}
	return template.HTML(b.String())
}

// A painter makes one tab's frames, and remembers what that tab has.
type painter struct {
	server *Server
	shell  *shell
	has    map[string]any
	dev    []part
	devAt  time.Time
}

func (p *painter) paint(page pages.Page, now time.Time) (frame, error) {
	f := frame{Seq: page.Seq, HTML: map[string]template.HTML{}}
	s := &shell{Title: page.Look.Name, Order: map[string][]string{}}
	s.Facts = map[string]string{"moment": moment(page), "follow": page.Follow(), "prompt": page.Prompt()}
	if question := page.Question(); question != "" {
		s.Title = question + " · " + s.Title
	}
	if p.server.options.Dev && now.Sub(p.devAt) >= gaugeEvery/2 {
		p.dev, p.devAt = devParts(page.Run, p.server.gauges.read(), now), now
	}
	has := map[string]any{}
	for _, part := range append(parts(page, now), p.dev...) {
		s.Order[part.slot] = append(s.Order[part.slot], part.id)
		has[part.id] = part.data
		// Finished text shares its memory from frame to frame, which DeepEqual sees without reading it.
		if old, ok := p.has[part.id]; ok && reflect.DeepEqual(old, part.data) {
			continue
		}
		var b bytes.Buffer
		if err := p.server.templates.ExecuteTemplate(&b, part.template, part.data); err != nil {
			return f, err
		}
		f.HTML[part.id] = template.HTML(fmt.Sprintf(`<div id="%s" class="%s">%s</div>`, template.HTMLEscapeString(part.id), part.template, &b))
	}
	if p.has = has; !reflect.DeepEqual(p.shell, s) {
		f.Shell, p.shell = s, s
	}
	return f, nil
}

func moment(page pages.Page) string {
	switch {
	case page.Brief == "":
		return "ask"
	case page.Running != nil:
		return string(page.Running.Moment)
	}
	return "read"
}

// page is the whole page, readable before its script has run.
func (s *Server) page(w http.ResponseWriter, r *http.Request) error {
	page := pages.NewReader(s.host).Page(r.PathValue("id"))
	f, err := (&painter{server: s}).paint(page, time.Now())
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if page.Brief != "" && page.Question() == "" {
		w.WriteHeader(http.StatusNotFound)
	}
	return s.templates.ExecuteTemplate(w, "page", struct {
		frame
		Name, Token string
		Dev, Window bool
	}{f, page.Look.Name, s.guard.token, s.options.Dev, s.options.Window != nil})
}

// search is the shelf of a query's matches. It is apart from the frames, which must not wait for the reranker.
func (s *Server) search(w http.ResponseWriter, r *http.Request) error {
	found := pages.Search(r.Context(), s.host, r.URL.Query().Get("q"))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	return s.templates.ExecuteTemplate(w, "shelf", fields{"Shelf": found})
}

// frames keeps a tab up to date. A tab that reads slowly only skips frames.
func (s *Server) frames(w http.ResponseWriter, r *http.Request) error {
	reader, painter := pages.NewReader(s.host), painter{server: s}
	brief := r.URL.Query().Get("brief")
	var sent uint64
	for {
		page := reader.Page(brief)
		f, err := painter.paint(page, time.Now())
		if err != nil {
			return err
		}
		if changed := f.Seq != sent || len(f.HTML) > 0; changed && !send(w, "message", f) {
			return nil
		}
		sent = f.Seq
		run := page.Live()
		var tick <-chan time.Time
		if run != nil || s.options.Dev {
			tick = time.After(time.Second) // for the clock, countdowns and charts
		}
		select {
		case <-s.host.Hub().After(page.Seq):
		case <-tick:
		case <-r.Context().Done():
			return nil
		}
		if page.Loading != nil || run != nil && !run.Waiting() { // otherwise the event answers the reader
			s.gatherSince(page.State)
		}
	}
}

// gatherSince waits up to four times as long where there are only new verbs and steps, or progress, to show.
func (s *Server) gatherSince(drawn view.State) {
	for range 4 {
		time.Sleep(gather)
		now := s.host.Hub().Snapshot()
		if now.Status() != drawn.Status() || now.Run != nil && (drawn.Run == nil || now.Run.Tokens != drawn.Run.Tokens) {
			return
		}
	}
}
