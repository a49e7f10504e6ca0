package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/model/grammar"
)

// A Position is a line of a file.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return cmp.Or(p.File, "harness")
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf makes an error that starts with the position.
func (p Position) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// Code is Starlark source, and where its first line stands. In JSON it is just the text.
type Code struct {
	Source string
	At     Position
}

func (c Code) MarshalText() ([]byte, error)     { return []byte(c.Source), nil }
func (c *Code) UnmarshalText(text []byte) error { c.Source = string(text); return nil }

// A Tool is a tool's definition, or just the name of one that is defined elsewhere.
type Tool struct {
	Name        string     `yaml:"name" json:"name"`
	Description string     `yaml:"description" json:"description"`
	Parameters  Parameters `yaml:"parameters" json:"parameters"`
	Script      Code       `yaml:"script" json:"script"`
	TimeoutMS   int        `yaml:"timeout_ms" min:"0" json:"-"`
	// Reference marks an entry that was only a name.
	Reference bool     `json:"-"`
	At        Position `json:"-"`
}

func (t *Tool) refer(name string) { t.Name, t.Reference = name, true }

// Parameters keep the order in which they were written.
type Parameters []Parameter

// A Parameter is one argument of a tool.
type Parameter struct {
	Name        string `json:"-"`
	Type        string `yaml:"type" oneof:"string number integer boolean object array" json:"type"`
	Description string `yaml:"description" json:"description,omitempty"`
	Required    bool   `yaml:"required" json:"required,omitempty"`
}

// Schema is the JSON Schema of the arguments. An array gets `items`, since OpenAI refuses one without.
func (ps Parameters) Schema() json.RawMessage {
	required := []string{}
	properties := ps.object(func(p Parameter) any {
		if p.Required {
			required = append(required, p.Name)
		}
		property := struct {
			Type        string    `json:"type"`
			Description string    `json:"description,omitempty"`
			Items       *struct{} `json:"items,omitempty"`
		}{Type: cmp.Or(p.Type, "string"), Description: p.Description}
		if p.Type == "array" {
			property.Items = &struct{}{}
		}
		return property
	})
	schema, _ := json.Marshal(struct {
		Type       string          `json:"type"`
		Properties json.RawMessage `json:"properties"`
		Required   []string        `json:"required,omitempty"`
	}{"object", properties, required})
	return schema
}

func (ps Parameters) object(value func(Parameter) any) []byte {
	members := make([][]byte, len(ps))
	for i, p := range ps {
		name, _ := json.Marshal(p.Name)
		text, _ := json.Marshal(value(p))
		members[i] = slices.Concat(name, []byte(":"), text)
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
}

// MarshalJSON writes an object by name, as the files do.
func (ps Parameters) MarshalJSON() ([]byte, error) {
	return ps.object(func(p Parameter) any { return p }), nil
}

// UnmarshalJSON reads that object, or the JSON Schema that models often write in its place.
func (ps *Parameters) UnmarshalJSON(data []byte) error {
	var schema struct {
		Type       string
		Properties json.RawMessage
		Required   []string
	}
	if json.Unmarshal(data, &schema) == nil && schema.Type == "object" {
		data = schema.Properties
	}
	var members grammar.Members
	if *ps = nil; len(data) > 0 && json.Unmarshal(data, &members) != nil {
		return errors.New("parameters must be an object, by name")
	}
	for _, m := range members {
		p := Parameter{Name: m.Key}
		if json.Unmarshal(m.Value, &p) != nil {
			return fmt.Errorf("parameter %q must be an object with a type", p.Name)
		}
		p.Required = p.Required || slices.Contains(schema.Required, p.Name)
		*ps = append(*ps, p)
	}
	return nil
}

// A Hook is a hook's definition, or just the name of one that is defined elsewhere.
type Hook struct {
	Event string `yaml:"event" json:"event"`
	// Handler is the hook's name, unless Name is set.
	Handler   string `yaml:"handler" json:"handler"`
	Name      string `yaml:"name" json:"-"`
	When      Code   `yaml:"when" json:"when"`
	Priority  int    `yaml:"priority" json:"priority"`
	Script    Code   `yaml:"script" json:"script"`
	TimeoutMS int    `yaml:"timeout_ms" min:"0" json:"-"`
	OnError   string `yaml:"on_error" oneof:"allow block" json:"-"`
	// Action, Reason and Tool make a guard that needs no script.
	Action      string `yaml:"action" oneof:"allow deny block" json:"-"`
	Reason      string `yaml:"reason" json:"-"`
	Tool        string `yaml:"tool" json:"-"`
	Description string `yaml:"description" json:"-"`

	Reference bool     `json:"-"`
	At        Position `json:"-"`
}

func (h *Hook) refer(name string) { h.Name, h.Reference = name, true }

// Label is the name that the hook goes by.
func (h Hook) Label() string { return cmp.Or(h.Name, h.Handler, h.Action, h.Event) }

// Denies reports whether the hook blocks without a script.
func (h Hook) Denies() bool {
	action := cmp.Or(h.Action, h.Handler)
	return h.Script.Source == "" && (action == "deny" || action == "block")
}

// An Agent is a delegate's definition.
type Agent struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	Model       string `yaml:"model"`
	Tools       []Tool `yaml:"tools"`
	Hooks       []Hook `yaml:"hooks"`
	Prompt      string
	At          Position
}

// Check records what is wrong with one list of tools and one of hooks.
func (r *Reader) Check(tools []Tool, list []Hook) {
	seen := map[string]Position{}
	for _, t := range tools {
		if first, twice := seen[t.Name]; twice {
			r.Fail(t.At, "the tool %q is defined already, at %s; rename one", t.Name, first)
		} else if t.Name == "" {
			r.Fail(t.At, "a tool needs a name")
		}
		seen[t.Name] = t.At
	}
	for _, h := range list {
		_, err := hooks.Parse(h.Event)
		switch {
		case h.Reference:
		case h.Event == "":
			r.Fail(h.At, "the hook %q needs an event", h.Label())
		case errors.Is(err, hooks.ErrNeverFires):
			r.Warn(h.At, "hook %q: %v", h.Label(), err)
		case err != nil:
			r.Fail(h.At, "hook %q: %v", h.Label(), err)
		}
	}
}
