package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/harness/script"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// DelegationTools are registered for every agent.
var DelegationTools = []string{"delegate", "delegate_async", "delegate_status", "delegate_result", "delegate_await"}

// An order asks for a delegate. Merged with its agent's file, it is the payload of delegate.pre.
type order struct {
	Task         string       `json:"task"`
	Agent        string       `json:"agent"`
	Model        string       `json:"model"`
	SystemPrompt string       `json:"system_prompt"`
	Tools        []files.Tool `json:"tools"`
	Hooks        []files.Hook `json:"hooks"`
	Async        bool         `json:"async"`
	Depth        int          `json:"depth"`
}

// taskKey carries a delegate's task to its tools.
type taskKey struct{}

const orderSchema = `{"type":"object","properties":{` +
	`"task":{"type":"string","description":"what to do, in full: the delegate sees nothing else"},` +
	`"agent":{"type":"string"%s},"model":{"type":"string"},"system_prompt":{"type":"string"},` +
	`"tools":{"type":"array","items":{"type":"object","properties":{"name":{"type":"string"},` +
	`"script":{"type":"string","description":"Starlark that defines run(args)"},"description":{"type":"string"},` +
	`"parameters":{"type":"object","description":"name to {type, description, required}"}},"required":["name","script"]}},` +
	`"hooks":{"type":"array","items":{"type":"object","properties":{"event":{"type":"string"},"handler":{"type":"string"},` +
	`"script":{"type":"string","description":"Starlark that defines handle(event, payload)"},"when":{"type":"string"},` +
	`"priority":{"type":"number"}},"required":["event","handler","script"]}},` +
	`"async":{"type":"boolean"}},"required":["task"]}`

const simpleOrderSchema = `{"type":"object","properties":{"agent":{"type":"string","enum":%s},"task":{"type":"string"}},"required":["agent","task"]}`

func (t *turn) delegation() []agent.Tool {
	h := t.harness
	description, choices := "Hand a task to a sub-agent and get its answer. Give an agent, or tools.", ""
	for _, a := range h.config.Agents {
		description += strings.TrimSuffix(fmt.Sprintf("\nAgent %s: %s", a.Name, a.Description), ": ")
	}
	if list, _ := json.Marshal(h.agentNames()); len(h.config.Agents) > 0 {
		choices = `,"enum":` + string(list)
	}
	schema := json.RawMessage(fmt.Sprintf(orderSchema, choices))
	start := func(async bool) func(context.Context, json.RawMessage) (agent.Result, error) {
		return func(ctx context.Context, arguments json.RawMessage) (agent.Result, error) {
			text, err := t.delegate(ctx, arguments, async)
			return agent.Result{Text: text}, err
		}
	}
	return append([]agent.Tool{
		{Name: "delegate", Description: description, Schema: schema, Run: start(false)},
		{Name: "delegate_async", Description: "Like delegate, but returns a task_id at once.", Schema: schema, Run: start(true)},
	}, h.tasks.tools()...)
}

// simplify leaves a small model, which cannot write scripts or keep track of tasks, only the root's `delegate` to a declared agent.
func (t *turn) simplify(tools []openai.Tool) []openai.Tool {
	var simple []openai.Tool
	for _, tool := range tools {
		if names := t.harness.agentNames(); tool.Function.Name == "delegate" && names != nil && t.depth == 0 {
			tool.Function.Description = "Delegate to " + strings.Join(names, " or ") + "."
			list, _ := json.Marshal(names)
			tool.Function.Parameters = fmt.Appendf(nil, simpleOrderSchema, list)
		} else if slices.Contains(DelegationTools, tool.Function.Name) {
			continue
		}
		simple = append(simple, tool)
	}
	return simple
}

func (h *Harness) agentNames() (names []string) {
	for _, a := range h.config.Agents {
		names = append(names, a.Name)
	}
	return names
}

