package script

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

// A builtin's result is a Starlark value, or Go data that becomes one.
type builtin func(c *call) (any, error)

// A call is one use of a built-in.
type call struct {
	*run
	name   string
	args   starlark.Tuple
	kwargs []starlark.Tuple
}

// unpack reads arguments by position or keyword, as starlark.UnpackArgs does.
func (c *call) unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.name, c.args, c.kwargs, pairs...)
}

// onStrings makes a built-in of a function whose arguments are all strings.
func onStrings(names string, fn func(c *call, s []string) (any, error)) builtin {
	return func(c *call) (any, error) {
		fields := strings.Fields(names)
		values, pairs := make([]string, len(fields)), []any{}
		for i, name := range fields {
			pairs = append(pairs, name, &values[i])
		}
		if err := c.unpack(pairs...); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(values, func(s string) bool { return len(s) > maxBytes }) {
			return nil, errTooLarge // what is made of it could be many times that
		}
		return fn(c, values)
	}
}

// effect marks a built-in that writes, executes or uses the network.
func effect(fn builtin) builtin {
	return func(c *call) (any, error) {
		if c.options.Inspect {
			return nil, fmt.Errorf("%s %w", c.name, ErrInspecting)
		}
		return fn(c)
	}
}

// hosted lists what a child process asks its parent to do, by module or name.
var hosted = []string{"cache", "ctx", "metrics", "emit", "log", "exec", "http"}

func isHosted(name string) bool {
	module, _, _ := strings.Cut(name, ".")
	return slices.Contains(hosted, module)
}

var table struct {
	once  sync.Once
	names starlark.StringDict
}

// builtins gives every predeclared name. They find their engine through the thread, so one table serves all.
func builtins() starlark.StringDict {
	table.once.Do(func() {
		table.names = starlark.StringDict{}
		for _, group := range []map[string]builtin{instruments, verdicts, system, texts, data, sets, states(), reads, writes, edits, outside} {
			for name, fn := range group {
				declare(table.names, name, fn)
			}
		}
		for name, size := range functions {
			table.names[name] = measured(starlark.Universe[name].(*starlark.Builtin), "", size)
		}
		table.names.Freeze()
	})
	return table.names
}

func declare(names starlark.StringDict, name string, fn builtin) {
	value := starlark.NewBuiltin(name, func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		c, serve := &call{t.Local("run").(*run), name, args, kwargs}, fn
		c.collecting.Lock()
		c.collecting.Unlock() //nolint:staticcheck // it only waits
		if c.parent != nil && isHosted(name) {
			serve = c.parent.ask
		}
		result, err := serve(c)
		if err != nil && name[0] != '$' && !strings.HasPrefix(err.Error(), name) {
			err = fmt.Errorf("%s: %w", name, err)
		}
		if err != nil {
			return nil, err
		}
		return toStarlark(result), nil
	})
	module, member, nested := strings.Cut(name, ".")
	if !nested {
		names[name] = value
		return
	}
	if names[module] == nil {
		names[module] = &starlarkstruct.Module{Name: module, Members: starlark.StringDict{}}
	}
	names[module].(*starlarkstruct.Module).Members[member] = value
}
