// Package files reads a harness from disk: its root file, and the tools, hooks, agents and artifacts in .harness/.
// It checks their form and runs nothing. Every error and warning starts with a file and a line.
package files

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A Config is a whole harness. Zero fields stand for their defaults.
type Config struct {
	Model      Model      `yaml:"model"`
	Models     []Model    `yaml:"models"`
	Context    Context    `yaml:"context"`
	Delegation Delegation `yaml:"delegation"`
	Tools      []Tool     `yaml:"tools"`
	Hooks      []Hook     `yaml:"hooks"`
	Policy     Policy     `yaml:"tools_policy"`
	Network    Network    `yaml:"network"`
	Sandbox    Sandbox    `yaml:"sandbox"`

	// Path is the root file, if there is one, and Dir is the folder that holds .harness/.
	Path, Dir string
	Agents    []Agent
	Artifacts []Artifact
	Warnings  []string
}

// Context bounds the history.
type Context struct {
	MaxHistory   int    `yaml:"max_history" min:"0"`
	MaxTokens    int    `yaml:"max_tokens" min:"0"`
	SystemPrompt string `yaml:"system_prompt"`
}

// Limits gives the most messages and tokens that a history keeps.
func (c Context) Limits() (messages, tokens int) {
	return cmp.Or(c.MaxHistory, 50), cmp.Or(c.MaxTokens, 128000)
}

// Delegation bounds the tree of agents.
type Delegation struct {
	MaxDepth           *int  `yaml:"max_depth" min:"0"`
	MaxConcurrent      int   `yaml:"max_concurrent" min:"0"`
	IterationsPerDepth []int `yaml:"iterations_per_depth" min:"1"`
}

// Depth is the deepest level that may exist; the root is 0.
func (d Delegation) Depth() int { return min(*cmp.Or(d.MaxDepth, new(3)), 5) }

// Concurrent is how many asynchronous tasks run at once.
func (d Delegation) Concurrent() int { return cmp.Or(d.MaxConcurrent, 5) }

// Iterations is how many model calls an agent at depth gets in a turn.
func (d Delegation) Iterations(depth int) int {
	list := d.IterationsPerDepth
	if len(list) == 0 {
		list = []int{20, 10, 5, 3}
	}
	return list[min(depth, len(list)-1)]
}

// A Policy says which tools exist for the model. The zero value allows all.
type Policy struct {
	Mode  string   `yaml:"mode" oneof:"allowlist denylist"`
	Allow []string `yaml:"allow" glob:"true"`
	Deny  []string `yaml:"deny" glob:"true"`
}

// Allows reports whether a tool may be shown and called. Deny wins.
func (p Policy) Allows(tool string) bool {
	matches := func(glob string) bool { ok, _ := path.Match(glob, tool); return ok }
	listed := p.Mode == "allowlist" || p.Mode == "" && len(p.Allow) > 0
	return !slices.ContainsFunc(p.Deny, matches) && (!listed || slices.ContainsFunc(p.Allow, matches))
}

// Network bounds the http built-ins, and the pages that abilities' tools may read.
type Network struct {
	AllowedDomains []string `yaml:"allowed_domains"`
}

// Permit refuses a host outside the list. An empty list allows any.
func (n Network) Permit(host string) error {
	plain := func(name string) string { return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".") }
	covers := func(domain string) bool {
		return domain == "*" || plain(host) == plain(domain) || strings.HasSuffix(plain(host), "."+strings.TrimPrefix(plain(domain), "*."))
	}
	if len(n.AllowedDomains) > 0 && !slices.ContainsFunc(n.AllowedDomains, covers) {
		return fmt.Errorf("the host %q is not in network.allowed_domains", host)
	}
	return nil
}

// Sandbox bounds commands for every script, and files for those that the model writes.
type Sandbox struct {
	// Exec lists command names. If it is nil, the project's own scripts may run any.
	Exec    []string `yaml:"exec"`
	PassEnv []string `yaml:"pass_env"`
	FS      []string `yaml:"fs" glob:"true"`
}
