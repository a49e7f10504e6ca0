package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
)

const (
	valueBytes = 16 // what any value is counted as, besides its text
	maxDepth   = 200
)

var errTooLarge = fmt.Errorf("it is over the limit of %d MiB", maxBytes>>20)

// toGo copies a value out of Starlark, as maps, slices and scalars, and gives its size.
func toGo(v starlark.Value) (any, int, error) {
	var c copier
	plain, err := c.copy(v, 0)
	return plain, c.size, err
}

type copier struct{ size int }

func (c *copier) copy(v starlark.Value, depth int) (any, error) {
	text, isText := starlark.AsString(v)
	if c.size += valueBytes + len(text); c.size > maxBytes+valueBytes {
		return nil, errTooLarge
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("the value is cyclic, or nested over %d deep", maxDepth)
	}
	if isText {
		return text, nil
	}
	switch v := v.(type) {
	case starlark.NoneType:
		return nil, nil
	case starlark.Bool:
		return bool(v), nil
	case starlark.Float:
		return float64(v), nil
	case starlark.Int:
		digits := v.String()
		c.size += len(digits)
		return json.Number(digits), nil
	case starlark.IterableMapping:
		return c.entries(v.Items(), depth)
	case *starlarkstruct.Struct:
		var items []starlark.Tuple
		for _, name := range v.AttrNames() {
			field, _ := v.Attr(name)
			items = append(items, starlark.Tuple{starlark.String(name), field})
		}
		return c.entries(items, depth)
	case starlark.Iterable:
		list := []any{}
		for _, item := range slices.Collect(starlark.Elements(v)) {
			plain, err := c.copy(item, depth+1)
			if err != nil {
				return nil, err
			}
			list = append(list, plain)
		}
		return list, nil
	}
	return nil, fmt.Errorf("a %s is not data", v.Type())
}

func (c *copier) entries(items []starlark.Tuple, depth int) (any, error) {
	fields := make(map[string]any, len(items))
	for _, item := range items {
		plain, err := c.copy(item[1], depth+1)
		if err != nil {
			return nil, err
		}
		key := str(item[0])
		fields[key], c.size = plain, c.size+len(key)
	}
	return fields, nil
}

// toStarlark makes a fresh value, which the script may change. Whole JSON numbers become ints.
func toStarlark(v any) starlark.Value {
	switch v := v.(type) {
	case nil:
		return starlark.None
	case starlark.Value:
		return v
	case bool:
		return starlark.Bool(v)
	case string:
		return starlark.String(v)
	case int:
		return starlark.MakeInt(v)
	case float64:
		return starlark.Float(v)
	case json.Number:
		return number(v)
	case []string:
		return list(v)
	case []any:
		return list(v)
	case map[string]any:
		dict := starlark.NewDict(len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			_ = dict.SetKey(starlark.String(key), toStarlark(v[key])) // a new dict takes any string
		}
		return dict
	}
	plain, _ := hooks.Plain(v) // what has no JSON is None
	return toStarlark(plain)
}

func list[T any](items []T) *starlark.List {
	values := make([]starlark.Value, len(items))
	for i, item := range items {
		values[i] = toStarlark(item)
	}
	return starlark.NewList(values)
}

func number(n json.Number) starlark.Value {
	if whole, ok := new(big.Int).SetString(string(n), 10); ok {
		return starlark.MakeBigInt(whole)
	}
	f, _ := n.Float64()
	if f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		return starlark.MakeInt64(int64(f))
	}
	return starlark.Float(f)
}

func record(fields map[string]any) starlark.Value {
	members := starlark.StringDict{}
	for name, value := range fields {
		members[name] = toStarlark(value)
	}
	return starlarkstruct.FromStringDict(starlarkstruct.Default, members)
}

// str is Starlark's str. It ends the script, by a panic that execute turns into its error, if the text would be too large.
func str(v starlark.Value) string {
	if text, ok := starlark.AsString(v); ok {
		return text
	}
	if printedBytes(v) > maxResult {
		panic(errMemory)
	}
	return v.String()
}

// encode gives compact JSON with sorted keys.
func encode(v starlark.Value) (string, error) {
	plain, _, err := toGo(v)
	if err != nil {
		return "", err
	}
	return Encode(plain)
}

// Encode gives compact JSON, with <, > and & left as they are for the model to read.
func Encode(v any) (string, error) {
	var text strings.Builder
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	err := out.Encode(v)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// Decode reads one JSON value, and keeps its numbers exact.
func Decode(text string, into any) error {
	in := json.NewDecoder(strings.NewReader(text))
	in.UseNumber()
	if err := in.Decode(into); err != nil {
		return err
	}
	if strings.TrimSpace(text[in.InputOffset():]) != "" {
		return errors.New("there is more after the JSON value")
	}
	return nil
}

// show is how a value reads in text: a string as it is, None as nothing, the rest as JSON.
func show(v starlark.Value) (string, error) {
	if text, ok := v.(starlark.String); ok && len(text) > maxBytes {
		return "", errTooLarge
	} else if ok || v == starlark.None {
		return string(text), nil
	}
	return encode(v)
}
