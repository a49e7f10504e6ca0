package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/model"
)

const hello = `{"id":"1","choices":[{"message":{"content":"hello"},"finish_reason":"stop"}]}`

// A canned reply has a status (0 breaks the connection), a body, and headers as name and value.
type canned struct {
	status int
	body   string
	header []string
}

// A wire is a transport that dials nothing. It gives its replies in turn, and the last from then on.
type wire struct {
	replies  []canned
	requests []*http.Request
	bodies   []map[string]any
}

func (w *wire) RoundTrip(r *http.Request) (*http.Response, error) {
	var body map[string]any
	_ = json.NewDecoder(r.Body).Decode(&body)
	c := w.replies[min(len(w.requests), len(w.replies)-1)]
	w.requests, w.bodies = append(w.requests, r), append(w.bodies, body)
	if c.status == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	header := http.Header{}
	if strings.HasPrefix(c.body, "{") {
		header.Set("Content-Type", "application/json")
	}
	for pair := range slices.Chunk(c.header, 2) {
		header.Set(pair[0], pair[1])
	}
	return &http.Response{StatusCode: c.status, Header: header, Body: io.NopCloser(strings.NewReader(c.body))}, nil
}

func ok(body string) canned { return canned{status: 200, body: body} }

func wired(t *testing.T, options Options, replies ...canned) (*Client, *wire) {
	t.Helper()
	w := &wire{replies: replies}
	if options.HTTP = (&http.Client{Transport: w}); options.Provider == "" && options.BaseURL == "" {
		options.BaseURL = "http://server.test/v1"
	}
	c, err := NewClient(options)
	if err != nil {
		t.Fatal(err)
	}
	return c, w
}

var hi = Request{Model: "m", Messages: []Message{{Role: "user", Content: "hi"}}, MaxTokens: 9}

func check[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestAKeyGoesOnlyWhereItBelongs(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "openai-key")
	t.Setenv("GITHUB_TOKEN", "github-key")
	t.Setenv("MINE", "my-key\n")
	for _, c := range []struct {
		options    Options
		url, token string
	}{
		{Options{Provider: "openai"}, openAIURL, "Bearer openai-key"},
		{Options{Provider: "copilot"}, copilotURL, "Bearer github-key"},
		{Options{Provider: "copilot", BaseURL: "http://other.test/"}, "http://other.test", ""},
		{Options{Provider: "vllm", BaseURL: "http://other.test", KeyVariable: "MINE"}, "http://other.test", "Bearer my-key"},
	} {
		c.options.Headers = map[string]string{"Editor-Version": "x/1"}
		client, w := wired(t, c.options, ok(hello))
		must(client.Complete(t.Context(), hi))
		r := w.requests[0]
		check(t, []string{r.URL.String(), r.Header.Get("Authorization"), r.Header.Get("Editor-Version")}, []string{c.url + "/chat/completions", c.token, "x/1"})
	}
}

func TestBadOptionsSayWhatToSet(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	for want, options := range map[string]Options{"needs a base_url": {Provider: "acme"}, "is not an address": {BaseURL: "localhost:80"}, "set OPENAI_API_KEY": {}} {
		if _, err := NewClient(options); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARejectedFieldIsSwappedOrDroppedAndRemembered(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "k")
	for _, c := range []struct{ provider, complaint, first, then string }{
		{"", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", "max_tokens", "max_completion_tokens"},
		{"openai", "Unrecognized request argument: max_completion_tokens", "max_completion_tokens", "max_tokens"},
		{"", "Unsupported value: 'temperature' does not support 0", "temperature", "model"},
	} {
		client, w := wired(t, Options{Provider: c.provider}, canned{status: 400, body: `{"error":{"message":"` + c.complaint + `"}}`}, ok(hello))
		must(client.Complete(t.Context(), hi))
		must(client.Complete(t.Context(), hi))
		if len(w.bodies) != 3 || w.bodies[0][c.first] == nil || w.bodies[2][c.first] != nil || w.bodies[2][c.then] == nil {
			t.Errorf("%s: sent %v", c.complaint, w.bodies)
		}
	}
}

func TestAServerThatRejectsEverythingEndsTheExchange(t *testing.T) {
	client, w := wired(t, Options{}, canned{status: 400, body: `{"message":"no max_tokens, max_completion_tokens or temperature"}`})
	if _, err := client.Complete(t.Context(), hi); err == nil || len(w.bodies) != 3 {
		t.Errorf("%v after %d requests", err, len(w.bodies))
	}
}

func TestRetries(t *testing.T) {
	epoch := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) // where synctest's clock starts
	for name, c := range map[string]struct {
		first       canned
		least, most time.Duration
	}{
		"network":      {canned{}, 750 * time.Millisecond, time.Second},
		"408":          {canned{status: 408}, 750 * time.Millisecond, time.Second},
		"409":          {canned{status: 409}, 750 * time.Millisecond, time.Second},
		"500":          {canned{status: 500}, 750 * time.Millisecond, time.Second},
		"seconds":      {canned{429, "", []string{"Retry-After", "7"}}, 7 * time.Second, 7 * time.Second},
		"milliseconds": {canned{429, "", []string{"Retry-After", "7", "Retry-After-Ms", "250"}}, 250 * time.Millisecond, 250 * time.Millisecond},
		"date":         {canned{503, "", []string{"Retry-After", epoch.Add(time.Minute).Format(http.TimeFormat)}}, time.Minute, time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := wired(t, Options{}, c.first, ok(hello))
			var until time.Time
			must(client.Complete(agent.WithNotices(t.Context(), func(n agent.Notice) { until = n.Until }), hi))
			if took := time.Since(epoch); took < c.least || took > c.most || !until.Equal(time.Now()) {
				t.Errorf("%s: waited %v, and announced %v", name, took, until)
			}
		})
	}
}

