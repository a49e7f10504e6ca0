package research

import (
	"context"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A Recipe adds to the stages or replaces one. The zero value is the default brief.
type Recipe struct {
	// Tools join every inquiry.
	Tools []agent.Tool
	// Hooks run after a tool's own guards and before the built-in ones.
	Hooks  []agent.Hook
	Policy Policy

	// Planner draws the outline from what the probes found. Its lines are repaired and reviewed like the model's.
	Planner func(ctx context.Context, question string, found []evidence.Hit) ([]protocol.Line, error)
	// Writer drafts a section, on a branch that has read the evidence. The draft goes through the citation check.
	Writer func(ctx context.Context, b model.Branch, line string, items []evidence.Item) (string, error)
	// Settler makes one text of two or more sections.
	Settler func(ctx context.Context, question string, sections []Section) (evidence.Text, error)
	// Stages run in order on the settled record, before it is stored.
	Stages []func(ctx context.Context, record *protocol.Record) error
}
