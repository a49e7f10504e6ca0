package chat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/grammar"
)

// The tags around a tool call.
const (
	CallOpen  = "<tool_call>"
	CallClose = "</tool_call>"
)

const parameterClose = "\n</parameter>"

// maxCalls in one reply stops a model that loops.
const maxCalls = 8

func describe(t model.Tool) (json.RawMessage, error) {
	if !json.Valid(parameters(t)) {
		return nil, fmt.Errorf("the schema of tool %q is not JSON", t.Name)
	}
	return fmt.Appendf(nil, `{"type": "function", "function": {"name": %s, "description": %s, "parameters": %s}}`,
		quote(t.Name), quote(t.Description), parameters(t)), nil
}

func parameters(t model.Tool) json.RawMessage {
	if len(t.Schema) == 0 {
		return json.RawMessage(`{"type": "object", "properties": {}, "additionalProperties": false}`)
	}
	return t.Schema
}

func quote(text string) string {
	var quoted bytes.Buffer
	out := json.NewEncoder(&quoted)
	out.SetEscapeHTML(false)
	_ = out.Encode(text) // every string can be encoded
	return strings.TrimSpace(quoted.String())
}

// toolGuide tells a model of tools when its template cannot.
func toolGuide(tools []model.Tool) string {
	var guide bytes.Buffer
	guide.WriteString("You can call these tools:\n")
	for _, t := range tools {
		fmt.Fprintf(&guide, "- %s: %s Arguments: ", t.Name, t.Description)
		_ = json.Compact(&guide, parameters(t)) // describe checked it
		guide.WriteString("\n")
	}
	return guide.String() + "To call one, write:\n" + CallOpen + "\n" + `{"name": "the tool", "arguments": {...}}` + "\n" + CallClose
}

func (f *Format) writeCalls(calls []model.Call, inert func(string) string) string {
	written := make([]string, len(calls))
	for i, c := range calls {
		var arguments grammar.Members
		_ = json.Unmarshal(c.Arguments, &arguments) // a broken call is shown without arguments
		written[i] = CallOpen + "\n" + inert(f.writeCall(c.Name, arguments)) + "\n" + CallClose
	}
	return strings.Join(written, "\n")
}

func (f *Format) writeCall(name string, arguments grammar.Members) string {
	if !f.tagged {
		return fmt.Sprintf(`{"name": %s, "arguments": %s}`, quote(name), object(arguments))
	}
	call := "<function=" + name + ">\n"
	for _, a := range arguments {
		text := string(a.Value)
		_ = json.Unmarshal(a.Value, &text) // only a string loses its quotes
		call += "<parameter=" + a.Key + ">\n" + text + parameterClose + "\n"
	}
	return call + "</function>"
}

func object(members grammar.Members) json.RawMessage {
	pairs := make([]string, len(members))
	for i, m := range members {
		pairs[i] = quote(m.Key) + ": " + string(m.Value)
	}
	return json.RawMessage("{" + strings.Join(pairs, ", ") + "}")
}

// Calls is how one reply may call tools.
type Calls struct {
	// Rule matches one or more calls, from the first CallOpen on.
	Rule       *grammar.Rule
	tagged     bool
	properties map[string][]grammar.Property
}

// Calls prepares for calls to the tools named in only or, if that is empty, to any.
func (f *Format) Calls(tools []model.Tool, only []string) (*Calls, error) {
	c := &Calls{tagged: f.tagged, properties: map[string][]grammar.Property{}}
	var options []*grammar.Rule
	for _, t := range tools {
		if len(only) > 0 && !slices.Contains(only, t.Name) {
			continue
		}
		rule, err := c.rule(t)
		if err != nil {
			return nil, fmt.Errorf("tool %q: %w", t.Name, err)
		}
		options = append(options, rule)
	}
	if options == nil {
		return nil, ErrNoTools
	}
	call := grammar.Sequence(grammar.Text(CallOpen+"\n"), grammar.Choice(options...), grammar.Text("\n"+CallClose))
	c.Rule = grammar.Sequence(call, grammar.Repeat(grammar.Sequence(grammar.Text("\n"), call), 0, maxCalls-1))
	return c, nil
}

// ErrNoTools means that a reply was to call a tool, and the branch has none that it may call.
var ErrNoTools = errors.New("there is no tool to call")

func (c *Calls) rule(t model.Tool) (*grammar.Rule, error) {
	if !c.tagged {
		arguments, err := grammar.JSON(parameters(t))
		return grammar.Sequence(grammar.Text(`{"name": `+quote(t.Name)+`, "arguments": `), arguments, grammar.Text("}")), err
	}
	properties, err := grammar.Properties(parameters(t))
	c.properties[t.Name] = properties
	parts := []*grammar.Rule{grammar.Text("<function=" + t.Name + ">\n")}
	for _, p := range properties {
		value := grammar.Sequence(p.Rule, grammar.Text(parameterClose))
		if p.Texts != nil {
			value = grammar.Sequence(grammar.OneOf(p.Texts...), grammar.Text(parameterClose))
		} else if p.Textual {
			value = grammar.Through(parameterClose)
		}
		parameter := grammar.Sequence(grammar.Text("<parameter="+p.Name+">\n"), value, grammar.Text("\n"))
		if !p.Required {
			parameter = grammar.Optional(parameter)
		}
		parts = append(parts, parameter)
	}
	return grammar.Sequence(append(parts, grammar.Text("</function>"))...), err
}

// Parse reads the complete calls in text that Rule has allowed. They have no IDs.
func (c *Calls) Parse(text string) (calls []model.Call) {
	read := readJSON
	if c.tagged {
		read = c.readTagged
	}
	for {
		body, opened := strings.CutPrefix(strings.TrimPrefix(text, "\n"), CallOpen+"\n")
		call, rest := read(body)
		rest, closed := strings.CutPrefix(rest, "\n"+CallClose)
		if !opened || !closed {
			return calls
		}
		calls, text = append(calls, call), rest
	}
}

func readJSON(text string) (call model.Call, rest string) {
	in := json.NewDecoder(strings.NewReader(text))
	if in.Decode(&call) != nil {
		return call, ""
	}
	return call, text[in.InputOffset():]
}

func (c *Calls) readTagged(text string) (call model.Call, rest string) {
	call.Name, rest, _ = strings.Cut(strings.TrimPrefix(text, "<function="), ">\n")
	var arguments grammar.Members
	for _, p := range c.properties[call.Name] {
		body, given := strings.CutPrefix(rest, "<parameter="+p.Name+">\n")
		if !given {
			continue
		}
		if body, rest, _ = strings.Cut(body, parameterClose+"\n"); p.Textual {
			body = quote(body)
		}
		arguments = append(arguments, grammar.Member{Key: p.Name, Value: json.RawMessage(body)})
	}
	call.Arguments = object(arguments)
	return call, strings.TrimPrefix(rest, "</function>")
}