func TestFailuresNameTheServerAndNeverTheKey(t *testing.T) {
	t.Setenv("MINE", "sk-secret")
	for _, c := range []struct {
		reply    canned
		requests int
		want     string
	}{
		{canned{status: 503, body: "busy"}, 4, "server.test: 503 Service Unavailable: busy"},
		{canned{status: 401, body: `{"error":"bad key sk-secret"}`}, 1, "bad key ***; check the key in MINE"},
		{canned{status: 404}, 1, "base_url"},
		{canned{429, "", []string{"Retry-After", "86400"}}, 1, "429"},
		{ok("<html>"), 1, "not a chat completion"},
		{ok(`{"error":{"message":"no credit"}}`), 1, "no credit"},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, w := wired(t, Options{KeyVariable: "MINE"}, c.reply)
			if _, err := client.Complete(t.Context(), hi); !strings.Contains(fmt.Sprint(err), c.want) || len(w.requests) != c.requests {
				t.Errorf("got %v after %d requests, want %q after %d", err, len(w.requests), c.want, c.requests)
			}
		})
	}
}

func TestAWaitCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := wired(t, Options{}, canned{429, "", []string{"Retry-After", "60"}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := client.Complete(ctx, hi); !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
	})
}

func TestARedirectIsNotFollowed(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the prompt went elsewhere") }))
	defer other.Close()
	server := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	if _, err := must(NewClient(Options{BaseURL: server.URL})).Complete(t.Context(), hi); !strings.Contains(fmt.Sprint(err), "307") {
		t.Error(err)
	}
}

