package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/sdk"
)

const sample = `model:
  profile: auto
  llm: {path: models/llm/mine.gguf, context: 32768}   # or id
  vision: {imageMinTokens: 64, imageMaxTokens: 1024}
  reranker:
    id: qwen3-reranker-0.6b-q8
    instruction: {text: "…", smokeTest: {query: "…", matching: "…", nonMatching: "…", minGap: 2}}
instructions: {purpose: "…", answers: "…"}
defaults:
  depth: quick
  guards: {url_dedup: {scope: cohort}, query_dedup: {scope: off}}
sources: {outputDir: reports}
attachments: {context: 0.25}
abilities:
  corpus: {corpusPath: reports}
  web:
    providers: [searxng]
    searxng: http://127.0.0.1:8888
    allowHosts: [127.0.0.1]
`

var abilities = map[string][]sdk.Setting{
	"corpus": {{Key: "corpusPath", Type: "string", Folder: true}},
	"web": {
		{Key: "providers", Type: "array", Default: []any{"wikipedia"}},
		{Key: "searxng", Type: "string"},
		{Key: "allowHosts", Type: "array"},
		{Key: "key", Type: "string", Secret: true, Env: "SEARCH_KEY"},
	},
}

func project(t testing.TB, files ...string) string {
	t.Helper()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		must(t, os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o644))
	}
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func try(o config.Options, env ...string) (*config.Config, error) {
	o.Getenv = func(name string) string {
		for _, pair := range env {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
	c, err := config.Load(o)
	if err == nil {
		err = c.DeclareAbilities(abilities)
	}
	return c, err
}

func load(t testing.TB, dir string, env ...string) *config.Config {
	t.Helper()
	c, err := try(config.Options{Project: dir}, env...)
	must(t, err)
	return c
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestTheSampleLoadsHoweverItIsSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	must(t, err)
	for name, text := range map[string]string{
		"plain": sample, "bom": "\ufeff" + sample, "crlf": strings.ReplaceAll(sample, "\n", "\r\n"), "utf-16": utf16,
		"windows-1252": strings.ReplaceAll(sample, "…", "\x85"),
		"marked":       "# ours\n---\n" + sample + "\n\n", "case": strings.Replace(sample, "quick", "Quick", 1),
	} {
		t.Run(name, func(t *testing.T) {
			dir := project(t, "harness.yml", text)
			c := load(t, dir)
			equal(t, c.String("model.llm.path"), filepath.Join(dir, "models", "llm", "mine.gguf"))
			equal(t, c.Int("model.llm.context"), 32768)
			equal(t, c.Float("attachments.context"), 0.25)
			equal(t, c.String("instructions.purpose"), "…")
			equal(t, c.String("defaults.depth"), "quick")
			equal(t, c.String("defaults.guards.query_dedup.scope"), "off")
			equal(t, c.Ability("corpus"), map[string]any{"corpusPath": filepath.Join(dir, "reports")})
			equal(t, c.Ability("web"), map[string]any{"providers": []string{"searxng"}, "searxng": "http://127.0.0.1:8888", "allowHosts": []string{"127.0.0.1"}})
		})
	}
}

func TestEachLayerOverridesThoseBefore(t *testing.T) {
	o, key := config.Options{Project: project(t)}, "defaults.depth"
	var env []string
	for _, step := range []struct {
		add  func()
		want string
		from config.Layer
	}{
		{func() {}, "standard", config.FromDefault},
		{func() { o.Project = project(t, "harness.yml", "defaults: {depth: quick}") }, "quick", config.FromProject},
		{func() { must(t, load(t, o.Project).Save(key, "ultra")) }, "ultra", config.FromSaved},
		{func() { env = []string{"FIELDNOTE_DEFAULTS_DEPTH=thorough"} }, "thorough", config.FromEnv},
		{func() { o.Flags = map[string]string{key: "quick"} }, "quick", config.FromFlag},
	} {
		step.add()
		c, err := try(o, env...)
		must(t, err)
		v, _ := c.Get(key)
		equal(t, []any{c.String(key), v.From}, []any{step.want, step.from})
	}
}

func TestMistakesNameTheLineAndTheWayOut(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"harness.yml", "settle: edit\ndefaults:\n  dept: quick", `harness.yml:3: unknown key "defaults.dept"; the nearest is defaults.depth`},
		{"harness.yml", "# a\r\n# b\r\ndepth: quick\r\n", `harness.yml:3: unknown key "depth"; the nearest is defaults.depth`},
		{"harness.yml", "abilities:\n  corpus:\n    path: x", `:3: unknown key "abilities.corpus.path"; the nearest is abilities.corpus.corpusPath`},
		{"harness.yml", "defaults: {guards: {url_dedup: {scop: off}}}", "the nearest is defaults.guards.url_dedup.scope"},
		{"harness.yml", "defaults: {guards: {url_dedupe: {scope: off}}}", "the nearest is defaults.guards.url_dedup.scope"},
		{"harness.yml", "model: starter", "model is a group of keys, such as model.profile"},
		{"harness.yml", "settle: redo", `settle must be one of edit, rewrite, not "redo"`},
		{"harness.yml", "attachments: {context: 50}", "must be at most 1, not 50"},
		{"harness.yml", "model:\n  llm:\n    context: 32,768", ":3: model.llm.context must be a whole number"},
		{"harness.yml", "settle: edit\nsettle: rewrite", "harness.yml:2: not valid YAML"},
		{"harness.yml", "---\nname: bot\n---\nYou are helpful.", "declares an agent"},
		{"harness.yml", "model:\n  profile:\u00a0auto\n  llm: {id: a}", "has a no-break space"},
		{"harness.yml", "name: " + strings.Repeat("[", 6000), "nested too deeply"},
		{"harness.yml", strings.Repeat("a: 1\n", 20000), "over 30000 keys"},
		{"harness.yml", "tools: [{name: x}]", "declares an agent"},
		{"harness.yaml", "defaults: {depth: quick}", "rename it to harness.yml"},
		{"harness.json", "{\n  \"setle\": \"edit\"\n}", `harness.json:2: unknown key "setle"; the nearest is settle`},
		{"harness.json", `{"format": 2}`, "from a newer fieldnote"},
	} {
		if _, err := try(config.Options{Project: project(t, c.file, c.text)}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
	if _, err := config.FindProject("agent/harness.md"); err == nil || !strings.Contains(err.Error(), "declares an agent") {
		t.Errorf("an agent's file as the project: %v", err)
	}
}

func TestSecretsAreNeverInTheSharedFileNorShown(t *testing.T) {
	const secret = "sk-canary"
	for _, text := range []string{
		"abilities: {web: {key: sk-canary}}", "abilities: {web: {key: sk-canary}", "model: {llm: {api_key_env: sk-canary}}",
		"model: {llm: {base_url: 'http://me:sk-canary@127.0.0.1'}}", "model: {llm: {api_key: sk-canary}}",
	} {
		if _, err := try(config.Options{Project: project(t, "harness.yml", text)}); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%q: %v", text, err)
		}
	}
	dir := project(t, ".gitignore", "notes")
	c := load(t, dir, "SEARCH_KEY=old")
	equal(t, c.String("abilities.web.key"), "old")
	must(t, c.Save("abilities.web.key", secret))
	equal(t, c.Ability("web")["key"], secret)
	for _, v := range c.List() {
		if v.Value == secret {
			t.Error("List shows the secret")
		}
	}
	equal(t, c.Brought(), []approval.Item{{Kind: "setting", Name: "abilities.web.key", Value: approval.Digest([]byte(secret))}})
	ignored, _ := os.ReadFile(filepath.Join(dir, ".gitignore"))
	equal(t, strings.Fields(string(ignored))[:2], []string{"notes", "/harness.json"})
}

func TestSavesAreSeenAtOnceAndNoneIsLost(t *testing.T) {
	dir := project(t)
	var own []config.Setting
	for i := range 12 {
		own = append(own, config.Setting{Key: fmt.Sprint("own.k", i)})
	}
	open := func() *config.Config {
		c, err := try(config.Options{Project: dir, Settings: own})
		must(t, err)
		return c
	}
	hosts := []*config.Config{open(), open()}
	var saves sync.WaitGroup
	for i := range 12 {
		saves.Go(func() {
			c, key := hosts[i%2], own[i].Key
			if err := c.Save(key, "off"); err != nil || c.String(key) != "off" {
				t.Errorf("%s is %q after its save: %v", key, c.String(key), err)
			}
		})
	}
	saves.Wait()
	equal(t, len(open().Brought()), 12)
	if err := hosts[0].Save("settle", "never"); !errors.Is(err, config.ErrInvalid) {
		t.Errorf("a bad value: %v", err)
	}
	must(t, hosts[0].Save("own.k1", ""))
	equal(t, len(open().Brought()), 11)
}

func TestBroughtListsWhatCanRunCodeOrMoveData(t *testing.T) {
	dir := project(t, "harness.yml", sample, "harness.json", `{"settle": "rewrite"}`)
	keys := func() (keys []string) {
		for _, v := range load(t, dir, "FIELDNOTE_MODEL_LLM_BASE_URL=http://127.0.0.1:1").Brought() {
			keys = append(keys, v.Name)
		}
		return slices.Sorted(slices.Values(keys))
	}
	equal(t, keys(), strings.Fields("abilities.web.allowHosts abilities.web.providers abilities.web.searxng model.llm.path settle"))
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "reports")); err != nil {
		t.Skip(err)
	}
	if got := keys(); got[0] != "abilities.corpus.corpusPath" || got[len(got)-1] != "sources.outputDir" {
		t.Errorf("a link out of the project needs no approval: %v", got)
	}
}

