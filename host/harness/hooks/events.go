package hooks

import (
	"errors"
	"fmt"
	"strings"
)

// The events. Any name that starts with "custom." is one too.
const (
	SessionStart   = "session.start"
	SessionEnd     = "session.end"
	TurnStart      = "turn.start"
	TurnEnd        = "turn.end"
	ToolPre        = "tool.pre"
	ToolPost       = "tool.post"
	CompletionPre  = "completion.pre"
	CompletionPost = "completion.post"
	DelegatePre    = "delegate.pre"
	DelegatePost   = "delegate.post"
	Error          = "error"
)

// ErrNeverFires marks an event that other harnesses have and this one does not.
var ErrNeverFires = errors.New("is not supported, and never fires")

// Parse gives the event that a spelling stands for.
func Parse(spelling string) (string, error) {
	switch spelling {
	case SessionStart, SessionEnd, TurnStart, TurnEnd, ToolPre, ToolPost, CompletionPre, CompletionPost, DelegatePre, DelegatePost, Error:
		return spelling, nil
	case "onPreToolUse":
		return ToolPre, nil
	case "onPostToolUse":
		return ToolPost, nil
	case "delegation.pre":
		return DelegatePre, nil
	case "delegation.post":
		return DelegatePost, nil
	}
	switch {
	case IsCustom(spelling):
		return spelling, nil
	case strings.HasPrefix(spelling, "meta."), spelling == "agent.stop", spelling == "delegation.post_verify":
		return "", fmt.Errorf("the event %q %w", spelling, ErrNeverFires)
	}
	return "", fmt.Errorf("unknown event %q; use session.start, session.end, turn.start, turn.end, error, custom.NAME, "+
		"or .pre or .post of tool, completion or delegate", spelling)
}

// IsCustom reports whether scripts may emit the event.
func IsCustom(event string) bool { return strings.HasPrefix(event, "custom.") && event != "custom." }

// IsTool reports whether the event is about a tool call.
func IsTool(event string) bool { return event == ToolPre || event == ToolPost }

// Inherited reports whether an agent's hooks for the event bind its delegates too.
func Inherited(event string) bool {
	return IsTool(event) || IsCustom(event) || strings.HasPrefix(event, "completion.") || strings.HasPrefix(event, "delegate.")
}
