// Package pages is what the interactive surfaces share beyond the fold: it sets the folded state beside what the host
// keeps on disk, and passes on the commands that a view may send.
package pages

import (
	"errors"
	"slices"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// A Page is all that a surface shows at one instant.
type Page struct {
	view.State
	Kept
	// Running is the run of the page's own brief. Unkept is its end, if that left nothing in the library.
	Running *view.Run
	Unkept  *protocol.Record
}

// Kept is the part of a page that is read from the library and the settings.
type Kept struct {
	// Brief is the id being viewed, or empty at the Ask moment.
	Brief string
	// Records holds the brief and its follow-ups.
	Records     []protocol.Record
	Interrupted *library.Begun
	// Problem says why the brief, or a part of it, cannot be shown.
	Problem string

	Look        view.Look
	Shelf       Shelf
	Switches    []Switch
	Efforts     []Effort
	Suggestions []Suggestion
	Settings    []Group
}

// A Reader makes pages for one view. It reads the disk again only when the state says that something has changed.
type Reader struct {
	host *host.Host
	kept Kept
	read *version
}

type version struct {
	brief             string
	library, settings int
	live              string
	loaded            bool
}

// NewReader returns a reader for one goroutine.
func NewReader(h *host.Host) *Reader { return &Reader{host: h} }

// Page is the page of a brief. It changes nothing in the host.
func (r *Reader) Page(brief string) Page {
	state := r.host.Hub().Snapshot()
	now := version{brief: brief, library: state.Library, settings: state.Settings, loaded: state.Loaded != nil}
	if live := state.Live(); live != nil {
		now.live = live.Brief
	}
	if r.read == nil || *r.read != now {
		r.kept, r.read = r.load(state, brief), &now
	}
	page := Page{State: state, Kept: r.kept}
	run := state.Run
	if run == nil || run.Brief != brief {
		return page
	}
	// The library has a record a moment before the run's end is heard.
	stored := slices.IndexFunc(page.Records, func(r protocol.Record) bool { return r.Exchange >= run.Exchange })
	switch {
	case run.Record == nil && stored >= 0:
		page.Running, page.Records = run, page.Records[:stored]
	case run.Record == nil:
		page.Running = run
	case stored < 0 && !run.Record.Status.Kept():
		page.Unkept = run.Record
	}
	if len(page.Records) == 0 && (page.Running != nil || page.Unkept != nil) {
		page.Problem = ""
	}
	return page
}

func (r *Reader) load(state view.State, brief string) Kept {
	h := r.host
	interrupted, err := h.Library().Interrupted()
	sources, sourcesErr := h.Sources()
	kept := Kept{
		Brief:    brief,
		Look:     Look(h),
		Shelf:    shelve(h.Library(), state.Live(), interrupted),
		Efforts:  efforts(h),
		Settings: settings(h.Config()),
	}
	if err != nil {
		kept.Shelf.Problem = err.Error()
	}
	if sourcesErr != nil {
		kept.Problem = sourcesErr.Error()
	}
	if at := slices.IndexFunc(interrupted, func(b library.Begun) bool { return b.ID == brief }); at >= 0 {
		kept.Interrupted = &interrupted[at]
	}
	if brief != "" {
		kept.open(h.Library())
	}
	kept.Switches = switches(h.Config(), sources, kept.Records, kept.Settings)
	if brief == "" {
		kept.Suggestions = suggest(h.Config(), kept.Switches, kept.Shelf)
	}
	return kept
}

func (k *Kept) open(l *library.Library) {
	brief, err := l.Load(k.Brief)
	switch {
	case errors.Is(err, library.ErrNotFound) && k.Interrupted != nil:
	case errors.Is(err, library.ErrNotFound):
		k.Problem = "The library has no such brief. It may have been deleted."
	case err != nil:
		k.Problem = err.Error()
	default:
		k.Records = brief.Records()
		if len(brief.Damaged) > 0 {
			k.Problem = brief.Damaged[0].Error()
		}
	}
}

// Look is the name and colours that the settings give.
func Look(h *host.Host) view.Look {
	return view.NewLook(h.Config().String("name"), view.Colour(h.Config().String("accent")))
}

// Follow is the brief that a question asked here continues, or empty if it starts a new one.
func (p Page) Follow() string {
	if len(p.Records) == 0 {
		return ""
	}
	return p.Brief
}

// Prompt is the composer's invitation.
func (p Page) Prompt() string {
	switch {
	case p.Brief == "":
		return "Ask a question"
	case p.Follow() != "":
		return "Ask a follow-up"
	}
	return "Ask a new question"
}

// Question is the page's title, or empty if it has none.
func (p Page) Question() string {
	switch {
	case len(p.Records) > 0:
		return p.Records[0].Question
	case p.Running != nil:
		return p.Running.Ask.Question
	case p.Unkept != nil:
		return p.Unkept.Question
	case p.Interrupted != nil:
		return p.Interrupted.Ask.Question
	}
	return ""
}