func TestASaveApprovesItselfAndNothingElse(t *testing.T) {
	dir := project(t, "harness.json", `{"abilities": {"web": {"searxng": "http://127.0.0.1:1"}}}`)
	c := load(t, dir)
	for key, text := range map[string]string{"abilities.corpus.corpusPath": "../notes", "abilities.web.allowHosts": "a, b", "attachments.context": ".30", "abilities.web.key": "k"} {
		must(t, c.Save(key, text))
	}
	pending, err := approval.Pending(dir, load(t, dir).Brought())
	must(t, err)
	equal(t, pending, []approval.Item{{Kind: "setting", Name: "abilities.web.searxng", Value: "http://127.0.0.1:1"}})
}

func TestKeysOfARevokedOrRemovedAbilityBlockNothing(t *testing.T) {
	c, err := config.Load(config.Options{Project: project(t, "harness.yml", "abilities: {revoked: {a: 1}}", "harness.json", `{"abilities": {"removed": {"a": 1}}}`)})
	must(t, err)
	must(t, c.DeclareAbilities(map[string][]sdk.Setting{"revoked": nil}))
	if c.DeclareAbilities(map[string][]sdk.Setting{"revoked": {}}) == nil {
		t.Error("an ability without settings takes a key")
	}
}

func TestAnEmbedderDeclaresKeys(t *testing.T) {
	own := []config.Setting{{Key: "shop.limit", Type: config.Int, Default: 3}, {Key: "shop.tags", Type: config.List, Default: []string{"a"}}}
	c, err := try(config.Options{Project: project(t, "harness.yml", "shop: {limit: 5}"), Settings: own})
	must(t, err)
	equal(t, []any{c.Int("shop.limit"), c.Strings("shop.tags"), c.IsSet("shop.tags")}, []any{5, []string{"a"}, false})
}

