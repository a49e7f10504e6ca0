package web

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/fieldnote-go/fieldnote/sdk"
)

const (
	memoLife = 10 * time.Minute
	memoSize = 256
)

// A memo loads each thing once for all the lines that want it, and remembers failures too,
// so that a dead site costs its wait once.
type memo[T any] struct {
	mu      sync.Mutex
	flights map[string]*flight[T]
}

type flight[T any] struct {
	began time.Time
	done  chan struct{}
	value T
	err   error
}

// get waits for the value. The load outlives a caller that gives up, as another may want it.
func (m *memo[T]) get(ctx context.Context, key string, load func(context.Context) (T, error)) (value T, err error) {
	m.mu.Lock()
	maps.DeleteFunc(m.flights, func(_ string, f *flight[T]) bool { return time.Since(f.began) > memoLife })
	f := m.flights[key]
	if f == nil {
		if m.flights == nil || len(m.flights) == memoSize {
			m.flights = map[string]*flight[T]{}
		}
		f = &flight[T]{began: time.Now(), done: make(chan struct{})}
		m.flights[key] = f
		go m.run(context.WithoutCancel(ctx), key, f, load)
	}
	m.mu.Unlock()
	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
}

func (m *memo[T]) run(ctx context.Context, key string, f *flight[T], load func(context.Context) (T, error)) {
	defer close(f.done)
	defer func() {
		if fault := recover(); fault != nil { // a page that trips a parser costs that page only
			f.err = fmt.Errorf("reading it failed: %v", fault)
		}
	}()
	f.value, f.err = load(ctx)
	// These say nothing of the site: the brief ended, or a setting or the network may change.
	if errors.Is(f.err, context.Canceled) || errors.Is(f.err, sdk.ErrDenied) || errors.Is(f.err, sdk.ErrUnreachable) {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.flights, key)
	}
}

func (m *memo[T]) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.flights = nil
}
