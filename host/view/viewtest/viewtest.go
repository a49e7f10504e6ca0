// Package viewtest opens a real host for the surfaces' tests and benchmark: scripted models, a small corpus about
// tidal power, and a search engine on loopback that finds nothing.
package viewtest

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"codeberg.org/go-pdf/fpdf"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// Question is one that the corpus answers.
const Question = "How does tidal power work?"

// Patience bounds a wait that should end at once, even on a busy machine.
const Patience = time.Minute

//go:embed notes
var notes embed.FS

// Main is a TestMain: it serves the abilities, and keeps the tests out of the user's folders.
func Main(m *testing.M) {
	host.Boot()
	home, err := os.MkdirTemp("", "fieldnote-view")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "AppData", "LocalAppData"} {
		os.Setenv(name, home)
	}
	m.Run()
}

// A Host has a writer that repeats its evidence, and that can be made to wait.
type Host struct {
	*host.Host
	t    testing.TB
	mu   sync.Mutex
	gate chan struct{}
}

// Project fills a folder with the corpus and its settings. Its search engine answers until stop is called.
func Project(dir string) (stop func(), err error) {
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"results":[]}`) }))
	corpus, _ := fs.Sub(notes, "notes")
	if err := os.CopyFS(filepath.Join(dir, "notes"), corpus); err != nil {
		return engine.Close, err
	}
	settings := fmt.Sprintf("abilities:\n  corpus: {corpusPath: notes}\n  web: {providers: [searxng], searxng: %q, allowHosts: [127.0.0.1]}\n", engine.URL)
	return engine.Close, os.WriteFile(filepath.Join(dir, "harness.yml"), []byte(settings), 0o644)
}

// Open opens a host in a project of its own, until the test ends.
func Open(t testing.TB) *Host {
	t.Helper()
	project := t.TempDir()
	stop, err := Project(project)
	t.Cleanup(stop)
	must(t, err)
	return open(t, project)
}

// Reopen opens the project as a later process would, with other settings.
func (h *Host) Reopen(settings string) *Host {
	h.t.Helper()
	project := h.Config().Dir()
	must(h.t, os.WriteFile(filepath.Join(project, "harness.yml"), []byte(settings), 0o644))
	return open(h.t, project)
}

func open(t testing.TB, project string) *Host {
	t.Helper()
	h := &Host{t: t}
	var err error
	h.Host, err = host.Open(t.Context(), host.Options{Project: project, Model: scripted.New(model.Info{}, h.script), Reranker: scripted.Reranker{}, Dev: true})
	must(t, err)
	t.Cleanup(func() { must(t, h.Close(t.Context())) })
	return h
}

// Pause keeps the writer from writing sections until release is called. It still plans.
func (h *Host) Pause() (release func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	gate := make(chan struct{})
	h.gate = gate
	return sync.OnceFunc(func() { close(gate) })
}

var firstSentence = regexp.MustCompile(`(?m)^(\[E\d+\]) [^:\n]*: ([^.\n]*)\.`)

func (h *Host) script(ctx context.Context, turn scripted.Turn) (model.Reply, error) {
	if turn.Request.Schema != nil {
		return model.Reply{Text: `{"readings":[],"lines":[{"text":"Tidal barrages","source":"corpus"},` +
			`{"text":"Tidal stream turbines","source":"corpus"},{"text":"Estuary wildlife and tidal power","source":"any"}]}`}, nil
	}
	h.mu.Lock()
	gate := h.gate
	h.mu.Unlock()
	if gate != nil {
		select {
		case <-gate:
		case <-ctx.Done():
		}
	}
	var text strings.Builder
	for _, match := range firstSentence.FindAllStringSubmatch(turn.Last(), 3) {
		fmt.Fprintf(&text, "%s %s. ", match[2], match[1])
	}
	return model.Reply{Text: text.String()}, ctx.Err()
}

// Await returns the first state that satisfies a condition.
func (h *Host) Await(what string, satisfies func(view.State) bool) view.State {
	h.t.Helper()
	for deadline := time.After(Patience); ; {
		state := h.Hub().Snapshot()
		if satisfies(state) {
			return state
		}
		select {
		case <-h.Hub().After(state.Seq):
		case <-deadline:
			h.t.Fatalf("waited in vain for %s; the status is %q", what, state.Status())
		}
	}
}

// Offer puts a choice of download before the views, and gives the answer when it comes.
func (h *Host) Offer(question string) (large <-chan bool) {
	h.t.Helper()
	answer := make(chan bool, 1)
	go func() { answer <- h.Hub().Offer(h.t.Context(), question) }()
	h.Await("the offer", func(s view.State) bool { return s.Offer != "" })
	return answer
}

// Emit feeds events to the views as if a run had made them.
func (h *Host) Emit(events ...protocol.Event) {
	for _, e := range events {
		h.Hub().Emit(e)
	}
}

// Store puts a record in the library as if a run had settled it, and returns its id.
func (h *Host) Store(record protocol.Record) string {
	h.t.Helper()
	run, err := h.Library().Begin(protocol.Ask{Question: record.Question})
	must(h.t, err)
	record.Status, record.Shape, record.Depth = protocol.Settled, protocol.ShapeSurvey, protocol.Quick
	record, err = run.Settle(record.WithLists())
	must(h.t, err)
	h.Emit(protocol.Ended{Record: record})
	return record.ID
}

// Hostile is text that does harm wherever it is taken for markup or for a terminal's commands. Its addresses are under origin.
func Hostile(origin string) string {
	return strings.ReplaceAll(`"><script>window.harmed=1</script><img src="ORIGIN/img" onerror="window.harmed=1"><svg onload="window.harmed=1">`+
		`</textarea></template><a href="javascript:window.harmed=1">x</a> ![inline](ORIGIN/inline) ![ref][r] [r]: ORIGIN/ref`+
		"\x1b]52;c;aGFybQ==\a\x1b[2J\u009b2J harm", "ORIGIN", origin)
}

