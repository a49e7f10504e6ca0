package harness_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// A reader is a mind that fetches each address in turn, and notes what it got.
type reader struct{ addresses, got []string }

func (r *reader) Refused(context.Context, error) error { return nil }

func (r *reader) Next(context.Context) (model.Reply, error) {
	if len(r.got) == len(r.addresses) {
		return model.Reply{}, nil
	}
	return model.Reply{Calls: []model.Call{{Name: "fetch", Arguments: must(json.Marshal(map[string]string{"url": r.addresses[len(r.got)]}))}}}, nil
}

func (r *reader) Admit(_ context.Context, steps []*agent.Step) error {
	text := steps[0].Outcome()
	for _, p := range steps[0].Result.Passages {
		text += p.URI
	}
	r.got = append(r.got, text)
	return nil
}

func TestRulesKeepAnAbilityToTheAllowedDomainsAndSpareItTheRetryGuard(t *testing.T) {
	rules := must(harness.LoadRules(t.Context(), write(t, "", "network: {allowed_domains: [a.test]}"), harness.Options{}))
	defer rules.Close()
	r := &reader{addresses: []string{"https://a.test/dead", "https://a.test/dead", "https://b.test/", "b.test/x", "https://a.test/"}}
	a := agent.Agent{Mind: r, Tools: &agent.Registry{}, Hooks: rules.Hooks(), MaxTurns: 9}
	a.Tools.Register(agent.Tool{Name: "fetch", Source: "web", Outbound: true, Role: agent.Read, Argument: "url", Run: func(context.Context, json.RawMessage) (agent.Result, error) {
		if len(r.got) < 2 {
			return agent.Result{}, errors.New("gone")
		}
		return agent.Result{Passages: []sdk.Passage{{URI: "https://b.test/moved"}, {URI: "https://www.a.test/"}}}, nil
	}})
	must(a.Run(t.Context()))
	check(t, r.got, []string{
		"tool error: gone", "tool error: gone", `tool blocked: the host "b.test" is not in network.allowed_domains`,
		`tool blocked: the host "" is not in network.allowed_domains`, "https://www.a.test/",
	})
}

func TestAProjectWithoutAHarnessHasNoRules(t *testing.T) {
	if rules := must(harness.LoadRules(t.Context(), t.TempDir(), harness.Options{})); rules != nil || !rules.Allows("x") || rules.Hooks() != nil || rules.Close() != nil {
		t.Error(rules)
	}
}
