// Package threads answers chat requests from a model's branches.
//
// Hooks may rewrite any part of a request, so an agent's history is the truth and its branch is only a cache:
// kept while each request extends the last, and forked anew otherwise. Threads with the same system prompt and tools
// fork one root, so a resident model reads that prompt once.
package threads

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

const (
	keptRoots = 6
	everyone  = 1 << 30
)

// A Pool owns the branches of a harness's agents. It is safe for concurrent use.
type Pool struct {
	// gate is held by one for a request, and by everyone for a request that needs the room to itself.
	gate *semaphore.Weighted

	mu      sync.Mutex
	roots   []*root // least recently used first
	threads map[*Thread]bool
}

// A Thread is one agent's place in the pool. One goroutine uses it at a time.
type Thread struct {
	pool   *Pool
	head   head
	branch model.Branch
	read   []openai.Message
}

// NewPool returns an empty pool.
func NewPool() *Pool {
	return &Pool{gate: semaphore.NewWeighted(everyone), threads: map[*Thread]bool{}}
}

// Thread starts a thread, which the caller closes.
func (p *Pool) Thread() *Thread {
	t := &Thread{pool: p}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.threads[t] = true
	return t
}

// Close frees the thread's cells.
func (t *Thread) Close() {
	t.pool.mu.Lock()
	defer t.pool.mu.Unlock()
	delete(t.pool.threads, t)
	prune(&t.branch)
}

// Release waits for the requests in progress, and frees every cell. Threads stay usable.
func (p *Pool) Release(ctx context.Context) error {
	if err := p.gate.Acquire(ctx, everyone); err != nil {
		return err
	}
	defer p.gate.Release(everyone)
	p.empty()
	return nil
}

func (p *Pool) empty() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for t := range p.threads {
		prune(&t.branch)
	}
	for _, r := range p.roots {
		prune(&r.branch)
	}
	p.roots = nil
}

func prune(b *model.Branch) {
	if *b != nil {
		(*b).Prune()
	}
	*b = nil
}

// Complete answers req with m. If hear is not nil, the reply is streamed to it.
// It fails with model.ErrNoRoom only if the request does not fit even when it has the room to itself.
func (t *Thread) Complete(ctx context.Context, m model.Model, req openai.Request, hear func(text string)) (openai.Response, error) {
	response, err := t.attempt(ctx, 1, m, req, hear)
	if errors.Is(err, model.ErrNoRoom) && !m.Info().Remote {
		return t.attempt(ctx, everyone, m, req, hear)
	}
	return response, err
}

func (t *Thread) attempt(ctx context.Context, share int64, m model.Model, req openai.Request, hear func(string)) (openai.Response, error) {
	if err := t.pool.gate.Acquire(ctx, share); err != nil {
		return openai.Response{}, context.Cause(ctx)
	}
	defer t.pool.gate.Release(share)
	if share == everyone {
		t.pool.empty()
	}
	var steered model.Reply
	if m.Info().Small {
		var err error
		if steered, err = t.pool.steer(ctx, m, req); err != nil || len(steered.Calls) > 0 {
			return describe(m, nil, steered), err
		}
		req = plain(req)
	}
	reply, err := t.answer(ctx, m, req, hear)
	if err != nil {
		prune(&t.branch)
		return openai.Response{}, err
	}
	reply.Read, reply.Written = reply.Read+steered.Read, reply.Written+steered.Written
	response := describe(m, t.branch, reply)
	said := response.Choices[0].Message
	said.Reasoning, said.ToolCalls = "", slices.Clone(said.ToolCalls)
	t.read = append(t.read, said)
	return response, nil
}

func (t *Thread) answer(ctx context.Context, m model.Model, req openai.Request, hear func(string)) (model.Reply, error) {
	if err := t.catchUp(ctx, m, req); err != nil {
		return model.Reply{}, err
	}
	reply, err := generate(ctx, t.branch, ask(req, hear))
	if info := m.Info(); err == nil && reply.Cut && !info.Remote && reply.Written < req.MaxTokens {
		err = fmt.Errorf("%w: the reply reached the end of its %d cells", model.ErrNoRoom, info.Room)
	}
	return reply, err
}

// generate counts the whole prompt as read, as the chat API does, however much of it was shared.
func generate(ctx context.Context, b model.Branch, req model.Request) (model.Reply, error) {
	cells := b.Cells()
	reply, err := b.Generate(ctx, req)
	if _, remote := b.(*openai.Branch); !remote {
		reply.Read = max(reply.Read, cells)
	}
	return reply, err
}

func ask(req openai.Request, hear func(string)) model.Request {
	ask := model.Request{MaxTokens: req.MaxTokens, Temperature: req.Temperature, TopP: req.TopP, Stop: req.Stop}
	if len(req.Tools) > 0 {
		ask.Calling = model.MayCall
	}
	if hear != nil {
		ask.OnToken = func(token model.Token) {
			if !token.Thinking {
				hear(token.Text)
			}
		}
	}
	return ask
}

// catchUp leaves the branch having read exactly req.
func (t *Thread) catchUp(ctx context.Context, m model.Model, req openai.Request) error {
	system, messages := splitSystem(req.Messages, m.Info().Remote)
	start := opening{System: system, Tools: req.Tools}
	want := headOf(m, start)
	if t.branch == nil || t.head != want || len(messages) <= len(t.read) || !reflect.DeepEqual(messages[:len(t.read)], t.read) {
		prune(&t.branch)
		branch, err := t.pool.fork(ctx, m, start)
		if err != nil {
			return err
		}
		t.branch, t.head, t.read = branch, want, nil
	}
	var turns []model.Message
	for _, m := range messages[len(t.read):] {
		turns = append(turns, model.Message{Role: model.Role(m.Role), Text: m.Content, Calls: m.Calls(), CallID: m.ToolCallID})
	}
	t.read = messages
	return t.branch.Append(ctx, turns...)
}

// splitSystem takes out the system prompt. A server gets any later system message in its place; a chat template has one.
func splitSystem(all []openai.Message, remote bool) (string, []openai.Message) {
	var system []string
	var rest []openai.Message
	for i, m := range all {
		if m.Role == "system" && (i == 0 || !remote) {
			system = append(system, m.Content)
		} else {
			rest = append(rest, m)
		}
	}
	return strings.Join(system, "\n\n"), rest
}

// describe gives a reply as a chat completion, in the server's own words where there is one.
func describe(m model.Model, from model.Branch, reply model.Reply) openai.Response {
	var told openai.Response
	choice := openai.Choice{FinishReason: "stop"}
	if remote, ok := from.(*openai.Branch); ok {
		told = remote.Response()
		choice.FinishReason = told.Choices[0].FinishReason
	} else if reply.Cut {
		choice.FinishReason = openai.FinishLength
	} else if len(reply.Calls) > 0 {
		choice.FinishReason = "tool_calls"
	}
	choice.Message = openai.Message{Content: reply.Text, Reasoning: reply.Thinking, ToolCalls: openai.ToolCalls(reply.Calls)}
	return openai.Response{
		ID:      cmp.Or(told.ID, "chatcmpl-"+rand.Text()),
		Object:  "chat.completion",
		Created: cmp.Or(told.Created, time.Now().Unix()),
		Model:   cmp.Or(told.Model, m.Info().Name),
		Choices: []openai.Choice{openai.Merge([]openai.Choice{choice})},
		Usage:   openai.Usage{PromptTokens: reply.Read, CompletionTokens: reply.Written, TotalTokens: cmp.Or(told.Usage.TotalTokens, reply.Read+reply.Written)},
	}
}
