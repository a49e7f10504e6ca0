package harness

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

// Rules are how a project's .harness/ and harness.md govern one brief. A nil *Rules governs nothing.
type Rules struct {
	harness *Harness
	tools   []agent.Tool
	hooks   []agent.Hook
}

// LoadRules reads dir's harness for one brief, or returns nil if it has none. Scripts work in dir unless options say otherwise.
// The brief counts as turn 1: conditions are evaluated once, and its inquiries share one `ctx`.
func LoadRules(ctx context.Context, dir string, options Options) (*Rules, error) {
	if paths, err := files.List(dir); len(paths) == 0 {
		return nil, err
	}
	config, err := files.LoadDir(dir)
	if err != nil {
		return nil, err
	}
	if options.Dir == "" {
		options.Dir = dir
	}
	h, err := build(ctx, config, options)
	if err != nil {
		return nil, err
	}
	values := h.turnValues(1)
	s := h.compose(ctx, values)
	r := &Rules{harness: h}
	for _, def := range s.project.Tools {
		if tool, ok := h.catalogue.tool(def); ok && def.Script.Source != "" && config.Policy.Allows(def.Name) {
			run := tool.Run
			tool.Run = func(ctx context.Context, arguments json.RawMessage) (agent.Result, error) {
				return run(h.enter(ctx, values, s.hooks), arguments)
			}
			r.tools = append(r.tools, tool)
		}
	}
	for _, guard := range h.guards(s.hooks) {
		for _, point := range []*func(context.Context, *agent.Step) error{&guard.BeforeCall, &guard.AfterCall} {
			if run := *point; run != nil {
				*point = func(ctx context.Context, step *agent.Step) error { return run(h.enter(ctx, values, s.hooks), step) }
			}
		}
		r.hooks = append(r.hooks, guard)
	}
	return r, nil
}

// Tools join the spine.
func (r *Rules) Tools() []agent.Tool {
	if r == nil {
		return nil
	}
	return slices.Clone(r.tools)
}

// Hooks bind every inquiry: tools_policy, the retry guard, network.allowed_domains and the tool.* hooks.
func (r *Rules) Hooks() []agent.Hook {
	if r == nil {
		return nil
	}
	return slices.Clone(r.hooks)
}

// Allows reports whether a tool may be shown. One that may not is refused by Hooks.
func (r *Rules) Allows(tool string) bool { return r == nil || r.harness.config.Policy.Allows(tool) }

// Close releases the project's folder.
func (r *Rules) Close() error {
	if r == nil {
		return nil
	}
	return r.harness.Close()
}
