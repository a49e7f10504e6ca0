package evals

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
)

// A Runner says where cases run and what they may cost. Start from Defaults.
type Runner struct {
	// Model gives the server, and the name for cases that have none. On the resident model a case's name is ignored.
	Model   files.Model
	Harness harness.Options
	AtOnce  int
	// Retries is how often a failed case runs again.
	Retries int
	// No attempt starts once the tokens so far have cost Budget. Both are in dollars; the resident model is free.
	Budget, PerMillionTokens float64
}

// Defaults runs on Copilot, with the key in GH_TOKEN.
func Defaults() Runner {
	return Runner{Model: files.Model{Provider: "copilot", APIKeyEnv: "GH_TOKEN"}, AtOnce: 3, Retries: 1, Budget: 0.50, PerMillionTokens: 0.40}
}

// An Outcome is a case's last attempt.
type Outcome struct {
	Case     Case
	Attempts int
	Transcript
	// Failures is empty if every grade passed.
	Failures []string
}

// A Transcript is what the agent and its delegates did in one attempt.
type Transcript struct {
	Answer string // the last turn's
	Calls  []harness.Call
	Hooks  []hooks.Trace
	// Delegations holds each task and each answer, and Depth is the deepest delegate's.
	Delegations []string
	Depth       int
	// Errors are failed turns and injected errors.
	Errors []string
	Tokens int
	Took   time.Duration
}

// Run gives each case's outcome in order, and the tokens of all attempts.
func (r Runner) Run(ctx context.Context, cases []Case) ([]Outcome, int) {
	outcomes := make([]Outcome, len(cases))
	var tokens atomic.Int64
	var running sync.WaitGroup
	slots := make(chan struct{}, max(r.AtOnce, 1))
	for i, c := range cases {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			o := &outcomes[i]
			*o = Outcome{Case: c, Failures: []string{fmt.Sprintf("skipped: the budget of $%.2f is spent", r.Budget)}}
			for ; o.Attempts <= r.Retries && len(o.Failures) > 0 && (r.Model.Local() || r.Cost(int(tokens.Load())) < r.Budget); o.Attempts++ {
				o.Transcript, o.Failures = r.attempt(ctx, c)
				tokens.Add(int64(o.Tokens))
			}
		})
	}
	running.Wait()
	return outcomes, int(tokens.Load())
}

// Cost is what tokens are taken to cost, in dollars.
func (r Runner) Cost(tokens int) float64 {
	if r.Model.Local() {
		return 0
	}
	return float64(tokens) * r.PerMillionTokens / 1e6
}

func (r Runner) attempt(ctx context.Context, c Case) (t Transcript, failures []string) {
	if err := r.converse(ctx, c, &t); err != nil {
		return t, []string{err.Error()}
	}
	for _, g := range c.Grades {
		if err := g.Check(t); err != nil {
			failures = append(failures, g.At.Errorf("%s: %w", g.Type, err).Error())
		}
	}
	return t, failures
}

// converse fails if the case could not be tried at all. A failed turn is only recorded.
func (r Runner) converse(ctx context.Context, c Case, t *Transcript) error {
	timeout, err := c.timeout()
	if err != nil {
		return err
	}
	if r.Model.Local() && r.Harness.Resident != nil { // a download must not count as the case's time
		if _, err := r.Harness.Resident(ctx, r.Model.Name); err != nil {
			return err
		}
	}
	h, err := harness.New(ctx, c.config(r.Model), r.Harness)
	if err != nil {
		return err
	}
	var failed []string
	reached, start := false, time.Now()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the case timed out after %v", timeout))
	defer cancel()
	ctx = harness.Watch(ctx, func(e harness.Event) {
		reached = reached || e.Kind == harness.Completed || e.Hook.Blocked != nil
		t.note(e)
	})
	for _, turn := range c.Turns {
		result, err := h.Run(ctx, turn.Content)
		if t.Answer = result.Response; err != nil {
			failed = append(failed, err.Error())
		}
	}
	took := time.Since(start)
	h.EndSession(ctx)
	err = h.Close() // the tasks have ended, so t is ours alone
	t.Errors, t.Took = append(t.Errors, failed...), took
	if !reached && len(failed) > 0 {
		// Otherwise a case with only negative grades would pass against a server that is down.
		return errors.New(failed[0])
	}
	return err
}

func (t *Transcript) note(e harness.Event) {
	switch e.Kind {
	case harness.Completed:
		t.Tokens += e.Usage.TotalTokens
	case harness.Called:
		t.Calls = append(t.Calls, e.Call)
	case harness.HookReached:
		t.Hooks = append(t.Hooks, e.Hook)
	case harness.Delegated, harness.Reported:
		t.Delegations, t.Depth = append(t.Delegations, e.Text), max(t.Depth, e.Depth)
	case harness.Returned:
		if e.Result.IsError && strings.HasSuffix(e.Result.Content, injected) {
			t.Errors = append(t.Errors, e.Result.Name+": "+injected)
		}
	}
}
