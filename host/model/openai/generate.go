package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// maxStops is the most that OpenAI takes. The rest are applied as the text arrives.
const maxStops = 4

// A plan is a model.Request as one server can take it.
type plan struct {
	chat Request
	// read, if set, turns the JSON that the server was made to write into the reply that was asked for.
	read func(text string) model.Reply
	// prefix starts the reply's text, if the server continues an assistant message.
	prefix string
}

// Generate sends the whole list, so every request of a branch and its forks starts with the same bytes.
// It streams only if the request has a use for that.
func (b *Branch) Generate(ctx context.Context, req model.Request) (model.Reply, error) {
	if err := b.seat.Grow(turnCells); err != nil {
		return model.Reply{}, err
	}
	reply, err := b.ask(ctx, req)
	if status, ok := errors.AsType[*StatusError](err); ok && (status.rejects("response_format") || status.rejects("json_schema")) {
		b.model.schemaless.Store(true)
		reply, err = b.ask(ctx, req)
	}
	if err != nil {
		return model.Reply{}, err
	}
	said := model.Message{Role: model.Assistant, Text: reply.Text, Calls: reply.Calls}
	cells := b.model.cells(said) - turnCells
	reply.Read = cmp.Or(b.last.Usage.PromptTokens, b.Cells())
	reply.Written = cmp.Or(b.last.Usage.CompletionTokens, cells+b.model.Count(reply.Thinking))
	b.model.room.Tally(reply.Read, reply.Written, 0)
	// The reply is paid for, so it is kept even if other branches filled the room meanwhile.
	if err := b.seat.Grow(min(cells, b.model.free())); errors.Is(err, model.ErrPruned) {
		return model.Reply{}, err
	}
	b.messages = slices.Clip(b.messages)
	b.add(said)
	return reply, nil
}

func (m *Model) free() int { return m.info.Room - m.room.Usage().Cells }

func (b *Branch) ask(ctx context.Context, req model.Request) (model.Reply, error) {
	p := b.plan(req)
	if p.read != nil {
		return b.askWrapped(ctx, req, p)
	}
	req.Prefix = p.prefix
	prose, ended := model.NewProse(req), false
	echo := p.prefix // llama-server repeats the prefix
	listen := func(d Delta) bool {
		if d.Reasoning != "" && req.OnToken != nil {
			req.OnToken(model.Token{Text: d.Reasoning, Thinking: true})
		}
		if text := skip(&echo, d.Text); text != "" {
			ended = prose.Add(model.Token{Text: text})
		}
		return !ended
	}
	var err error
	if req.OnToken != nil || req.Until != nil {
		b.last, err = b.model.client.Stream(ctx, p.chat, listen)
	} else if b.last, err = b.model.client.Complete(ctx, p.chat); err == nil {
		replay(b.last.Choices[0], listen)
	}
	if err != nil {
		return model.Reply{}, err
	}
	choice := b.last.Choices[0]
	reply := model.Reply{Text: prose.End(), Thinking: choice.Message.Reasoning, Cut: !ended && choice.FinishReason == FinishLength}
	if req.Calling != model.NoCalls || b.model.verbatim {
		reply.Calls = choice.Message.Calls()
	}
	if reply.Cut {
		reply.Calls = nil // the last may be half written
	}
	return reply, nil
}

// skip drops from text as much of echo as it starts with.
func skip(echo *string, text string) string {
	if rest, ok := strings.CutPrefix(*echo, text); ok {
		*echo = rest
		return ""
	}
	text, *echo = strings.TrimPrefix(text, *echo), ""
	return text
}

// askWrapped gets JSON whole, since its text is not the reply's.
func (b *Branch) askWrapped(ctx context.Context, req model.Request, p plan) (reply model.Reply, err error) {
	if b.last, err = b.model.client.Complete(ctx, p.chat); err != nil {
		return reply, err
	}
	choice := b.last.Choices[0]
	reply = p.read(unfence(choice.Message.Content))
	reply.Thinking, reply.Cut = choice.Message.Reasoning, choice.FinishReason == FinishLength
	if len(req.Choices) > 0 && !slices.Contains(req.Choices, reply.Text) {
		return reply, b.model.client.explain(fmt.Errorf("it answered %.80q, which is none of the choices", choice.Message.Content))
	}
	prose := model.NewProse(model.Request{Stop: req.Stop, Until: req.Until, OnToken: req.OnToken})
	prose.Add(model.Token{Text: reply.Text})
	reply.Text = prose.End()
	return reply, nil
}

