package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/internal/decode"
)

// Folder holds a harness's files, beside its root.
const Folder = ".harness"

// RootNames are the root files that are found without being named, best first.
var RootNames = []string{"harness.md", "harness.yaml"}

// folders lists where files are read from, under Folder and in order.
var folders = []string{"tools", "hooks", "agents", ".", "builtins", "plugins", "models", "overrides"}

// Find returns the root file of dir, or "".
func Find(dir string) string {
	for _, name := range RootNames {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Load reads the harness whose root file is path. If path is a folder, or empty, the root is looked for there.
func Load(path string) (*Config, error) {
	if info, err := os.Stat(cmp.Or(path, ".")); err == nil && info.IsDir() {
		dir := cmp.Or(path, ".")
		path = cmp.Or(Find(dir), filepath.Join(dir, "harness.yml"))
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("there is no harness.md or harness.yaml in %s; make one with `harness init`, or name one with --config", describe(dir))
		}
	}
	r := &Reader{}
	text, ok := r.read(path)
	if !ok {
		return nil, r.Err()
	}
	return r.finish(r.root(path, text), filepath.Dir(path))
}

func describe(dir string) string {
	if dir == "." {
		return "this folder"
	}
	return dir
}

// LoadDir reads dir's .harness/ and its root file. Either may be missing.
func LoadDir(dir string) (*Config, error) {
	if root := Find(dir); root != "" {
		return Load(root)
	}
	return new(Reader).finish(&Config{}, dir)
}

// Parse reads a root file from memory, and nothing from disk. The name's extension gives its format.
func Parse(name string, data []byte) (*Config, error) {
	r := &Reader{}
	return r.finish(r.root(name, decode.Text(data, "")), "")
}

// List gives every file that LoadDir would read.
func List(dir string) ([]string, error) {
	var paths []string
	if root := Find(dir); root != "" {
		paths = append(paths, root)
	}
	r := &Reader{}
	for _, folder := range folders {
		paths = append(paths, r.markdownIn(dir, folder)...)
	}
	return paths, r.Err()
}

func (r *Reader) root(path, text string) *Config {
	c := &Config{Path: path}
	c.Model.At = Position{path, 1}
	p := &page{framed: true}
	if isMarkdown(path) {
		p = r.split(path, text)
	} else {
		p.document = r.parse(Position{path, 1}, text)
	}
	switch {
	case p == nil || p.document == nil:
	case !p.framed:
		r.Fail(Position{path, 1}, "it must start with frontmatter: YAML between two --- lines")
	case filepath.Ext(path) == ".yml" && p.isProject(filepath.Base(path)):
		r.Fail(Position{File: path}, "this is a fieldnote project's settings, not an agent; an agent's root is harness.md or harness.yaml, which `harness init` makes")
	default:
		p.into(c)
		c.Context.SystemPrompt = strings.TrimSpace(cmp.Or(strings.TrimSpace(p.body), c.Context.SystemPrompt))
		r.Check(c.Tools, c.Hooks)
	}
	return c
}

// isProject tells a fieldnote project's settings from an agent that was saved as .yml.
func (d *document) isProject(name string) bool {
	var keys []string
	top, _ := d.pairs(d.top)
	for _, pair := range top {
		keys = append(keys, keyOf(pair))
		inner, _ := d.pairs(pair.Value)
		for _, p := range inner {
			keys = append(keys, keyOf(pair)+"."+keyOf(p))
		}
	}
	project := []string{"model.profile", "model.llm", "model.reranker", "model.vision", "instructions", "defaults", "sources", "attachments", "abilities"}
	agent := []string{"model.name", "model.provider", "model.base_url", "models", "context", "delegation", "tools", "hooks", "tools_policy", "network"}
	holds := func(some []string) bool {
		return slices.ContainsFunc(some, func(key string) bool { return slices.Contains(keys, key) })
	}
	return holds(project) || name == "harness.yml" && !holds(agent)
}

func (r *Reader) finish(c *Config, dir string) (*Config, error) {
	if c.Dir = dir; dir != "" {
		for _, folder := range folders {
			for _, path := range r.markdownIn(dir, folder) {
				if p := r.open(path); p != nil {
					r.add(c, folder, p)
				}
			}
		}
	}
	for _, h := range c.Hooks {
		if h.Reference {
			r.Fail(h.At, "the hook %q needs an event and a script; only an agent's file can list a hook by name", h.Name)
		}
	}
	for _, m := range c.AllModels() {
		if _, err := c.Fill(m); err != nil {
			r.errs = append(r.errs, err)
		}
	}
	c.Warnings = r.Warnings
	if err := r.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// AllModels lists the root's model, then every other, unfilled.
func (c *Config) AllModels() []Model {
	models := append([]Model{c.Model}, c.Models...)
	for _, a := range c.Artifacts {
		models = append(models, a.Models...)
	}
	return models
}

func isMarkdown(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }

// markdownIn lists a folder's Markdown by name, and warns of what it passes over, since that may be meant as a guard.
func (r *Reader) markdownIn(dir, folder string) []string {
	dir = filepath.Join(dir, Folder, folder)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.errs = append(r.errs, err)
	}
	var paths []string
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		switch {
		case strings.HasPrefix(e.Name(), "."), folder == "." && slices.Contains(folders, e.Name()):
		case isMarkdown(path) && !e.IsDir():
			paths = append(paths, path)
		case e.IsDir() || folder != ".":
			r.Warn(Position{File: path}, "this is not read; only .md files directly in %s and its known folders are", Folder)
		}
	}
	return paths
}

// add puts a file's definition in c. One with an inline namesake takes its place.
func (r *Reader) add(c *Config, folder string, p *page) {
	path := p.start.File
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	at, body := Position{path, 1}, strings.TrimSpace(p.body)
	switch {
	case !p.framed && strings.EqualFold(name, "readme"):
	case folder == "tools" && !p.has("type"):
		var t Tool
		p.into(&t)
		t.Name, t.Description, t.At = name, cmp.Or(body, t.Description, name), at
		c.Tools = replace(c.Tools, t, func(t Tool) string { return t.Name })
	case folder == "hooks" && !p.has("type"):
		var h Hook
		p.into(&h)
		h.Name, h.Description, h.At = name, cmp.Or(body, h.Description), at
		r.Check(nil, []Hook{h})
		c.Hooks = replace(c.Hooks, h, Hook.Label)
	case folder == "agents":
		var a Agent
		p.into(&a)
		a.Name, a.Prompt, a.At = name, body, at
		r.Check(a.Tools, a.Hooks)
		c.Agents = append(c.Agents, a)
	case p.framed || name == "identity":
		c.Artifacts = append(c.Artifacts, r.artifact(name, p))
	case folder != ".":
		r.Warn(at, "this is not read, as it does not start with frontmatter: YAML between two --- lines")
	}
}

func replace[T any](list []T, item T, name func(T) string) []T {
	if i := slices.IndexFunc(list, func(other T) bool { return name(other) == name(item) }); i >= 0 {
		list[i] = item
		return list
	}
	return append(list, item)
}
