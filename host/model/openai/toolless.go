package openai

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// Where a chat template drops tools, they are described in the system prompt, and a call is a reply under a schema.

// A jsonCall is a reply in that form: a call, or else an answer.
type jsonCall struct {
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Answer    string          `json:"answer,omitempty"`
}

func describeTools(tools []model.Tool) string {
	if len(tools) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("\n\nTo call a tool, write {\"name\": ..., \"arguments\": {...}}. The tools:")
	for _, t := range tools {
		fmt.Fprintf(&text, "\n- %s: %s %s", t.Name, t.Description, t.Schema)
	}
	return text.String()
}

func callSchema(tools []model.Tool, calling model.Calling) any {
	var shapes []any
	for _, t := range Tools(tools) {
		name, _ := json.Marshal(t.Function.Name)
		// Written out, since the grammar follows the order of the properties and the name must come first.
		shapes = append(shapes, json.RawMessage(fmt.Sprintf(
			`{"type":"object","properties":{"name":{"const":%s},"arguments":%s},"required":["name","arguments"],"additionalProperties":false}`,
			name, t.Function.Parameters)))
	}
	if calling == model.MayCall {
		shapes = append(shapes, object("answer", map[string]string{"type": "string"}))
	}
	return map[string]any{"anyOf": shapes}
}

func readCalls(text string) model.Reply {
	var c jsonCall
	if json.Unmarshal([]byte(text), &c) != nil || c.Name == "" {
		return model.Reply{Text: c.Answer}
	}
	call := ToolCall{Function: FunctionCall{c.Name, Arguments(c.Arguments)}}
	return model.Reply{Calls: Merge([]Choice{{Message: Message{ToolCalls: []ToolCall{call}}}}).Message.Calls()}
}

func writeCalls(calls []model.Call) string {
	lines := make([]string, len(calls))
	for i, c := range calls {
		line, _ := json.Marshal(jsonCall{Name: c.Name, Arguments: json.RawMessage(Arguments(c.Arguments).Sound())})
		lines[i] = string(line)
	}
	return strings.Join(lines, "\n")
}
