package harness

import (
	"context"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness/artifact"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/harness/script"
)

// A setup is what an agent has for one turn.
type setup struct {
	prompt string
	model  files.Model
	tools  []agent.Tool
	hooks  hooks.Chain
	// project is the root's composition, where the names in delegates' files are found.
	project artifact.Composition
}

// compose evaluates the conditions against values, and gives the root's setup.
func (h *Harness) compose(ctx context.Context, values *script.Store) setup {
	for _, warning := range h.artifacts.Evaluate(h.evaluator(ctx, values)) {
		h.warn(warning.Error())
	}
	return h.setupOf(h.artifacts.Compose(artifact.Options{Root: h.config}))
}

// preview gives the setup that the next turn would start with, and switches nothing.
func (h *Harness) preview(ctx context.Context) setup {
	project := h.artifacts.Compose(artifact.Options{Root: h.config, Evaluator: h.evaluator(ctx, h.turnValues(h.root.turns.Load()+1))})
	for _, warning := range project.Warnings {
		h.warn(warning.Error())
	}
	return h.setupOf(project)
}

func (h *Harness) turnValues(turn int64) *script.Store {
	values := h.values.Copy()
	values.Set("turn", int(turn))
	return values
}

func (h *Harness) evaluator(ctx context.Context, values *script.Store) artifact.Evaluator {
	ctx = script.WithScope(ctx, script.Scope{Values: values})
	return func(a files.Artifact) (bool, error) { return h.scripts.Condition(ctx, a.Condition) }
}

func (h *Harness) setupOf(project artifact.Composition) setup {
	project.Tools = h.catalogue.complete(project.Tools)
	s := setup{prompt: project.Prompt(), project: project}
	s.model, _ = h.config.Fill(h.config.Model) // build checked it
	for _, def := range project.Tools {
		if tool, ok := h.catalogue.tool(def); ok {
			s.tools = append(s.tools, tool)
		}
	}
	var declared []hooks.Hook
	for _, def := range project.Hooks {
		declared = append(declared, h.catalogue.hook(def))
	}
	s.hooks = hooks.NewChain(declared, h.catalogue.added.List())
	return s
}

// enter gives scripts their `ctx` and `emit`, and reports the hooks that are reached.
func (h *Harness) enter(ctx context.Context, values *script.Store, chain hooks.Chain) context.Context {
	ctx = script.WithScope(ctx, script.Scope{Values: values, Copy: values.Copy(), Emit: chain.Dispatch})
	return hooks.Watch(ctx, func(trace hooks.Trace) {
		if trace.Ignored != nil {
			h.warn("hook " + trace.Hook + " failed, and allows errors: " + trace.Ignored.Error())
		}
		tell(ctx, Event{Kind: HookReached, Hook: trace})
	})
}

// permitted leaves out the tools that tools_policy denies.
func (h *Harness) permitted(tools []agent.Tool) []agent.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t agent.Tool) bool { return !h.config.Policy.Allows(t.Name) })
}
