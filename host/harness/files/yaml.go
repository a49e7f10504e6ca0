package files

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/fieldnote-go/fieldnote/internal/yamllimit"
)

// maxValues bounds what aliases can make of a small file.
const maxValues = 100_000

// A Reader gathers the errors and warnings of many files, so that one run shows them all.
type Reader struct {
	Warnings []string
	errs     []error
}

// Fail records an error.
func (r *Reader) Fail(at Position, format string, args ...any) {
	r.errs = append(r.errs, at.Errorf(format, args...))
}

// Warn records a warning.
func (r *Reader) Warn(at Position, format string, args ...any) {
	r.Warnings = append(r.Warnings, at.Errorf(format, args...).Error())
}

// Err joins the errors so far.
func (r *Reader) Err() error { return errors.Join(r.errs...) }

// A document is parsed YAML. It fills structs by their tags: `yaml` names a key, and `min`, `max`, `oneof` and `glob`
// check its value. A field named At gets the struct's position. The library's own decoder would lose those lines.
type document struct {
	*Reader
	start   Position // of the text's first line
	top     ast.Node
	anchors map[string]ast.Node
	values  int
}

// structure matches a line's indent, dashes and key, where YAML that was copied from a web page has no-break spaces.
var structure = regexp.MustCompile(`(?m)^[- \x{a0}]*(\w+:[ \x{a0}]+)?`)

// parse returns nil, and records why, if text is not YAML.
func (r *Reader) parse(start Position, text string) *document {
	d := &document{Reader: r, start: start, anchors: map[string]ast.Node{}}
	if err := yamllimit.Check(text); err != nil {
		r.Fail(start, "%v; split it into files in %s/", err, Folder)
		return nil
	}
	text = structure.ReplaceAllStringFunc(text, func(s string) string { return strings.ReplaceAll(s, "\u00a0", " ") })
	file, err := parser.ParseBytes([]byte(text), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		r.Fail(d.line(syntax.GetToken().Position.Line), "this is not valid YAML: %s", syntax.GetMessage())
		return nil
	} else if err != nil {
		r.Fail(start, "this is not valid YAML: %v", err)
		return nil
	}
	for _, doc := range file.Docs {
		if d.top != nil && doc.Body != nil {
			r.Fail(d.at(doc.Body), "a second YAML document starts here; a file holds one")
		} else if doc.Body != nil {
			d.top = doc.Body
			for _, n := range ast.Filter(ast.AnchorType, d.top) {
				d.anchors[n.(*ast.AnchorNode).Name.GetToken().Value] = n.(*ast.AnchorNode).Value
			}
		}
	}
	return d
}

func (d *document) line(n int) Position { return Position{d.start.File, d.start.Line + n - 1} }

func (d *document) at(n ast.Node) Position {
	if m, ok := n.(*ast.MappingNode); ok && len(m.Values) > 0 {
		n = m.Values[0].Key
	}
	return d.line(n.GetToken().Position.Line)
}

func (d *document) has(key string) bool {
	pairs, _ := d.pairs(d.top)
	return slices.ContainsFunc(pairs, func(p *ast.MappingValueNode) bool { return keyOf(p) == key })
}

func (d *document) into(target any) { d.decode(d.top, reflect.ValueOf(target).Elem(), "", "") }

func keyOf(pair *ast.MappingValueNode) string { return pair.Key.GetToken().Value }

// resolve follows anchors, aliases and tags. It gives nil for null.
func (d *document) resolve(n ast.Node) ast.Node {
	for {
		if d.values++; d.values == maxValues {
			d.Fail(d.start, "its aliases expand to over %d values", maxValues)
		}
		if d.values >= maxValues {
			return nil
		}
		switch node := n.(type) {
		case *ast.AnchorNode:
			n = node.Value
		case *ast.TagNode:
			n = node.Value
		case *ast.AliasNode:
			if n = d.anchors[node.Value.GetToken().Value]; n == nil {
				d.Fail(d.at(node), "the alias %s has no anchor; if it is text, put it in quotes", node)
			}
		case *ast.NullNode:
			return nil
		default:
			return n
		}
	}
}

// pairs lists a mapping's entries, merged ones first so that its own win.
func (d *document) pairs(n ast.Node) ([]*ast.MappingValueNode, bool) {
	mapping, ok := d.resolve(n).(*ast.MappingNode)
	if !ok {
		return nil, false
	}
	var merged, own []*ast.MappingValueNode
	for _, pair := range mapping.Values {
		if !pair.Key.IsMergeKey() {
			own = append(own, pair)
			continue
		}
		sources := []ast.Node{pair.Value}
		if list, ok := pair.Value.(*ast.SequenceNode); ok {
			sources = list.Values
		}
		for _, source := range slices.Backward(sources) {
			more, _ := d.pairs(source)
			merged, d.values = append(merged, more...), min(d.values+len(more), max(d.values, maxValues-1))
		}
	}
	return append(merged, own...), true
}

