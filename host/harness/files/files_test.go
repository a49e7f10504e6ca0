package files_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

// load reads a project that is given as a txtar archive, whose comment is harness.md's frontmatter.
func load(t *testing.T, project string) (*files.Config, error) {
	t.Chdir(t.TempDir())
	archive := txtar.Parse([]byte(project))
	if len(archive.Comment) > 0 {
		archive.Files = append(archive.Files, txtar.File{Name: "harness.md", Data: fmt.Appendf(nil, "---\n%s---\n", archive.Comment)})
	}
	if err := txtar.Write(archive, "."); err != nil {
		t.Fatal(err)
	}
	return files.Load("")
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestDefaults(t *testing.T) {
	c := must(load(t, "\n"))
	m := must(c.Fill(c.Model))
	messages, tokens := c.Context.Limits()
	check(t, fmt.Sprintln(m.Name, m.BaseURL, m.APIKeyEnv, m.MaxTokens, *m.Temperature, *m.Client().Retry), "gpt-4o https://api.openai.com/v1 OPENAI_API_KEY 4096 0.7 {3 1s 2 0s}\n")
	d := c.Delegation
	check(t, []int{messages, tokens, d.Depth(), d.Concurrent(), d.Iterations(0), d.Iterations(3), d.Iterations(5)}, []int{50, 128000, 3, 5, 20, 3, 3})
	c = must(load(t, "model: {temperature: 0, retry: {max_retries: 0}}\ndelegation: {max_depth: 9}"))
	m = must(c.Fill(c.Model))
	check(t, fmt.Sprint(*m.Temperature, m.Client().Retry.Max, c.Delegation.Depth()), "0 0 5")
}

func TestAModelBorrowsNoKeyAcrossURLs(t *testing.T) {
	c := must(load(t, `
model: {provider: acme, base_url: "http://a.test", api_key_env: A_KEY, max_tokens: 7, headers: {X: y}}
models:
  - {name: same}
  - {name: moved, base_url: "http://b.test"}
  - {name: hosted, provider: copilot}
  - {name: keyed, provider: openai, api_key_env: OWN}
  - {name: starter, provider: local}`))
	var got []string
	for _, m := range c.Models {
		m = must(c.Fill(m))
		got = append(got, fmt.Sprint(m.BaseURL, " ", m.APIKeyEnv, " ", m.MaxTokens, len(m.Headers)))
	}
	check(t, got, []string{"http://a.test A_KEY 7 1", "http://b.test  7 0", "https://api.githubcopilot.com GITHUB_TOKEN 7 0", "https://api.openai.com/v1 OWN 7 0", "  7 0"})
}

func TestEverySavedFormOfTheRootReadsTheSame(t *testing.T) {
	const clean = "---\nmodel:\n  name: é\ntools:\n  - name: t\n    script: |\n      a\n      b\n---\n\nPrompt.\n"
	for name, text := range map[string]string{
		"clean.md": clean, "BOM.MD": "\ufeff" + clean, "crlf.md": strings.ReplaceAll(clean, "\n", "\r\n"), "blank.md": "\n\n" + strings.ReplaceAll(clean, "---", "--- "),
		"utf16.md":  must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"pasted.md": strings.ReplaceAll(clean, " ", "\u00a0"),
		"latin1.md": strings.ReplaceAll(clean, "é", "\xe9"),
		"body.md":   strings.Replace(clean, "model:", "context: {system_prompt: loses}\nmodel:", 1),
		"a.yaml":    "x: &m {name: é}\nmodel:\n  <<: *m\ncontext:\n  system_prompt: Prompt.\ntools: [{name: t, script: \"a\\nb\\n\"}]",
		"a.yml":     "---\nmodel: {name: é}\ncontext: {system_prompt: Prompt.}\ntools: [{name: t, script: \"a\\nb\\n\"}]\n",
		"a.json":    "{\n\t\"model\": {\n\t\t\"name\": \"\\u00e9\"\n\t},\n\t\"context\":{\"system_prompt\":\"Prompt.\"},\"tools\":[{\"name\":\"t\",\"script\":\"a\\nb\\n\"}]\n}",
	} {
		c, err := files.Parse(name, []byte(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		check(t, []string{name, c.Model.Name, c.Context.SystemPrompt, c.Tools[0].Script.Source}, []string{name, "é", "Prompt.", "a\nb\n"})
	}
}

func TestAFileReplacesItsInlineNamesakeInPlace(t *testing.T) {
	c := must(load(t, `
tools: [{name: z, description: inline}, {name: y}]
hooks: [{event: tool.pre, handler: g}, {event: error, handler: a}]
-- .harness/tools/a.md --
---
parameters:
  z: {type: array, required: true}
  a: {type: number, description: d}
script: |
  pass
---
-- .harness/tools/z.md --
---
---
From the file.
-- .harness/tools/README.md --
For people.
-- .harness/hooks/g.md --
---
event: onPostToolUse
---
-- .harness/agents/x.md --
---
tools: [a, {name: own}]
hooks: [g]
---
Prompt.
`))
	check(t, fmt.Sprintln(c.Tools[0].Description, c.Tools[1].Name, c.Tools[2].Description, len(c.Tools), c.Tools[2].Script.At), "From the file. y a 3 .harness/tools/a.md:6\n")
	check(t, string(c.Tools[2].Parameters.Schema()), `{"type":"object","properties":{"z":{"type":"array","items":{}},"a":{"type":"number","description":"d"}},"required":["z"]}`)
	check(t, []string{c.Hooks[0].Event, c.Hooks[1].Label()}, []string{"onPostToolUse", "a"})
	x := c.Agents[0]
	check(t, fmt.Sprintln(x.Name, x.Prompt, x.Tools[0].Reference, x.Tools[1].Reference, x.Hooks[0].Label()), "x Prompt. true false g\n")
}

func artifact(front, body string) string {
	return "\n-- .harness/plugins/p1.md --\n---\n" + front + "\n---\n" + body
}

func TestErrorsNameTheFileAndLine(t *testing.T) {
	for project, want := range map[string]string{
		"model:\n  max_tokens: 0":              `harness.md:3: model.max_tokens must be at least 1, not "0"`,
		"model:\n  temperature: 2.5":           "harness.md:3: model.temperature must be from 0 to 2",
		"model:\n  temperature: 0,5":           "harness.md:3: model.temperature must be a number",
		"model: gpt":                           "harness.md:2: model here must be a mapping",
		"model:\n  provider: acme":             `harness.md:3: the provider "acme" needs a base_url`,
		"a: 1\nb: [":                           "harness.md:3: this is not valid YAML",
		"a: 1\na: 2":                           "harness.md:3: this is not valid YAML",
		"tools:\n- name: a\n- name: a":         `harness.md:4: the tool "a" is defined already, at harness.md:3`,
		"tools:\n- description: a":             "harness.md:3: a tool needs a name",
		"tools_policy: {deny: rm}":             "harness.md:2: tools_policy.deny must be a list",
		"tools_policy: {deny: ['[']}":          "must be a glob",
		"tools_policy: {mode: all}":            "must be one of allowlist, denylist",
		"hooks:\n- {event: pre, handler: h}":   `harness.md:3: hook "h": unknown event "pre"`,
		"hooks: [named]":                       "only an agent's file",
		"\n-- .harness/hooks/h.md --\nnotes":   `.harness/hooks/h.md:1: the hook "h" needs an event`,
		"\n-- .harness/tools/t.md --\n---\na:": ".harness/tools/t.md:1: the frontmatter that starts here has no closing",
		"-- harness.md --\nJust prose":         "harness.md:1: it must start with frontmatter",
		"-- other.md --\n":                     "there is no harness.md or harness.yaml",

		"-- harness.yml --\nmodel: {profile: auto}":                      "a fieldnote project's settings, not an agent",
		"tools: [{name: t, parameters: {p: {type: text}}}]":              "tools[0].parameters.p.type must be one of",
		artifact("type: plugin", ""):                                     `p1.md:1: the plugin artifact "p1" needs a description`,
		artifact("type: widget", ""):                                     "p1.md:2: type must be one of",
		artifact("type: override\nname: Bad_Name", "x"):                  "needs a name of lower-case",
		artifact("type: override\nversion: 1", "x"):                      "needs a version like",
		artifact("type: override", ""):                                   "needs a tool, a hook or a body",
		artifact("type: harness", ""):                                    "needs a body",
		artifact("type: builtin\ntools: [{name: t}]", ""):                "needs a version",
		artifact("type: builtin\nversion: 1.0", ""):                      "needs a tool or a hook",
		artifact("type: model", ""):                                      "needs models",
		artifact("type: model\nmodels: [{name: m}]", ""):                 "p1.md:3: each model",
		artifact("type: model\nmodels: [{name: m}]\ntools: [t]", ""):     "no tools or hooks",
		artifact("a: 1", "## Hooks\n\n```yaml\n- event: nothing\n```\n"): "p1.md:7: hook",
	} {
		if _, err := load(t, project); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q:\ngot  %v\nwant %s", project, err, want)
		}
	}
}

func TestOtherFeaturesAreReportedByName(t *testing.T) {
	c := must(load(t, "meta: {enabled: true}\nmodel: {title: x}\nhooks: [{event: agent.stop, handler: h}]\n-- .harness/hooks/guard.yaml --\n-- .harness/skills/a.md --\n-- .harness/plugins/p.md --\n# Title\n---\n"))
	for i, want := range []string{`harness.md:2: unknown key "meta"`, `harness.md:3: unknown key "model.title"`, `"agent.stop" is not supported`, "guard.yaml: this is not read", "skills: this is not read", "p.md:1: this is not read"} {
		if i >= len(c.Warnings) || !strings.Contains(c.Warnings[i], want) {
			t.Errorf("no %q in %q", want, c.Warnings)
		}
	}
}

func TestArtifactsAreKnownByTypeNotFolder(t *testing.T) {
	example := "````\n## Tools\n```yaml\n- name: example\n```\n````"
	c := must(load(t, artifact("version: 1.10", "Before.\n\n## Tools\n\n```yaml\n- name: fenced\n```\n\n"+example+"\n")+`-- .harness/identity.md --
Who I am.
-- .harness/notes.md --
No frontmatter.
-- .harness/tools/kit.md --
---
{type: builtin, version: 1.2.3-beta, priority: 7, tools: [{name: t}]}
---
`))
	var got []string
	for _, a := range c.Artifacts {
		got = append(got, fmt.Sprintln(a.Name, a.Type, a.Version, a.Rank(), len(a.Tools), a.Body))
	}
	check(t, got, []string{"kit builtin 1.2.3-beta 7 1 \n", "identity harness  80 0 Who I am.\n", "p1 plugin 1.10 40 1 Before.\n\n\n" + example + "\n"})
}

func TestPolicyAndNetwork(t *testing.T) {
	allow, deny := []string{"read_*"}, []string{"*_secret"}
	for want, p := range map[string]files.Policy{
		"true true true": {}, "true false false": {Allow: allow, Deny: deny}, "true false true": {Mode: "denylist", Allow: allow, Deny: deny}, "false false false": {Mode: "allowlist"},
	} {
		check(t, fmt.Sprint(p.Allows("read_file"), p.Allows("read_secret"), p.Allows("write")), want)
	}
	for domain, want := range map[string]string{"*": "true true true", "A.org": "true true false", "*.a.org": "false true false"} {
		n := files.Network{AllowedDomains: []string{domain}}
		check(t, fmt.Sprint(n.Permit("a.org") == nil, n.Permit("x.A.org.") == nil, n.Permit("evila.org") == nil), want)
	}
}

func TestParametersInJSONKeepTheirOrder(t *testing.T) {
	for _, text := range []string{`{"z":{"type":"string","required":true},"a":{"type":"number"}}`, `{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"number"}},"required":["z"]}`} {
		var ps files.Parameters
		must(0, json.Unmarshal([]byte(text), &ps))
		check(t, string(must(json.Marshal(ps))), `{"z":{"type":"string","required":true},"a":{"type":"number"}}`)
	}
}

func TestAliasesCannotBlowUp(t *testing.T) {
	bomb := "a0: &a0 {name: x}\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i, i-1)
	}
	for _, text := range []string{bomb + "model: *a39", "model: &a\n  <<: *a"} {
		if _, err := files.Parse("a.yaml", []byte(text)); !strings.Contains(fmt.Sprint(err), "aliases") {
			t.Errorf("%.100v", err)
		}
	}
}

func TestDeepNestingIsRefusedUnparsed(t *testing.T) {
	if _, err := files.Parse("a.yaml", []byte("tools: "+strings.Repeat("[", 20_000))); !strings.Contains(fmt.Sprint(err), "a.yaml:1: its YAML is nested too deeply") {
		t.Errorf("%.100v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(string(must(os.ReadFile("../starter/files/harness.md"))))
	f.Add("---\ntools: [{name: &a t, parameters: {p: {type: !!str string}}}, *a]\nhooks:\n- when: |\n    x\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := files.Parse("h.md", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "h.md") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