// unfence takes JSON out of the code fence that an unconstrained model puts it in.
func unfence(text string) string {
	text = strings.TrimSpace(text)
	if fenced, ok := strings.CutPrefix(text, "```"); ok {
		return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(fenced, "json"), "```"))
	}
	return text
}

func (b *Branch) plan(req model.Request) plan {
	m := b.model
	p := plan{chat: Request{Model: m.name, Temperature: req.Temperature, TopP: req.TopP, Extra: map[string]any{}}}
	p.chat.Stop = req.Stop[:min(len(req.Stop), maxStops)]
	p.chat.MaxTokens = m.maxTokens(req)
	if req.Seed != 0 {
		p.chat.Extra["seed"] = req.Seed % math.MaxInt32
	}
	system := b.system
	if m.toolless {
		system = strings.TrimSpace(system + describeTools(b.tools))
	}
	if system != "" {
		p.chat.Messages = []Message{{Role: "system", Content: system}}
	}
	p.chat.Messages = append(p.chat.Messages, b.messages...)
	switch m.kind {
	case llamaServer, vLLM:
		p.chat.Extra["chat_template_kwargs"] = map[string]bool{"enable_thinking": req.Think > 0}
	case ollama:
		if req.Think == 0 {
			p.chat.Extra["reasoning_effort"] = "none"
		}
	}
	b.offerTools(&p, req)
	m.constrain(&p, req)
	return p
}

// maxTokens adds room for thinking, which a server counts as part of the reply.
func (m *Model) maxTokens(req model.Request) int {
	if req.MaxTokens == 0 {
		return 0
	}
	return max(1, min(req.MaxTokens+req.Think, m.free()))
}

// offerTools lists the tools even when none may be called, which keeps the prompt's start the same.
func (b *Branch) offerTools(p *plan, req model.Request) {
	tools := b.tools
	if req.Calling != model.NoCalls && len(req.Only) > 0 {
		tools = slices.DeleteFunc(slices.Clone(tools), func(t model.Tool) bool { return !slices.Contains(req.Only, t.Name) })
	}
	switch {
	case len(tools) == 0:
	case b.model.toolless && req.Calling != model.NoCalls:
		b.model.demand(p, callSchema(tools, req.Calling))
		p.read = readCalls
	case b.model.toolless, b.model.kind == ollama && req.Calling == model.NoCalls: // Ollama ignores tool_choice
	default:
		p.chat.Tools = Tools(tools)
		if choice := map[model.Calling]string{model.NoCalls: "none", model.MustCall: "required"}[req.Calling]; choice != "" {
			p.chat.Extra["tool_choice"] = choice
		}
	}
}

func (m *Model) constrain(p *plan, req model.Request) {
	switch {
	case req.Schema != nil:
		m.demand(p, req.Schema)
	case len(req.Choices) > 0 && m.kind == llamaServer:
		p.chat.Extra["grammar"] = choiceGrammar(req.Choices)
	case len(req.Choices) > 0 && m.kind == vLLM:
		p.chat.Extra["structured_outputs"] = map[string]any{"choice": req.Choices}
	case len(req.Choices) > 0:
		m.demand(p, object("choice", map[string]any{"type": "string", "enum": req.Choices}))
		p.read = func(text string) model.Reply {
			picked := struct{ Choice string }{text}
			_ = json.Unmarshal([]byte(text), &picked) // a bare choice is as good
			return model.Reply{Text: picked.Choice}
		}
	case req.Prefix != "" && m.kind == llamaServer && req.Think == 0 && req.Calling == model.NoCalls:
		p.prefix = req.Prefix
		p.chat.Messages = append(p.chat.Messages, Message{Role: "assistant", Content: req.Prefix})
	}
}

// demand makes the reply JSON of a shape: by the server's grammar or, where it has none, by asking.
func (m *Model) demand(p *plan, schema any) {
	if !m.schemaless.Load() {
		p.chat.Extra["response_format"] = map[string]any{"type": "json_schema", "json_schema": map[string]any{"name": "reply", "schema": schema}}
		return
	}
	text, _ := json.Marshal(schema)
	p.chat.Messages = append(p.chat.Messages, Message{Role: "user", Content: "Reply with nothing but JSON that fits this schema: " + string(text)})
	p.read = func(text string) model.Reply { return model.Reply{Text: text} }
}

func object(key string, value any) map[string]any {
	return map[string]any{"type": "object", "properties": map[string]any{key: value}, "required": []string{key}, "additionalProperties": false}
}

func choiceGrammar(choices []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	quoted := make([]string, len(choices))
	for i, choice := range choices {
		quoted[i] = `"` + escape.Replace(choice) + `"`
	}
	return "root ::= " + strings.Join(quoted, " | ")
}
