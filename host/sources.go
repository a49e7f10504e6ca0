package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/fieldnote-go/fieldnote/host/brief"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/plugins/corpus"
	"github.com/fieldnote-go/fieldnote/plugins/documents"
)

// Sources lists the abilities, each with its switch as it stands for a new question without attachments.
func (h *Host) Sources() ([]protocol.Source, error) {
	sources, err := h.sources(h.config.String(config.CorpusKey))
	on := h.switchedOn(sources, h.config.Strings("defaults.sources"), false)
	for i, s := range sources {
		sources[i].On = slices.Contains(on, s.Name)
	}
	return sources, err
}

func (h *Host) sources(folder string) ([]protocol.Source, error) {
	infos, err := h.abilities.List()
	sources := make([]protocol.Source, len(infos))
	for i, info := range infos {
		sources[i] = protocol.Source{Name: info.Name, Description: info.Manifest.Description, Private: info.Private, Outbound: info.Outbound, Needs: info.Needs}
		if info.Name == corpus.Name && folder != "" {
			sources[i].Private = folder != h.library.Dir() || h.hasPrivateBriefs()
			if !h.config.IsSet(config.CorpusKey) {
				sources[i].Needs = ""
			}
			if folder == h.library.Dir() && h.library.Empty() {
				sources[i].Needs = "the library has no briefs to remember yet"
			}
		}
	}
	return sources, err
}

func (h *Host) hasPrivateBriefs() bool {
	listing, err := h.library.List()
	return err != nil || slices.ContainsFunc(listing.Briefs, func(b library.Summary) bool { return b.Private })
}

// switchedOn gives the sources among wanted, or among all, that are ready. Beside anything private, one
// that sends queries out stays off unless the user has named it in defaults.sources.
func (h *Host) switchedOn(sources []protocol.Source, wanted []string, private bool) []string {
	sources = slices.DeleteFunc(slices.Clone(sources), func(s protocol.Source) bool {
		asked := wanted == nil || slices.Contains(wanted, s.Name) || s.Name == corpus.Name && h.options.Corpus != ""
		return !asked || s.Needs != "" || s.Name == documents.Name
	})
	private = private || slices.ContainsFunc(sources, func(s protocol.Source) bool { return s.Private })
	var on []string
	for _, s := range sources {
		if !s.Outbound || !private || slices.Contains(h.config.Strings("defaults.sources"), s.Name) {
			on = append(on, s.Name)
		}
	}
	return on
}

// complete fills in a question's depth and sources. A follow-up keeps its brief's corpus and sources, but for the rule on private ones.
func (h *Host) complete(ask *protocol.Ask, earlier []protocol.Record) (brief.Setup, error) {
	ask.Question = norm.NFC.String(ask.Question)
	ask.Depth = cmp.Or(ask.Depth, protocol.Depth(h.config.String("defaults.depth")))
	setup := brief.Setup{Corpus: h.config.String(config.CorpusKey), Profile: h.config.String("model.profile")}
	wanted, private := h.config.Strings("defaults.sources"), len(ask.Attachments) > 0
	for _, e := range earlier {
		wanted, private = append([]string{}, e.Sources...), private || e.Private
		if h.options.Corpus == "" && e.Corpus != "" && h.usedBefore(e.Corpus) {
			setup.Corpus = e.Corpus
		}
	}
	sources, err := h.sources(setup.Corpus)
	if err != nil {
		return setup, err
	}
	if len(ask.Sources) == 0 {
		ask.Sources = h.switchedOn(sources, wanted, private)
	}
	if ask.Sources, err = named(sources, ask.Sources, ask.Attachments); err != nil {
		return setup, err
	}
	if !slices.Contains(ask.Sources, corpus.Name) {
		setup.Corpus = ""
	}
	return setup, nil
}

// named checks the names of sources, and has the documents ability on exactly when there are attachments.
func named(sources []protocol.Source, names []string, attachments []protocol.Attachment) ([]string, error) {
	var on, all []string
	for _, s := range sources {
		all = append(all, s.Name)
		switch {
		case s.Name == documents.Name:
			if len(attachments) > 0 {
				on = append(on, s.Name)
			}
		case !slices.Contains(names, s.Name):
		case s.Needs != "":
			return nil, fmt.Errorf("%w: the source %s is not ready: %s", brief.ErrInvalid, s.Name, s.Needs)
		default:
			on = append(on, s.Name)
		}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(all, name) }); i >= 0 {
		return nil, fmt.Errorf("%w: there is no source %q; choose from %s", brief.ErrInvalid, names[i], strings.Join(all, ", "))
	}
	return on, nil
}
