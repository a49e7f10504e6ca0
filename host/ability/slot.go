package ability

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// seats is how many calls a process serves at once.
const seats = 64

type slotKey struct {
	name      string
	extractor bool
}

// A slot keeps one process of one program alive, confined to one set of folders.
// Confinement cannot be widened, so other folders get a new slot, and the old one ends with its last lease.
type slot struct {
	*Supervisor
	key      slotKey
	program  program
	folders  []folder
	life     context.Context
	end      context.CancelFunc
	seats    *semaphore.Weighted
	failures atomic.Int32 // processes lost since a call last succeeded
	leases   int          // guarded by the supervisor's mu

	launching sync.Mutex
	latest    *launch
}

// A launch is shared by every call that waits for it, and outlives any that gives up.
type launch struct {
	done    chan struct{}
	process *process
	err     error
}

func (s *Supervisor) acquire(p program, extractor bool, folders []folder) *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := slotKey{p.Name, extractor}
	current := s.slots[key]
	if current == nil || current.program.identity != p.identity || !slices.EqualFunc(current.folders, folders, folder.same) {
		if current != nil && current.leases == 0 {
			current.end()
		}
		current = &slot{Supervisor: s, key: key, program: p, folders: folders, seats: semaphore.NewWeighted(seats)}
		current.life, current.end = context.WithCancel(s.life)
		s.slots[key] = current
	}
	current.leases++
	return current
}

func (s *slot) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.leases--; s.leases == 0 && s.slots[s.key] != s {
		s.end()
	}
}

// running returns a live process, starting one if need be.
func (s *slot) running(ctx context.Context) (*process, error) {
	l := s.launch()
	select {
	case <-l.done:
		return l.process, l.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *slot) launch() *launch {
	s.launching.Lock()
	defer s.launching.Unlock()
	if s.latest != nil {
		if !s.latest.over() {
			return s.latest
		}
		s.failures.Add(1)
	}
	l := &launch{done: make(chan struct{})}
	s.latest = l
	s.mu.Lock() // so that Close waits for this process, or it is never started
	defer s.mu.Unlock()
	if l.err = context.Cause(s.life); l.err != nil {
		close(l.done)
		return l
	}
	s.wg.Go(func() { s.keep(l) })
	return l
}

func (l *launch) over() bool {
	select {
	case <-l.done:
	default:
		return false
	}
	if l.err == nil && l.process.broken() {
		_ = l.process.fail(nil)
		return true
	}
	return l.err != nil
}

// keep starts a process after the back-off, and stays until it has ended.
func (s *slot) keep(l *launch) {
	select {
	case <-time.After(backOff(int(s.failures.Load()))):
		if l.process, l.err = s.start(); l.err != nil {
			l.err = fmt.Errorf("start ability %s: %w", s.program.Manifest.Name, l.err)
		}
	case <-s.life.Done():
		l.err = context.Cause(s.life)
	}
	close(l.done)
	if l.err != nil {
		return
	}
	durable.Sweep(scratchParent(), sandbox.ScratchPrefix) // what hosts left that were killed during a launch
	select {
	case <-l.process.child.exited:
	case <-s.life.Done():
	}
	l.process.stop()
}

// backOff is nothing after one failure, then doubles from a tenth of a second to about three.
func backOff(failures int) time.Duration {
	if failures < 2 {
		return 0
	}
	return 100 * time.Millisecond << min(failures-2, 5)
}
