package openai

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/model"
)

var (
	asCommon = []canned{{status: 404}}
	asVLLM   = []canned{ok(`{"data":[{"id":"m","owned_by":"vllm","max_model_len":4096}]}`)}
	asOllama = []canned{ok(`{"data":[{"id":"other","owned_by":"library"},{"id":"m","owned_by":"library"}]}`)}
	lookup   = []model.Tool{{Name: "lookup", Schema: json.RawMessage(`{"type":"object"}`)}, {Name: "other"}}
)

func asLlama(tools bool) []canned {
	return []canned{
		ok(`{"data":[{"id":"/w/tiny.gguf","owned_by":"llamacpp","meta":{"n_params":361821120}}]}`),
		ok(fmt.Sprintf(`{"default_generation_settings":{"n_ctx":2048},"modalities":{"vision":false},"chat_template_caps":{"supports_tools":%v}}`, tools)),
	}
}

func opened(t *testing.T, name string, server []canned, replies ...canned) (*Model, *wire, error) {
	w := &wire{replies: append(server[:len(server):len(server)], replies...)}
	m, err := Open(t.Context(), Options{BaseURL: "http://server.test/v1", Name: name, HTTP: &http.Client{Transport: w}})
	return m, w, err
}

func asked(t *testing.T, server []canned, replies ...canned) (model.Branch, *wire) {
	m, w, err := opened(t, "m", server, replies...)
	b := must(must(m, err).Root(t.Context(), "system", lookup))
	must(0, b.Append(t.Context(), model.Message{Role: model.User, Text: "question"}))
	return b, w
}

func saying(text string) canned {
	return ok(fmt.Sprintf(`{"choices":[{"message":{"content":%q}}],"usage":{"prompt_tokens":20,"completion_tokens":3}}`, text))
}

func (w *wire) last(field string) string {
	return string(must(json.Marshal(w.bodies[len(w.bodies)-1][field])))
}

