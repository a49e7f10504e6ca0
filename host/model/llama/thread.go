package llama

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/hybridgroup/yzma/pkg/llama"
)

// A thread runs all inference, in the order in which it was asked for.
// The writer and the reranker share it, and with it one pool of workers, so neither spins on a core that the other needs.
type thread struct {
	mu    sync.Mutex
	ready *sync.Cond
	queue []func()

	governor *governor // nil with a GPU; only tasks use it
}

func startThread(g *governor) *thread {
	t := &thread{governor: g}
	t.ready = sync.NewCond(&t.mu)
	go func() {
		runtime.LockOSThread() // OpenMP keeps a pool for each calling thread
		for {
			t.next()()
		}
	}()
	return t
}

func (t *thread) next() func() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.queue) == 0 {
		t.ready.Wait()
	}
	task := t.queue[0]
	t.queue[0], t.queue = nil, t.queue[1:]
	return task
}

// post queues a task and returns at once.
func (t *thread) post(task func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queue = append(t.queue, task)
	t.ready.Signal()
}

// call waits for a task, but not beyond ctx: one that has begun then runs on alone.
func (t *thread) call(ctx context.Context, task func() error) error {
	done := make(chan error, 1)
	t.post(func() {
		if err := ctx.Err(); err != nil {
			done <- err
		} else {
			done <- task()
		}
	})
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// pass runs llama.Decode or llama.Encode, from a task, on as many threads as the machine can spare.
func (t *thread) pass(run func(llama.Context, llama.Batch) (int32, error), native llama.Context, batch llama.Batch) error {
	if g := t.governor; g != nil {
		start, used := time.Now(), cpuTime()
		threads := int32(g.choose(start))
		llama.SetNThreads(native, threads, threads)
		defer func() { g.observe(time.Now(), time.Since(start), cpuTime()-used) }()
	}
	if code, err := run(native, batch); err != nil || code != 0 {
		return fmt.Errorf("llama.cpp failed on a batch (code %d): %s", code, complaint())
	}
	return llama.Synchronize(native)
}
