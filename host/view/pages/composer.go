package pages

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/research"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/plugins/corpus"
	"github.com/fieldnote-go/fieldnote/plugins/documents"
	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
	"github.com/fieldnote-go/fieldnote/plugins/web"
)

// Privacy is what a surface says when it has switched the web off.
const Privacy = "The web is now off, as this question uses private text. Switch it on to use both."

// A Switch is a source's chip in the composer.
type Switch struct {
	protocol.Source
	Settings bool   // it has any
	Folder   string // that the corpus will read
}

// Label tells one day's corpus from another's.
func (s Switch) Label() string {
	if s.Folder == "" {
		return view.Title(s.Name)
	}
	return view.Title(s.Name) + ": " + filepath.Base(s.Folder)
}

// corpusFolder is the host's choice: a follow-up keeps its brief's folder, unless --corpus names another.
func corpusFolder(settings *config.Config, records []protocol.Record) string {
	set, _ := settings.Get(config.CorpusKey)
	for _, r := range slices.Backward(records) {
		if r.Corpus != "" && set.From != config.FromFlag {
			return r.Corpus
		}
	}
	return settings.String(config.CorpusKey)
}

// Documents is the source that reads attachments. It has no switch: it is on when there are any.
// A question names it when no switch is on, as one without sources would leave the choice to the host.
const Documents = documents.Name

// switches starts a follow-up from the sources last used, but never with an outbound one beside private text.
func switches(settings *config.Config, sources []protocol.Source, records []protocol.Record, groups []Group) []Switch {
	private := slices.ContainsFunc(records, func(r protocol.Record) bool { return r.Private })
	var all []Switch
	for _, source := range sources {
		if source.Name == Documents {
			continue
		}
		var folder string
		if source.Name == corpus.Name {
			if folder = corpusFolder(settings, records); folder != settings.String(config.CorpusKey) {
				source.Needs, source.Private = "", true
			}
		}
		if len(records) > 0 {
			used := slices.Contains(records[len(records)-1].Sources, source.Name)
			source.On = used && source.Needs == "" && (!source.Outbound || !private)
		}
		hasSettings := slices.ContainsFunc(groups, func(g Group) bool { return g.Name == source.Name })
		all = append(all, Switch{source, hasSettings, folder})
	}
	return all
}

// SwitchesID changes whenever the switches must start afresh. A web that the reader left on
// must not stay on when a corpus is set up, or when the question becomes a follow-up.
func (p Page) SwitchesID() string {
	id := p.Follow()
	for _, s := range p.Switches {
		id += fmt.Sprintf("-%s.%t.%t.%t", s.Name, s.On, s.Private, s.Needs == "")
	}
	return id
}

// CanAddLine reports whether an outline under review has room for another line.
func CanAddLine(run *view.Run) bool {
	return run.Reviewing() && len(run.Outline.Lines) < research.MostLines
}

// An Effort is a depth, with the time that it takes on this machine in each of protocol.Shapes.
// Until a first brief has been timed, those are empty.
type Effort struct {
	Depth   protocol.Depth
	Default bool
	Takes   []string
}

func efforts(h *host.Host) (all []Effort) {
	estimate := h.Estimates()
	for _, depth := range protocol.Depths {
		effort := Effort{Depth: depth, Default: h.Config().String("defaults.depth") == string(depth)}
		for _, shape := range protocol.Shapes {
			var takes string
			if d := estimate(shape, depth); d > 0 {
				takes = "about " + view.Duration(d)
			}
			effort.Takes = append(effort.Takes, takes)
		}
		all = append(all, effort)
	}
	return all
}

// Takes is how long a brief of this shape and depth takes on this machine.
func (k Kept) Takes(shape protocol.Shape, depth protocol.Depth) string {
	return k.Efforts[max(0, slices.Index(protocol.Depths, depth))].Takes[max(0, slices.Index(protocol.Shapes, shape))]
}

// A Suggestion is a question to try.
type Suggestion struct {
	Question string
	Shape    protocol.Shape
}

// suggest offers questions that the sources now on can answer, until the library shows that the reader has their own.
func suggest(settings *config.Config, switches []Switch, shelf Shelf) []Suggestion {
	const enough = 5
	on := func(name string) bool {
		return slices.ContainsFunc(switches, func(s Switch) bool { return s.Name == name && s.On })
	}
	switch {
	case len(shelf.Books()) >= enough:
	case on(corpus.Name):
		return aboutFiles(settings.String(config.CorpusKey))
	case on(web.Name):
		return []Suggestion{
			{"Why is the sky blue?", protocol.ShapeAsk},
			{"How do heat pumps compare with gas boilers in a cold climate?", protocol.ShapeSurvey},
			{"What caused the Bronze Age collapse?", protocol.ShapeInvestigate},
		}
	}
	return nil
}

func aboutFiles(folder string) (suggestions []Suggestion) {
	dir, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(64) // a sample will do, however large the folder
	slices.Sort(names)
	for _, name := range names {
		topic := strings.NewReplacer("-", " ", "_", " ").Replace(strings.TrimSuffix(name, filepath.Ext(name)))
		// A name with digits or dots in it is seldom a topic.
		if kind := filetype.ByName(name); kind == "" || filetype.IsImage(kind) || strings.ContainsAny(topic, ".0123456789") || strings.EqualFold(topic, "readme") {
			continue
		}
		if suggestions = append(suggestions, Suggestion{"What do my files say about " + topic + "?", protocol.ShapeAsk}); len(suggestions) == 3 {
			break
		}
	}
	return suggestions
}