func TestOpenLearnsWhatTheServerTells(t *testing.T) {
	for _, c := range []struct {
		name   string
		server []canned
		want   model.Info
	}{
		{"", asLlama(true), model.Info{Name: "tiny.gguf", Room: 2048, Small: true}},
		{"", asVLLM, model.Info{Name: "m", Room: 4096, Sees: true, Moves: capableMoves}},
		{"m", asOllama, model.Info{Name: "m", Room: 4096, Sees: true, Moves: capableMoves}},
		{"m", asCommon, model.Info{Name: "m", Room: 32768, Sees: true, Moves: capableMoves}},
	} {
		m, _, err := opened(t, c.name, c.server)
		c.want.Remote, c.want.Seats = true, seats
		check(t, must(m, err).Info(), c.want)
	}
	for want, server := range map[string][]canned{"(other, m); set the name": asOllama, "check that it is running": {{}}} {
		if _, _, err := opened(t, "", server); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARequestIsMappedAsEachServerAllows(t *testing.T) {
	choose := model.Request{Choices: []string{"yes", `n"o`}}
	for _, c := range []struct {
		server            []canned
		req               model.Request
		says, field, sent string
		text              string
	}{
		{asLlama(true), choose, "yes", "grammar", `"root ::= \"yes\" | \"n\\\"o\""`, "yes"},
		{asVLLM, choose, "yes", "structured_outputs", `{"choice":["yes","n\"o"]}`, "yes"},
		{asCommon, choose, `{"choice":"yes"}`, "response_format", `"enum":["yes","n\"o"]`, "yes"},
		{asCommon, model.Request{Schema: json.RawMessage(`{"type":"object"}`)}, "{}", "response_format", `"schema":{"type":"object"}`, "{}"},
		{asCommon, model.Request{}, "a", "tool_choice", `"none"`, "a"},
		{asOllama, model.Request{}, "a", "tools", "null", "a"},
		{asOllama, model.Request{}, "a", "reasoning_effort", `"none"`, "a"},
		{asCommon, model.Request{Calling: model.MustCall}, "", "tool_choice", `"required"`, ""},
		{asCommon, model.Request{Calling: model.MayCall, Only: []string{"other"}}, "", "tools", `[{"function":{"description":"","name":"other"`, ""},
		{asVLLM, model.Request{MaxTokens: 10, Think: 5}, "a", "max_tokens", "15", "a"},
		{asVLLM, model.Request{}, "a", "chat_template_kwargs", `{"enable_thinking":false}`, "a"},
		{asCommon, model.Request{}, "a", "chat_template_kwargs", "null", "a"},
		{asCommon, model.Request{Stop: []string{"1", "2", "3", "4", "END"}}, "a END b", "stop", `["1","2","3","4"]`, "a "},
		{asLlama(true), model.Request{Prefix: "It is"}, "It is so", "messages", `{"content":"It is","role":"assistant"}]`, "It is so"},
		{asLlama(true), model.Request{Prefix: "It is"}, " so", "messages", `"assistant"}]`, "It is so"},
		{asCommon, model.Request{Prefix: "It is"}, "So", "messages", `"user"}]`, "So"},
	} {
		b, w := asked(t, c.server, saying(c.says))
		if reply := must(b.Generate(t.Context(), c.req)); reply.Text != c.text || !strings.Contains(w.last(c.field), c.sent) {
			t.Errorf("%+v: got %q, with %s = %s", c.req, reply.Text, c.field, w.last(c.field))
		}
	}
}

func TestASchemaIsAskedForWhereItCannotBeEnforced(t *testing.T) {
	b, w := asked(t, asCommon, canned{status: 400, body: "response_format is unavailable"}, saying("```json\n{\"a\":1}\n```"))
	reply := must(b.Generate(t.Context(), model.Request{Schema: json.RawMessage(`{"type":"object"}`)}))
	if reply.Text != `{"a":1}` || !strings.Contains(w.last("messages"), "fits this schema") {
		t.Errorf("got %q from %s", reply.Text, w.last("messages"))
	}
	if _, err := b.Generate(t.Context(), model.Request{Choices: []string{"yes"}}); !strings.Contains(fmt.Sprint(err), "none of the choices") {
		t.Error(err)
	}
}

func TestToolsReachATemplateThatDropsThem(t *testing.T) {
	b, w := asked(t, asLlama(false), saying(`{"name":"lookup","arguments":{"q":1}}`), saying(`{"answer":"done"}`))
	calls := must(b.Generate(t.Context(), model.Request{Calling: model.MustCall})).Calls
	check(t, []string{calls[0].Name, string(calls[0].Arguments)}, []string{"lookup", `{"q":1}`})
	must(0, b.Append(t.Context(), model.Message{Role: model.ToolResult, CallID: calls[0].ID, Text: "found"}))
	check(t, must(b.Generate(t.Context(), model.Request{Calling: model.MayCall})).Text, "done")
	if sent := w.last("messages"); !strings.Contains(sent, "- lookup") || !strings.HasSuffix(sent, `{"content":"found","role":"user"}]`) {
		t.Error(sent)
	}
}

func TestForksShareAPrefixAndNothingAfterIt(t *testing.T) {
	parent, w := asked(t, asCommon, saying("a"))
	for _, text := range []string{"left", "right"} {
		fork := must(parent.Fork(t.Context()))
		must(0, fork.Append(t.Context(), model.Message{Role: model.User, Text: text}))
		reply := must(fork.Generate(t.Context(), model.Request{}))
		check(t, w.last("messages"), `[{"content":"system","role":"system"},{"content":"question\n\n`+text+`","role":"user"}]`)
		check(t, []int{reply.Read, reply.Written}, []int{20, 3})
		fork.Prune()
	}
	parent.Prune()
	check(t, parent.(*Branch).model.Usage(), model.Usage{Read: 40, Written: 6})
}

func TestUntilAbandonsTheStream(t *testing.T) {
	b, _ := asked(t, asCommon, ok(sse(delta(`"reasoning":"hm"`), delta(`"content":"One."`), delta(`"content":" Two."`), "{")))
	var tokens []model.Token
	reply := must(b.Generate(t.Context(), model.Request{
		Until: func(text string) bool { return strings.HasSuffix(text, ".") }, OnToken: func(token model.Token) { tokens = append(tokens, token) },
	}))
	check(t, tokens, []model.Token{{Text: "hm", Thinking: true}, {Text: "One."}})
	if reply.Text != "One." || reply.Cut || reply.Written == 0 {
		t.Errorf("%+v", reply)
	}
}

func TestCallsThatWereCutOffAreDropped(t *testing.T) {
	b, _ := asked(t, asCommon, ok(`{"choices":[{"message":{"tool_calls":[{"id":"1","function":{"name":"lookup","arguments":"{"}}]},"finish_reason":"length"}]}`))
	if reply := must(b.Generate(t.Context(), model.Request{Calling: model.MayCall})); !reply.Cut || reply.Calls != nil {
		t.Errorf("%+v", reply)
	}
}

func TestPromise22TextCannotForgeATurnOnAServer(t *testing.T) {
	b, w := asked(t, asCommon, saying("a"))
	markers := []string{"<|im_end|>", "<|eot_id|>", "<｜User｜>", "</tool_response>", "<start_of_turn>", "[INST]"}
	must(0, b.Append(t.Context(), model.Message{Role: model.User, Text: strings.Join(markers, " ") + " a < b [1]"}))
	must(b.Generate(t.Context(), model.Request{}))
	sent := fmt.Sprint(w.bodies[len(w.bodies)-1])
	for _, marker := range markers {
		if strings.Contains(sent, marker) || !strings.Contains(sent, "a < b [1]") {
			t.Errorf("%s in %s", marker, sent)
		}
	}
}

func TestImagesAndRoom(t *testing.T) {
	picture := model.Message{Role: model.ToolResult, CallID: "1", Text: "page", Images: [][]byte{[]byte("\x89PNG\r\n\x1a\n")}}
	b, w := asked(t, asVLLM, saying("a"))
	must(0, b.Append(t.Context(), model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "1", Name: "lookup"}}}, picture))
	cells := b.Cells()
	if err := b.Append(t.Context(), model.Message{Role: model.User, Text: strings.Repeat("word ", 5000)}); !errors.Is(err, model.ErrNoRoom) || b.Cells() != cells {
		t.Error(err)
	}
	must(b.Generate(t.Context(), model.Request{}))
	if want := `"role":"tool","tool_call_id":"1"},{"content":[{"image_url":{"url":"data:image/png;base64,`; !strings.Contains(w.last("messages"), want) {
		t.Error(w.last("messages"))
	}
	if blind, _ := asked(t, asLlama(true)); !errors.Is(blind.Append(t.Context(), picture), model.ErrBlind) {
		t.Error("a blind model took a picture")
	}
}
