package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"go.starlark.net/starlark"

	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
)

// A hook is a loaded definition. Any of its functions may be nil.
type hook struct {
	files.Hook
	event        string
	when, handle starlark.Value
	supplied     hooks.Handler
}

// Hook loads a hook's script and its `when`. If supplied is not nil, it answers in place of a script.
func (e *Engine) Hook(ctx context.Context, def files.Hook, supplied hooks.Handler) (hooks.Hook, error) {
	loaded := hooks.Hook{Name: def.Label(), Event: def.Event, Priority: def.Priority, AllowErrors: def.OnError == "allow", Source: def.At.String()}
	at, limit := cmp.Or(def.Script.At, def.At), timeout(def.TimeoutMS, hookTimeout)
	if e.confined && e.parent == nil {
		loaded.Handler = func(ctx context.Context, _ string, payload any) (hooks.Result, error) {
			arguments, _ := ctx.Value(argumentsKey{}).(map[string]any)
			out, err := e.spawn(ctx, at, limit, job{Hook: &def, Payload: payload, Arguments: arguments})
			if out.Result.Action == hooks.Modify {
				err = at.Errorf("a hook that the model wrote may only allow or block")
			}
			return hooks.Result{Action: out.Result.Action, Reason: e.Mask(out.Result.Reason)}, err
		}
		return loaded, e.check(ctx, def.Script)
	}
	h := &hook{Hook: def, supplied: supplied}
	h.event, _ = hooks.Parse(def.Event)
	loaded.Handler = func(ctx context.Context, _ string, payload any) (result hooks.Result, err error) {
		err = e.execute(ctx, at, limit, func(r *run) (err error) {
			result, err = h.run(r, payload)
			return err
		})
		result.Reason = e.Mask(result.Reason)
		return result, err
	}
	return loaded, e.execute(ctx, at, limit, h.load)
}

func (h *hook) load(r *run) error {
	globals, err := r.load(h.Script)
	if err != nil {
		return err
	}
	if h.handle = cmp.Or(globals["handle"], globals["run"]); h.Script.Source != "" && !takes(h.handle, 2) {
		return errors.New("a hook's script must define handle(event, payload)")
	}
	if h.When.Source == "" {
		return nil
	}
	env, params := maps.Clone(builtins()), "event, payload"
	maps.Copy(env, globals)
	if hooks.IsTool(h.event) || h.event == "" {
		params += ", tool_name, tool"
	}
	h.when, err = r.function(h.When, env, params)
	return err
}

func (h *hook) run(r *run, payload any) (hooks.Result, error) {
	fields, _ := payload.(map[string]any)
	if h.Tool != "" && fields["name"] != h.Tool {
		return hooks.Result{}, nil
	}
	args := starlark.Tuple{starlark.String(h.Event), toStarlark(payload)}
	if h.event == hooks.ToolPre {
		r.search(args[1].(*starlark.Dict), "args")
	}
	if h.when != nil {
		wanted, err := starlark.Call(r.thread, h.when, append(args, h.toolNames(r, fields)...), nil)
		if err != nil || !wanted.Truth() {
			return hooks.Result{}, err
		}
	}
	switch {
	case h.supplied != nil:
		defer r.wait()()
		return h.supplied(r.ctx, h.Event, payload)
	case h.Denies():
		return hooks.Result{Action: hooks.Block, Reason: h.Reason}, nil
	case h.handle == nil:
		return hooks.Result{}, nil
	}
	value, err := starlark.Call(r.thread, h.handle, args, nil)
	if err != nil {
		return hooks.Result{}, err
	}
	return verdict(value)
}

func (r *run) search(payload *starlark.Dict, key string) {
	value, _, _ := payload.Get(starlark.String(key))
	if dict, ok := value.(*starlark.Dict); ok {
		r.searchable = append(r.searchable, dict)
	}
}

// toolNames gives `when` its tool_name and tool.
func (h *hook) toolNames(r *run, payload map[string]any) starlark.Tuple {
	if !hooks.IsTool(h.event) {
		return nil
	}
	arguments, ok := payload["arguments"].(map[string]any)
	if !ok {
		arguments, _ = r.ctx.Value(argumentsKey{}).(map[string]any)
	}
	args := dottedArgs{searchedDict{toStarlark(arguments).(*starlark.Dict)}}
	return starlark.Tuple{toStarlark(payload["name"]), record(map[string]any{"name": payload["name"], "args": args})}
}

// dottedArgs is tool.args, whose keys are also attributes. A missing one raises, so a misspelt guard does not pass.
type dottedArgs struct{ searchedDict }

func (dottedArgs) Type() string { return "tool.args" }

func (a dottedArgs) Attr(name string) (starlark.Value, error) {
	if value, found, _ := a.Get(starlark.String(name)); found {
		return value, nil
	}
	if name == "get" {
		return a.Dict.Attr(name)
	}
	return nil, fmt.Errorf("this call has no argument %q; test tool.name first, or use tool.args.get(%q)", name, name)
}

// verdict reads what a hook returned. Anything else allows, except what can only be a slip in writing a verdict.
func verdict(value starlark.Value) (hooks.Result, error) {
	dict, isDict := value.(*starlark.Dict)
	if _, uncalled := value.(starlark.Callable); uncalled || value == starlark.String("block") || value == starlark.String("deny") {
		return hooks.Result{}, fmt.Errorf("the hook returned %s; return allow(), block(reason) or modify(payload)", value)
	} else if !isDict {
		return hooks.Result{}, nil
	}
	get := func(key string, missing starlark.Value) starlark.Value {
		value, found, _ := dict.Get(starlark.String(key))
		if !found || value == starlark.None && key != "payload" {
			return missing
		}
		return value
	}
	switch action := strings.ToLower(str(get("action", starlark.String("allow")))); {
	case action == "block", action == "deny", bool(get("block", starlark.False).Truth()):
		return hooks.Result{Action: hooks.Block, Reason: str(get("reason", starlark.String("")))}, nil
	case action == "modify":
		payload, _, err := toGo(get("payload", dict))
		return hooks.Result{Action: hooks.Modify, Payload: payload}, err
	case action == "allow", action == "continue":
		return hooks.Result{}, nil
	default:
		return hooks.Result{}, fmt.Errorf("the hook returned the action %q; use allow, continue, block or modify", action)
	}
}

func block(c *call) (any, error) {
	var reason starlark.Value = starlark.String("")
	err := c.unpack("reason?", &reason)
	return map[string]any{"action": "block", "reason": reason}, err
}

var verdicts = map[string]builtin{
	"allow": func(c *call) (any, error) { return map[string]any{"action": "allow"}, c.unpack() },
	"block": block,
	"deny":  block,
	"modify": func(c *call) (any, error) {
		var payload starlark.Value
		err := c.unpack("payload", &payload)
		return map[string]any{"action": "modify", "payload": payload}, err
	},
}
