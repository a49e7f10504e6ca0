package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/model"
)

// A diary is a mind that calls one tool and then answers, and notes all that happens on the way.
type diary struct {
	tool  string
	notes []string
}

func (d *diary) note(text string) { d.notes = append(d.notes, text) }

func (d *diary) Next(context.Context) (model.Reply, error) {
	if tool := d.tool; tool != "" {
		d.tool = ""
		return model.Reply{Calls: []model.Call{{Name: tool}}}, nil
	}
	return model.Reply{Text: "answer"}, nil
}

func (d *diary) Admit(_ context.Context, steps []*agent.Step) error {
	d.note("[" + steps[0].Outcome() + "]")
	return nil
}

func (d *diary) Refused(_ context.Context, reason error) error {
	d.note("refused:" + reason.Error())
	return nil
}

// hook notes each point, and refuses the one named.
func (d *diary) hook(name, refuse string) agent.Hook {
	point := func(at string) func(context.Context, *agent.Step) error {
		return func(context.Context, *agent.Step) error {
			if d.note(name + "." + at); at == refuse {
				return errors.New("no")
			}
			return nil
		}
	}
	return agent.Hook{
		BeforeCall: point("before"), AfterCall: point("after"), BeforeAdmit: point("admit"),
		AfterAdmit: func(ctx context.Context, s *agent.Step) { _ = point("admitted")(ctx, s) },
	}
}

func (d *diary) run(ctx context.Context, work func() error, hooks ...agent.Hook) string {
	a := agent.Agent{Mind: d, Tools: &agent.Registry{}, Hooks: hooks, MaxTurns: 3}
	a.Tools.Register(agent.Tool{Name: "t", Guards: []agent.Hook{{BeforeCall: d.hook("guard", "").BeforeCall}}, Run: func(context.Context, json.RawMessage) (agent.Result, error) {
		d.note("run")
		return agent.Result{Text: "ok"}, work()
	}})
	text, err := a.Run(ctx)
	return fmt.Sprint(strings.Join(d.notes, " "), " ", text, " ", err)
}

func succeed() error { return nil }

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\ngot  %s\nwant %s", got, want)
	}
}

func TestAMovePassesGuardsThenHooksAndTheFirstRefusalEndsIt(t *testing.T) {
	for refuse, want := range map[string]string{
		"":       "guard.before a.before b.before run a.after b.after a.admit b.admit [ok] a.admitted b.admitted",
		"before": "guard.before a.before [tool blocked: no]",
		"after":  "guard.before a.before b.before run a.after [tool result blocked: no]",
		"admit":  "guard.before a.before b.before run a.after b.after a.admit [tool result blocked: no]",
	} {
		d := &diary{tool: "t"}
		expect(t, d.run(t.Context(), succeed, d.hook("a", refuse), d.hook("b", "")), want+" answer <nil>")
	}
}

func TestAFailingToolCostsOneCall(t *testing.T) {
	expect(t, (&diary{tool: "gone"}).run(t.Context(), succeed), `[tool "gone" not found] answer <nil>`)
	for want, work := range map[string]func() error{
		"tool error: bad": func() error { return errors.New("bad") }, "tool error: t panicked: bad": func() error { panic("bad") }, "bad": func() error { return agent.Failure("bad") },
	} {
		expect(t, (&diary{tool: "t"}).run(t.Context(), work), "guard.before run ["+want+"] answer <nil>")
	}
}

func TestRetriesAndRefusalsAreBounded(t *testing.T) {
	stubborn := agent.Hook{
		AfterCall: func(_ context.Context, s *agent.Step) error { s.Retry = true; return nil },
		Offer:     func(context.Context, *agent.Agent, string) error { return errors.New("more") },
	}
	expect(t, (&diary{tool: "t"}).run(t.Context(), succeed, stubborn), "guard.before run run run [ok] refused:more refused:more  max tool iterations reached (3)")
}

func TestNothingIsAdmittedAfterACancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	expect(t, (&diary{tool: "t"}).run(ctx, func() error { cancel(); return nil }), "guard.before run  context canceled")
}

func TestARegistryKeepsItsOrder(t *testing.T) {
	var r agent.Registry
	r.Register(agent.Tool{Name: "b"}, agent.Tool{Name: "gone"}, agent.Tool{Name: "a"})
	r.Register(agent.Tool{Name: "b", Description: "new", Run: func(_ context.Context, arguments json.RawMessage) (agent.Result, error) {
		return agent.Result{Text: string(arguments)}, nil
	}})
	r.Unregister("gone")
	result, _ := r.Execute(t.Context(), model.Call{Name: "b", Arguments: json.RawMessage("{}")})
	_, err := r.Execute(t.Context(), model.Call{Name: "gone"})
	expect(t, fmt.Sprintln(agent.Describe(r.List()), result.Text, err), "[{b new []} {a  []}] {} tool \"gone\" not found\n")
}
