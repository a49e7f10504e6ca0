package script

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	runtimemetrics "runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

var (
	errSteps  = fmt.Errorf("too many steps: the script passed its limit of %d", maxSteps)
	errMemory = fmt.Errorf("the script passed its memory limit of %d MiB", maxMemory>>20)
)

// A run is one bounded execution of Starlark.
type run struct {
	*Engine
	ctx    context.Context
	thread *starlark.Thread
	// waiting is set inside a built-in that blocks, when the heap's growth is other goroutines' doing.
	waiting atomic.Bool
	// collecting is held while garbage is told from what the run holds. Built-ins wait for it, or the run would race ahead.
	collecting sync.Mutex
	// searchable are the dicts for which `in` also searches the JSON.
	searchable []*starlark.Dict
}

func limit(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, timeoutError(timeout))
}

type timeoutError time.Duration

func (t timeoutError) Error() string { return fmt.Sprintf("timed out after %v", time.Duration(t)) }

// execute runs body under the limits. Its error starts with the failing line, else with at.
func (e *Engine) execute(ctx context.Context, at files.Position, timeout time.Duration, body func(*run) error) (err error) {
	ctx, expire := limit(ctx, timeout)
	defer expire()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run{Engine: e, ctx: ctx, thread: &starlark.Thread{}}
	r.thread.SetLocal("run", r)
	r.thread.SetMaxExecutionSteps(maxSteps)
	r.thread.OnMaxSteps = func(t *starlark.Thread) { stop(errSteps); t.Cancel("") }
	r.thread.Print = func(t *starlark.Thread, text string) {
		_, _ = starlark.Call(t, builtins()["log"], starlark.Tuple{starlark.String(text)}, nil) // print cannot fail
	}
	defer context.AfterFunc(ctx, func() { r.thread.Cancel("") })()
	defer time.AfterFunc(heapPeriod, func() { r.watchHeap(stop) }).Stop()
	defer func() {
		if p := recover(); p == errMemory { //nolint:errorlint // as str raises it
			err = at.Errorf("%w", errMemory)
		} else if p != nil {
			err = at.Errorf("the script crashed: %v", p)
		}
	}()
	if err = context.Cause(ctx); err == nil {
		err = body(r)
	}
	if err == nil {
		return nil
	}
	at, err = locate(at, err)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return maskedError{at.Errorf("%w", err), e}
}

type maskedError struct {
	error
	engine *Engine
}

func (m maskedError) Error() string { return m.engine.Mask(m.error.Error()) }
func (m maskedError) Unwrap() error { return m.error }

// locate splits one of Starlark's errors into its place and its cause.
func locate(at files.Position, err error) (files.Position, error) {
	place := func(p syntax.Position) files.Position { return files.Position{File: p.Filename(), Line: int(p.Line)} }
	if e, ok := errors.AsType[*starlark.EvalError](err); ok {
		for _, frame := range slices.Backward(e.CallStack) {
			if frame.Pos.Line > 0 {
				return place(frame.Pos), e.Unwrap()
			}
		}
	} else if e, ok := errors.AsType[syntax.Error](err); ok {
		return place(e.Pos), errors.New(e.Msg)
	} else if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		return place(list[0].Pos), errors.New(list[0].Msg)
	}
	return at, err
}

const heapPeriod = 5 * time.Millisecond

// watchHeap stops a run that has grown the heap past the limit. The heap is the whole process's, so this is an estimate.
func (r *run) watchHeap(stop context.CancelCauseFunc) {
	tick := time.NewTicker(heapPeriod)
	defer tick.Stop()
	for base, last := heapSize(), heapSize(); ; {
		select {
		case <-r.ctx.Done():
			return
		case <-tick.C:
		}
		now := heapSize()
		if r.waiting.Load() {
			base = max(0, base+now-last)
			tick.Reset(10 * heapPeriod)
		} else if tick.Reset(heapPeriod); now-base > maxMemory {
			r.collecting.Lock()
			runtime.GC()
			if now = heapSize(); now-base > maxMemory {
				stop(errMemory)
				r.thread.Cancel("")
			}
			r.collecting.Unlock()
		}
		last = now
	}
}

func heapSize() int64 {
	sample := []runtimemetrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	runtimemetrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// wait marks the run as blocked until the returned function is called.
func (r *run) wait() func() {
	r.waiting.Store(true)
	return func() { r.waiting.Store(false) }
}
