package threads

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// A small model that is merely shown tools never calls one, and one that is made to choose picks at random. So code
// steers it. A user's message gets at most one call: to a tool whose words it uses, with arguments that the model
// copied from it. The model then answers from the result, in a conversation that holds no tool syntax.

const (
	// maxTried is how many tools the model writes arguments for before the message is taken as plain talk.
	maxTried = 2
	// copied is the share of an argument's words that must come from the message.
	copied = 0.75
)

// steer gives the call that the latest message asks for, if any, and what finding it cost.
func (p *Pool) steer(ctx context.Context, m model.Model, req openai.Request) (spent model.Reply, err error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role != "user" {
		return spent, nil
	}
	for _, tool := range candidates(req.Tools, last.Content) {
		if arguments, ok := tool.evident(last.Content); ok {
			spent.Calls = []model.Call{{Name: tool.Function.Name, Arguments: arguments}}
			return spent, nil
		}
		reply, err := p.writeCall(ctx, m, tool.Tool, last.Content)
		if err != nil {
			return spent, err
		}
		spent.Read, spent.Written = spent.Read+reply.Read, spent.Written+reply.Written
		if len(reply.Calls) > 0 && tool.grounded(reply.Calls[0], last.Content) {
			spent.Calls = reply.Calls[:1]
			return spent, nil
		}
	}
	return spent, nil
}

type candidate struct {
	openai.Tool
	name, words text.Set
	required    []string
	score       int
}

var (
	fileName = regexp.MustCompile(`[\pL\pN_./-]*\.[a-zA-Z]{2,4}\b`)
	pathLike = regexp.MustCompile(`(?i)path|file`)
)

// candidates ranks tools by the message's words. One counts double in a tool's name, and double if no other tool has it.
// A file's name counts for a tool that takes a path and says "read".
func candidates(tools []openai.Tool, message string) []candidate {
	all := make([]candidate, len(tools))
	for i, t := range tools {
		var schema struct {
			Required   []string
			Properties map[string]struct{ Enum []string }
		}
		_ = json.Unmarshal(t.Function.Parameters, &schema) // then nothing is required
		name := t.Function.Name
		for _, p := range schema.Properties {
			name += " " + strings.Join(p.Enum, " ") // so that naming an agent is naming `delegate`
		}
		name = strings.NewReplacer("_", " ", "-", " ").Replace(name)
		all[i] = candidate{Tool: t, name: text.Stems(name), words: text.Stems(name, t.Function.Description), required: schema.Required}
		if fileName.MatchString(message) && slices.ContainsFunc(schema.Required, pathLike.MatchString) && all[i].words["read"] {
			all[i].score = 2
		}
	}
	for _, term := range text.Terms(message) {
		var having []*candidate
		for i := range all {
			if all[i].words[term] {
				having = append(having, &all[i])
			}
		}
		for _, c := range having {
			c.score += doubled(c.name[term]) * doubled(len(having) == 1)
		}
	}
	// A tool without arguments has no second check, so it needs more.
	all = slices.DeleteFunc(all, func(c candidate) bool { return c.score < 2 || c.score < 3 && len(c.required) == 0 })
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return all[:min(len(all), maxTried)]
}

func doubled(twice bool) int {
	if twice {
		return 2
	}
	return 1
}

// evident gives the arguments where no model is needed: there are none, or just the one file that the message names.
func (c candidate) evident(message string) (json.RawMessage, bool) {
	arguments := map[string]string{}
	if names := fileName.FindAllString(message, 2); len(c.required) == 1 && len(names) == 1 && pathLike.MatchString(c.required[0]) {
		arguments[c.required[0]] = names[0]
	}
	data, _ := json.Marshal(arguments) // strings always encode
	return data, len(arguments) == len(c.required)
}

// grounded reports whether each required argument was taken from the message, and not made up.
func (c candidate) grounded(call model.Call, message string) bool {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(call.Arguments, &arguments) // then every argument is missing
	words := func(s string) []string { return word.FindAllString(strings.ToLower(s), -1) }
	said := words(message)
	return !slices.ContainsFunc(c.required, func(name string) bool {
		value, found := words(string(arguments[name])), 0
		for _, w := range value {
			if slices.Contains(said, w) {
				found++
			}
		}
		return len(value) == 0 || float64(found) < copied*float64(len(value))
	})
}

var word = regexp.MustCompile(`[\pL\pN]+`)

// writeCall has the model call one tool, on a fork of a root that knows no other.
func (p *Pool) writeCall(ctx context.Context, m model.Model, tool openai.Tool, message string) (model.Reply, error) {
	b, err := p.fork(ctx, m, opening{Tools: []openai.Tool{tool}})
	if err != nil {
		return model.Reply{}, err
	}
	defer b.Prune()
	if err := b.Append(ctx, model.Message{Role: model.User, Text: message}); err != nil {
		return model.Reply{}, err
	}
	return generate(ctx, b, model.Request{Calling: model.MustCall, MaxTokens: 32 + 2*m.Count(message)})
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
			m = openai.Message{Role: "user", Content: "\"\"\"\n" + m.Content + "\n\"\"\"\n\nFrom the text above: " + question}
		case len(m.ToolCalls) > 0:
			continue
		}
		messages = append(messages, m)
	}
	req.Messages, req.Tools = messages, nil
	return req
}
