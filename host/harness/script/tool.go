package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

// A Tool runs a tool's script on its arguments.
type Tool func(ctx context.Context, arguments map[string]any) (string, error)

func timeout(ms int, usual time.Duration) time.Duration {
	return cmp.Or(time.Duration(ms)*time.Millisecond, usual)
}

// Tool loads a tool's script, which must define run(args).
func (e *Engine) Tool(ctx context.Context, def files.Tool) (Tool, error) {
	limit := timeout(def.TimeoutMS, toolTimeout)
	if e.confined && e.parent == nil {
		return func(ctx context.Context, arguments map[string]any) (string, error) {
			out, err := e.spawn(ctx, def.Script.At, limit, job{Tool: &def, Payload: arguments})
			return e.Mask(out.Text), err
		}, e.check(ctx, def.Script)
	}
	var fn starlark.Value
	err := e.execute(ctx, def.Script.At, limit, func(r *run) error {
		globals, err := r.load(def.Script)
		if fn = globals["run"]; err == nil && !takes(fn, 1) {
			return errors.New("a tool's script must define run(args)")
		}
		return err
	})
	return func(ctx context.Context, arguments map[string]any) (text string, err error) {
		err = e.execute(ctx, def.Script.At, limit, func(r *run) error {
			result, err := starlark.Call(r.thread, fn, starlark.Tuple{toStarlark(arguments)}, nil)
			if err != nil {
				return err
			}
			if text, err = show(result); err != nil {
				return fmt.Errorf("the result: %w", err)
			}
			return nil
		})
		return e.Mask(text), err
	}, err
}

// takes reports whether v is a function that can be called with n arguments.
func takes(v starlark.Value, n int) bool {
	fn, ok := v.(*starlark.Function)
	return ok && (fn.NumParams() >= n || fn.HasVarargs())
}

// check compiles a confined script here, where none of it may run.
func (e *Engine) check(ctx context.Context, code files.Code) error {
	return e.execute(ctx, code.At, hookTimeout, func(*run) error {
		_, err := compile(code)
		return err
	})
}

// Condition evaluates an artifact's condition, which can only look.
func (e *Engine) Condition(ctx context.Context, code files.Code) (active bool, err error) {
	env := starlark.StringDict{"env": builtins()["env"]}
	for module, names := range map[string][]string{"ctx": {"get", "has"}, "time": {"now"}, "fs": {"exists"}} {
		some := &starlarkstruct.Module{Name: module, Members: starlark.StringDict{}}
		for _, name := range names {
			some.Members[name] = builtins()[module].(*starlarkstruct.Module).Members[name]
		}
		env[module] = some
	}
	for name, value := range builtins() {
		if instruments[name] != nil || functions[name] != nil {
			env[name] = value
		}
	}
	err = e.execute(ctx, code.At, hookTimeout, func(r *run) error {
		fn, err := r.function(code, env, "")
		if err != nil {
			return err
		}
		value, err := starlark.Call(r.thread, fn, nil, nil)
		truth, isBool := value.(starlark.Bool)
		if active = bool(truth); err == nil && !isBool {
			return fmt.Errorf("a condition must give a bool, not a %s", value.Type())
		}
		return err
	})
	return active, err
}
