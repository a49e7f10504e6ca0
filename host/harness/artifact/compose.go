package artifact

import (
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

// Options shape a composition. They combine.
type Options struct {
	// Root holds the definitions that are not artifacts. They rank as the harness artifact does, just before it.
	Root            *files.Config
	IncludeInactive bool
	Types           []string
	// Tags keeps artifacts with any of them.
	Tags []string
	// Evaluator decides conditions for this composition alone.
	Evaluator Evaluator
}

// A Composition is what an agent runs with.
type Composition struct {
	// Identity is the root's prompt, then the harness artifact's body.
	Identity string
	// Artifacts are those that took part, in order.
	Artifacts []Entry
	Tools     []files.Tool
	Hooks     []files.Hook
	Models    []files.Model
	Warnings  []error
}

// Compose walks the active artifacts. A later tool takes its namesake's place; hooks and models add up.
func (r *Registry) Compose(options Options) Composition {
	var c Composition
	entries := r.List()
	if options.Evaluator != nil {
		c.Warnings = evaluate(entries, options.Evaluator)
	}
	c.Artifacts = slices.DeleteFunc(entries, func(e Entry) bool { return !options.keep(e) })
	places := map[string]int{}
	root := options.Root
	addRoot := func() {
		if root != nil {
			c.add(places, root.Context.SystemPrompt, root.Tools, root.Hooks, root.Models)
		}
		root = nil
	}
	identity := ""
	for _, e := range c.Artifacts {
		if e.Rank() >= files.Priority(files.Harness) {
			addRoot()
		}
		if e.Type == files.Harness {
			identity = e.Body
		}
		c.add(places, "", e.Tools, e.Hooks, e.Models)
	}
	addRoot()
	c.Identity = paragraphs(c.Identity, identity)
	return c
}

func (o Options) keep(e Entry) bool {
	return (e.Active || o.IncludeInactive) &&
		(len(o.Types) == 0 || slices.Contains(o.Types, e.Type)) &&
		(len(o.Tags) == 0 || slices.ContainsFunc(e.Tags, func(tag string) bool { return slices.Contains(o.Tags, tag) }))
}

func (c *Composition) add(places map[string]int, prompt string, tools []files.Tool, hooks []files.Hook, models []files.Model) {
	c.Identity += prompt
	for _, t := range tools {
		if i, known := places[t.Name]; !known {
			places[t.Name], c.Tools = len(c.Tools), append(c.Tools, t)
		} else if !t.Reference {
			c.Tools[i] = t
		}
	}
	c.Hooks, c.Models = append(c.Hooks, hooks...), append(c.Models, models...)
}

// Blocks lists the artifacts whose bodies follow the identity.
func (c Composition) Blocks() []Entry {
	return slices.DeleteFunc(slices.Clone(c.Artifacts), func(e Entry) bool { return e.Body == "" || e.Type == files.Harness })
}

// Prompt is the system prompt: the identity, then each block once.
func (c Composition) Prompt() string {
	parts := []string{c.Identity}
	for _, block := range c.Blocks() {
		parts = append(parts, block.Body)
	}
	return paragraphs(parts...)
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}
