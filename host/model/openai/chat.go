// Package openai talks to OpenAI-compatible servers: a chat client, and over it a model whose branches are message lists.
package openai

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// A Request asks for one chat completion.
type Request struct {
	Model       string    `json:"model"`
	Messages    []Message `json:"messages"`
	Tools       []Tool    `json:"tools,omitempty"`
	MaxTokens   int       `json:"max_tokens,omitempty"`
	Temperature float64   `json:"temperature"`
	TopP        float64   `json:"top_p,omitempty"`
	Stop        []string  `json:"stop,omitempty"`
	// Extra holds further top-level fields, such as tool_choice or a server's own.
	Extra map[string]any `json:"-"`
}

// A Message is one turn of a chat.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Reasoning is read from replies, and never sent back.
	Reasoning string   `json:"-"`
	Images    [][]byte `json:"-"`
}

// A ToolCall is a model's request to run a function.
type ToolCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function FunctionCall `json:"function"`
}

// A FunctionCall names a function and gives its arguments.
type FunctionCall struct {
	Name      string    `json:"name"`
	Arguments Arguments `json:"arguments"`
}

// Arguments is the JSON text that a model wrote, which may be broken.
type Arguments string

// UnmarshalJSON also accepts an object in place of its text, as some servers send.
func (a *Arguments) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		*a = Arguments(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}

// Sound gives the arguments if they are a JSON object, else an empty one.
// Chat templates parse past calls, so one broken call would fail every later request.
func (a Arguments) Sound() Arguments {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(a), &object) != nil || object == nil {
		return "{}"
	}
	return a
}

// A Tool offers a function to the model.
type Tool struct {
	Type     string   `json:"type"`
	Function Function `json:"function"`
}

// A Function is a tool's name, description and JSON Schema.
type Function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// A Response is a chat completion. The client merges a server's choices into one.
type Response struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []Choice `json:"choices"`
	Usage   Usage    `json:"usage"`
}

// A Choice is the model's message and why it ended.
type Choice struct {
	Index        int     `json:"index"`
	Message      Message `json:"message"`
	FinishReason string  `json:"finish_reason"`
}

// FinishLength is the finish reason of a reply that was cut off.
const FinishLength = "length"

// Usage counts tokens. It is zero where a server reports none.
type Usage struct {
	PromptTokens     int `json:"prompt_tokens"`
	CompletionTokens int `json:"completion_tokens"`
	TotalTokens      int `json:"total_tokens"`
}

// Add sums v into u.
func (u *Usage) Add(v Usage) {
	u.PromptTokens += v.PromptTokens
	u.CompletionTokens += v.CompletionTokens
	u.TotalTokens += v.TotalTokens
}

type part struct {
	Type     string            `json:"type"`
	Text     string            `json:"text,omitempty"`
	ImageURL map[string]string `json:"image_url,omitempty"`
}

// MarshalJSON writes content as a list of parts if there are images.
func (m Message) MarshalJSON() ([]byte, error) {
	type plain Message
	if len(m.Images) == 0 {
		return json.Marshal(plain(m))
	}
	var parts []part
	for _, image := range m.Images {
		uri := "data:" + http.DetectContentType(image) + ";base64," + base64.StdEncoding.EncodeToString(image)
		parts = append(parts, part{Type: "image_url", ImageURL: map[string]string{"url": uri}})
	}
	if m.Content != "" {
		parts = append(parts, part{Type: "text", Text: m.Content})
	}
	return json.Marshal(struct {
		plain
		Content []part `json:"content"`
	}{plain(m), parts})
}

// UnmarshalJSON reads content as text, null or parts, and reasoning under either of its names.
func (m *Message) UnmarshalJSON(data []byte) error {
	var in struct {
		words
		Role       string     `json:"role"`
		ToolCalls  []ToolCall `json:"tool_calls"`
		ToolCallID string     `json:"tool_call_id"`
	}
	err := json.Unmarshal(data, &in)
	*m = Message{Role: in.Role, Content: in.text(), ToolCalls: in.ToolCalls, ToolCallID: in.ToolCallID, Reasoning: in.reasoning()}
	return err
}

// words is the prose of a message or of a stream's delta.
type words struct {
	Content          content `json:"content"`
	Refusal          string  `json:"refusal"`
	Reasoning        string  `json:"reasoning"`
	ReasoningContent string  `json:"reasoning_content"`
}

func (w words) text() string      { return cmp.Or(string(w.Content), w.Refusal) }
func (w words) reasoning() string { return cmp.Or(w.ReasoningContent, w.Reasoning) }

type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []part
	err := json.Unmarshal(data, &parts)
	for _, p := range parts {
		*c += content(p.Text)
	}
	return err
}

// Merge makes one choice of several, since Copilot sends text and calls as two, and gives every call an id.
func Merge(choices []Choice) Choice {
	merged := Choice{Message: Message{Role: "assistant"}}
	for _, c := range choices {
		merged.Message.Content += c.Message.Content
		merged.Message.Reasoning += c.Message.Reasoning
		for _, call := range c.Message.ToolCalls {
			call.ID, call.Type = cmp.Or(call.ID, "call_"+rand.Text()[:12]), "function"
			merged.Message.ToolCalls = append(merged.Message.ToolCalls, call)
		}
		if merged.FinishReason != FinishLength {
			merged.FinishReason = cmp.Or(c.FinishReason, merged.FinishReason)
		}
	}
	return merged
}

// Tools gives tools in the chat API's shape.
func Tools(tools []model.Tool) []Tool {
	var out []Tool
	for _, t := range tools {
		if len(t.Schema) == 0 {
			t.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		out = append(out, Tool{"function", Function{t.Name, t.Description, t.Schema}})
	}
	return out
}

// ToolCalls gives calls in the chat API's shape.
func ToolCalls(calls []model.Call) []ToolCall {
	var out []ToolCall
	for _, c := range calls {
		out = append(out, ToolCall{c.ID, "function", FunctionCall{c.Name, Arguments(c.Arguments)}})
	}
	return out
}

// Calls gives the message's calls in the model interface's shape. No arguments at all count as an empty object.
func (m Message) Calls() []model.Call {
	var out []model.Call
	for _, c := range m.ToolCalls {
		arguments := cmp.Or(c.Function.Arguments, "{}")
		out = append(out, model.Call{ID: c.ID, Name: c.Function.Name, Arguments: json.RawMessage(arguments)})
	}
	return out
}
