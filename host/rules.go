package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/research"
)

// govern binds a brief by the project's .harness/ and harness.md, which are read anew for each.
func (h *Host) govern(ctx context.Context, run *research.Run) (*harness.Rules, error) {
	rules, err := harness.LoadRules(ctx, h.config.Dir(), harness.Options{KeyVariables: h.keyVariables(), Log: teller(run.Emit)})
	if err != nil {
		return nil, notReady{fmt.Errorf("the project's rules do not load, so no brief can run under them: %w", err)}
	}
	run.Recipe.Tools = slices.DeleteFunc(slices.Concat(run.Recipe.Tools, rules.Tools()), func(t agent.Tool) bool { return !rules.Allows(t.Name) })
	run.Recipe.Hooks = slices.Concat(rules.Hooks(), run.Recipe.Hooks)
	return rules, nil
}

// A teller shows the reader each line that is written to it, since stderr may lie under a view.
type teller func(protocol.Event)

func (emit teller) Write(line []byte) (int, error) {
	emit(protocol.Told{Text: protocol.OneLine(string(line))})
	return len(line), nil
}
