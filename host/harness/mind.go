package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// Next is one model call, between completion.pre and completion.post.
func (t *turn) Next(ctx context.Context) (model.Reply, error) {
	// Text is held back while a hook could still change it.
	live := t.harness.options.Stream && !t.hooks.Has(hooks.CompletionPost) && !t.hooks.Has(hooks.TurnEnd)
	response, err := t.complete(ctx, live)
	for errors.Is(err, model.ErrNoRoom) && t.history.Shrink() {
		response, err = t.complete(ctx, live)
	}
	if err != nil {
		return model.Reply{}, err
	}
	t.result.Usage.Add(response.Usage)
	tell(ctx, Event{Kind: Completed, Depth: t.depth, Usage: response.Usage})
	edited, err := hooks.Fire(ctx, t.hooks, hooks.CompletionPost, completion(response))
	if err != nil {
		return model.Reply{}, blocked("completion", err)
	}
	choice := openai.Merge(edited.Choices)
	if choice.FinishReason == openai.FinishLength {
		return model.Reply{}, errors.New("the reply was cut off at max_tokens (finish_reason: length); raise model.max_tokens")
	}
	t.calling, t.calling.Reasoning = choice.Message, ""
	calls := t.calling.Calls()
	if !live && (len(calls) > 0 || !t.hooks.Has(hooks.TurnEnd)) {
		t.say(ctx, t.calling.Content)
	}
	for _, c := range calls {
		t.result.ToolCalls = append(t.result.ToolCalls, callOf(c))
		tell(ctx, Event{Kind: Called, Depth: t.depth, Call: callOf(c)})
	}
	return model.Reply{Text: t.calling.Content, Calls: calls}, nil
}

func (t *turn) complete(ctx context.Context, live bool) (openai.Response, error) {
	spec := t.model
	asked, err := hooks.Fire(ctx, t.hooks, hooks.CompletionPre, request{
		Model: spec.Name, Messages: t.history.Messages(), Tools: append([]openai.Tool{}, t.offered...),
		MaxTokens: spec.MaxTokens, Temperature: *spec.Temperature,
	})
	if err != nil {
		return openai.Response{}, blocked("completion", err)
	}
	if other, known := t.harness.modelNamed(t.setup, asked.Model); known && asked.Model != spec.Name {
		spec = other
	} else {
		spec.Name = asked.Model
	}
	m, err := t.harness.model(ctx, spec)
	if err != nil {
		return openai.Response{}, err
	}
	if m.Info().Small {
		asked.Tools = t.simplify(asked.Tools)
	}
	var hear func(string)
	if t.harness.options.Stream {
		hear = func(text string) {
			if live {
				t.say(ctx, text)
			}
		}
	}
	return t.thread.Complete(ctx, m, openai.Request{
		Messages: asked.Messages, Tools: asked.Tools, MaxTokens: asked.MaxTokens, Temperature: asked.Temperature, TopP: asked.TopP, Stop: asked.Stop,
	}, hear)
}

func (t *turn) say(ctx context.Context, text string) {
	if text != "" {
		tell(ctx, Event{Kind: Said, Depth: t.depth, Text: text})
	}
}

// Admit adds a reply's calls and their results to the history together.
func (t *turn) Admit(ctx context.Context, steps []*agent.Step) error {
	exchange := []openai.Message{t.calling}
	for _, s := range steps {
		result := t.harness.resultOf(s)
		t.result.ToolResults = append(t.result.ToolResults, result)
		tell(ctx, Event{Kind: Returned, Depth: t.depth, Result: result})
		exchange = append(exchange, openai.Message{Role: "tool", Content: result.Content, ToolCallID: s.Call.ID})
	}
	t.history.Add(exchange...)
	return nil
}

// A request is the payload of completion.pre.
type request struct {
	Model       string           `json:"model"`
	Messages    []openai.Message `json:"messages"`
	Tools       []openai.Tool    `json:"tools"`
	MaxTokens   int              `json:"max_tokens"`
	Temperature float64          `json:"temperature"`
	TopP        float64          `json:"top_p,omitempty"`
	Stop        hooks.Strings    `json:"stop,omitempty"`
}

func (r request) Check() error {
	for _, m := range r.Messages {
		if !slices.Contains([]string{"system", "user", "assistant", "tool"}, m.Role) {
			return fmt.Errorf("a message has the role %q; use system, user, assistant or tool", m.Role)
		}
	}
	switch {
	case len(r.Messages) == 0:
		return errors.New("messages is empty")
	case r.MaxTokens <= 0 || r.Temperature < 0 || r.Temperature > 2 || r.TopP < 0 || r.TopP > 1:
		return errors.New("max_tokens must be above 0, temperature from 0 to 2, and top_p from 0 to 1")
	}
	return nil
}

// A completion is the payload of completion.post.
type completion openai.Response

func (c completion) Check() error {
	if len(c.Choices) == 0 {
		return errors.New("choices is empty")
	}
	return nil
}