func (t *turn) delegate(ctx context.Context, arguments json.RawMessage, async bool) (string, error) {
	h := t.harness
	if limit := h.config.Delegation.Depth(); t.depth >= limit {
		return "", fmt.Errorf("delegation depth limit reached (%d/%d)", t.depth, limit)
	}
	var o order
	if err := json.Unmarshal(arguments, &o); err != nil {
		return "", fmt.Errorf("the arguments do not fit delegate's schema: %w", err)
	}
	o.Async, o.Depth = o.Async || async, t.depth+1
	file, err := h.agentFile(t.setup, o.Agent)
	if err = errors.Join(err, o.Check()); err != nil {
		return "", err
	}
	if o.Agent == "" && len(o.Tools) == 0 {
		return "", errors.New("either agent or tools is required")
	}
	if o, err = hooks.Fire(ctx, t.hooks, hooks.DelegatePre, o.over(file)); err != nil {
		return "", blocked("delegation", err)
	}
	child, err := t.childSetup(ctx, o, file)
	if err != nil {
		return "", err
	}
	values := t.values.Copy()
	work := func(ctx context.Context) (string, error) { return t.supervise(ctx, o, child, values) }
	if o.Async {
		return h.tasks.start(ctx, work)
	}
	answer, err := work(ctx)
	if err != nil {
		return "", err
	}
	return "DELEGATION COMPLETE: " + answer, nil
}

func (t *turn) supervise(ctx context.Context, o order, s setup, values *script.Store) (string, error) {
	child := t.harness.newAgent(cmp.Or(o.Agent, "delegate"), t.depth+1)
	defer child.thread.Close()
	tell(ctx, Event{Kind: Delegated, Depth: child.depth, Text: o.Task})
	result, err := child.take(context.WithValue(ctx, taskKey{}, o.Task), o.Task, values, func() setup { return s })
	if err != nil {
		return "", err
	}
	if result, err = hooks.Fire(ctx, t.hooks, hooks.DelegatePost, result); err != nil {
		return "", blocked("delegation", err)
	}
	tell(ctx, Event{Kind: Reported, Depth: child.depth, Text: result.Response})
	return result.Response, nil
}

func (o order) Check() error {
	if strings.TrimSpace(o.Task) == "" {
		return errors.New(`missing required argument "task"`)
	}
	for _, tool := range o.Tools {
		if tool.Name == "" || slices.Contains(DelegationTools, tool.Name) {
			return fmt.Errorf("a delegate's tool cannot be named %q", tool.Name)
		}
	}
	for _, hook := range o.Hooks {
		if _, err := hooks.Parse(hook.Event); err != nil && !errors.Is(err, hooks.ErrNeverFires) {
			return fmt.Errorf("hook %q: %w", hook.Label(), err)
		}
	}
	return nil
}

// agentFile finds an agent, with the names in its file replaced by what they stand for now. No name gives an empty one.
func (h *Harness) agentFile(s setup, name string) (files.Agent, error) {
	i := slices.IndexFunc(h.config.Agents, func(a files.Agent) bool { return a.Name == name })
	if name == "" {
		return files.Agent{}, nil
	} else if i < 0 {
		return files.Agent{}, fmt.Errorf("agent %q not found in .harness/agents", name)
	}
	written := h.config.Agents[i]
	file := written
	file.Tools, file.Hooks = nil, nil
	for _, def := range written.Tools {
		if j := slices.IndexFunc(s.project.Tools, func(t files.Tool) bool { return t.Name == def.Name }); def.Reference && j >= 0 {
			def = s.project.Tools[j]
		}
		if _, served := h.catalogue.tool(def); served && !slices.Contains(DelegationTools, def.Name) {
			file.Tools = append(file.Tools, def)
		}
	}
	for _, def := range written.Hooks {
		if !def.Reference {
			file.Hooks = append(file.Hooks, def)
			continue
		}
		for _, named := range s.project.Hooks {
			if named.Label() == def.Name {
				file.Hooks = append(file.Hooks, named)
			}
		}
	}
	return file, nil
}

