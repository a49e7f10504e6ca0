// Package chat lays out a conversation as a model's own chat template would, one message at a time.
//
// A cache can only grow, while a template renders a whole conversation and may rewrite its earlier turns.
// So a Format renders short stand-in conversations once, and keeps the text that stands between each pair of turns.
package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/ardanlabs/jinja"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/grammar"
)

// The tags around a model's thinking.
const (
	ThinkOpen  = "<think>"
	ThinkClose = "</think>"
)

// chatML serves a model that has no template of its own.
const chatML = `{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}` +
	`{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`

// The stand-ins for the texts of two turns.
const before, after = "\uFDD1", "\uFDD2"

// A Format is safe for concurrent use.
type Format struct {
	template *jinja.Template
	bos, eos string
	// native is set if the template lays out tools and results itself, and tagged if it writes arguments as tags, not JSON.
	native, tagged bool
	thinks         bool
	between        map[[2]model.Role]string
	opening        map[model.Role]opening
}

// An opening starts the assistant's reply.
type opening struct{ plain, thinking string }

type turn struct {
	role model.Role
	text string
}

// New learns the format of a Jinja chat template.
func New(template, bos, eos string) (*Format, error) {
	compiled, err := jinja.Compile(cmp.Or(template, chatML))
	if err != nil {
		return nil, fmt.Errorf("its chat template cannot be read: %w", err)
	}
	f := &Format{
		template: compiled, bos: bos, eos: eos,
		native:  strings.Contains(template, CallOpen) && strings.Contains(template, "<tool_response>"),
		between: map[[2]model.Role]string{},
		opening: map[model.Role]opening{},
	}
	f.tagged = f.native && strings.Contains(template, "<parameter=")
	if err := f.learn(); err != nil {
		return nil, fmt.Errorf("its chat template cannot be used: %w", err)
	}
	return f, nil
}

func (f *Format) learn() error {
	asked := []turn{{model.User, "Q"}, {model.Assistant, "A"}}
	leads := map[model.Role][]turn{model.User: nil, model.Assistant: asked[:1]}
	if f.native {
		leads[model.ToolResult] = asked
	}
	for from, lead := range leads {
		lead = append(lead[:len(lead):len(lead)], turn{from, before})
		for to := range leads {
			turns := append(lead[:len(lead):len(lead)], turn{to, after})
			if to == model.Assistant {
				turns = append(turns, turn{model.User, "Q"}) // an answer from earlier on
			}
			// A template may refuse an order of turns; that is an error only for a caller who uses it.
			if text, err := f.render(turns, nil, false, false); err == nil && strings.Contains(text, after) {
				f.between[[2]model.Role{from, to}] = cut(text)
			}
		}
		plain, err := f.render(lead, nil, true, false)
		if from == model.User && !strings.Contains(plain, before) {
			return cmp.Or(err, errors.New("it leaves out the user's message"))
		} else if err == nil {
			thinking, _ := f.render(lead, nil, true, true)
			f.learnOpening(from, cut(plain), cut(thinking))
		}
	}
	return nil
}

func (f *Format) learnOpening(from model.Role, plain, thinking string) {
	f.thinks = f.thinks || strings.Contains(plain+thinking, ThinkOpen)
	if !strings.Contains(thinking, ThinkOpen) {
		thinking += ThinkOpen + "\n"
	}
	if strings.Contains(plain, ThinkOpen) && !strings.Contains(plain, ThinkClose) {
		plain += "\n" + ThinkClose + "\n\n"
	}
	f.opening[from] = opening{plain, thinking}
}

// cut returns what stands between the two stand-ins, or after the first.
func cut(text string) string {
	_, text, _ = strings.Cut(text, before)
	text, _, _ = strings.Cut(text, after)
	return text
}

func (f *Format) render(turns []turn, tools []jinja.Value, reply, think bool) (string, error) {
	messages := make([]jinja.Value, len(turns))
	for i, t := range turns {
		messages[i] = jinja.FromGoValue(map[string]any{"role": string(t.role), "content": t.text})
	}
	values := map[string]jinja.Value{
		"messages":              jinja.NewList(messages),
		"add_generation_prompt": jinja.NewBool(reply),
		"enable_thinking":       jinja.NewBool(think),
		"bos_token":             jinja.NewString(f.bos),
		"eos_token":             jinja.NewString(f.eos),
	}
	if tools != nil {
		values["tools"] = jinja.NewList(tools)
	}
	return f.template.RenderValues(values)
}

