package harness

import (
	"context"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// A Result is one turn: the answer, and the agent's own calls, results and tokens. A delegate's are told as events.
type Result struct {
	Response    string       `json:"response"`
	ToolCalls   []Call       `json:"tool_calls"`
	ToolResults []CallResult `json:"tool_results"`
	Usage       openai.Usage `json:"usage"`
}

// A Call is a tool call. Arguments is empty if the model wrote broken JSON.
type Call struct {
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments"`
}

// A CallResult is what the model read of a call.
type CallResult struct {
	CallID  string `json:"call_id"`
	Name    string `json:"name"`
	Content string `json:"content"`
	IsError bool   `json:"is_error"`
}

// An EventKind says what happened, and so which of an Event's fields is set.
type EventKind int

// The kinds of event.
const (
	Said        EventKind = iota // Text: a piece of a reply, once no hook can change it
	Completed                    // Usage: one model call
	Called                       // Call: as the model made it
	Returned                     // Result
	HookReached                  // Hook
	Delegated                    // Text: the task, with the delegate's Depth
	Reported                     // Text: the delegate's answer, with its Depth
)

// An Event is one thing that an agent or a delegate did.
type Event struct {
	Kind   EventKind
	Depth  int
	Text   string
	Usage  openai.Usage
	Call   Call
	Result CallResult
	Hook   hooks.Trace
}

type watchKey struct{}

// Watch returns a context whose turns report to watch, one event at a time. It must be quick.
// An asynchronous task goes on reporting after the turn that started it.
func Watch(ctx context.Context, watch func(Event)) context.Context {
	var mu sync.Mutex
	return context.WithValue(ctx, watchKey{}, func(e Event) {
		mu.Lock()
		defer mu.Unlock()
		watch(e)
	})
}

func tell(ctx context.Context, e Event) {
	if watch, ok := ctx.Value(watchKey{}).(func(Event)); ok {
		watch(e)
	}
}
