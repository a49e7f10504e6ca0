package harness

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness/history"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/harness/script"
	"github.com/fieldnote-go/fieldnote/host/harness/threads"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// An Agent is one conversation: the root's, which lasts as long as the harness, or a delegate's, which lasts a turn.
type Agent struct {
	harness *Harness
	name    string
	depth   int
	turns   atomic.Int64

	busy    sync.Mutex
	history history.History
	thread  *threads.Thread
}

func (h *Harness) newAgent(name string, depth int) *Agent {
	a := &Agent{harness: h, name: name, depth: depth, thread: h.threads.Thread()}
	a.history.MaxMessages, a.history.MaxTokens = h.config.Context.Limits()
	return a
}

// History returns a copy of the conversation, once the turn in progress has ended.
func (a *Agent) History() *history.History {
	a.busy.Lock()
	defer a.busy.Unlock()
	return a.history.Fork()
}

// Run takes one turn. If it fails, the Result holds what was done until then, and the next turn can run.
func (a *Agent) Run(ctx context.Context, text string) (Result, error) {
	h := a.harness
	if err := h.RunSession(ctx); err != nil {
		return Result{}, err
	}
	a.busy.Lock()
	defer a.busy.Unlock()
	values := h.turnValues(a.turns.Add(1))
	return a.take(ctx, text, values, func() setup { return h.compose(ctx, values) })
}

// A turn is the agent.Mind of a declared agent.
type turn struct {
	*Agent
	setup
	values *script.Store
	result Result
	// offered are the tools that the model is shown.
	offered []openai.Tool
	// calling is the reply whose calls are running. It enters the history with their results.
	calling openai.Message
}

// take runs a turn. It composes both before and after turn.start, so that those hooks can switch artifacts.
func (a *Agent) take(ctx context.Context, text string, values *script.Store, compose func() setup) (Result, error) {
	h := a.harness
	t := &turn{Agent: a, setup: compose(), values: values, result: Result{ToolCalls: []Call{}, ToolResults: []CallResult{}}}
	text, err := hooks.Fire(h.enter(ctx, values, t.hooks), t.hooks, hooks.TurnStart, text)
	if err = blocked("turn", err); err == nil {
		t.setup = compose()
		err = t.run(h.enter(ctx, values, t.hooks), text)
	}
	if err != nil {
		a.history.Withdraw()
		t.result.Response = ""
		_, _ = t.hooks.Dispatch(h.enter(ctx, values, t.hooks), hooks.Error, map[string]any{"error": err.Error()}) // the turn has failed already
	}
	return t.result, err
}

func (t *turn) run(ctx context.Context, text string) error {
	h := t.harness
	t.history.System = t.prompt
	t.history.Add(openai.Message{Role: "user", Content: text})
	loop := agent.Agent{Name: t.name, Mind: t, Tools: &agent.Registry{}, Hooks: h.guards(t.hooks), MaxTurns: h.config.Delegation.Iterations(t.depth)}
	loop.Tools.Register(t.callable()...)
	t.offered = openai.Tools(agent.Describe(t.shown()))
	answer, err := loop.Run(ctx)
	if err != nil {
		return err
	}
	t.result.Response = answer
	edited, err := hooks.Fire(ctx, t.hooks, hooks.TurnEnd, t.result)
	if err != nil {
		return blocked("turn", err)
	}
	t.history.Revise(func(m *openai.Message) { revise(m, t.result, edited) })
	t.history.Add(openai.Message{Role: "assistant", Content: edited.Response})
	t.result = edited
	if t.hooks.Has(hooks.TurnEnd) {
		t.say(ctx, edited.Response)
	}
	return nil
}

// callable is the setup's tools and then the delegation tools, less those that the policy denies.
func (t *turn) callable() []agent.Tool {
	tools := slices.Clone(t.tools)
	for _, d := range t.delegation() {
		if !slices.ContainsFunc(tools, func(own agent.Tool) bool { return own.Name == d.Name }) {
			tools = append(tools, d)
		}
	}
	return t.harness.permitted(tools)
}

// shown leaves out the delegation tools where no depth remains for them.
func (t *turn) shown() []agent.Tool {
	if t.depth >= t.harness.config.Delegation.Depth() {
		return t.harness.permitted(t.tools)
	}
	return t.callable()
}

// revise applies to a message of this turn what the turn.end hooks changed in its calls and results.
func revise(m *openai.Message, before, after Result) {
	for _, r := range after.ToolResults {
		if m.Role == "tool" && m.ToolCallID == r.CallID && !slices.Contains(before.ToolResults, r) {
			m.Content = r.Content
		}
	}
	for _, c := range after.ToolCalls {
		i := slices.IndexFunc(m.ToolCalls, func(made openai.ToolCall) bool { return made.ID == c.ID })
		if i >= 0 && !slices.ContainsFunc(before.ToolCalls, func(old Call) bool { return reflect.DeepEqual(old, c) }) {
			arguments, _ := script.Encode(c.Arguments) // it came from JSON
			m.ToolCalls[i].Function = openai.FunctionCall{Name: c.Name, Arguments: openai.Arguments(arguments)}
		}
	}
}

// Refused is never called, as a declared agent's hooks have no Offer point.
func (t *turn) Refused(_ context.Context, reason error) error { return reason }
