package harness

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/script"
)

// keepResults is how long a finished task can still be asked for.
const keepResults = time.Hour

var (
	errClosed      = errors.New("the harness has closed")
	errUnknownTask = errors.New("task ID not found")
)

// tasks runs asynchronous delegates. They outlive the turn that started them, and end with the harness.
type tasks struct {
	life    context.Context
	end     context.CancelCauseFunc
	slots   chan struct{}
	running sync.WaitGroup

	mu   sync.Mutex
	byID map[string]*task
}

// A task's other fields are set before done is closed.
type task struct {
	done   chan struct{}
	answer string
	err    error
	ended  time.Time
}

// A report is a task as the model reads of it.
type report struct {
	TaskID   string  `json:"task_id"`
	Status   string  `json:"status"`
	Message  string  `json:"message,omitempty"`
	Response *string `json:"response,omitempty"`
	Error    string  `json:"error,omitempty"`
}

func newTasks(concurrent int) *tasks {
	life, end := context.WithCancelCause(context.Background())
	return &tasks{life: life, end: end, slots: make(chan struct{}, concurrent), byID: map[string]*task{}}
}

func (ts *tasks) close() {
	ts.mu.Lock()
	ts.end(errClosed)
	ts.mu.Unlock()
	ts.running.Wait()
}

func (ts *tasks) start(ctx context.Context, work func(context.Context) (string, error)) (string, error) {
	id, t := "task_"+strings.ToLower(rand.Text()[:12]), &task{done: make(chan struct{})}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if err := context.Cause(ts.life); err != nil {
		return "", err
	}
	maps.DeleteFunc(ts.byID, func(_ string, old *task) bool { return old.finished() && time.Since(old.ended) > keepResults })
	ts.byID[id] = t
	ts.running.Go(func() {
		ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
		defer cancel(nil)
		defer context.AfterFunc(ts.life, func() { cancel(errClosed) })()
		s := &slot{slots: ts.slots}
		if t.err = s.resume(ctx); t.err == nil {
			t.answer, t.err = work(context.WithValue(ctx, slotKey{}, s))
		}
		s.yield()
		t.ended = time.Now()
		close(t.done)
	})
	return script.Encode(report{TaskID: id, Status: "running"})
}

func (t *task) finished() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// A slot is a task's share of max_concurrent. The task gives it up while it awaits others, which may need it.
type slot struct {
	slots chan struct{}

	mu   sync.Mutex
	held bool
	// waits counts the awaits in progress, as a reply's calls run at once.
	waits int
}

type slotKey struct{}

func (s *slot) yield() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waits++; s.held {
		<-s.slots
	}
	s.held = false
}

func (s *slot) resume(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waits = max(s.waits-1, 0); s.waits > 0 {
		return nil
	}
	select {
	case s.slots <- struct{}{}:
		s.held = true
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (ts *tasks) tools() []agent.Tool {
	id := files.Parameters{{Name: "task_id", Type: "string", Required: true}}
	ids := files.Parameters{{Name: "task_ids", Type: "string", Description: "separated by commas", Required: true}}
	return []agent.Tool{
		serve(files.Tool{Name: "delegate_status", Description: "Say whether a task is running, completed or failed.", Parameters: id}, ts.status),
		serve(files.Tool{Name: "delegate_result", Description: "Get a finished task's answer.", Parameters: id}, ts.result),
		serve(files.Tool{Name: "delegate_await", Description: "Wait for tasks, and get their answers.", Parameters: ids}, ts.await),
	}
}

func (ts *tasks) find(id string) (*task, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t, ok := ts.byID[id]; ok {
		return t, nil
	}
	return nil, fmt.Errorf("%w: %s", errUnknownTask, id)
}

func (t *task) report(id string) report {
	switch {
	case !t.finished():
		return report{TaskID: id, Status: "running", Message: "the task is still running; wait for it with delegate_await"}
	case t.err != nil:
		return report{TaskID: id, Status: "failed", Error: t.err.Error()}
	}
	return report{TaskID: id, Status: "completed", Response: &t.answer}
}

func (ts *tasks) status(_ context.Context, arguments map[string]any) (string, error) {
	id := fmt.Sprint(arguments["task_id"])
	t, err := ts.find(id)
	if err != nil {
		return script.Encode(map[string]string{"error": errUnknownTask.Error()})
	}
	return script.Encode(report{TaskID: id, Status: t.report(id).Status})
}

func (ts *tasks) result(_ context.Context, arguments map[string]any) (string, error) {
	id := fmt.Sprint(arguments["task_id"])
	t, err := ts.find(id)
	if err != nil {
		return "", err
	}
	r := t.report(id)
	if r.Response != nil {
		return *r.Response, nil
	}
	return script.Encode(r)
}

func (ts *tasks) await(ctx context.Context, arguments map[string]any) (string, error) {
	// A list prints as [a b], so one split serves both forms, and a list that was sent as text too.
	ids := strings.FieldsFunc(fmt.Sprint(arguments["task_ids"]), func(r rune) bool { return strings.ContainsRune(`[], "`+"\n", r) })
	awaited := make([]*task, len(ids))
	for i, id := range ids {
		var err error
		if awaited[i], err = ts.find(id); err != nil {
			return "", err
		}
	}
	if len(ids) == 0 {
		return "", errors.New("task_ids is empty")
	}
	if s, ok := ctx.Value(slotKey{}).(*slot); ok {
		s.yield()
		defer func() { _ = s.resume(ctx) }() // it fails only if ctx has ended, which the loop sees
	}
	reports := make([]report, len(ids))
	for i, t := range awaited {
		select {
		case <-t.done:
			reports[i] = t.report(ids[i])
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
	return script.Encode(reports)
}
