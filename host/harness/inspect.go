package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness/artifact"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// Tools lists what the root agent could call in its next turn.
func (h *Harness) Tools(ctx context.Context) []agent.Tool {
	return (&turn{Agent: h.root, setup: h.preview(ctx)}).callable()
}

// Hooks lists the root agent's hooks for its next turn, in the order that they run.
func (h *Harness) Hooks(ctx context.Context) hooks.Chain { return h.preview(ctx).hooks }

// Artifacts lists every artifact in order of composition, as it would stand at the start of the next turn.
func (h *Harness) Artifacts(ctx context.Context) []artifact.Entry {
	active, all := h.preview(ctx).project.Artifacts, h.artifacts.List()
	for i, e := range all {
		all[i].Active = slices.ContainsFunc(active, func(a artifact.Entry) bool { return a.Name == e.Name })
	}
	return all
}

// Declared is the composition of everything, active or not.
func (h *Harness) Declared() artifact.Composition {
	return h.artifacts.Compose(artifact.Options{Root: h.config, IncludeInactive: true})
}

// A Window is what the model would see at the start of the next turn. Tokens are estimates.
type Window struct {
	Timestamp       time.Time `json:"timestamp"`
	TokenBudget     int       `json:"token_budget"`
	TokensUsed      int       `json:"tokens_used"`
	TokensAvailable int       `json:"tokens_available"`
	ArtifactsTotal  int       `json:"artifacts_total"`
	ArtifactsActive int       `json:"artifacts_active"`
	Warnings        []string  `json:"warnings"`
	Sections        []Section `json:"sections"`
}

// A Section is one part of a Window.
type Section struct {
	Name         string  `json:"name"`
	Kind         string  `json:"kind"`
	Source       string  `json:"source"`
	ArtifactType string  `json:"artifact_type,omitempty"`
	Priority     int     `json:"priority"`
	Tokens       int     `json:"tokens"`
	TokenPercent float64 `json:"token_percent"` // of the budget

	Text     string         `json:"-"`
	Artifact files.Artifact `json:"-"`
}

// Window describes the root agent's context or, given its name, a delegate's.
func (h *Harness) Window(ctx context.Context, agentName string, budget int) (Window, error) {
	if budget <= 0 {
		return Window{}, fmt.Errorf("the budget is %d tokens; give one above 0", budget)
	}
	t := &turn{Agent: h.root, setup: h.preview(ctx)}
	w := Window{Timestamp: time.Now().Truncate(time.Second), TokenBudget: budget, Warnings: []string{}}
	w.ArtifactsTotal, w.ArtifactsActive = len(h.artifacts.List()), len(t.project.Artifacts)
	identity := Section{Name: "identity", Kind: "identity", Source: h.config.Path, Priority: files.Priority(files.Harness), Text: t.project.Identity}
	if agentName == "" {
		if i := slices.IndexFunc(t.project.Artifacts, func(e artifact.Entry) bool { return e.Type == files.Harness }); i >= 0 {
			identity = identity.of(t.project.Artifacts[i].Artifact)
		}
		w.add(identity)
		for _, block := range t.project.Blocks() {
			w.add(Section{Name: block.Name, Kind: "context", Text: block.Body}.of(block.Artifact))
		}
	} else {
		file, err := h.agentFile(t.setup, agentName)
		if err != nil {
			return w, err
		}
		child, err := t.childSetup(ctx, order{}.over(file), file)
		if err != nil {
			return w, err
		}
		t = &turn{Agent: &Agent{harness: h, depth: 1}, setup: child}
		identity.Source, identity.Text = file.At.File, child.prompt
		w.add(identity)
	}
	if tools := openai.Tools(agent.Describe(t.shown())); tools != nil {
		schemas, _ := json.Marshal(tools) // the schemas were made by encoding
		w.add(Section{Name: "tool-definitions", Kind: "tool-schema", Source: fmt.Sprintf("%d tools", len(tools)), Text: string(schemas)})
	}
	if w.TokensAvailable = max(0, budget-w.TokensUsed); 10*w.TokensUsed >= 9*budget {
		w.Warnings = append(w.Warnings, fmt.Sprintf("the context takes %d%% of the budget (%d of %d tokens) before any message", 100*w.TokensUsed/budget, w.TokensUsed, budget))
	}
	return w, nil
}

func (s Section) of(a files.Artifact) Section {
	s.Source, s.ArtifactType, s.Priority, s.Artifact = a.At.File, a.Type, a.Rank(), a
	return s
}

func (w *Window) add(s Section) {
	s.Tokens = (len(s.Text) + 3) / 4
	s.TokenPercent = math.Round(1e4*float64(s.Tokens)/float64(w.TokenBudget)) / 100
	w.Sections, w.TokensUsed = append(w.Sections, s), w.TokensUsed+s.Tokens
}
