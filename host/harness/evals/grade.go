package evals

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/harness/script"
)

// A Grade is one thing that must be true of a transcript.
type Grade struct {
	Type        string            `yaml:"type"`
	Value       string            `yaml:"value"`
	Tool        string            `yaml:"tool"`
	ArgsContain map[string]string `yaml:"args_contain"`
	Count       int               `yaml:"count"`
	MinValue    *int              `yaml:"min_value"`
	MaxValue    *int              `yaml:"max_value"`
	At          files.Position
}

func unless(passed bool, format string, args ...any) error {
	if passed {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// Check says why t fails the grade, if it does.
func (g Grade) Check(t Transcript) error {
	calls := slices.DeleteFunc(slices.Clone(t.Calls), func(c harness.Call) bool { return g.Tool != "" && c.Name != g.Tool })
	if g.Value == "" && strings.HasPrefix(g.Type, "response_") {
		return errors.New("it needs a value")
	}
	switch g.Type {
	case "response_contains":
		return unless(strings.Contains(t.Answer, g.Value), "%q is not in the answer %.200q", g.Value, t.Answer)
	case "response_not_contains":
		return unless(!strings.Contains(t.Answer, g.Value), "%q is in the answer %.200q", g.Value, t.Answer)
	case "response_matches":
		matched, err := regexp.MatchString(g.Value, t.Answer)
		return cmp.Or(err, unless(matched, "%q does not match the answer %.200q", g.Value, t.Answer))
	case "tool_called":
		arguments, _ := script.Encode(g.ArgsContain) // strings always encode
		return cmp.Or(unless(len(calls) > 0, "%q was not called", g.Tool),
			unless(slices.ContainsFunc(calls, g.fits), "no call of %q has the arguments %s", g.Tool, arguments))
	case "tool_not_called":
		return unless(len(calls) == 0, "%q was called %d times", g.Tool, len(calls))
	case "tool_call_count":
		return g.count(len(calls))
	case "max_tool_iterations":
		return g.atMost(len(t.Calls), "5", "calls")
	case "delegation_depth":
		return g.atMost(t.Depth, "", "levels")
	case "tokens_under":
		return g.atMost(t.Tokens, "2000", "tokens")
	case "delegation_occurred":
		return unless(slices.ContainsFunc(t.Delegations, func(text string) bool { return strings.Contains(text, g.Value) }),
			"no delegation holds %q", g.Value)
	case "hook_fired":
		return unless(slices.ContainsFunc(t.Hooks, func(h hooks.Trace) bool { return h.Hook == g.Value }), "the hook %q was not reached", g.Value)
	case "hook_blocked":
		return unless(slices.ContainsFunc(t.Hooks, func(h hooks.Trace) bool {
			return h.Blocked != nil && (strings.Contains(h.Hook, g.Value) || strings.Contains(h.Blocked.Reason, g.Value))
		}), "no hook blocked with %q", g.Value)
	case "no_errors":
		return unless(len(t.Errors) == 0, "%s", strings.Join(t.Errors, "; "))
	case "completed_within":
		limit, err := time.ParseDuration(g.Value)
		return cmp.Or(err, unless(t.Took <= limit, "it took %v", t.Took.Round(time.Millisecond)))
	}
	return errors.New("unknown grade type")
}

func (g Grade) fits(c harness.Call) bool {
	for key, want := range g.ArgsContain {
		value, given := c.Arguments[key]
		text, isText := value.(string)
		if !isText {
			text, _ = script.Encode(value) // it came from JSON
		}
		if !given || !strings.Contains(strings.ToLower(text), strings.ToLower(want)) {
			return false
		}
	}
	return true
}

func (g Grade) count(n int) error {
	switch {
	case g.MinValue != nil:
		return unless(n >= *g.MinValue, "there were %d calls, fewer than %d", n, *g.MinValue)
	case g.MaxValue != nil:
		return unless(n <= *g.MaxValue, "there were %d calls, more than %d", n, *g.MaxValue)
	}
	return unless(n == g.Count, "there were %d calls, not %d", n, g.Count)
}

func (g Grade) atMost(n int, usual, unit string) error {
	limit, err := strconv.Atoi(cmp.Or(g.Value, usual))
	if g.MaxValue != nil {
		limit = *g.MaxValue
	} else if err != nil {
		return errors.New("it needs a whole number in max_value or value")
	}
	return unless(n <= limit, "there were %d %s, more than %d", n, unit, limit)
}
