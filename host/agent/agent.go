// Package agent is the one loop that every agent runs, whether it is an inquiry or was declared in Markdown.
package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// maxAttempts bounds a hook that always asks for a retry.
const maxAttempts = 3

// A Mind decides an agent's moves and remembers what came of them.
type Mind interface {
	// Next gives the next turn: tool calls or, without any, the agent's final text.
	Next(ctx context.Context) (model.Reply, error)
	// Admit takes in a turn's steps, in call order, blocked and failed ones included.
	Admit(ctx context.Context, steps []*Step) error
	// Refused tells it why its final text was sent back.
	Refused(ctx context.Context, reason error) error
}

// An Agent runs a mind's moves through tools and hooks. It runs once.
type Agent struct {
	Name     string
	Mind     Mind
	Tools    *Registry
	Hooks    []Hook
	MaxTurns int

	// Turns and Steps are what it has done so far. They change only between turns.
	Turns int
	Steps []*Step
}

// TurnsError means that an agent used all its turns without a final text.
type TurnsError int

func (n TurnsError) Error() string { return fmt.Sprintf("max tool iterations reached (%d)", int(n)) }

// Run takes turns until the mind gives a final text that no hook refuses.
func (a *Agent) Run(ctx context.Context) (string, error) {
	for a.Turns < a.MaxTurns {
		if err := context.Cause(ctx); err != nil {
			return "", err
		}
		reply, err := a.Mind.Next(ctx)
		if err != nil {
			return "", err
		}
		a.Turns++
		if len(reply.Calls) > 0 {
			err = a.move(ctx, reply.Calls)
		} else if reason := a.offer(ctx, reply.Text); reason != nil {
			err = a.Mind.Refused(ctx, reason)
		} else {
			return reply.Text, nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", TurnsError(a.MaxTurns)
}

// move runs a turn's calls side by side and admits their results.
func (a *Agent) move(ctx context.Context, calls []model.Call) error {
	steps := make([]*Step, len(calls))
	var running sync.WaitGroup
	for i, call := range calls {
		steps[i] = &Step{Agent: a, Call: call}
		running.Go(func() { steps[i].run(ctx) })
	}
	running.Wait()
	a.Steps = append(a.Steps, steps...)
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := a.Mind.Admit(ctx, steps); err != nil {
		return err
	}
	for _, s := range steps {
		for _, h := range s.chain() {
			if h.AfterAdmit != nil && s.Blocked == nil {
				h.AfterAdmit(ctx, s)
			}
		}
	}
	return nil
}

func (a *Agent) offer(ctx context.Context, text string) error {
	for _, h := range a.Hooks {
		if h.Offer == nil {
			continue
		}
		if reason := h.Offer(ctx, a, text); reason != nil {
			return reason
		}
	}
	return nil
}

func (s *Step) run(ctx context.Context) {
	defer func(start time.Time) { s.Took = time.Since(start) }(time.Now())
	s.Tool, _ = s.Agent.Tools.Get(s.Call.Name)
	if !s.pass(ctx, beforeCall) {
		return
	}
	for s.Attempts == 0 || s.Retry && s.Attempts < maxAttempts {
		s.Retry = false
		s.Attempts++
		s.Result, s.Err = s.call(ctx)
		if !s.pass(ctx, afterCall) {
			return
		}
	}
	s.pass(ctx, beforeAdmit)
}

// call makes a tool's panic cost one call, not the host.
func (s *Step) call(ctx context.Context) (result Result, err error) {
	if s.Tool.Run == nil {
		return Result{}, fmt.Errorf("tool %q not found", s.Call.Name)
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%s panicked: %v", s.Tool.Name, p)
		}
	}()
	return s.Tool.Run(ctx, s.Call.Arguments)
}
