package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A Role lets the host call a tool by itself, without asking the model.
// The tool's input must have exactly one required field, a string, which takes the query or the URI.
type Role string

// The roles.
const (
	Search Role = "search" // a query to passages
	Read   Role = "read"   // a URI to passages
)

// A Tool is a function that an agent can call. Make one with [NewTool].
type Tool struct {
	Name        string
	Description string

	role     Role
	hostOnly bool
	guards   []guard
	input    func() (*input, error)
	run      func(context.Context, json.RawMessage) (Result, error)
}

type guard struct {
	name  string
	check func(context.Context, json.RawMessage) error
}

// A Result is what a tool found. Only passages and pictures can be cited.
type Result struct {
	Text     string    `json:"text,omitempty"`
	Passages []Passage `json:"passages,omitempty"` // best first
	Pictures []Picture `json:"pictures,omitempty"`
	// Notes name what went wrong without failing the call: a skipped file, a blocked provider.
	Notes []string `json:"notes,omitempty"`
}

// A Picture is an attachment, or an image stored with [PutMedia], with where it came from.
type Picture struct {
	Digest string `json:"digest"`
	Title  string `json:"title,omitempty"`
	URI    string `json:"uri,omitempty"`
	Page   int    `json:"page,omitempty"`
}

// NewTool makes a tool of a function.
//
// In is a struct. Its schema is derived from the fields: `json` names one, `describe` explains it, `enum:"a,b"` limits
// a string, and a field is required unless it is omitempty or omitzero. Input is validated before fn runs.
//
// Out may be a [Result], a [Passage], a [Picture], a slice of either, or a string. Anything else is sent as JSON text.
// An error becomes a result that the agent can read.
func NewTool[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	t := Tool{Name: name, Description: description}
	t.input = sync.OnceValues(func() (*input, error) { return newInput(reflect.TypeFor[In]()) })
	t.run = func(ctx context.Context, arguments json.RawMessage) (Result, error) {
		in, err := decode[In](t, arguments)
		if err != nil {
			return Result{}, err
		}
		out, err := fn(ctx, in)
		if err != nil {
			return Result{}, err
		}
		return resultOf(out)
	}
	return t
}

// As gives the tool a role.
func (t Tool) As(role Role) Tool {
	t.role = role
	return t
}

// HostOnly hides the tool from the model. The host and `ability call` can still call it.
func (t Tool) HostOnly() Tool {
	t.hostOnly = true
	return t
}

// Guarded adds a check that runs before the tool's calls and before every other hook.
// Its error blocks the call and tells the agent why.
func Guarded[In any](t Tool, name string, check func(context.Context, In) error) Tool {
	t.guards = append(slices.Clip(t.guards), guard{name, func(ctx context.Context, arguments json.RawMessage) error {
		in, err := decode[In](t, arguments)
		if err != nil {
			return err
		}
		return check(ctx, in)
	}})
	return t
}

// Guard runs a tool's guards in order, or only the named ones, and returns the first refusal.
func (a *Ability) Guard(ctx context.Context, tool string, arguments json.RawMessage, only ...string) error {
	t, err := a.tool(tool)
	if err != nil {
		return err
	}
	for _, g := range t.guards {
		if len(only) > 0 && !slices.Contains(only, g.name) {
			continue
		}
		if err := g.check(ctx, arguments); err != nil {
			return err
		}
	}
	return nil
}

func decode[In any](t Tool, arguments json.RawMessage) (in In, err error) {
	schema, err := t.input()
	if err != nil {
		return in, fmt.Errorf("the input of tool %s: %w", t.Name, err)
	}
	if err := schema.decode(arguments, &in); err != nil {
		return in, fmt.Errorf("invalid arguments for %s: %w", t.Name, err)
	}
	return in, nil
}

func resultOf(out any) (Result, error) {
	if v := reflect.ValueOf(out); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return Result{}, nil
	}
	switch out := out.(type) {
	case *Result:
		return *out, nil
	case *Passage:
		return resultOf(*out)
	case []Picture:
		return Result{Pictures: out}, nil
	case Result:
		return out, nil
	case []Passage:
		return Result{Passages: out}, nil
	case Passage:
		return Result{Passages: []Passage{out}}, nil
	case Picture:
		return Result{Pictures: []Picture{out}}, nil
	case string:
		return Result{Text: out}, nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // a model reads it
	err := encoder.Encode(out)
	return Result{Text: strings.TrimSpace(text.String())}, err
}

func (t Tool) validate() error {
	if t.run == nil || !keyPattern.MatchString(t.Name) {
		return errors.New("make it with NewTool, with a name of letters, digits and _")
	}
	in, err := t.input()
	if err == nil && t.role != "" {
		_, err = in.argument()
	}
	return err
}
