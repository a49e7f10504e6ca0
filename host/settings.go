package host

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
	"github.com/fieldnote-go/fieldnote/host/provision"
	"github.com/fieldnote-go/fieldnote/host/rerank"
	"github.com/fieldnote-go/fieldnote/host/research"
)

func loadConfig(o Options) (*config.Config, error) {
	flags := map[string]string{"model.profile": o.Profile, config.CorpusKey: o.Corpus}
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

func remoteOptions(c *config.Config) openai.Options {
	return openai.Options{
		Provider: c.String("model.llm.provider"), BaseURL: c.String("model.llm.base_url"), Name: c.String("model.llm.name"),
		KeyVariable: c.String("model.llm.api_key_env"), Context: chosen(c, "model.llm.context"),
	}
}

// ProvisionOptions reads the settings that choose the models.
func ProvisionOptions(c *config.Config) provision.Options {
	const test = "model.reranker.instruction.smokeTest."
	return provision.Options{
		Profile: c.String("model.profile"), Dir: filepath.Join(c.Dir(), "models"), Context: c.Int("model.llm.context"),
		LLM:            provision.Choice{Path: c.String("model.llm.path"), ID: c.String("model.llm.id")},
		Vision:         provision.Choice{Path: c.String("model.vision.path")},
		Reranker:       provision.Choice{Path: c.String("model.reranker.path"), ID: c.String("model.reranker.id")},
		ImageMinTokens: chosen(c, "model.vision.imageMinTokens"), ImageMaxTokens: chosen(c, "model.vision.imageMaxTokens"),
		Instruction: c.String("model.reranker.instruction.text"),
		SmokeTest: rerank.SmokeTest{
			Query: c.String(test + "query"), Matching: c.String(test + "matching"), NonMatching: c.String(test + "nonMatching"), MinGap: c.Float(test + "minGap"),
		},
	}
}

// chosen is 0 for a key left unset, so that the limit can suit the model, the device or the server.
func chosen(c *config.Config, key string) int {
	if !c.IsSet(key) {
		return 0
	}
	return c.Int(key)
}

// keyVariables names the variable that holds the remote writer's key, if there is one.
func (h *Host) keyVariables() []string {
	remote, err := remoteOptions(h.config).Resolve()
	if !h.config.RemoteWriter() || err != nil {
		return nil
	}
	return []string{remote.KeyVariable}
}

// ModelFlags gives the Options.Flags that make a profile or a model id the host's own writer, so that agents and briefs share it.
func ModelFlags(name string) map[string]string {
	if name == "auto" || slices.ContainsFunc(provision.Profiles, func(p provision.Profile) bool { return p.Name == name }) {
		return map[string]string{"model.profile": name}
	}
	return map[string]string{"model.llm.id": name}
}
