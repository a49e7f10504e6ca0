package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// The tests run the real host and the real corpus ability, over the notes in testdata and a scripted model.
func TestMain(m *testing.M) {
	host.Boot()
	os.Exit(inScratchHome(m))
}

func inScratchHome(m *testing.M) int {
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	if cache, err := os.UserCacheDir(); err == nil && os.Getenv("FIELDNOTE_MODELS") == "" {
		os.Setenv("FIELDNOTE_MODELS", filepath.Join(cache, "fieldnote", "models"))
	}
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "AppData", "LocalAppData"} {
		os.Setenv(name, home)
	}
	return m.Run()
}

const (
	whenOpened = "When did the Harbour Bridge open?"
	overview   = "Give me an overview of the Harbour Bridge"
)

// headings each have their own paragraph in the notes.
var headings = []string{"Steel arch", "Toll charges", "Grey paint", "Tram tracks", "Storm damage", "Lookout pylon"}

// A desk is a host under test, with all that it emitted.
type desk struct {
	*host.Host
	t       *testing.T
	model   *scripted.Model
	project string

	mu     sync.Mutex
	events []protocol.Event
}

type setup struct {
	info    model.Info
	script  scripted.Script // default: scholar
	options host.Options
}

func open(t *testing.T, s setup) *desk {
	t.Helper()
	if s.script == nil {
		s.script = scholar
	}
	d := &desk{t: t, model: scripted.New(s.info, s.script), project: s.options.Project}
	if d.project == "" {
		d.project = t.TempDir()
	}
	o := s.options
	o.Project, o.Model, o.Reranker = d.project, d.model, scripted.Reranker{}
	if o.Corpus == "" {
		o.Corpus = "testdata/notes"
	}
	var err error
	if d.Host, err = host.Open(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close(context.Background()) })
	return d
}

var shownEvidence = regexp.MustCompile(`\[(E\d+)\] [^:\n]*: ([^\n.]*)\.`)

// scholar plans the headings, makes no calls, and writes the first sentence of each piece of evidence that it is shown.
func scholar(_ context.Context, turn scripted.Turn) (model.Reply, error) {
	switch {
	case turn.Request.Schema != nil:
		return planOf(nil, headings...), nil
	case turn.Request.Calling != model.NoCalls:
		return model.Reply{Text: "Ready"}, nil
	}
	var read, draft strings.Builder
	for _, m := range turn.Messages {
		read.WriteString(m.Text + "\n")
	}
	for _, m := range shownEvidence.FindAllStringSubmatch(read.String(), 3) {
		fmt.Fprintf(&draft, "%s, it is said [%s]. ", m[2], m[1])
	}
	return model.Reply{Text: draft.String()}, nil
}

func planOf(readings []string, lines ...string) model.Reply {
	plan := map[string]any{"readings": readings}
	var list []protocol.Line
	for _, line := range lines {
		list = append(list, protocol.Line{Text: line, Source: "corpus"})
	}
	plan["lines"] = list
	text, _ := json.Marshal(plan)
	return model.Reply{Text: string(text)}
}

func call(name, arguments string) model.Reply {
	return model.Reply{Calls: []model.Call{{ID: "1", Name: name, Arguments: json.RawMessage(arguments)}}}
}

// writes reports whether the turn asks for the section on a line.
func writes(turn scripted.Turn, line string) bool {
	return strings.HasSuffix(turn.Last(), "Section: "+line)
}

// ask requires a brief, and waits until the host has finished with it.
func (d *desk) ask(ask protocol.Ask) protocol.Record {
	d.t.Helper()
	record, err := d.try(ask)
	if err != nil || record.Status != protocol.Settled {
		d.t.Fatalf("%q ended %s: %v\n%s", ask.Question, record.Status, err, record.Answer)
	}
	return record
}

func (d *desk) try(ask protocol.Ask) (protocol.Record, error) {
	return d.drive(ask, func(string, protocol.Event) {})
}

// drive runs a brief as a reader would, who reacts to each event.
func (d *desk) drive(ask protocol.Ask, react func(id string, e protocol.Event)) (protocol.Record, error) {
	_, sub := d.Hub().Subscribe()
	run, err := d.Start(ask)
	if err != nil {
		return protocol.Record{}, err
	}
	d.follow(sub, func(e protocol.Event) { react(run.ID(), e) })
	<-run.Idle()
	return run.Wait(d.t.Context())
}

func (d *desk) follow(sub *view.Subscription, react func(protocol.Event)) {
	for {
		update, err := sub.Next(d.t.Context())
		if err != nil {
			return
		}
		for _, entry := range update.Entries {
			d.mu.Lock()
			d.events = append(d.events, entry.Event)
			d.mu.Unlock()
			react(entry.Event)
			if _, ended := entry.Event.(protocol.Ended); ended {
				return
			}
		}
	}
}

func (d *desk) send(command protocol.Command) {
	d.t.Helper()
	if err := d.Send(d.t.Context(), command); err != nil {
		d.t.Error(err)
	}
}

func eventsOf[E protocol.Event](d *desk) (found []E) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range d.events {
		if e, ok := e.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func (d *desk) wantEmptyRoom() {
	d.t.Helper()
	if usage := d.model.Usage(); usage.Cells != 0 || usage.Branches != 0 {
		d.t.Errorf("the room still holds %d cells in %d branches", usage.Cells, usage.Branches)
	}
}

func (d *desk) wantNothingKept() {
	d.t.Helper()
	listing, _ := d.Library().List()
	interrupted, _ := d.Library().Interrupted()
	if len(listing.Briefs)+len(listing.Damaged)+len(interrupted) > 0 {
		d.t.Errorf("the library has %+v and %+v", listing, interrupted)
	}
}

// wantSound requires what every brief must be: cited throughout, quoted verbatim, and without a sentence twice.
func wantSound(t *testing.T, record protocol.Record) {
	t.Helper()
	seen := map[string]bool{}
	for _, s := range record.Sentences {
		if seen[s.Text] || len(s.Citations) == 0 && s.Block != protocol.Item {
			t.Errorf("%q is repeated or cites nothing", s.Text)
		}
		seen[s.Text] = true
		for _, n := range s.Citations {
			if n < 1 || n > len(record.Evidence) || record.Evidence[n-1].N != n {
				t.Fatalf("%q cites %d of %d", s.Text, n, len(record.Evidence))
			}
		}
	}
	for _, e := range record.Evidence {
		if source, err := os.ReadFile(filepath.Join("testdata/notes", filepath.Base(e.URI))); e.Source == "corpus" && (err != nil || !strings.Contains(string(source), e.Quote)) {
			t.Errorf("%q is not in %s", e.Quote, e.URI)
		}
	}
}

func headingsOf(record protocol.Record) (found []string) {
	for _, s := range record.Sentences {
		if s.Heading != "" {
			found = append(found, s.Heading)
		}
	}
	return found
}

func hasMark(record protocol.Record, kind protocol.MarkKind, text string) bool {
	for _, m := range record.Marks {
		if m.Kind == kind && strings.Contains(m.Text, text) {
			return true
		}
	}
	return false
}

func tool(name, description string, run func(context.Context, json.RawMessage) (agent.Result, error)) agent.Tool {
	return agent.Tool{Name: name, Description: description, Schema: json.RawMessage(`{"type":"object"}`), Run: run}
}
