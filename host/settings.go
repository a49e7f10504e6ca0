package host

import (
	"maps"

	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/research"
)

const corpusKey = "abilities.corpus.corpusPath"

func loadConfig(o Options) (*config.Config, error) {
	flags := map[string]string{"model.profile": o.Profile, corpusKey: o.Corpus}
	maps.Copy(flags, o.Flags)
	return config.Load(config.Options{Project: o.Project, Flags: flags, Settings: o.Settings})
}

// declareAbilities adds the keys of the abilities that are installed now to the table of settings.
func (h *Host) declareAbilities() error {
	settings, err := h.abilities.Settings()
	if err != nil {
		return err
	}
	return h.config.DeclareAbilities(settings)
}

func (h *Host) researchSettings() research.Settings {
	c := h.config
	return research.Settings{
		Purpose: c.String("instructions.purpose"), Answers: c.String("instructions.answers"), Language: c.String("answer.language"),
		Rewrite: c.String("settle") == "rewrite", AttachmentShare: c.Float("attachments.context"),
		AllowPrivateQueries: c.Bool("abilities.web.allowPrivateQueries"),
		Scopes: map[string]string{
			"url_dedup": c.String("defaults.guards.url_dedup.scope"), "query_dedup": c.String("defaults.guards.query_dedup.scope"),
		},
	}
}
