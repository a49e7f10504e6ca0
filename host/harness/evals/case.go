// Package evals runs agents through cases written in YAML, and grades what they did.
package evals

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

// injected is in the error of a call that error_on_call failed.
const injected = "injected error"

// A Case is one conversation and its grades.
type Case struct {
	Name        string  `yaml:"name"`
	Description string  `yaml:"description"`
	Category    string  `yaml:"category"`
	Model       string  `yaml:"model"`
	MaxTokens   int     `yaml:"max_tokens" min:"0"`
	Timeout     string  `yaml:"timeout"`
	Setup       Setup   `yaml:"setup"`
	Turns       []Turn  `yaml:"turns"`
	Grades      []Grade `yaml:"grade"`
	At          files.Position
}

// Setup is the agent under test.
type Setup struct {
	SystemPrompt string       `yaml:"system_prompt"`
	Tools        []Tool       `yaml:"tools"`
	Hooks        []files.Hook `yaml:"hooks"`
	// Delegation is off if it is nil.
	Delegation *files.Delegation `yaml:"delegation"`
}

// A Tool without a script returns "ok".
type Tool struct {
	files.Tool
	// ErrorOnCall fails this many calls first.
	ErrorOnCall int `yaml:"error_on_call" min:"0"`
}

// A Turn is one message of the user's.
type Turn struct {
	Role    string `yaml:"role" oneof:"user"`
	Content string `yaml:"content"`
}

// Load reads the cases of a folder, by file name, or the one case of a file.
func Load(path string) (cases []Case, warnings []string, err error) {
	paths := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		paths = nil
		for _, e := range entries {
			if ext := strings.ToLower(filepath.Ext(e.Name())); (ext == ".yaml" || ext == ".yml") && e.Name()[0] != '.' {
				paths = append(paths, filepath.Join(path, e.Name()))
			}
		}
	}
	r := &files.Reader{}
	for _, path := range paths {
		c := Case{At: files.Position{File: path}}
		if !r.Decode(path, &c) {
			continue
		}
		c.Name = cmp.Or(c.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
		if _, err := c.timeout(); err != nil {
			r.Fail(c.At, "timeout must be a duration such as 30s, not %q", c.Timeout)
		}
		if len(c.Turns) == 0 || len(c.Grades) == 0 {
			r.Fail(c.At, "the case %q needs turns and grade", c.Name)
		}
		r.Check(c.config(files.Model{}).Tools, c.Setup.Hooks)
		cases = append(cases, c)
	}
	return cases, r.Warnings, r.Err()
}

func (c Case) timeout() (time.Duration, error) { return time.ParseDuration(cmp.Or(c.Timeout, "30s")) }

// config makes the case's harness, on the runner's model.
func (c Case) config(m files.Model) *files.Config {
	if !m.Local() {
		m.Name = cmp.Or(c.Model, m.Name, "gpt-4o-mini")
	}
	m.MaxTokens, m.Temperature = cmp.Or(c.MaxTokens, 500), new(0.0)
	config := &files.Config{Model: m, Context: files.Context{SystemPrompt: strings.TrimSpace(c.Setup.SystemPrompt)}, Hooks: c.Setup.Hooks}
	config.Delegation = files.Delegation{MaxDepth: new(2), IterationsPerDepth: []int{10, 5, 3}}
	if d := c.Setup.Delegation; d == nil {
		config.Policy.Deny = harness.DelegationTools
	} else {
		config.Delegation.MaxDepth, config.Delegation.MaxConcurrent = cmp.Or(d.MaxDepth, new(2)), d.MaxConcurrent
		if len(d.IterationsPerDepth) > 0 {
			config.Delegation.IterationsPerDepth = d.IterationsPerDepth
		}
	}
	for _, t := range c.Setup.Tools {
		config.Tools = append(config.Tools, t.definition())
	}
	return config
}

// definition puts the default result and the injected errors into the script, after the lines that the case wrote.
func (t Tool) definition() files.Tool {
	def := t.Tool
	def.Reference, def.Script.At = false, cmp.Or(def.Script.At, def.At)
	def.Script.Source = cmp.Or(def.Script.Source, `def run(args): return "ok"`)
	if t.ErrorOnCall > 0 {
		def.Script.Source += fmt.Sprintf("\n_unfailing = run\ndef run(args): return _unfailing(args) if metrics.incr(%q) > %d else fail(%q)\n",
			"eval calls of "+def.Name, t.ErrorOnCall, injected)
	}
	return def
}
