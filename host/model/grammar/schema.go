package grammar

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Member is one key of a JSON object, with its value.
type Member struct {
	Key   string
	Value json.RawMessage
}

// Members is a JSON object in the order in which it was written, which is the order in which a model fills it in.
type Members []Member

// UnmarshalJSON takes an object or null.
func (m *Members) UnmarshalJSON(data []byte) error {
	in := json.NewDecoder(bytes.NewReader(data))
	if open, err := in.Token(); err != nil || open == nil {
		return err
	} else if open != json.Delim('{') {
		return errors.New("expected a JSON object")
	}
	for in.More() {
		key, err := in.Token()
		if err != nil {
			return err
		}
		member := Member{Key: key.(string)}
		if err := in.Decode(&member.Value); err != nil {
			return err
		}
		*m = append(*m, member)
	}
	return nil
}

// schema holds the keywords that shape a grammar.
type schema struct {
	Ref                  string `json:"$ref"`
	Type                 any
	Const                json.RawMessage
	Enum                 []json.RawMessage
	AnyOf, OneOf, AllOf  []json.RawMessage
	Properties           Members
	Required             []string
	AdditionalProperties json.RawMessage
	Items                json.RawMessage
	MinItems, MinLength  uint16
	MaxItems, MaxLength  *uint32
	Minimum, Maximum     *float64
}

func parse(raw json.RawMessage) (s schema, err error) {
	if text := string(bytes.TrimSpace(raw)); text == "" || text == "true" {
		return s, nil
	}
	if err := json.Unmarshal(raw, &s); err != nil {
		return s, fmt.Errorf("the JSON Schema cannot be read: %w", err)
	}
	return s, nil
}

func (s schema) types() (names []string) {
	switch t := s.Type.(type) {
	case string:
		return []string{t}
	case []any:
		for _, name := range t {
			if name := fmt.Sprint(name); !slices.Contains(names, name) { // a repeat would double the work at each level
				names = append(names, name)
			}
		}
	case nil:
		if s.Properties != nil {
			return []string{"object"}
		}
	}
	return names
}

// JSON gives the rule for values that fit a JSON Schema, on one line, with keys in the schema's order.
// It leaves pattern, format and the bounds of fractions and of wide integer ranges to the caller's validation.
func JSON(raw json.RawMessage) (*Rule, error) {
	c := newCompiler(raw)
	rule := c.value(raw)
	return rule, c.finish()
}

// A Property is one argument of a tool.
type Property struct {
	Name     string
	Required bool
	// Textual marks a string, which some models write without quotes. Texts then lists its values, if they are fixed.
	Textual bool
	Texts   []string
	Rule    *Rule // for its value as JSON
}

// Properties lists the properties of an object's schema.
func Properties(raw json.RawMessage) ([]Property, error) {
	c := newCompiler(raw)
	all := c.properties(c.parse(raw))
	return all, c.finish()
}

type compiler struct {
	root json.RawMessage
	refs map[string]*Rule
	err  error
}

func newCompiler(root json.RawMessage) *compiler {
	return &compiler{root: root, refs: map[string]*Rule{}}
}

func (c *compiler) fail(format string, args ...any) *Rule {
	c.err = cmp.Or(c.err, fmt.Errorf(format, args...))
	return Choice()
}

func (c *compiler) parse(raw json.RawMessage) schema {
	s, err := parse(raw)
	c.err = cmp.Or(c.err, err)
	return s
}

// finish refuses a definition that starts with itself, since matching it would never reach a byte.
func (c *compiler) finish() error {
	open := map[*Rule]bool{} // false once a rule is known to be sound
	var loops func(*Rule) bool
	loops = func(r *Rule) bool {
		if _, seen := open[r]; !seen && r.kind == choice {
			open[r] = true
			open[r] = slices.ContainsFunc(r.parts, loops)
		}
		return open[r]
	}
	for pointer, rule := range c.refs {
		if loops(rule) {
			c.fail("the JSON Schema's %s is defined as itself", pointer)
		}
	}
	return c.err
}

func (c *compiler) value(raw json.RawMessage) *Rule {
	s, rule := c.parse(raw), Choice()
	switch options := slices.Concat(s.AnyOf, s.OneOf, s.AllOf); {
	case s.Ref != "":
		return c.ref(s.Ref)
	case s.Const != nil:
		return constant(s.Const)
	case len(s.Enum) > 0:
		for _, option := range s.Enum {
			rule.parts = append(rule.parts, constant(option))
		}
	case len(s.types()) > 0:
		for _, name := range s.types() {
			rule.parts = append(rule.parts, c.typed(name, s))
		}
	case len(s.AllOf) > 1:
		return c.fail("a JSON Schema with several parts under allOf is not supported; merge them")
	case len(options) > 0:
		for _, option := range options {
			rule.parts = append(rule.parts, c.value(option))
		}
	default:
		return anyValue()
	}
	return rule
}

