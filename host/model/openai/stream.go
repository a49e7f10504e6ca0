package openai

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

// A Delta is the next piece of a streamed reply. One of its fields is set.
// The stream is done, or has failed, when Client.Stream returns.
type Delta struct {
	Text         string
	Reasoning    string
	Call         *CallDelta
	FinishReason string
}

// A CallDelta adds to a tool call.
type CallDelta struct {
	// Index is the call's place in the reply, whatever number the server gave it.
	Index     int
	ID, Name  string
	Arguments string
}

type chunk struct {
	ID      string `json:"id"`
	Created int64  `json:"created"`
	Model   string `json:"model"`
	Choices []struct {
		Index int `json:"index"`
		Delta struct {
			words
			ToolCalls []fragment `json:"tool_calls"`
		} `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *Usage `json:"usage"`
	Error any    `json:"error"`
}

type fragment struct {
	ToolCall
	Index int `json:"index"`
}

// An assembly is a reply being put together from chunks.
type assembly struct {
	response        Response
	text, reasoning strings.Builder
	finish          string
	calls           []*partialCall
	open            map[[2]int]int // by choice and the server's index: the place in calls
}

type partialCall struct {
	id, name  string
	arguments strings.Builder
}

func readStream(in io.Reader, listen func(Delta) bool) (Response, error) {
	a := &assembly{open: map[[2]int]int{}}
	for data, err := range events(in) {
		if err != nil {
			return Response{}, readError(err)
		}
		if string(data) == "[DONE]" {
			return a.whole(), nil
		}
		var c chunk
		if err := json.Unmarshal(data, &c); err != nil {
			return Response{}, fmt.Errorf("the stream holds something other than a chat chunk: %w", err)
		}
		if c.Error != nil {
			return Response{}, newStatusError(0, nil, data)
		}
		for _, d := range a.add(c) {
			if !listen(d) {
				return a.whole(), nil
			}
		}
	}
	if a.finish == "" {
		return Response{}, networkError{errors.New("the stream ended before the reply did")}
	}
	return a.whole(), nil
}

// events yields the data of each server-sent event.
func events(in io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(in)
		lines.Buffer(nil, maxResponse)
		var data []byte
		for lines.Scan() {
			if rest, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
				data = append(data, bytes.TrimSpace(rest)...)
			} else if len(lines.Bytes()) == 0 && len(data) > 0 {
				if !yield(data, nil) {
					return
				}
				data = nil
			}
		}
		if len(data) > 0 || lines.Err() != nil {
			yield(data, lines.Err())
		}
	}
}

func (a *assembly) add(c chunk) []Delta {
	r := &a.response
	r.ID, r.Created, r.Model = cmp.Or(r.ID, c.ID), cmp.Or(r.Created, c.Created), cmp.Or(r.Model, c.Model)
	if c.Usage != nil {
		r.Usage = *c.Usage
	}
	var deltas []Delta
	for _, choice := range c.Choices {
		a.text.WriteString(choice.Delta.text())
		a.reasoning.WriteString(choice.Delta.reasoning())
		deltas = append(deltas, Delta{Reasoning: choice.Delta.reasoning()}, Delta{Text: choice.Delta.text()})
		for _, f := range choice.Delta.ToolCalls {
			deltas = append(deltas, Delta{Call: a.extend(choice.Index, f)})
		}
		if a.finish != FinishLength {
			a.finish = cmp.Or(choice.FinishReason, a.finish)
		}
		deltas = append(deltas, Delta{FinishReason: choice.FinishReason})
	}
	return slices.DeleteFunc(deltas, func(d Delta) bool { return d == Delta{} })
}

// extend adds a fragment to its call. A new id starts a new call, since Ollama has numbered them all 0.
func (a *assembly) extend(choice int, f fragment) *CallDelta {
	key := [2]int{choice, f.Index}
	place, known := a.open[key]
	if !known || f.ID != "" && a.calls[place].id != "" && f.ID != a.calls[place].id {
		place, a.calls = len(a.calls), append(a.calls, &partialCall{})
		a.open[key] = place
	}
	call := a.calls[place]
	call.id, call.name = cmp.Or(call.id, f.ID), cmp.Or(call.name, f.Function.Name)
	call.arguments.WriteString(string(f.Function.Arguments))
	return &CallDelta{place, call.id, call.name, string(f.Function.Arguments)}
}

func (a *assembly) whole() Response {
	message := Message{Content: a.text.String(), Reasoning: a.reasoning.String()}
	for _, c := range a.calls {
		message.ToolCalls = append(message.ToolCalls, ToolCall{ID: c.id, Function: FunctionCall{c.name, Arguments(c.arguments.String())}})
	}
	a.response.Object = "chat.completion"
	a.response.Choices = []Choice{Merge([]Choice{{Message: message, FinishReason: a.finish}})}
	return a.response
}

// replay tells a listener of a reply that a server sent whole, though it was asked to stream.
func replay(c Choice, listen func(Delta) bool) {
	deltas := []Delta{{Reasoning: c.Message.Reasoning}, {Text: c.Message.Content}}
	for i, call := range c.Message.ToolCalls {
		deltas = append(deltas, Delta{Call: &CallDelta{i, call.ID, call.Function.Name, string(call.Function.Arguments)}})
	}
	for _, d := range append(deltas, Delta{FinishReason: c.FinishReason}) {
		if d != (Delta{}) && !listen(d) {
			return
		}
	}
}
