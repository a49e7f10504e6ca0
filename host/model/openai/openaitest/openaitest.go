// Package openaitest is a chat server on loopback, for tests.
package openaitest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// A Request is one that the server received.
type Request struct {
	openai.Request
	// Fields has every top-level field.
	Fields map[string]any
	Header http.Header
}

// Last is the latest message.
func (r Request) Last() openai.Message { return r.Messages[len(r.Messages)-1] }

// A Server answers each chat request by a function, streamed if that was asked for.
// A reply costs 10 + 5 tokens, unless it has more words than max_tokens and is cut off.
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	requests []Request
}

// New starts a server, which the caller closes. answer may run for many requests at once.
func New(answer func(Request) openai.Message) *Server {
	s := &Server{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /chat/completions", func(w http.ResponseWriter, r *http.Request) {
		req := Request{Header: r.Header}
		body, _ := io.ReadAll(r.Body)
		if json.Unmarshal(body, &req.Request) != nil || json.Unmarshal(body, &req.Fields) != nil {
			http.Error(w, "not a chat request", http.StatusBadRequest)
			return
		}
		s.mu.Lock()
		s.requests = append(s.requests, req)
		s.mu.Unlock()
		reply(w, req, answer(req))
	})
	s.Server = httptest.NewServer(mux)
	return s
}

func reply(w http.ResponseWriter, req Request, m openai.Message) {
	usage, finish := openai.Usage{PromptTokens: 10, CompletionTokens: 5, TotalTokens: 15}, "stop"
	if words := strings.SplitAfter(m.Content, " "); 0 < req.MaxTokens && req.MaxTokens < len(words) {
		m.Content, finish = strings.Join(words[:req.MaxTokens], ""), openai.FinishLength
		usage.CompletionTokens, usage.TotalTokens = req.MaxTokens, usage.PromptTokens+req.MaxTokens
	}
	if req.Fields["stream"] != true {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(openai.Response{ID: "chat-1", Model: req.Model, Choices: []openai.Choice{{Message: m, FinishReason: finish}}, Usage: usage})
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(key string, value any) {
		data, _ := json.Marshal(map[string]any{"id": "chat-1", key: value})
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	for _, word := range strings.SplitAfter(m.Content, " ") {
		send("choices", []any{map[string]any{"delta": map[string]any{"content": word}}})
	}
	send("choices", []any{map[string]any{"delta": map[string]any{"tool_calls": m.ToolCalls}, "finish_reason": finish}})
	send("usage", usage)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// Requests lists what has been asked so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Obey is a model that does as the last message says, so that a test's input is its script.
//
// Each line "call NAME ARGUMENTS" of a user's message is a call. Results are repeated, joined by " | ".
// Any other message comes back after "You said: ".
func Obey(req Request) (m openai.Message) {
	var results []string
	for _, earlier := range slices.Backward(req.Messages) {
		if earlier.Role != "tool" {
			break
		}
		results = slices.Insert(results, 0, earlier.Content)
	}
	if results != nil {
		return openai.Message{Content: strings.Join(results, " | ")}
	}
	for line := range strings.Lines(req.Last().Content) {
		if call, ok := strings.CutPrefix(strings.TrimSpace(line), "call "); ok {
			name, arguments, _ := strings.Cut(call, " ")
			id := fmt.Sprintf("call-%d-%d", len(req.Messages), len(m.ToolCalls))
			m.ToolCalls = append(m.ToolCalls, openai.ToolCall{ID: id, Function: openai.FunctionCall{Name: name, Arguments: openai.Arguments(arguments)}})
		}
	}
	if m.ToolCalls == nil {
		m.Content = "You said: " + req.Last().Content
	}
	return m
}
