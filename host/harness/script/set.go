package script

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A set keeps the order of insertion, and holds lists and dicts too. Items are equal if their type and JSON are.
type set struct {
	starlark.Tuple
	keys map[string]bool
}

func keyOf(item starlark.Value) (string, error) {
	text, err := encode(item)
	return item.Type() + " " + text, err
}

// Unpack takes any iterable as a set.
func (s *set) Unpack(v starlark.Value) error {
	if same, ok := v.(*set); ok {
		*s = *same
		return nil
	}
	items, ok := v.(starlark.Iterable)
	if !ok {
		return fmt.Errorf("got %s, want a set or another iterable", v.Type())
	}
	if printedBytes(v) > maxResult {
		return errMemory
	}
	s.keys = map[string]bool{}
	for item := range starlark.Elements(items) {
		key, err := keyOf(item)
		if err != nil {
			return err
		}
		if !s.keys[key] {
			s.keys[key], s.Tuple = true, append(s.Tuple, item)
		}
	}
	return nil
}

func (s *set) Type() string          { return "set" }
func (s *set) String() string        { return "set(" + s.list().String() + ")" }
func (s *set) Hash() (uint32, error) { return 0, errors.New("unhashable type: set") }
func (s *set) list() *starlark.List  { return starlark.NewList(slices.Clone(s.Tuple)) }

func (s *set) Has(item starlark.Value) (bool, error) {
	key, err := keyOf(item)
	return s.keys[key], err
}

func (s *set) CompareSameType(op syntax.Token, other starlark.Value, _ int) (bool, error) {
	if op != syntax.EQL && op != syntax.NEQ {
		return false, errors.New("sets have no order")
	}
	return maps.Equal(s.keys, other.(*set).keys) == (op == syntax.EQL), nil
}

var sets = map[string]builtin{
	"set.new": func(c *call) (any, error) {
		s := &set{}
		return s, c.unpack("items??", s)
	},
	"set.union":     combine(func(a, b *set) starlark.Tuple { return slices.Concat(a.Tuple, b.Tuple) }),
	"set.intersect": combine(func(a, b *set) starlark.Tuple { return a.filter(b, true) }),
	"set.diff":      combine(func(a, b *set) starlark.Tuple { return a.filter(b, false) }),
	"set.contains": func(c *call) (any, error) {
		var s set
		var item starlark.Value
		if err := c.unpack("set", &s, "item", &item); err != nil {
			return nil, err
		}
		return s.Has(item)
	},
	"set.values": func(c *call) (any, error) {
		var s set
		err := c.unpack("set", &s)
		return s.list(), err
	},
	"set.size": func(c *call) (any, error) {
		var s set
		err := c.unpack("set", &s)
		return s.Len(), err
	},
}

func (s *set) filter(other *set, shared bool) starlark.Tuple {
	return slices.DeleteFunc(slices.Clone(s.Tuple), func(item starlark.Value) bool {
		has, _ := other.Has(item) // it has a key, being in s
		return has != shared
	})
}

func combine(items func(a, b *set) starlark.Tuple) builtin {
	return func(c *call) (any, error) {
		var a, b, result set
		if err := c.unpack("a", &a, "b", &b); err != nil {
			return nil, err
		}
		return &result, result.Unpack(items(&a, &b))
	}
}
