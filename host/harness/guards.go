package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/fetch"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/harness/script"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// maxFailures in a row block a tool for the rest of an agent's turn.
const maxFailures = 2

// guards is how a project binds the agent loop's calls, for its own agents and for a brief's inquiries alike.
func (h *Harness) guards(chain hooks.Chain) []agent.Hook {
	return []agent.Hook{
		{Name: "tools_policy", BeforeCall: h.applyPolicy},
		{Name: "retry_guard", BeforeCall: guardRetries},
		{Name: "network", AfterCall: h.dropForeign},
		{
			Name:       "hooks",
			BeforeCall: func(ctx context.Context, s *agent.Step) error { return h.beforeCall(ctx, chain, s) },
			AfterCall:  func(ctx context.Context, s *agent.Step) error { return h.afterCall(ctx, chain, s) },
		},
		{Name: "network", BeforeCall: h.refuseForeign},
	}
}

func (h *Harness) applyPolicy(_ context.Context, s *agent.Step) error {
	if !h.config.Policy.Allows(s.Call.Name) {
		return fmt.Errorf("tool %q is denied by tools_policy", s.Call.Name)
	}
	return nil
}

// guardRetries leaves abilities' tools alone, since dead links are normal.
func guardRetries(_ context.Context, s *agent.Step) error {
	if s.Tool.Run == nil || s.Tool.Source != "" {
		return nil
	}
	failures := 0
	for _, earlier := range s.Agent.Steps {
		switch {
		case earlier.Call.Name != s.Call.Name, earlier.Blocked != nil:
		case earlier.Err == nil:
			failures = 0
		default:
			if failures++; failures == maxFailures {
				return fmt.Errorf("tool %q failed %d times in a row, and is blocked for the rest of this turn", s.Call.Name, maxFailures)
			}
		}
	}
	return nil
}

// foreign says why network.allowed_domains refuses a page that an ability would read, if it does.
func (h *Harness) foreign(s *agent.Step, address string) error {
	u, err := url.Parse(address)
	switch {
	case s.Tool.Source == "" || !s.Tool.Outbound:
		return nil
	case err != nil:
		return h.config.Network.Permit("")
	case u.Scheme == "http" || u.Scheme == "https" || u.Scheme == "":
		return h.config.Network.Permit(u.Hostname())
	}
	return nil
}

// refuseForeign also binds the requests that the ability goes on to make: redirects, and the pages that a search reads.
func (h *Harness) refuseForeign(_ context.Context, s *agent.Step) error {
	if run := s.Tool.Run; s.Tool.Source != "" && s.Tool.Outbound {
		s.Tool.Run = func(ctx context.Context, arguments json.RawMessage) (agent.Result, error) {
			return run(fetch.Restrict(ctx, h.config.Network.Permit), arguments)
		}
	}
	if s.Tool.Role != agent.Read {
		return nil
	}
	address, _ := callOf(s.Call).Arguments[s.Tool.Argument].(string)
	return h.foreign(s, address)
}

func (h *Harness) dropForeign(_ context.Context, s *agent.Step) error {
	s.Result.Passages = slices.DeleteFunc(slices.Clone(s.Result.Passages), func(p sdk.Passage) bool { return h.foreign(s, p.URI) != nil })
	return nil
}

func callOf(c model.Call) Call {
	arguments, _ := parseArguments(c.Arguments) // the tool reports broken JSON
	return Call{c.ID, c.Name, arguments}
}

func (h *Harness) beforeCall(ctx context.Context, chain hooks.Chain, s *agent.Step) error {
	if !chain.Has(hooks.ToolPre) {
		return nil
	}
	call := callOf(s.Call)
	edited, err := hooks.Fire(ctx, chain, hooks.ToolPre, call)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(edited.Arguments, call.Arguments) {
		text, _ := script.Encode(edited.Arguments) // it came from JSON
		s.Call.Arguments = json.RawMessage(text)
	}
	if edited.Name == call.Name {
		return nil
	}
	// A call that was sent to another tool has yet to pass what that tool's calls pass before the hooks.
	s.Call.Name = edited.Name
	s.Tool, _ = s.Agent.Tools.Get(edited.Name)
	for _, guard := range append(slices.Clone(s.Tool.Guards), agent.Hook{BeforeCall: h.applyPolicy}, agent.Hook{BeforeCall: guardRetries}) {
		if guard.BeforeCall != nil {
			if err := guard.BeforeCall(ctx, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Harness) afterCall(ctx context.Context, chain hooks.Chain, s *agent.Step) error {
	if !chain.Has(hooks.ToolPost) {
		return nil
	}
	result := h.resultOf(s)
	edited, err := hooks.Fire(script.WithArguments(ctx, callOf(s.Call).Arguments), chain, hooks.ToolPost, result)
	switch {
	case err != nil:
		s.Result = agent.Result{}
		return err
	case edited == result:
	case edited.IsError:
		s.Result, s.Err = agent.Result{}, agent.Failure(edited.Content)
	default:
		s.Result, s.Err = rewrite(s.Result, edited.Content), nil
	}
	return nil
}

// A finding is a result that has passages, as hooks and declared agents read it.
type finding struct {
	Text     string    `json:"text,omitempty"`
	Passages []passage `json:"passages"`
}

type passage struct {
	N     int    `json:"n"`
	Title string `json:"title"`
	URI   string `json:"uri"`
	Text  string `json:"text"`
}

func (h *Harness) resultOf(s *agent.Step) CallResult {
	result := CallResult{CallID: s.Call.ID, Name: s.Call.Name, Content: s.Outcome(), IsError: s.Err != nil || s.Blocked != nil}
	if len(s.Result.Passages) > 0 && !result.IsError {
		found := finding{Text: s.Result.Text}
		for i, p := range s.Result.Passages {
			found.Passages = append(found.Passages, passage{i + 1, p.Title, p.URI, p.Text})
		}
		result.Content, _ = script.Encode(found) // strings and ints always encode
	}
	result.Content = h.scripts.Mask(result.Content)
	return result
}

// rewrite applies a hook's new content. Passages stay citable only if it is still a finding that has their numbers.
func rewrite(old agent.Result, content string) agent.Result {
	var found finding
	if len(old.Passages) == 0 || json.Unmarshal([]byte(content), &found) != nil || found.Passages == nil {
		return agent.Result{Text: content, Notes: old.Notes}
	}
	next := agent.Result{Text: found.Text, Media: old.Media, Notes: old.Notes}
	for _, p := range found.Passages {
		if 1 <= p.N && p.N <= len(old.Passages) && p.Text != "" {
			kept := old.Passages[p.N-1]
			kept.Title, kept.Text = p.Title, p.Text
			next.Passages = append(next.Passages, kept)
		}
	}
	return next
}