// Thinks reports whether the model can think before it replies.
func (f *Format) Thinks() bool { return f.thinks }

// A Place is where a conversation stands: inside a turn that is still open.
type Place struct {
	Role  model.Role
	Empty bool // the turn has no text yet
}

// Start lays out the system prompt and the tools, and opens the first user turn.
// Here and below, inert is applied to all text that is not the template's own.
func (f *Format) Start(system string, tools []model.Tool, inert func(string) string) (string, Place, error) {
	place := Place{Role: model.User, Empty: true}
	var described []jinja.Value
	for _, t := range tools {
		text, err := describe(t)
		if err != nil {
			return "", place, err
		}
		described = append(described, value(text, inert))
	}
	system = inert(system)
	if !f.native && tools != nil {
		system, described = strings.TrimSpace(system+"\n\n"+inert(toolGuide(tools))), nil
	}
	turns := []turn{{model.User, after}}
	if system != "" {
		turns = []turn{{"system", system}, turns[0]}
	}
	text, err := f.render(turns, described, false, false)
	if err != nil && system != "" { // some templates have no system turn
		text, err = f.render([]turn{{model.User, system + "\n\n" + after}}, described, false, false)
	}
	if err != nil {
		return "", place, fmt.Errorf("the model's chat template failed: %w", err)
	}
	return text[:max(strings.LastIndex(text, after), 0)], place, nil
}

// Message lays out m after the turn at a place: lead is the template's text, body is m's, and its images go between them.
func (f *Format) Message(at Place, m model.Message, inert func(string) string) (lead, body string, now Place, err error) {
	role, body := m.Role, inert(m.Text)
	if role == model.ToolResult && !f.native {
		role, body = model.User, "<tool_response>\n"+body+"\n</tool_response>"
	}
	lead, known := f.between[[2]model.Role{at.Role, role}]
	switch {
	case role == model.User && at.Role == model.User && at.Empty:
		lead = ""
	case role == model.User && at.Role == model.User:
		lead = "\n\n"
	case !known:
		return "", "", at, fmt.Errorf("the model's chat template allows no %q message after a %q message", m.Role, at.Role)
	case len(m.Calls) > 0:
		lead = f.Opening(at, false, true)
		if body != "" {
			body += "\n\n"
		}
		body += f.writeCalls(m.Calls, inert)
	}
	return lead, body, Place{Role: role}, nil
}

// Opening closes the turn at a place and starts a reply. Led means that we, not the model, choose the reply's first word.
func (f *Format) Opening(at Place, think, led bool) string {
	open, known := f.opening[at.Role]
	if !known { // the template wants the user to speak between two replies
		user := f.between[[2]model.Role{at.Role, model.User}]
		return user + f.Opening(Place{Role: model.User}, think, led)
	}
	switch earlier := f.between[[2]model.Role{at.Role, model.Assistant}]; {
	case think:
		return open.thinking
	case led && earlier == open.plain+" ":
		return earlier
	}
	return open.plain
}

// value turns JSON into a template's value, with keys in their order.
func value(raw json.RawMessage, inert func(string) string) jinja.Value {
	switch raw[0] {
	case '{':
		var members grammar.Members
		_ = json.Unmarshal(raw, &members) // describe checked it
		dict := jinja.NewDict()
		for _, m := range members {
			dict.AsDict().Set(inert(m.Key), value(m.Value, inert))
		}
		return dict
	case '[':
		var items []json.RawMessage
		_ = json.Unmarshal(raw, &items)
		list := jinja.NewList(nil)
		for _, item := range items {
			list.AsList().Append(value(item, inert))
		}
		return list
	}
	var scalar any
	_ = json.Unmarshal(raw, &scalar)
	if text, ok := scalar.(string); ok {
		return jinja.NewString(inert(text))
	}
	if n, err := json.Number(raw).Int64(); err == nil {
		return jinja.NewInt(n)
	}
	return jinja.FromGoValue(scalar)
}
