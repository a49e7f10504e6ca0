package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fieldnote-go/fieldnote/host/agent"
)

const (
	maxResponse = 64 << 20
	// patience is how long a server may stay silent, or ask us to wait. A CPU can take minutes over a long prompt.
	patience = 10 * time.Minute
)

// optional lists the fields that a request can do without, if a server rejects them.
var optional = []string{"temperature", "top_p", "seed", "stop", "stream_options", "reasoning_effort", "chat_template_kwargs"}

// A Client posts chat completions to one server. It is safe for concurrent use.
type Client struct {
	options Options
	base    *url.URL
	key     string
	// rejected holds each rejection that the server has made, so that it is made once.
	rejected sync.Map
}

type rejection struct{ model, field string }

// NewClient reads the key from the environment, and reaches no server.
func NewClient(options Options) (*Client, error) {
	options, err := options.Resolve()
	if err != nil {
		return nil, err
	}
	if options.Retry == nil {
		options.Retry = &DefaultRetry
	}
	if options.HTTP == nil {
		// A redirect would take the prompt and the headers somewhere that nobody named.
		options.HTTP = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
	base, _ := url.Parse(options.BaseURL)
	c := &Client{options: options, base: base, key: strings.TrimSpace(os.Getenv(options.KeyVariable))}
	if c.key == "" && (options.BaseURL == openAIURL || options.BaseURL == copilotURL) {
		return nil, fmt.Errorf("%s needs a key; set %s", base.Host, options.KeyVariable)
	}
	return c, nil
}

// endpoint keeps the base URL's query, in which some services want their API's version.
func (c *Client) endpoint(path string) string { return c.base.JoinPath(path).String() }

// Complete waits for a whole reply.
func (c *Client) Complete(ctx context.Context, req Request) (Response, error) {
	return c.exchange(ctx, req, nil)
}

// Stream tells listen of a reply as it is written, and returns all of it.
// If listen returns false, the request is abandoned and the reply is what had arrived.
func (c *Client) Stream(ctx context.Context, req Request, listen func(Delta) bool) (Response, error) {
	return c.exchange(ctx, req, listen)
}

func (c *Client) exchange(ctx context.Context, req Request, listen func(Delta) bool) (Response, error) {
	heard := false
	if tell := listen; tell != nil {
		listen = func(d Delta) bool { heard = true; return ctx.Err() == nil && tell(d) }
	}
	for retries := 0; ; {
		body, err := c.body(req, listen != nil)
		if err != nil {
			return Response{}, err
		}
		response, err := c.attempt(ctx, body, listen)
		if ctx.Err() != nil {
			return Response{}, context.Cause(ctx)
		}
		if err == nil {
			return response, nil
		}
		if !heard && c.learn(req.Model, body, err) {
			continue
		}
		wait, again := retryAfter(err, c.options.Retry.backoff(retries))
		if heard || !again || retries >= c.options.Retry.Max {
			return Response{}, c.explain(err)
		}
		retries++
		agent.Notify(ctx, agent.Notice{Text: c.explain(err).Error(), Until: time.Now().Add(wait)})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Response{}, context.Cause(ctx)
		}
	}
}

// body lays out a request in the way that this server has taken so far.
func (c *Client) body(req Request, stream bool) (map[string]any, error) {
	req.Messages = slices.Clone(req.Messages)
	for i, m := range req.Messages {
		req.Messages[i].ToolCalls = slices.Clone(m.ToolCalls)
		for j, call := range m.ToolCalls {
			req.Messages[i].ToolCalls[j].Function.Arguments = call.Function.Arguments.Sound()
		}
	}
	data, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	body := map[string]any{}
	for name, value := range fields {
		body[name] = value
	}
	maps.Copy(body, req.Extra)
	if stream {
		body["stream"], body["stream_options"] = true, map[string]bool{"include_usage": true}
	}
	if req.MaxTokens > 0 && (c.options.BaseURL == openAIURL) != c.rejects(req.Model, "max_tokens") {
		body["max_completion_tokens"] = req.MaxTokens
		delete(body, "max_tokens")
	}
	maps.DeleteFunc(body, func(field string, _ any) bool { return field != "max_tokens" && c.rejects(req.Model, field) })
	return body, nil
}

func (c *Client) rejects(model, field string) bool {
	_, rejected := c.rejected.Load(rejection{model, field})
	return rejected
}

// learn remembers the field that a 400 rejected, and reports whether a request without it is worth sending.
func (c *Client) learn(model string, sent map[string]any, err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	if !ok {
		return false
	}
	first := "max_tokens"
	if c.options.BaseURL == openAIURL {
		first = "max_completion_tokens"
	}
	if sent[first] != nil && status.rejects(first) && !tooLarge.MatchString(status.Message) {
		c.rejected.Store(rejection{model, "max_tokens"}, true)
		return true
	}
	for _, field := range optional {
		if sent[field] != nil && status.rejects(field) {
			c.rejected.Store(rejection{model, field}, true)
			return true
		}
	}
	return false
}

func (c *Client) attempt(ctx context.Context, body map[string]any, listen func(Delta) bool) (Response, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return Response{}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(patience, func() { cancel(fmt.Errorf("no answer for %v", patience)) })
	defer silence.Stop()
	reply, err := c.send(ctx, http.MethodPost, c.endpoint("chat/completions"), data)
	if err != nil {
		return Response{}, err
	}
	defer reply.Body.Close()
	in := watched{http.MaxBytesReader(nil, reply.Body, maxResponse), silence}
	if listen != nil && !strings.Contains(reply.Header.Get("Content-Type"), "json") {
		return readStream(in, listen)
	}
	response, err := readWhole(in)
	if err == nil && listen != nil {
		replay(response.Choices[0], listen)
	}
	return response, err
}

// send returns a 2xx reply, whose body the caller closes, or an error.
func (c *Client) send(ctx context.Context, method, address string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		req.Header.Set("Authorization", "Bearer "+c.key)
	}
	for name, value := range c.options.Headers {
		req.Header.Set(name, value)
	}
	reply, err := c.options.HTTP.Do(req)
	if err != nil {
		return nil, networkError{errors.Unwrap(err)}
	}
	if reply.StatusCode/100 != 2 {
		defer reply.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(reply.Body, 64<<10))
		return nil, newStatusError(reply.StatusCode, reply.Header, text)
	}
	return reply, nil
}

func readWhole(in io.Reader) (Response, error) {
	data, err := io.ReadAll(in)
	if err != nil {
		return Response{}, readError(err)
	}
	var response Response
	if err := json.Unmarshal(data, &response); err != nil {
		return Response{}, fmt.Errorf("the reply is not a chat completion (%w); check base_url", err)
	}
	if len(response.Choices) == 0 {
		return Response{}, fmt.Errorf("the reply has no choices: %s", newStatusError(0, nil, data).Message)
	}
	response.Choices = []Choice{Merge(response.Choices)}
	return response, nil
}

// watched restarts the silence timer with every read.
type watched struct {
	io.Reader
	silence *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.silence.Reset(patience)
	return w.Reader.Read(p)
}