func (c *compiler) ref(pointer string) *Rule {
	if rule, ok := c.refs[pointer]; ok {
		return rule
	}
	steps, target := strings.Split(pointer, "/"), c.root
	for _, step := range steps[1:] {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(target, &members) // anything else has no members
		target = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	if steps[0] != "#" || target == nil {
		return c.fail("the JSON Schema refers to %s, which it does not hold", pointer)
	}
	rule := Choice()
	c.refs[pointer] = rule
	rule.parts = []*Rule{c.value(target)}
	return rule
}

func (c *compiler) typed(name string, s schema) *Rule {
	switch name {
	case "null":
		return Text("null")
	case "boolean":
		return OneOf("true", "false")
	case "integer":
		return c.integer(s)
	case "number":
		return number(s)
	case "string":
		return quoted(bounds(s.MinLength, s.MaxLength))
	case "array":
		least, most := bounds(s.MinItems, s.MaxItems)
		return list("[", c.value(s.Items), least, most, "]")
	case "object":
		return c.object(s)
	}
	return c.fail("the JSON Schema has the unknown type %q", name)
}

func (c *compiler) properties(s schema) (all []Property) {
	for _, m := range s.Properties {
		if string(m.Value) == "false" {
			continue
		}
		inner := c.parse(m.Value)
		p := Property{Name: m.Key, Required: slices.Contains(s.Required, m.Key), Rule: c.value(m.Value)}
		for _, option := range append(inner.Enum, inner.Const) {
			if text := ""; bytes.HasPrefix(option, []byte(`"`)) && json.Unmarshal(option, &text) == nil {
				p.Texts = append(p.Texts, text)
			}
		}
		p.Textual = slices.Contains(inner.types(), "string") || p.Texts != nil
		all = append(all, p)
	}
	return all
}

func (c *compiler) object(s schema) *Rule {
	if s.Properties == nil && string(s.AdditionalProperties) != "false" {
		return dictionary(c.value(s.AdditionalProperties))
	}
	// Built from the last key back: first is the rest of an object with no key yet, and later that of one that has some.
	first, later := Text("}"), Text("}")
	for _, p := range slices.Backward(c.properties(s)) {
		key, _ := json.Marshal(p.Name)
		pair := Sequence(Text(string(key)+": "), p.Rule, later)
		if after := Sequence(Text(", "), pair); p.Required {
			first, later = pair, after
		} else {
			first, later = Choice(pair, first), Choice(after, later)
		}
	}
	return Sequence(Text("{"), first)
}

func bounds(least uint16, most *uint32) (int, int) {
	if most == nil {
		return int(least), Unbounded
	}
	return int(least), max(int(least), int(*most))
}

func constant(raw json.RawMessage) *Rule {
	var compact bytes.Buffer
	_ = json.Compact(&compact, raw) // it was parsed already
	return Text(compact.String())
}

func list(open string, item *Rule, least, most int, end string) *Rule {
	if most == 0 {
		return Text(open + end)
	}
	items := Sequence(item, Repeat(Sequence(Text(", "), item), max(least-1, 0), max(most-1, Unbounded)))
	return Sequence(Text(open), Repeat(items, min(least, 1), 1), Text(end))
}

func dictionary(value *Rule) *Rule {
	return list("{", Sequence(quoted(0, Unbounded), Text(": "), value), 0, Unbounded, "}")
}

func anyValue() *Rule {
	rule := Choice()
	rule.parts = []*Rule{
		quoted(0, Unbounded), number(schema{}), OneOf("true", "false", "null"),
		list("[", rule, 0, Unbounded, "]"), dictionary(rule),
	}
	return rule
}

func quoted(least, most int) *Rule {
	tail := byteIn("\x80\xbf")
	char := Choice(
		byteIn(" !#[]\x7f"),
		Sequence(byteIn(`\\`), Choice(byteIn(`""\\//bbffnnrrtt`), Sequence(Text("u"), Repeat(byteIn("09afAF"), 4, 4)))),
		Sequence(byteIn("\xc2\xdf"), tail),
		Sequence(byteIn("\xe0\xef"), tail, tail),
		Sequence(byteIn("\xf0\xf4"), tail, tail, tail),
	)
	return Sequence(Text(`"`), Repeat(char, least, most), Text(`"`))
}

// maxDigits keeps a number exact in a float64, and a looping model from writing digits for ever.
const maxDigits = 15

func (c *compiler) integer(s schema) *Rule {
	const listed = 1000
	if s.Minimum == nil || s.Maximum == nil || *s.Maximum-*s.Minimum > listed || math.Abs(*s.Minimum) > math.MaxInt32 {
		return whole(s)
	}
	rule := Choice()
	for n := int(math.Ceil(*s.Minimum)); float64(n) <= *s.Maximum; n++ {
		rule.parts = append(rule.parts, Text(strconv.Itoa(n)))
	}
	if rule.parts == nil {
		return c.fail("the JSON Schema allows no integer from %g to %g", *s.Minimum, *s.Maximum)
	}
	return rule
}

func whole(s schema) *Rule {
	digits := Choice(Text("0"), Sequence(byteIn("19"), Repeat(byteIn("09"), 0, maxDigits-1)))
	if s.Minimum != nil && *s.Minimum >= 0 {
		return digits
	}
	return Sequence(Optional(Text("-")), digits)
}

func number(s schema) *Rule {
	return Sequence(whole(s), Optional(Sequence(Text("."), Repeat(byteIn("09"), 1, maxDigits))))
}
