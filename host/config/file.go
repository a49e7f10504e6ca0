package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/fieldnote-go/fieldnote/internal/decode"
	"github.com/fieldnote-go/fieldnote/internal/yamllimit"
)

const (
	maxFileSize = 1 << 20
	savedFormat = 1
)

// A file is harness.yml or harness.json, parsed but not yet checked against the settings.
type file struct {
	path  string
	layer Layer
	text  string
	tree  map[string]any
}

func readFile(path string, layer Layer) (*file, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return parseFile(path, layer, text)
}

// readText takes a missing file for an empty one.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("read %s: %w", path, err)
	case len(data) > maxFileSize:
		return "", fmt.Errorf("%s is over 1 MB, which no file of settings needs", path)
	}
	return decode.Text(data, ""), nil
}

func parseFile(path string, layer Layer, text string) (*file, error) {
	f := &file{path: path, layer: layer, text: text}
	if strings.TrimSpace(text) == "" {
		return f, nil
	}
	// JSON too, since where parses it as YAML.
	if err := yamllimit.Check(text); err != nil {
		return nil, fmt.Errorf("%s: %w, which no file of settings needs", path, err)
	}
	if layer == FromSaved {
		return f, f.parseJSON()
	}
	return f, f.parseYAML()
}

func (f *file) parseJSON() error {
	if err := json.Unmarshal([]byte(f.text), &f.tree); err != nil {
		return fmt.Errorf("%s: %w; mend it, or delete it to drop the saved settings", f.path, err)
	}
	if format, ok := f.tree["format"].(float64); ok && format > savedFormat {
		return fmt.Errorf("%s has format %v, from a newer fieldnote; update this one", f.path, format)
	}
	delete(f.tree, "format")
	return nil
}

func (f *file) parseYAML() error {
	for in := yaml.NewDecoder(strings.NewReader(f.text)); ; {
		var document any
		err := in.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		// The library's own message quotes the lines around, which may hold a secret.
		if bad, ok := errors.AsType[yaml.Error](err); ok && bad.GetToken() != nil {
			cause := bad.GetMessage()
			if strings.Contains(f.text, "\u00a0") {
				cause += "; the file has a no-break space, as text pasted from a web page often does"
			}
			return fmt.Errorf("%s:%d: not valid YAML: %s", f.path, bad.GetToken().Position.Line, cause)
		} else if err != nil {
			return fmt.Errorf("%s: not valid YAML: %w", f.path, err)
		}
		tree, isTree := document.(map[string]any)
		switch {
		case document == nil:
		case f.tree != nil && !isTree: // front matter, then prose
			return agentFile(f.path)
		case f.tree != nil:
			return fmt.Errorf("%s holds two YAML documents; remove the --- between them", f.path)
		case !isTree:
			return fmt.Errorf("%s must hold keys and values, such as \"settle: edit\", with a space after the colon", f.path)
		default:
			f.tree = tree
		}
	}
}

// walk visits each key in order, and goes into a group of keys unless visit takes it whole.
func walk(tree map[string]any, prefix string, visit func(key string, raw any) (took bool)) {
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		if group, ok := tree[name].(map[string]any); !visit(prefix+name, tree[name]) && ok {
			walk(group, prefix+name+".", visit)
		}
	}
}

// where names the file and the line of a key. JSON is YAML, so one parser finds lines in both.
func (f *file) where(key string) string {
	if parsed, err := parser.ParseBytes([]byte(f.text), 0); err == nil {
		for _, document := range parsed.Docs {
			if line := lineOf(document.Body, key); line > 0 {
				return fmt.Sprintf("%s:%d", f.path, line)
			}
		}
	}
	return f.path
}

func lineOf(node ast.Node, key string) int {
	group, ok := node.(ast.MapNode)
	if !ok {
		return 0
	}
	for entries := group.MapRange(); entries.Next(); {
		name := entries.Key().GetToken()
		if name.Value == key {
			return name.Position.Line
		}
		if rest, ok := strings.CutPrefix(key, name.Value+"."); ok {
			return max(lineOf(entries.Value(), rest), name.Position.Line)
		}
	}
	return 0
}

// anyValue reads text as JSON where it is that, and gives every value the types that encoding/json would.
func anyValue(raw any) (value any, err error) {
	if text, ok := raw.(string); ok && json.Unmarshal([]byte(text), &value) == nil {
		return value, nil
	}
	data, err := json.Marshal(raw)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &value)
	return value, err
}

// put sets a dotted key in a tree.
func put(tree map[string]any, key string, value any) {
	name, rest, nested := strings.Cut(key, ".")
	if !nested {
		tree[name] = value
		return
	}
	group, ok := tree[name].(map[string]any)
	if !ok {
		group = map[string]any{}
		tree[name] = group
	}
	put(group, rest, value)
}

// remove takes a dotted key out of a tree, with any group that it leaves empty.
func remove(tree map[string]any, key string) {
	delete(tree, key)
	name, rest, _ := strings.Cut(key, ".")
	if group, ok := tree[name].(map[string]any); ok {
		if remove(group, rest); len(group) == 0 {
			delete(tree, name)
		}
	}
}
