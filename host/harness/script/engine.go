// Package script runs a harness's Starlark: tools, hooks and conditions, with their built-ins.
//
// The project's own scripts run in this process, under limits that catch mistakes. Scripts that the model wrote run
// confined: in a child process with a memory limit, and with only what the sandbox grants.
package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/fieldnote-go/fieldnote/host/fetch"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

const (
	maxSteps    = 10_000_000
	maxBytes    = 16 << 20 // of one read, response or output
	maxMemory   = 512 << 20
	maxEmits    = 8
	toolTimeout = 120 * time.Second
	hookTimeout = 10 * time.Second
	// minSecret keeps a placeholder key such as "none" from being masked out of ordinary text.
	minSecret = 6
)

// ErrInspecting is raised by the built-ins that write, execute or use the network, when Options.Inspect is set.
var ErrInspecting = errors.New("is not run while a harness is only being inspected")

// Options are what scripts may touch.
type Options struct {
	// Dir is the working directory, which no path may leave.
	Dir string
	// Root is the root file and Home the folder that holds .harness/. Scripts cannot change what is read from them.
	Root, Home string
	Network    files.Network
	Sandbox    files.Sandbox
	// KeyVariables hold model keys, which are withheld from commands and masked in results and logs.
	KeyVariables []string
	Inspect      bool
	Log          io.Writer `json:"-"`
	// Fetch replaces the resolver and the dialer of confined scripts.
	Fetch fetch.Options `json:"-"`
}

// An Engine loads scripts, and holds the cache and metrics that they share. It is safe for concurrent use.
type Engine struct {
	options  Options
	confined bool
	// parent is set in a child process, and serves the built-ins that need the host.
	parent *pipe

	space   *space
	mask    *strings.Replacer
	cache   Store
	metrics metrics
	logging *sync.Mutex
}

// New returns the engine for a project's own scripts.
func New(options Options) (*Engine, error) { return newEngine(options, false, &sync.Mutex{}) }

// Confined returns an engine for scripts that the model wrote, with a cache and metrics of its own.
func (e *Engine) Confined() (*Engine, error) { return newEngine(e.options, true, e.logging) }

func newEngine(options Options, confined bool, logging *sync.Mutex) (*Engine, error) {
	options.Log = cmp.Or[io.Writer](options.Log, os.Stderr)
	space, err := openSpace(&options, confined)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, confined: confined, space: space, logging: logging}
	var keys, pairs []string
	for _, name := range options.KeyVariables {
		if key := strings.TrimSpace(os.Getenv(name)); len(key) >= minSecret {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return len(b) - len(a) }) // one key may start with another
	for _, key := range keys {
		pairs = append(pairs, key, "***")
	}
	e.mask = strings.NewReplacer(pairs...)
	return e, nil
}

// Close releases the working directory.
func (e *Engine) Close() error { return e.space.root.Close() }

// Mask hides model keys in text.
func (e *Engine) Mask(text string) string { return e.mask.Replace(text) }

// Logf writes one masked line to the log.
func (e *Engine) Logf(format string, args ...any) {
	e.logging.Lock()
	defer e.logging.Unlock()
	fmt.Fprintln(e.options.Log, e.Mask(Inert(fmt.Sprintf(format, args...))))
}

// Inert drops the control characters that could drive a terminal.
func Inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// A Scope is the turn that a script runs in.
type Scope struct {
	// Values is `ctx` for the project's scripts.
	Values *Store
	// Copy is `ctx` for confined scripts, which could otherwise set what an ancestor's guard reads.
	Copy *Store
	// Emit runs a custom event's hooks.
	Emit func(ctx context.Context, event string, payload any) (any, error)
}

type (
	scopeKey     struct{}
	argumentsKey struct{}
	emitsKey     struct{}
)

// WithScope returns a context whose scripts run in scope.
func WithScope(ctx context.Context, scope Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, scope)
}

// WithArguments gives a call's arguments to the `when` of tool.post hooks, whose payload lacks them.
func WithArguments(ctx context.Context, arguments map[string]any) context.Context {
	return context.WithValue(ctx, argumentsKey{}, arguments)
}

func (e *Engine) values(ctx context.Context) *Store {
	scope, _ := ctx.Value(scopeKey{}).(Scope)
	if e.confined {
		return cmp.Or(scope.Copy, &Store{})
	}
	return cmp.Or(scope.Values, &Store{})
}