func (d *document) decode(n ast.Node, v reflect.Value, key string, rules reflect.StructTag) {
	if n = d.resolve(n); n == nil {
		return
	}
	text, scalar := scalarOf(n)
	switch target := v.Addr().Interface().(type) {
	case *Code:
		d.decode(n, reflect.ValueOf(&target.Source).Elem(), key, "")
		if target.At = d.at(n); n.Type() == ast.LiteralType {
			target.At.Line++
		}
		if strings.TrimSpace(target.Source) == "" {
			target.Source = ""
		}
		return
	case *Parameters:
		d.entries(n, key, func(name string, pair *ast.MappingValueNode) {
			p := Parameter{Name: name}
			d.decode(pair.Value, reflect.ValueOf(&p).Elem(), key+"."+name, "")
			*target = append(slices.DeleteFunc(*target, func(q Parameter) bool { return q.Name == name }), p)
		})
		return
	case interface{ refer(string) }:
		if scalar && key != "" {
			target.refer(text)
			v.FieldByName("At").Set(reflect.ValueOf(d.at(n)))
			return
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), key, rules)
	case reflect.Struct:
		d.fields(n, v, key)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		d.entries(n, key, func(name string, pair *ast.MappingValueNode) {
			item := reflect.New(v.Type().Elem()).Elem()
			d.decode(pair.Value, item, key+"."+name, rules)
			v.SetMapIndex(reflect.ValueOf(name), item)
		})
	case reflect.Slice:
		d.items(n, v, key, rules)
	default:
		if !scalar {
			d.Fail(d.at(n), "%s must be a single value", key)
		} else if err := setScalar(v, text, rules); err != nil {
			d.Fail(d.at(n), "%s must be %v, not %q", key, err, text)
		}
	}
}

func (d *document) entries(n ast.Node, key string, each func(name string, pair *ast.MappingValueNode)) {
	pairs, ok := d.pairs(n)
	if !ok {
		d.Fail(d.at(n), "%s must be a mapping of keys to values", strings.TrimPrefix(key+" here", " "))
	}
	for _, pair := range pairs {
		each(keyOf(pair), pair)
	}
}

func (d *document) fields(n ast.Node, v reflect.Value, key string) {
	fields := reflect.VisibleFields(v.Type())
	if at := v.FieldByName("At"); at.IsValid() {
		at.Set(reflect.ValueOf(d.at(n)))
	}
	d.entries(n, key, func(name string, pair *ast.MappingValueNode) {
		full := strings.TrimPrefix(key+"."+name, ".")
		i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return name != "" && strings.EqualFold(f.Tag.Get("yaml"), name) })
		if i < 0 {
			d.Warn(d.at(pair.Key), "unknown key %q is ignored", full)
			return
		}
		d.decode(pair.Value, v.FieldByIndex(fields[i].Index), full, fields[i].Tag)
	})
}

func (d *document) items(n ast.Node, v reflect.Value, key string, rules reflect.StructTag) {
	list, ok := n.(*ast.SequenceNode)
	if !ok {
		d.Fail(d.at(n), "%s must be a list, such as [a, b]", key)
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), 0, len(list.Values)))
	for i, node := range list.Values {
		if d.resolve(node) != nil {
			v.SetLen(v.Len() + 1)
			d.decode(node, v.Index(v.Len()-1), fmt.Sprintf("%s[%d]", key, i), rules)
		}
	}
}

// scalarOf gives a scalar as it was written, so that the version 1.10 stays that.
func scalarOf(n ast.Node) (string, bool) {
	if block, ok := n.(*ast.LiteralNode); ok {
		return block.Value.Value, true
	}
	_, ok := n.(ast.ScalarNode)
	return n.GetToken().Value, ok
}

// setScalar's error says what the value should have been.
func setScalar(v reflect.Value, text string, rules reflect.StructTag) error {
	switch v.Kind() {
	case reflect.Bool:
		value, ok := map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}[strings.ToLower(text)]
		if !ok {
			return errors.New("true or false")
		}
		v.SetBool(value)
	case reflect.String:
		if choices := strings.Fields(rules.Get("oneof")); len(choices) > 0 {
			if text = strings.ToLower(text); !slices.Contains(choices, text) {
				return fmt.Errorf("one of %s", strings.Join(choices, ", "))
			}
		}
		if _, err := path.Match(text, ""); err != nil && rules.Get("glob") != "" {
			return errors.New("a glob")
		}
		v.SetString(text)
	default:
		return setNumber(v, text, rules)
	}
	return nil
}

func setNumber(v reflect.Value, text string, rules reflect.StructTag) error {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	low, lowErr := strconv.ParseFloat(rules.Get("min"), 64)
	high, highErr := strconv.ParseFloat(rules.Get("max"), 64)
	switch {
	case v.CanInt() && (err != nil || number != float64(int32(number))):
		return errors.New("a whole number")
	case err != nil:
		return errors.New("a number")
	case highErr == nil && !(low <= number && number <= high):
		return fmt.Errorf("from %v to %v", low, high)
	case lowErr == nil && !(low <= number):
		return fmt.Errorf("at least %v", low)
	case v.CanInt():
		v.SetInt(int64(number))
	default:
		v.SetFloat(number)
	}
	return nil
}
