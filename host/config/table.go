package config

import (
	"errors"
	"net/url"
	"regexp"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// CorpusKey is the corpus ability's folder, which --corpus sets.
const CorpusKey = "abilities.corpus.corpusPath"

// table is every setting of the host itself. Abilities and embedders add theirs.
func table() []Setting {
	return []Setting{
		{Key: "name", Type: Text, Default: "fieldnote", Description: "The name that every surface shows."},
		{Key: "accent", Type: Text, Check: shaped(`^#[0-9a-fA-F]{6}$`, `a colour in quotes, such as "#2f5d8a"`),
			Description: "The surfaces' accent colour, as `\"#rrggbb\"`."},

		{Key: "model.profile", Type: Text, Default: "auto", Applies: BootOnly,
			Choices:     []string{"auto", "starter", "starter-vision", "standard", "large"},
			Description: "Which models to use. `auto` takes the best that is on disk."},
		{Key: "model.llm.id", Type: Text, Applies: BootOnly, Description: "A writer from the catalogue, in place of the profile's."},
		{Key: "model.llm.path", Type: Path, Applies: BootOnly, Approve: true, Description: "A GGUF file of your own, as the writer."},
		{Key: "model.llm.context", Type: Int, Default: 32768, Applies: BootOnly, Check: atLeast(256),
			Description: "The room, in cells. The model's own limit applies if that is less."},
		{Key: "model.llm.provider", Type: Text, Applies: BootOnly, Approve: true, Description: "The kind of remote server that writes, in place of a local model."},
		{Key: "model.llm.base_url", Type: Text, Applies: BootOnly, Approve: true, Check: address,
			Description: "The remote server's address. Questions and evidence are sent there."},
		{Key: "model.llm.name", Type: Text, Applies: BootOnly, Description: "The model's name on the remote server."},
		{Key: "model.llm.api_key_env", Type: Text, Applies: BootOnly, Approve: true, Check: variableName,
			Description: "The name of the environment variable that holds the remote server's key."},
		{Key: "model.vision.path", Type: Path, Applies: BootOnly, Approve: true, Description: "A GGUF projector of your own, for a writer that can see."},
		{Key: "model.vision.imageMinTokens", Type: Int, Default: 64, Applies: BootOnly, Check: atLeast(1), Description: "The fewest cells that an image takes."},
		{Key: "model.vision.imageMaxTokens", Type: Int, Applies: BootOnly, Check: atLeast(1),
			Description: "The most cells that an image takes. Unset, 1024, or 64 for `starter-vision` on a CPU."},
		{Key: "model.reranker.id", Type: Text, Applies: BootOnly, Description: "A reranker from the catalogue, in place of the profile's."},
		{Key: "model.reranker.path", Type: Path, Applies: BootOnly, Approve: true, Description: "A GGUF file of your own, as the reranker."},
		{Key: "model.reranker.instruction.text", Type: Text, Applies: BootOnly,
			Description: "What counts as relevant. Setting it makes a reranker that takes instructions the judge."},
		{Key: "model.reranker.instruction.smokeTest.query", Type: Text, Applies: BootOnly, Description: "A query that tries the instruction at boot."},
		{Key: "model.reranker.instruction.smokeTest.matching", Type: Text, Applies: BootOnly, Description: "A passage that must score high for that query."},
		{Key: "model.reranker.instruction.smokeTest.nonMatching", Type: Text, Applies: BootOnly, Description: "A passage that must score low for it."},
		{Key: "model.reranker.instruction.smokeTest.minGap", Type: Number, Default: 2.0, Applies: BootOnly, Check: atLeast(0),
			Description: "The least difference between the two scores. A smaller one refuses the boot."},

		{Key: "instructions.purpose", Type: Text, Description: "What the research is for. It reaches every stage."},
		{Key: "instructions.answers", Type: Text, Description: "How answers should read. It reaches only the stages that write for the reader."},
		{Key: "answer.language", Type: Text, Description: "The language of briefs. Unset, it is the question's."},
		{Key: "settle", Type: Text, Default: "edit", Choices: []string{"edit", "rewrite"},
			Description: "`edit` carries over the sections that stand; `rewrite` writes the whole brief anew."},

		{Key: "defaults.depth", Type: Text, Default: string(protocol.Standard), Choices: texts(protocol.Depths), Description: "The depth of a question that names none."},
		{Key: "defaults.sources", Type: List, Approve: true,
			Description: "The sources that are on for a question that names none. Naming `web` keeps it on beside private sources."},
		guard("url_dedup", "reading an address"),
		guard("query_dedup", "running a query"),

		{Key: "sources.outputDir", Type: Path, Default: "reports", Applies: BootOnly, Description: "The library's folder."},
		{Key: "library.trunkCacheMB", Type: Int, Default: 2048, Check: between(0, 1<<30),
			Description: "Megabytes of saved trunks to keep, for quick follow-ups. 0 turns them off."},
		{Key: "library.pdfFont", Type: Path, Description: "A TrueType or OpenType font for the characters that the PDF export's own font lacks."},
		{Key: "attachments.context", Type: Number, Default: 0.5, Check: between(0, 1), Description: "The share of the room that attachments may take."},
		{Key: "abilities.web.allowPrivateQueries", Type: Bool, Default: false, Approve: true,
			Description: "Lets an inquiry that has read private text write web queries."},
	}
}

func guard(name, act string) Setting {
	return Setting{
		Key: "defaults.guards." + name + ".scope", Type: Text, Default: "lineage", Choices: []string{"lineage", "cohort", "off"},
		Description: "Refuses " + act + " twice: within an inquiry and its ancestors, across all inquiries, or never.",
	}
}

func texts[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}

// shaped never repeats the value: where a variable's name belongs, people paste the key itself.
func shaped(pattern, want string) func(any) error {
	return func(value any) error {
		if ok, _ := regexp.MatchString(pattern, value.(string)); !ok {
			return errors.New("must be " + want)
		}
		return nil
	}
}

var variableName = shaped(`^[A-Za-z_][A-Za-z0-9_]*$`, "the name of an environment variable, such as OPENAI_API_KEY, not the key itself")

func address(value any) error {
	u, err := url.Parse(value.(string))
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return errors.New("must be an address such as http://127.0.0.1:8000/v1")
	case u.User != nil:
		return errors.New("must not hold a password; name its variable in model.llm.api_key_env")
	}
	return nil
}