func TestFindProjectLooksUpwardAndThenInTheDataFolder(t *testing.T) {
	dir, data := project(t, "harness.yml", ""), t.TempDir()
	t.Setenv("XDG_DATA_HOME", data)
	deep, err := config.FindProject(filepath.Join(dir, "a", "b"))
	must(t, err)
	for from, want := range map[string]string{deep: dir, t.TempDir(): filepath.Join(data, "fieldnote", "project")} {
		t.Chdir(from)
		got, err := config.FindProject("")
		must(t, err)
		equal(t, got, want)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(sample)
	f.Add("a: &x {b: 1}\nmodel: *x")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		must(t, os.WriteFile(filepath.Join(dir, "harness.yml"), []byte(text), 0o644))
		if c, err := try(config.Options{Project: dir}); err == nil && c.Int("model.llm.context") < 256 {
			t.Errorf("%q loads with a room of %d", text, c.Int("model.llm.context"))
		}
	})
}

func TestARunningHostSeesAnothersSavesAndNothingUnapproved(t *testing.T) {
	dir := project(t, "harness.yml", "defaults: {depth: quick}")
	running, other := load(t, dir), load(t, dir)
	for key, text := range map[string]string{
		"defaults.depth": "ultra", "abilities.corpus.corpusPath": "../notes", "abilities.web.key": "k", "abilities.web.allowHosts": "a,b", "model.llm.context": "512",
	} {
		must(t, other.Save(key, text))
	}
	equal(t, running.String("defaults.depth"), "ultra")
	equal(t, running.Ability("web"), other.Ability("web"))
	equal(t, running.Ability("corpus"), other.Ability("corpus"))
	equal(t, running.Int("model.llm.context"), 32768) // boot only

	saved := filepath.Join(dir, "harness.json")
	must(t, os.WriteFile(saved, []byte(`{"defaults": {"depth": `), 0o600))
	equal(t, running.String("defaults.depth"), "ultra")

	// A value that was not saved through fieldnote waits, and holds up no other.
	must(t, os.WriteFile(saved, []byte(`{"abilities": {"web": {"searxng": "http://127.0.0.1:1"}}}`), 0o600))
	must(t, other.Save("settle", "rewrite"))
	equal(t, []string{running.String("abilities.web.searxng"), running.String("settle"), running.String("defaults.depth")}, []string{"", "rewrite", "quick"})
}
