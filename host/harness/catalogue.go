package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/harness/script"
)

// A Tool is served by Go code. For a declared tool, Name and Handler are enough.
type Tool struct {
	Name        string
	Description string
	Parameters  files.Parameters
	// Handler gets a JSON object that has the required arguments. It may run for many calls at once.
	Handler func(ctx context.Context, arguments json.RawMessage) (string, error)
}

// A catalogue holds what serves each definition, whether or not its artifact is active.
type catalogue struct {
	mu        sync.Mutex
	scripts   map[files.Code]script.Tool
	hooks     map[files.Hook]hooks.Hook
	tools     []Tool
	installed agent.Registry
	// added are the Go hooks that no file declares.
	added hooks.System
}

// definitions lists every tool and hook of config.
func definitions(config *files.Config) ([]files.Tool, []files.Hook) {
	tools, list := slices.Clone(config.Tools), slices.Clone(config.Hooks)
	for _, a := range config.Artifacts {
		tools, list = append(tools, a.Tools...), append(list, a.Hooks...)
	}
	for _, a := range config.Agents {
		tools, list = append(tools, a.Tools...), append(list, a.Hooks...)
	}
	return tools, list
}

// load runs the top level of every script, and reports all that fail.
func (h *Harness) load(ctx context.Context) error {
	c := &h.catalogue
	c.scripts, c.hooks = map[files.Code]script.Tool{}, map[files.Hook]hooks.Hook{}
	ctx = script.WithScope(ctx, script.Scope{Values: &h.values})
	var errs []error
	note := func(err error) {
		if errors.Is(err, script.ErrInspecting) {
			h.warn(err.Error() + ", so the rest of this script's top level is unchecked")
		} else {
			errs = append(errs, err)
		}
	}
	tools, list := definitions(h.config)
	for _, def := range tools {
		if def.Script.Source != "" {
			run, err := h.scripts.Tool(ctx, def)
			c.scripts[def.Script] = run
			note(err)
		}
	}
	for _, def := range list {
		if !def.Reference {
			hook, err := h.scripts.Hook(ctx, def, nil)
			c.hooks[def] = hook
			note(err)
		}
	}
	return errors.Join(errs...)
}

// shared lists the definitions that can be named: all but those inside agents' files.
func shared(config *files.Config) ([]files.Tool, []files.Hook) {
	return definitions(&files.Config{Tools: config.Tools, Hooks: config.Hooks, Artifacts: config.Artifacts})
}

// Borrowed lists the tools that config names and does not define, which Options must supply.
func Borrowed(config *files.Config) []files.Tool {
	defined, _ := shared(config)
	tools, _ := definitions(config)
	return slices.DeleteFunc(tools, func(t files.Tool) bool {
		return !t.Reference || slices.Contains(DelegationTools, t.Name) ||
			slices.ContainsFunc(defined, func(def files.Tool) bool { return def.Name == t.Name && !def.Reference })
	})
}

// resolveNames checks that each tool or hook that is only named is defined somewhere, or installed.
func (h *Harness) resolveNames(ctx context.Context) error {
	var errs []error
	for _, t := range Borrowed(h.config) {
		if _, registered := h.catalogue.registered(t.Name); !registered {
			errs = append(errs, h.install(ctx, t))
		}
	}
	_, sharedHooks := shared(h.config)
	_, list := definitions(h.config)
	for _, hook := range list {
		if hook.Reference && !slices.ContainsFunc(sharedHooks, func(def files.Hook) bool { return def.Label() == hook.Name }) {
			errs = append(errs, hook.At.Errorf("unknown hook %q; define it in .harness/hooks/%[1]s.md", hook.Name))
		}
	}
	return errors.Join(errs...)
}

func (h *Harness) install(ctx context.Context, t files.Tool) error {
	if h.options.Installed != nil {
		tool, found, err := h.options.Installed(ctx, t.Name)
		if err != nil {
			return t.At.Errorf("the tool %q: %w", t.Name, err)
		} else if found {
			h.catalogue.installed.Register(h.makingRoom(tool))
			return nil
		}
	}
	return t.At.Errorf("unknown tool %q; define it in .harness/tools/%[1]s.md, or install an ability that has it", t.Name)
}

// makingRoom frees the agents' cells before one of the host's own tools runs, since a brief needs the same room.
func (h *Harness) makingRoom(tool agent.Tool) agent.Tool {
	if run := tool.Run; tool.Source == "" {
		tool.Run = func(ctx context.Context, arguments json.RawMessage) (agent.Result, error) {
			if err := h.threads.Release(ctx); err != nil {
				return agent.Result{}, err
			}
			return run(ctx, arguments)
		}
	}
	return tool
}

// RegisterTool adds a tool from the next turn on. It replaces any namesake, in agents' files too.
func (h *Harness) RegisterTool(t Tool) {
	c := &h.catalogue
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.tools, func(old Tool) bool { return old.Name == t.Name }); i >= 0 {
		c.tools[i] = t
	} else {
		c.tools = append(c.tools, t)
	}
}

// RegisterHook adds a hook from the next turn on. It replaces any namesake, and takes from it the event and priority
// that it leaves out. A namesake without a script keeps its `when` too.
func (h *Harness) RegisterHook(hook hooks.Hook) error {
	c := &h.catalogue
	c.mu.Lock()
	defer c.mu.Unlock()
	declared := false
	for def := range c.hooks {
		if def.Label() != hook.Name {
			continue
		}
		next := hook
		next.Event, next.Priority = cmp.Or(hook.Event, def.Event), cmp.Or(hook.Priority, def.Priority)
		if _, err := hooks.Parse(next.Event); err != nil {
			return fmt.Errorf("hook %q: %w", hook.Name, err)
		}
		if def.Script.Source == "" && next.Event == def.Event {
			guarded, err := h.scripts.Hook(context.Background(), def, hook.Handler)
			if err != nil {
				return err
			}
			next.Handler, next.AllowErrors = guarded.Handler, hook.AllowErrors || guarded.AllowErrors
		}
		next.Source = def.At.String()
		c.hooks[def], declared = next, true
	}
	if declared {
		return nil
	}
	return c.added.Register(hook)
}

func (c *catalogue) registered(name string) (Tool, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return c.tools[i], true
	}
	return Tool{}, false
}

// complete adds to defs the Go tools that no file declares.
func (c *catalogue) complete(defs []files.Tool) []files.Tool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.tools {
		if !slices.ContainsFunc(defs, func(def files.Tool) bool { return def.Name == t.Name }) {
			defs = append(defs, files.Tool{Name: t.Name})
		}
	}
	return defs
}

func (c *catalogue) hook(def files.Hook) hooks.Hook {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hooks[def]
}

// tool gives what serves a definition. Nothing does if it names a tool whose artifact is not active.
func (c *catalogue) tool(def files.Tool) (agent.Tool, bool) {
	if t, ok := c.registered(def.Name); ok {
		if def.Description = cmp.Or(t.Description, def.Description); t.Parameters != nil {
			def.Parameters = t.Parameters
		}
		if t.Handler == nil {
			return serve(def, nil), true
		}
		return serve(def, func(ctx context.Context, arguments map[string]any) (string, error) {
			text, err := script.Encode(arguments)
			if err != nil {
				return "", err
			}
			return t.Handler(ctx, json.RawMessage(text))
		}), true
	}
	if def.Reference {
		return c.installed.Get(def.Name)
	}
	return serve(def, c.scripts[def.Script]), true
}
