// Package history keeps a conversation within its limits.
package history

import (
	"slices"

	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// A History is a system prompt and the messages after it. It is not safe for concurrent use.
type History struct {
	System string
	// MaxMessages leaves the system prompt out, and MaxTokens counts it. Zero means no limit.
	MaxMessages, MaxTokens int

	messages []openai.Message
}

// Estimate gives the tokens of a message: a quarter of its bytes, and four for the message itself.
func Estimate(m openai.Message) int {
	size := len(m.Content)
	for _, call := range m.ToolCalls {
		size += len(call.Function.Name) + len(call.Function.Arguments)
	}
	return size/4 + 4
}

// Messages gives the system prompt, if there is one, and the rest.
func (h *History) Messages() []openai.Message {
	if h.System == "" {
		return slices.Clone(h.messages)
	}
	return append([]openai.Message{{Role: "system", Content: h.System}}, h.messages...)
}

// Estimate gives the tokens of the whole history.
func (h *History) Estimate() int {
	tokens := 0
	for _, m := range h.Messages() {
		tokens += Estimate(m)
	}
	return tokens
}

// Fork returns a copy that goes its own way.
func (h *History) Fork() *History {
	fork := *h
	fork.messages = slices.Clone(h.messages)
	return &fork
}

// Add appends messages, and drops the oldest beyond either limit. Add a call together with its results.
func (h *History) Add(messages ...openai.Message) {
	h.messages = append(h.messages, messages...)
	for (h.MaxMessages > 0 && len(h.messages) > h.MaxMessages || h.MaxTokens > 0 && h.Estimate() > h.MaxTokens) && h.drop() {
	}
}

// Shrink drops the oldest messages until a third of the tokens are gone, and reports whether any could go.
func (h *History) Shrink() bool {
	goal, before := h.Estimate()*2/3, len(h.messages)
	for h.Estimate() > goal && h.drop() {
	}
	return len(h.messages) < before
}

// drop removes the oldest call with its results or, where the oldest turn has none left, its question and answer.
// So a conversation always opens with the user, as some chat templates demand.
// The current user message stays, and so does the newest exchange, without which the model would only repeat it.
func (h *History) drop() bool {
	start, until := 0, func(m openai.Message) bool { return m.Role != "tool" }
	if len(h.messages) > 1 && h.messages[0].Role == "user" {
		if h.lastUser() == 0 || len(h.messages[1].ToolCalls) > 0 {
			start = 1
		} else {
			until = func(m openai.Message) bool { return m.Role == "user" }
		}
	}
	end := start + 1
	for end < len(h.messages) && !until(h.messages[end]) {
		end++
	}
	if end >= len(h.messages) {
		return false
	}
	h.messages = slices.Delete(h.messages, start, end)
	return true
}

func (h *History) lastUser() int {
	for i, m := range slices.Backward(h.messages) {
		if m.Role == "user" {
			return i
		}
	}
	return -1
}

// Withdraw removes the latest user message if nothing has answered it.
func (h *History) Withdraw() {
	if n := len(h.messages) - 1; n >= 0 && h.lastUser() == n {
		h.messages = h.messages[:n]
	}
}

// Revise lets edit change each message since the latest user message.
func (h *History) Revise(edit func(*openai.Message)) {
	for i := h.lastUser() + 1; i < len(h.messages); i++ {
		h.messages[i].ToolCalls = slices.Clone(h.messages[i].ToolCalls)
		edit(&h.messages[i])
	}
}
