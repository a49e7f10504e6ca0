// Package harness runs agents that are declared in Markdown, on the loop, hook chain and models that briefs use.
//
// Its parts can be used alone:
//
//	files      reads harness.md and .harness/
//	artifact   composes typed artifacts
//	script     runs Starlark
//	hooks      dispatches events
//	history    bounds a conversation
//	threads    keeps agents on a model's branches
//	evals      grades an agent's turns
//	starter    writes a new harness
//
// The tool registry is agent.Registry, and the chat client is openai.Client.
package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness/artifact"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/harness/script"
	"github.com/fieldnote-go/fieldnote/host/harness/threads"
	"github.com/fieldnote-go/fieldnote/host/model"
)

// Options are what a harness takes from the program around it. The zero value runs remote models and scripts.
type Options struct {
	// Dir is the scripts' working directory. It defaults to the process's.
	Dir string
	// Resident gives the model for `provider: local`, by profile, id or "". The harness does not close it.
	Resident func(ctx context.Context, name string) (model.Model, error)
	// Installed gives the tools that can be named without being defined: abilities' and `research`.
	// It is asked only for names that nothing else defines.
	Installed func(ctx context.Context, name string) (tool agent.Tool, found bool, err error)
	// Tools are registered before the names in agents' files are resolved.
	Tools []Tool
	// KeyVariables hold further keys to mask and withhold, besides those of the harness's own models.
	KeyVariables []string
	// Stream asks for replies as they are written.
	Stream bool
	// Inspect loads scripts without the built-ins that write, execute or use the network.
	Inspect bool
	// Log takes warnings and what scripts log. It defaults to stderr.
	Log io.Writer
}

// A Harness is a loaded project and its root agent. It is safe for concurrent use; turns run one at a time.
type Harness struct {
	config  *files.Config
	options Options

	scripts, confined *script.Engine
	artifacts         artifact.Registry
	catalogue         catalogue
	models            models
	threads           *threads.Pool
	tasks             *tasks
	root              *Agent
	warned            sync.Map

	// values is what each turn's ctx starts with.
	values  script.Store
	session sync.Mutex
	begun   bool
}

// Boot runs a script that the model wrote, if this process was started for that, and otherwise returns at once.
// host.Boot calls it. A program without a host calls it first in main, with os.Executable.
func Boot(executable func() (string, error)) { script.Boot(executable) }

// Open loads the harness whose root file is path. If path is a folder, or empty, the root is looked for there.
func Open(ctx context.Context, path string, options Options) (*Harness, error) {
	config, err := files.Load(path)
	if err != nil {
		return nil, err
	}
	return New(ctx, config, options)
}

// New loads every script of config, which must not change afterwards. It calls no model.
func New(ctx context.Context, config *files.Config, options Options) (*Harness, error) {
	h, err := build(ctx, config, options)
	if err != nil {
		return nil, err
	}
	if err := h.resolveNames(ctx); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func build(ctx context.Context, config *files.Config, options Options) (*Harness, error) {
	h := &Harness{config: config, options: options, threads: threads.NewPool(), tasks: newTasks(config.Delegation.Concurrent())}
	h.root = h.newAgent("", 0)
	keys := options.KeyVariables
	for _, m := range config.AllModels() {
		filled, err := config.Fill(m)
		if err != nil {
			return nil, err
		}
		keys = append(keys[:len(keys):len(keys)], filled.APIKeyEnv)
	}
	var err error
	h.scripts, err = script.New(script.Options{
		Dir: options.Dir, Root: config.Path, Home: config.Dir, Network: config.Network, Sandbox: config.Sandbox,
		KeyVariables: keys, Inspect: options.Inspect, Log: options.Log,
	})
	if err != nil {
		return nil, err
	}
	if h.confined, err = h.scripts.Confined(); err != nil {
		return nil, errors.Join(err, h.scripts.Close())
	}
	for _, warning := range config.Warnings {
		h.warn(warning)
	}
	if err := errors.Join(h.artifacts.Register(config.Artifacts...), h.load(ctx)); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	for _, t := range options.Tools {
		h.RegisterTool(t)
	}
	return h, nil
}

// warn logs each warning once.
func (h *Harness) warn(warning string) {
	if _, said := h.warned.LoadOrStore(warning, true); !said {
		h.scripts.Logf("warning: %s", warning)
	}
}

// Config is what the harness was built from.
func (h *Harness) Config() *files.Config { return h.config }

// Agent is the root agent.
func (h *Harness) Agent() *Agent { return h.root }

// Set puts a value, which must have a JSON form, in the `ctx` that each later turn starts with.
func (h *Harness) Set(key string, value any) { h.values.Set(key, value) }

// Run takes one turn of the root agent. It starts the session if need be, so that session.start can refuse.
func (h *Harness) Run(ctx context.Context, text string) (Result, error) { return h.root.Run(ctx, text) }

// RunSession starts the session, unless it has begun.
func (h *Harness) RunSession(ctx context.Context) error {
	h.session.Lock()
	defer h.session.Unlock()
	if h.begun {
		return nil
	}
	if err := h.fireSession(ctx, hooks.SessionStart); err != nil {
		return blocked("session", err)
	}
	h.begun = true
	return nil
}

// EndSession ends the session, if one has begun. It cannot be blocked.
func (h *Harness) EndSession(ctx context.Context) {
	h.session.Lock()
	defer h.session.Unlock()
	if h.begun {
		h.begun = false
		_ = h.fireSession(ctx, hooks.SessionEnd)
	}
}

func (h *Harness) fireSession(ctx context.Context, event string) error {
	chain := h.preview(ctx).hooks
	_, err := chain.Dispatch(h.enter(ctx, &h.values, chain), event, nil)
	return err
}

// Close ends the tasks and the session, and frees the agents' branches. No turn may be running.
func (h *Harness) Close() error {
	ctx := context.Background()
	h.tasks.close()
	h.EndSession(ctx)
	return errors.Join(h.threads.Release(ctx), h.scripts.Close(), h.confined.Close())
}

// blocked words a hook's refusal of something. Other errors pass.
func blocked(what string, err error) error {
	if _, ok := errors.AsType[*hooks.BlockedError](err); ok {
		return fmt.Errorf("%s blocked: %w", what, err)
	}
	return err
}

// Audit warns of what loads but would fail in use: an unset key, a tool or a hook without a script.
func (h *Harness) Audit() {
	for _, m := range h.config.AllModels() {
		if filled, _ := h.config.Fill(m); filled.APIKeyEnv != "" && os.Getenv(filled.APIKeyEnv) == "" {
			h.warn(fmt.Sprintf("%s: the key of %s is not set; set %s", m.At, filled.Name, filled.APIKeyEnv))
		}
	}
	tools, list := definitions(h.config)
	for _, hook := range list {
		if !hook.Reference && hook.Script.Source == "" && !hook.Denies() {
			h.warn(fmt.Sprintf("%s: the hook %q has no script, so it does nothing until Go code supplies a handler", hook.At, hook.Label()))
		}
	}
	for _, t := range tools {
		if !t.Reference && t.Script.Source == "" {
			h.warn(fmt.Sprintf("%s: the tool %q has no script, so it fails until Go code supplies a handler", t.At, t.Name))
		}
	}
}
