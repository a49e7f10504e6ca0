package script

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"
)

// The heap is watched between steps, but one step can ask for more than the computer has, and that ends the process.
// So each operation whose result can be many times the size of its operands is measured before it runs.

const (
	// maxResult leaves room for the copies that are made while a result grows.
	maxResult = maxMemory / 4
	// pieceRatio is a string's share of maxResult for each of its bytes, if it is cut up: any that was read can be.
	pieceRatio = maxResult / maxBytes
)

// A measure gives about how many bytes a call would make. The arguments include keywords' values.
type measure func(receiver string, args starlark.Tuple) float64

func pieces(receiver string, _ starlark.Tuple) float64 { return pieceRatio * float64(len(receiver)) }
func printed(_ string, args starlark.Tuple) float64    { return printedBytes(args) }

func tuples(_ string, args starlark.Tuple) (size float64) {
	for _, arg := range args {
		size += valueBytes * float64(max(starlark.Len(arg), 0))
	}
	return size
}

// functions are those of Starlark's own that are measured.
var functions = map[string]measure{"str": printed, "repr": printed, "print": printed, "fail": printed, "zip": tuples, "enumerate": tuples}

// methods are those of strings that are measured.
var methods = map[string]measure{
	"split": pieces, "rsplit": pieces, "splitlines": pieces, "elems": pieces, "elem_ords": pieces, "codepoints": pieces, "codepoint_ords": pieces,
	"format": func(format string, args starlark.Tuple) (size float64) {
		for _, arg := range args {
			size = max(size, float64(strings.Count(format, "{"))*printedBytes(arg))
		}
		return size
	},
	"join": func(separator string, args starlark.Tuple) (size float64) {
		for _, arg := range args {
			if items, ok := arg.(starlark.Iterable); ok {
				for item := range starlark.Elements(items) {
					size += float64(len(separator) + starlark.Len(item))
				}
			}
		}
		return size
	},
	"replace": func(text string, args starlark.Tuple) float64 {
		var old, replacement string
		most := -1
		_ = starlark.UnpackPositionalArgs("", args, nil, 2, &old, &replacement, &most) // the method reports it
		if n := strings.Count(text, old); most < 0 || n < most {
			most = n
		}
		return float64(most) * float64(len(replacement))
	},
}

// measured gives fn, refusing a result that would be too large.
func measured(fn *starlark.Builtin, receiver string, size measure) *starlark.Builtin {
	return starlark.NewBuiltin(fn.Name(), func(t *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		all := slices.Clip(args)
		for _, pair := range kwargs {
			all = append(all, pair[1])
		}
		if size(receiver, all) > maxResult {
			return nil, errMemory
		}
		return fn.CallInternal(t, args, kwargs)
	})
}

// unlessLarge makes a built-in that gives back its argument.
func unlessLarge(size func(starlark.Value) float64) builtin {
	return func(c *call) (any, error) {
		if size(c.args[0]) > maxResult {
			return nil, errMemory
		}
		return c.args[0], nil
	}
}

// printedBytes counts a value that is held twice as twice, as printing does. It stops soon after maxResult.
func printedBytes(v starlark.Value) float64 {
	var size float64
	var add func(v starlark.Value, depth int)
	add = func(v starlark.Value, depth int) {
		if size += 4; depth > maxDepth {
			size = math.Inf(1)
		}
		var inner []starlark.Value
		switch v := v.(type) {
		case starlark.String, starlark.Bytes:
			size += float64(starlark.Len(v))
		case starlark.Int:
			if _, small := v.Int64(); !small {
				size += float64(v.BigInt().BitLen())
			}
		case starlark.IterableMapping:
			for _, item := range v.Items() {
				inner = append(inner, item...)
			}
		case *starlark.List, starlark.Tuple, *set:
			inner = slices.Collect(starlark.Elements(v.(starlark.Iterable)))
		case *starlarkstruct.Struct:
			for _, name := range v.AttrNames() {
				field, _ := v.Attr(name)
				inner = append(inner, field)
			}
		}
		for i := 0; i < len(inner) && size <= maxResult; i++ {
			add(inner[i], depth+1)
		}
	}
	add(v, 0)
	return size
}

// A measuredString stands for a string before a dot or a %.
type measuredString struct{ starlark.Value }

func measuring(v starlark.Value) starlark.Value {
	if _, ok := v.(starlark.String); ok {
		return measuredString{v}
	}
	return v
}

func (s measuredString) AttrNames() []string { return s.Value.(starlark.String).AttrNames() }

func (s measuredString) Attr(name string) (starlark.Value, error) {
	text := s.Value.(starlark.String)
	method, err := text.Attr(name)
	if size, ok := methods[name]; ok {
		return measured(method.(*starlark.Builtin), string(text), size), nil
	}
	return method, err
}

func (s measuredString) Binary(op syntax.Token, args starlark.Value, _ starlark.Side) (starlark.Value, error) {
	uses := max(1, strings.Count(str(s.Value), "%(")) // only a named argument can be used again
	if float64(uses)*printedBytes(args) > maxResult {
		return nil, errMemory
	}
	return starlark.Binary(op, s.Value, args)
}

// A factor stands for the right side of a *.
type factor struct{ starlark.Value }

func (f factor) Binary(op syntax.Token, left starlark.Value, _ starlark.Side) (starlark.Value, error) {
	if productBytes(left, f.Value) > maxResult || productBytes(f.Value, left) > maxResult {
		return nil, errMemory
	}
	return starlark.Binary(op, left, f.Value)
}

func productBytes(x, times starlark.Value) float64 {
	n, ok := times.(starlark.Int)
	if !ok {
		return 0
	}
	switch x := x.(type) {
	case starlark.String, starlark.Bytes:
		return float64(starlark.Len(x)) * float64(n.Float())
	case starlark.Int:
		if _, small := x.Int64(); !small && new(big.Int).Mul(x.BigInt(), n.BigInt()).BitLen() > 1<<20 {
			return maxMemory
		}
		return 0
	}
	return valueBytes * float64(max(starlark.Len(x), 0)) * float64(n.Float())
}
