package script

import (
	"fmt"
	"net/url"
	"slices"

	"go.starlark.net/lib/math"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

var data = map[string]builtin{
	"json.encode": func(c *call) (any, error) {
		var value starlark.Value
		if err := c.unpack("val", &value); err != nil {
			return nil, err
		}
		return encode(value)
	},
	"json.decode": onStrings("s", func(_ *call, s []string) (value any, err error) {
		err = Decode(s[0], &value)
		return value, err
	}),
	"math.abs":   onNumber(starlark.Universe["abs"]),
	"math.floor": onNumber(math.Module.Members["floor"]),
	"math.ceil":  onNumber(math.Module.Members["ceil"]),
	"math.min":   extreme(syntax.LE),
	"math.max":   extreme(syntax.GE),
	"url.parse":  onStrings("s", parseURL),
	"url.encode": encodeQuery,
}

type numeric struct{ starlark.Value }

func (n *numeric) Unpack(v starlark.Value) error {
	if _, ok := starlark.AsFloat(v); !ok {
		return fmt.Errorf("got %s, want a number", v.Type())
	}
	n.Value = v
	return nil
}

func onNumber(fn starlark.Value) builtin {
	return func(c *call) (any, error) {
		var x numeric
		if err := c.unpack("x", &x); err != nil {
			return nil, err
		}
		return starlark.Call(c.thread, fn, starlark.Tuple{x.Value}, nil)
	}
}

func extreme(beats syntax.Token) builtin {
	return func(c *call) (any, error) {
		var a, b numeric
		if err := c.unpack("a", &a, "b", &b); err != nil {
			return nil, err
		}
		if first, err := starlark.Compare(beats, a.Value, b.Value); first {
			return a.Value, err
		}
		return b.Value, nil
	}
}

func parseURL(_ *call, s []string) (any, error) {
	u, err := url.Parse(s[0])
	if err != nil {
		return nil, err
	}
	query := map[string]any{}
	for name, values := range u.Query() {
		query[name] = values
	}
	parts := map[string]any{
		"scheme": u.Scheme, "host": u.Host, "hostname": u.Hostname(), "port": u.Port(), "path": u.Path,
		"raw_query": u.RawQuery, "fragment": u.Fragment, "string": u.String(), "query": query,
	}
	if u.User != nil {
		parts["username"] = u.User.Username()
	}
	if password, ok := u.User.Password(); ok {
		parts["password"] = password
	}
	return parts, nil
}

func encodeQuery(c *call) (any, error) {
	var params *starlark.Dict
	if err := c.unpack("params", &params); err != nil {
		return nil, err
	}
	query, size := url.Values{}, 0
	for name, value := range params.Entries() {
		values := []starlark.Value{value}
		if several, ok := value.(starlark.Iterable); ok {
			values = slices.Collect(starlark.Elements(several))
		}
		for _, v := range values {
			if text, err := show(v); err != nil {
				return nil, err
			} else if v != starlark.None {
				query.Add(str(name), text)
				if size += len(str(name)) + len(text); size > maxBytes {
					return nil, errTooLarge
				}
			}
		}
	}
	return query.Encode(), nil
}