// Run is the events of a survey up to the middle of its Write moment, with text in every field that a model or a source fills.
func Run(brief, text string) []protocol.Event {
	lines, record := []protocol.Line{{Text: text, Source: text}, {Text: text}}, Record(text)
	return []protocol.Event{
		protocol.Told{Text: text},
		protocol.Started{Brief: brief, At: time.Now(), Ask: protocol.Ask{
			Question: text, Shape: protocol.ShapeSurvey, Depth: protocol.Quick, Review: true, Sources: []string{text, "web"}, Attachments: record.Attachments,
		}},
		protocol.Loading{What: text, Done: 1, Total: 2},
		protocol.Probed{Source: text, Holds: text, Titles: []string{text}},
		protocol.Questioned{Question: text, Readings: []string{text}},
		protocol.Outlined{Revision: 1, Lines: lines, Shape: protocol.ShapeSurvey},
		protocol.Accepted{Lines: lines, Shape: protocol.ShapeSurvey},
		protocol.Prompted{Name: text, Text: text},
		protocol.Working{Verb: text},
		protocol.Stepped{Step: record.Inquiries[0].Steps[0]},
		protocol.Wrote{Text: text, Thinking: true},
		protocol.Wrote{Text: text},
		protocol.Finished{Line: 1, Status: protocol.ClosedEarly, Reason: text, Sentences: record.Sentences, Evidence: record.Evidence},
	}
}

// Record has text in every field that a model or a source fills, and a citation that names nothing.
func Record(text string) protocol.Record {
	return protocol.Record{
		Question: text, Reading: text,
		Sentences:   []protocol.Sentence{{Text: text, Heading: text, Citations: []int{1, 2, 9}, Check: protocol.Unchecked, Support: text}},
		Evidence:    []protocol.Evidence{{N: 1, Source: text, Title: text, Quote: text, URI: "javascript:window.harmed=1"}, {N: 2, Title: text, Quote: text, URI: text}},
		Inquiries:   []protocol.Inquiry{{Line: text, Reason: text, Status: protocol.Settled, Steps: []protocol.Step{{Tool: text, Input: text, Error: text}}}},
		Marks:       []protocol.Mark{{Kind: protocol.MarkFailedSource, Text: text}},
		Attachments: []protocol.Attachment{{Name: text}},
	}
}

// PDF writes a document with a page for each text, encrypted if there is a password, and returns its path.
func PDF(t testing.TB, password string, texts ...string) string {
	t.Helper()
	pdf := fpdf.New("P", "mm", "A5", "")
	if password != "" {
		pdf.SetProtection(0, password, password)
	}
	pdf.SetFont("Times", "", 12)
	for _, text := range texts {
		pdf.AddPage()
		pdf.MultiCell(0, 6, text, "", "L", false)
	}
	var data bytes.Buffer
	must(t, pdf.Output(&data))
	path := filepath.Join(t.TempDir(), "survey.pdf")
	must(t, os.WriteFile(path, data.Bytes(), 0o644))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
