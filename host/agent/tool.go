package agent

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// A Role lets the host call a tool by itself, without asking the model.
type Role = sdk.Role

// The roles. A tool without one is called only by the model.
const (
	Search = sdk.Search // a query to passages
	Read   = sdk.Read   // a URI to passages
)

// A Tool is something that an agent can call, whether an ability, a script or Go code serves it.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
	Role        Role
	// Argument names the string argument that takes a role's query or URI.
	Argument string
	// Source names the ability that serves the tool, if one does.
	Source string
	// Outbound marks a tool whose arguments can leave this machine.
	Outbound bool
	// Guards run before every other hook, on this tool's calls only.
	Guards []Hook
	// Run may be called concurrently. Its error becomes a result that the model can read.
	Run func(ctx context.Context, arguments json.RawMessage) (Result, error)
}

// Call runs the tool outside any agent, after its own guards.
func (t Tool) Call(ctx context.Context, arguments json.RawMessage) (Result, error) {
	return (&Registry{tools: []Tool{t}}).Execute(ctx, model.Call{Name: t.Name, Arguments: arguments})
}

// A Result is what a tool found. Only passages and media can be cited.
type Result struct {
	Text     string
	Passages []sdk.Passage // best first
	Media    []Picture
	// Notes name what went wrong without failing the call: a skipped file, a blocked provider.
	Notes []string
}

// A Picture is an image in the media store, with where it came from.
type Picture = sdk.Picture

// A Registry holds tools in a stable order. The zero value is empty, and it is safe for concurrent use.
type Registry struct {
	mu    sync.RWMutex
	tools []Tool
}

// Register adds tools. One with a known name replaces its namesake in place.
func (r *Registry) Register(tools ...Tool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range tools {
		if i := r.index(t.Name); i >= 0 {
			r.tools[i] = t
		} else {
			r.tools = append(r.tools, t)
		}
	}
}

// Unregister removes a tool, if it is there.
func (r *Registry) Unregister(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tools = slices.DeleteFunc(r.tools, func(t Tool) bool { return t.Name == name })
}

// Get finds a tool by name.
func (r *Registry) Get(name string) (Tool, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if i := r.index(name); i >= 0 {
		return r.tools[i], true
	}
	return Tool{}, false
}

// List returns the tools in order.
func (r *Registry) List() []Tool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.tools)
}

// Execute makes one call outside any agent. The tool's own guards apply.
func (r *Registry) Execute(ctx context.Context, call model.Call) (Result, error) {
	s := &Step{Agent: &Agent{Tools: r}, Call: call}
	if s.run(ctx); s.Blocked != nil {
		return Result{}, s.Blocked
	}
	return s.Result, s.Err
}

func (r *Registry) index(name string) int {
	return slices.IndexFunc(r.tools, func(t Tool) bool { return t.Name == name })
}

// Describe gives tools as the model is told of them.
func Describe(tools []Tool) []model.Tool {
	described := make([]model.Tool, len(tools))
	for i, t := range tools {
		described[i] = model.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema}
	}
	return described
}

// A Notice is what a running tool tells the reader.
type Notice = sdk.Notice

type noticeKey struct{}

// WithNotices returns a context whose tool calls report to listen, from any goroutine.
func WithNotices(ctx context.Context, listen func(Notice)) context.Context {
	return context.WithValue(ctx, noticeKey{}, listen)
}

// Notify passes n to whoever listens on ctx.
func Notify(ctx context.Context, n Notice) {
	if listen, ok := ctx.Value(noticeKey{}).(func(Notice)); ok {
		listen(n)
	}
}
