package agent

import (
	"context"
	"errors"
	"time"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// A Step is one tool call on its way through the hooks.
type Step struct {
	Agent *Agent
	// Call's arguments may be changed before the call.
	Call model.Call
	// Tool is the zero value if the call names no known tool.
	Tool   Tool
	Result Result
	// Err is why the tool failed.
	Err error
	// Blocked is a hook's reason for refusing the call or, once Attempts is above 0, its result.
	Blocked error
	// Retry, set after the call, runs the tool again.
	Retry    bool
	Attempts int
	Took     time.Duration
}

// A Hook watches or changes an agent's moves. Any point may be nil.
//
// An error blocks and ends the chain. Returning nil only abstains, so a later hook can still block.
// The points of different calls may run at once.
type Hook struct {
	Name        string
	BeforeCall  func(context.Context, *Step) error
	AfterCall   func(context.Context, *Step) error
	BeforeAdmit func(context.Context, *Step) error
	AfterAdmit  func(context.Context, *Step)
	// Offer sees the agent's final text. An error sends the agent back to work.
	Offer func(ctx context.Context, a *Agent, text string) error
}

func beforeCall(h Hook) func(context.Context, *Step) error  { return h.BeforeCall }
func afterCall(h Hook) func(context.Context, *Step) error   { return h.AfterCall }
func beforeAdmit(h Hook) func(context.Context, *Step) error { return h.BeforeAdmit }

// pass runs one point of the chain, and reports whether the step may go on.
func (s *Step) pass(ctx context.Context, point func(Hook) func(context.Context, *Step) error) bool {
	for _, h := range s.chain() {
		if run := point(h); run != nil {
			if s.Blocked = run(ctx, s); s.Blocked != nil {
				return false
			}
		}
	}
	return true
}

func (s *Step) chain() []Hook {
	guards := s.Tool.Guards
	return append(guards[:len(guards):len(guards)], s.Agent.Hooks...)
}

// A Failure is a step's error that the model reads word for word.
type Failure string

func (f Failure) Error() string { return string(f) }

// Outcome is what a model reads of a step.
func (s *Step) Outcome() string {
	_, worded := errors.AsType[Failure](s.Err)
	switch {
	case s.Blocked != nil && s.Attempts == 0:
		return "tool blocked: " + s.Blocked.Error()
	case s.Blocked != nil:
		return "tool result blocked: " + s.Blocked.Error()
	case worded, s.Err != nil && s.Tool.Name == "":
		return s.Err.Error()
	case s.Err != nil:
		return "tool error: " + s.Err.Error()
	}
	return s.Result.Text
}
