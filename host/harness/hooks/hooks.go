// Package hooks dispatches a harness's events to the hooks that watch, block or change them. A hook that fails blocks.
package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// An Action is what a hook wants done.
type Action int

// The actions. Continue only abstains, so a later hook can still block.
const (
	Continue Action = iota
	Block
	Modify
)

// A Result is a hook's answer.
type Result struct {
	Action Action
	Reason string // of a Block
	// Payload, of a Modify, holds the top-level keys to replace; for turn.start it is the new text.
	Payload any
}

// A Handler answers an event, which is spelled as its hook declared it.
// The payload is made of maps, slices, strings, numbers and bools, and must not be changed in place.
// A handler may run for many events at once.
type Handler func(ctx context.Context, event string, payload any) (Result, error)

// A Hook is a handler and when it runs.
type Hook struct {
	Name  string
	Event string
	// Priority orders hooks, lowest first. Zero means 100.
	Priority int
	// Handler does nothing if it is nil.
	Handler Handler
	// AllowErrors lets the event go on when the hook fails.
	AllowErrors bool
	// Source is the file and line of a hook that was read from one.
	Source string
}

// Rank is the priority in force.
func (h Hook) Rank() int { return cmp.Or(h.Priority, 100) }

// Fires reports whether the hook runs for event.
func (h Hook) Fires(event string) bool {
	own, _ := Parse(h.Event)
	return own == event
}

// A BlockedError names the hook that ended a chain, and its reason.
type BlockedError struct{ Hook, Reason string }

func (e *BlockedError) Error() string { return fmt.Sprintf("blocked by hook %q: %s", e.Hook, e.Reason) }

// A Chain is hooks in the order that they run.
type Chain []Hook

// NewChain orders hooks by priority, and ties as given.
func NewChain(lists ...[]Hook) Chain {
	chain := slices.Concat(lists...)
	slices.SortStableFunc(chain, func(a, b Hook) int { return cmp.Compare(a.Rank(), b.Rank()) })
	return chain
}

// Has reports whether any hook runs for event.
func (c Chain) Has(event string) bool {
	return slices.ContainsFunc(c, func(h Hook) bool { return h.Fires(event) })
}

// Dispatch runs event's hooks, each on the payload as those before it left it, and returns the last payload.
// Its error is a *BlockedError, unless ctx has ended.
func (c Chain) Dispatch(ctx context.Context, event string, payload any) (any, error) {
	return c.run(ctx, event, payload, func(any) error { return nil })
}

// run also asks check whether each modified payload is one that the caller can use.
func (c Chain) run(ctx context.Context, event string, payload any, check func(any) error) (any, error) {
	for _, h := range c {
		if !h.Fires(event) {
			continue
		}
		next, err := h.apply(ctx, event, payload, check)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		blocked, refused := err.(*BlockedError) //nolint:errorlint // one that is wrapped came from an emit, and is this hook's failure
		trace := Trace{Hook: h.Name, Event: event}
		switch {
		case err == nil:
			payload = next
		case refused:
		case h.AllowErrors:
			trace.Ignored = err
		default:
			blocked = &BlockedError{h.Name, err.Error()}
		}
		trace.Blocked = blocked
		if watch, ok := ctx.Value(watchKey{}).(func(Trace)); ok {
			watch(trace)
		}
		if blocked != nil {
			return nil, blocked
		}
	}
	return payload, nil
}

func (h Hook) apply(ctx context.Context, event string, payload any, check func(any) error) (next any, err error) {
	if h.Handler == nil {
		return payload, nil
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it panicked: %v", p)
		}
	}()
	result, err := h.Handler(ctx, h.Event, payload)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w", err)
	case result.Action == Continue:
		return payload, nil
	case result.Action == Block:
		return nil, &BlockedError{h.Name, cmp.Or(result.Reason, "no reason given")}
	}
	if next, err = merge(event, payload, result.Payload); err == nil {
		err = check(next)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: modify: %w", cmp.Or(h.Source, h.Name), err)
	}
	return next, nil
}

// A Trace tells of one hook that was reached.
type Trace struct {
	Hook, Event string
	Blocked     *BlockedError
	// Ignored is the failure of a hook that allows errors.
	Ignored error
}

type watchKey struct{}

// Watch returns a context whose dispatches report each hook to watch.
func Watch(ctx context.Context, watch func(Trace)) context.Context {
	return context.WithValue(ctx, watchKey{}, watch)
}

// A System is a set of hooks that can change. The zero value is empty, and it is safe for concurrent use.
type System struct {
	mu    sync.Mutex
	hooks []Hook
}

// Register adds a hook. One with a known name replaces its namesake in place.
func (s *System) Register(h Hook) error {
	if _, err := Parse(h.Event); err != nil && !errors.Is(err, ErrNeverFires) {
		return fmt.Errorf("hook %q: %w", h.Name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.hooks, func(old Hook) bool { return old.Name == h.Name }); i >= 0 {
		s.hooks[i] = h
	} else {
		s.hooks = append(s.hooks, h)
	}
	return nil
}

// List returns the hooks in the order that they run.
func (s *System) List() Chain {
	s.mu.Lock()
	defer s.mu.Unlock()
	return NewChain(s.hooks)
}

// Dispatch runs the hooks that are registered now.
func (s *System) Dispatch(ctx context.Context, event string, payload any) (any, error) {
	return s.List().Dispatch(ctx, event, payload)
}
