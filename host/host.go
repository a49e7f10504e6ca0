// Package host is fieldnote as a Go library. A Host owns the models, the abilities and the stores of one project.
//
//	func main() {
//		host.Boot()
//		h, err := host.Open(ctx, host.Options{Corpus: "notes"})
//		…
//		defer h.Close(ctx)
//		record, err := h.Ask(ctx, protocol.Ask{Question: "When did the bridge open?"})
//	}
package host

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"

	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/brief"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/fetch"
	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/host/model"
	_ "github.com/fieldnote-go/fieldnote/host/preflight" // speaks before a library can panic
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/provision"
	"github.com/fieldnote-go/fieldnote/host/rerank"
	"github.com/fieldnote-go/fieldnote/host/research"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/plugins/corpus"
	"github.com/fieldnote-go/fieldnote/plugins/documents"
	"github.com/fieldnote-go/fieldnote/plugins/web"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// Boot must be called first in main or TestMain. The built-in abilities, and scripts that a model wrote, are this same
// program started again, and in such a process Boot does not return. Any abilities given here are built in too.
func Boot(abilities ...*sdk.Ability) {
	harness.Boot(provision.Executable)
	ability.Boot(append(abilities, corpus.New(), documents.New(), web.New())...)
}

// Options say what a host opens. The zero value finds the project and uses its settings.
type Options struct {
	// Project, Profile and Corpus are as the flags --project, --models and --corpus.
	Project, Profile, Corpus string
	// Flags sets any other keys for this host alone, and Settings declares keys of your own.
	Flags    map[string]string
	Settings []config.Setting

	// Recipe adds tools, hooks and stages to every brief, or replaces a stage.
	Recipe research.Recipe
	// Model and Reranker take the place of the profile's. The caller closes them.
	Model    model.Model
	Reranker rerank.Reranker
	// Network replaces the resolver, the dialer or the proxy of the abilities' requests. In a test, by default, only localhost resolves.
	Network fetch.Options
	// NoModels promises that nothing will need the profile's models, so Open does not fetch their runtime.
	NoModels bool
	// Offer asks the user whether to make a large download or take the small profile. Without it, the large one is fetched.
	Offer func(question string) (large bool)
	// Approved is asked before each brief reads the project's prompts and scripts. Its error stops the brief.
	Approved func() error

	// Dev adds the events that the dev pane shows.
	Dev bool
	// Hub receives the events; set it to hear of the runtime's download, which Open waits for.
	Hub *view.Hub
	Log hclog.Logger
}

// A Host is safe for concurrent use. It runs one brief at a time.
type Host struct {
	options   Options
	config    *config.Config
	hub       *view.Hub
	library   *library.Library
	media     *media.Store
	abilities *ability.Supervisor
	fetcher   *fetch.Fetcher
	models    *models
	desk      *brief.Desk
}

// Open reads the project and gets the runtime ready, but loads no model and starts no ability.
//
// Where the runtime brings its own C library, the program starts again from the top inside Open, once.
// So open the host before you read input, listen or start other programs.
func Open(ctx context.Context, o Options) (*Host, error) {
	settings, err := loadConfig(o)
	if err != nil {
		return nil, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	h := &Host{options: o, config: settings, hub: o.Hub, library: library.Open(settings), media: media.New(filepath.Join(settings.Dir(), "media"))}
	if h.hub == nil {
		h.hub = new(view.Hub)
	}
	h.media.OnFree = h.forgetText
	h.fetcher = newFetcher(o.Network)
	h.abilities = ability.New(ability.Options{
		Project: settings.Dir(), StateDir: filepath.Join(cache, "fieldnote", "abilities"), Config: settings.Ability, Services: h.services(), Log: o.Log,
	})
	h.desk = &brief.Desk{Library: h.library, Media: h.media, Emit: h.hub.Emit, Complete: h.complete, Equip: h.equip, Stored: h.refreshMemory}
	if err := h.declareAbilities(); err != nil {
		return nil, err
	}
	if h.models, err = openModels(ctx, o, settings, h.hub.Emit); err != nil {
		return nil, err
	}
	_ = h.sweep(ctx) // what a killed host left undone; the next start tries again
	return h, nil
}

// Close stops a running brief, ends the abilities and frees the models. Unless ctx has ended, it first lets the last brief's trunk be saved.
func (h *Host) Close(ctx context.Context) error {
	h.desk.Close(ctx)
	defer h.fetcher.Close()
	return errors.Join(h.abilities.Close(), h.models.close(), h.media.Close())
}

// Hub is where views follow the events and read the folded state.
func (h *Host) Hub() *view.Hub { return h.hub }

// Config holds the settings.
func (h *Host) Config() *config.Config { return h.config }

// Library holds the settled briefs.
func (h *Host) Library() *library.Library { return h.library }

// Media holds the attachments: add a file there, and name what comes back in a [protocol.Ask].
func (h *Host) Media() *media.Store { return h.media }

// Abilities runs the sources.
func (h *Host) Abilities() *ability.Supervisor { return h.abilities }

// Ask writes a brief and returns its record. Finding nothing is a status, not an error. If ctx ends, the brief is stopped.
func (h *Host) Ask(ctx context.Context, ask protocol.Ask) (protocol.Record, error) {
	run, err := h.Start(ask)
	if err != nil {
		return protocol.Record{}, err
	}
	return run.Wait(ctx)
}

// Start begins a brief, which then runs by itself.
func (h *Host) Start(ask protocol.Ask) (*brief.Run, error) { return h.desk.Start(ask) }

// Resume finishes an interrupted brief, as Ask would have; without an id, the latest.
func (h *Host) Resume(ctx context.Context, id string) (protocol.Record, error) {
	run, err := h.desk.Resume(id, false)
	if err != nil {
		return protocol.Record{}, err
	}
	return run.Wait(ctx)
}