func TestAnOverflowIsNoRoom(t *testing.T) {
	for _, body := range []string{
		`{"error":{"message":"too long","code":"context_length_exceeded"}}`,
		`{"error":{"message":"request (9000 tokens) exceeds the available context size","type":"exceed_context_size_error"}}`,
		`{"message":"'max_tokens' is too large. This model's maximum context length is 4096 tokens"}`,
	} {
		client, w := wired(t, Options{}, canned{status: 400, body: body})
		if _, err := client.Complete(t.Context(), hi); !errors.Is(err, model.ErrNoRoom) || len(w.requests) != 1 {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func call(id, name, arguments string) ToolCall {
	return ToolCall{id, "function", FunctionCall{name, Arguments(arguments)}}
}

func sse(chunks ...string) string { return "data: " + strings.Join(chunks, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func fragmentOf(fields string) string { return delta(`"tool_calls":[{` + fields + `}]`) }

var quirks = map[string]struct {
	body  string
	want  Message
	usage int
}{
	"Copilot splits text from calls": {
		body: `{"choices":[{"message":{"content":"a"}},{"message":{"content":null,"tool_calls":[{"id":"1","function":{"name":"f","arguments":"{}"}}]},"finish_reason":"stop"}]}`,
		want: Message{Content: "a", ToolCalls: []ToolCall{call("1", "f", "{}")}},
	},
	"arguments as an object": {
		body: `{"choices":[{"message":{"tool_calls":[{"id":"1","function":{"name":"f","arguments":{"n":1}}}]}}]}`,
		want: Message{ToolCalls: []ToolCall{call("1", "f", `{"n":1}`)}},
	},
	"reasoning, and content in parts": {
		body: `{"choices":[{"message":{"reasoning":"r","content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}}],"usage":{"total_tokens":3}}`,
		want: Message{Content: "ab", Reasoning: "r"}, usage: 3,
	},
	"streamed reasoning under both names, without usage": {
		body: sse(delta(`"reasoning_content":"a"`), delta(`"reasoning":"b"`), delta(`"content":"c"`), "[DONE]"),
		want: Message{Content: "c", Reasoning: "ab"},
	},
	"fragments interleaved by index, then usage with empty choices": {
		body: sse(fragmentOf(`"index":0,"id":"1","function":{"name":"f","arguments":"{\"a\""}`), fragmentOf(`"index":1,"id":"2","function":{"name":"g"}`),
			fragmentOf(`"index":0,"function":{"arguments":":1}"}`), fragmentOf(`"index":1,"id":"2","function":{"arguments":"{}"}`),
			`{"choices":[],"usage":{"total_tokens":7}}`, "[DONE]"),
		want: Message{ToolCalls: []ToolCall{call("1", "f", `{"a":1}`), call("2", "g", "{}")}}, usage: 7,
	},
	"Ollama omits or repeats index 0, then usage with null choices": {
		body: sse(fragmentOf(`"id":"1","function":{"name":"f","arguments":"{}"}`), fragmentOf(`"index":0,"id":"2","function":{"name":"f","arguments":{"n":2}}`),
			`{"choices":null,"usage":{"total_tokens":7}}`, "[DONE]"),
		want: Message{ToolCalls: []ToolCall{call("1", "f", "{}"), call("2", "f", `{"n":2}`)}}, usage: 7,
	},
	"comments, CRLF, and a finish without DONE": {
		body: ": ping\r\n\r\nevent: x\r\ndata:" + delta(`"content":"a"`) + "\r\n\r\ndata: " + `{"choices":[{"delta":{},"finish_reason":"stop"}]}`,
		want: Message{Content: "a"},
	},
}

func TestQuirksOfServers(t *testing.T) {
	for name, c := range quirks {
		t.Run(name, func(t *testing.T) {
			client, w := wired(t, Options{}, ok(c.body))
			heard, arguments, wantArguments := "", 0, 0
			response := must(client.Stream(t.Context(), hi, func(d Delta) bool {
				if heard += d.Text; d.Call != nil {
					arguments += len(d.Call.Arguments)
				}
				return true
			}))
			for _, call := range c.want.ToolCalls {
				wantArguments += len(call.Function.Arguments)
			}
			c.want.Role = "assistant"
			check(t, response.Choices[0].Message, c.want)
			check(t, []any{len(response.Choices), response.Usage.TotalTokens, heard, arguments}, []any{1, c.usage, c.want.Content, wantArguments})
			check(t, w.bodies[0]["stream_options"], any(map[string]any{"include_usage": true}))
		})
	}
}

func TestABrokenStreamFailsAndIsNotRepeated(t *testing.T) {
	for want, last := range map[string]string{"ended before": delta(""), "boom": `{"error":{"message":"boom"}}`, "other than a chat chunk": "{"} {
		client, w := wired(t, Options{}, ok(sse(delta(`"content":"a"`), last)))
		_, err := client.Stream(t.Context(), hi, func(Delta) bool { return true })
		if !strings.Contains(fmt.Sprint(err), want) || len(w.requests) != 1 {
			t.Errorf("got %v after %d requests, want %q", err, len(w.requests), want)
		}
	}
}

func TestBrokenArgumentsAreNeverSentBack(t *testing.T) {
	client, w := wired(t, Options{}, ok(hello))
	past := []ToolCall{call("1", "f", `{"a":`), call("2", "f", `{"a":1}`)}
	must(client.Complete(t.Context(), Request{Messages: []Message{{Role: "assistant", ToolCalls: past}}}))
	if sent := fmt.Sprint(w.bodies[0]); !strings.Contains(sent, "arguments:{} ") || !strings.Contains(sent, `arguments:{"a":1}`) || past[0].Function.Arguments != `{"a":` {
		t.Error(sent)
	}
}

func FuzzReplies(f *testing.F) {
	for _, c := range quirks {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		streamed, streamErr := readStream(strings.NewReader(body), func(Delta) bool { return true })
		whole, wholeErr := readWhole(strings.NewReader(body))
		if streamErr == nil && len(streamed.Choices) != 1 || wholeErr == nil && len(whole.Choices) != 1 {
			t.Error("a reply must have one choice")
		}
	})
}
