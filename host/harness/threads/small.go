package threads

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// A small model that is merely shown tools never calls one, and talks about them instead. So code steers it: for each
// user message it picks a tool or none from a list, writes that tool's arguments, and answers from the result.
// Each step is a short prompt of its own, and the conversation holds no tool syntax.

const noTool = "none"

// steer gives the call that the latest message asks for, if any.
func (p *Pool) steer(ctx context.Context, m model.Model, req openai.Request) (model.Reply, error) {
	last := req.Messages[len(req.Messages)-1]
	if len(req.Tools) == 0 || last.Role != "user" {
		return model.Reply{}, nil
	}
	menu, names := menuOf(req.Tools)
	picked, err := p.aside(ctx, m, openai.Request{Messages: menu}, "Request: "+last.Content, model.Request{Choices: names})
	i := slices.Index(names, picked.Text)
	if err != nil || i < 0 || i == len(req.Tools) {
		return model.Reply{Read: picked.Read, Written: picked.Written}, err
	}
	call, err := p.aside(ctx, m, openai.Request{Tools: req.Tools[i : i+1]}, last.Content, model.Request{Calling: model.MustCall, MaxTokens: min(req.MaxTokens, 256)})
	return model.Reply{Calls: call.Calls, Read: picked.Read + call.Read, Written: picked.Written + call.Written}, err
}

// menuOf asks which tool a request needs, with each description as its own example.
func menuOf(tools []openai.Tool) (menu []openai.Message, names []string) {
	list := "Name the tool that the request needs, or " + noTool + ". The tools:"
	example := func(request, name string) {
		menu = append(menu, openai.Message{Role: "user", Content: "Request: " + request}, openai.Message{Role: "assistant", Content: name})
	}
	example("Good morning!", noTool)
	for _, t := range tools {
		description := strings.Join(strings.Fields(t.Function.Description), " ")
		list += fmt.Sprintf("\n- %s: %s", t.Function.Name, description)
		names = append(names, t.Function.Name)
		example(description, t.Function.Name)
	}
	example("Why is the sky blue?", noTool)
	return append([]openai.Message{{Role: "system", Content: list}}, menu...), append(names, noTool)
}

// aside asks one question on a fork of a root that has read the prelude.
func (p *Pool) aside(ctx context.Context, m model.Model, prelude openai.Request, question string, ask model.Request) (model.Reply, error) {
	system, examples := splitSystem(prelude.Messages, false)
	b, err := p.fork(ctx, m, opening{system, prelude.Tools, examples})
	if err != nil {
		return model.Reply{}, err
	}
	defer b.Prune()
	if err := b.Append(ctx, model.Message{Role: model.User, Text: question}); err != nil {
		return model.Reply{}, err
	}
	return generate(ctx, b, ask)
}

// plain rewrites a request without tools: a result becomes the user's words, followed by the question again.
func plain(req openai.Request) openai.Request {
	var messages []openai.Message
	question := ""
	for _, m := range req.Messages {
		switch {
		case m.Role == "user":
			question = m.Content
		case m.Role == "tool":
			m = openai.Message{Role: "user", Content: "The result:\n" + m.Content + "\n\nAnswer from that result: " + question}
		case len(m.ToolCalls) > 0:
			continue
		}
		messages = append(messages, m)
	}
	req.Messages, req.Tools = messages, nil
	return req
}