// over merges o with its agent's file: o's model, prompt and tools win, and hooks add up.
func (o order) over(file files.Agent) order {
	o.Model, o.SystemPrompt = cmp.Or(o.Model, file.Model), cmp.Or(o.SystemPrompt, file.Prompt)
	tools, list := append([]files.Tool{}, file.Tools...), []files.Hook{}
	for _, t := range o.Tools {
		if i := slices.IndexFunc(tools, func(old files.Tool) bool { return old.Name == t.Name }); i >= 0 {
			tools[i] = t
		} else {
			tools = append(tools, t)
		}
	}
	for _, hook := range file.Hooks {
		list = append(list, published(hook))
	}
	o.Tools, o.Hooks = tools, append(list, o.Hooks...)
	return o
}

// published is a hook as it survives the trip through delegate.pre.
func published(h files.Hook) files.Hook {
	return files.Hook{Event: h.Event, Handler: h.Label(), Priority: h.Priority, When: files.Code{Source: h.When.Source}, Script: files.Code{Source: h.Script.Source}}
}

// childSetup trusts what o has from the agent's file word for word, and confines the rest.
// The child's chain is its parent's inherited hooks and then its own, so nothing that it brings can replace one.
func (t *turn) childSetup(ctx context.Context, o order, file files.Agent) (setup, error) {
	h := t.harness
	s := setup{project: t.project}
	var known bool
	if s.model, known = h.modelNamed(t.setup, o.Model); !known {
		h.warn(fmt.Sprintf("a delegate asked for the unknown model %q, and got the default", o.Model))
	}
	for _, def := range o.Tools {
		tool, err := h.childTool(ctx, def, file)
		if err != nil {
			return s, err
		}
		s.tools = append(s.tools, tool)
	}
	s.hooks = slices.DeleteFunc(slices.Clone(t.hooks), func(hook hooks.Hook) bool {
		event, _ := hooks.Parse(hook.Event)
		return !hooks.Inherited(event)
	})
	for _, def := range o.Hooks {
		if i := slices.IndexFunc(file.Hooks, func(own files.Hook) bool { return published(own) == def }); i >= 0 {
			hook := h.catalogue.hook(file.Hooks[i])
			if !slices.ContainsFunc(s.hooks, func(bound hooks.Hook) bool { return bound.Source == hook.Source && bound.Name == hook.Name }) {
				s.hooks = append(s.hooks, hook)
			}
			continue
		}
		def.At = files.Position{File: "<hook " + def.Label() + ">", Line: 1}
		def.Script.At = def.At
		hook, err := h.confined.Hook(ctx, def, nil)
		if err != nil {
			return s, err
		}
		s.hooks = append(s.hooks, hook)
	}
	s.hooks, s.prompt = hooks.NewChain(s.hooks), cmp.Or(o.SystemPrompt, promptFor(h.permitted(s.tools)))
	return s, nil
}

func (h *Harness) childTool(ctx context.Context, def files.Tool, file files.Agent) (agent.Tool, error) {
	for _, own := range file.Tools {
		if own.Name == def.Name && own.Script.Source == def.Script.Source {
			if own.Script.Source != "" {
				own.Description, own.Parameters = def.Description, def.Parameters
			}
			tool, _ := h.catalogue.tool(own)
			return tool, nil
		}
	}
	def.At = files.Position{File: "<tool " + def.Name + ">", Line: 1}
	if def.Script.At = def.At; def.Script.Source == "" {
		return serve(def, nil), nil
	}
	run, err := h.confined.Tool(ctx, def)
	return serve(def, run), err
}

func promptFor(tools []agent.Tool) string {
	prompt := "Another agent has handed you one task. Do it, then answer with the result."
	if len(tools) > 0 {
		prompt += " Your tools:"
	}
	for _, t := range tools {
		prompt += fmt.Sprintf("\n- %s: %s", t.Name, t.Description)
	}
	return prompt
}
