package main

import (
	"context"
	"fmt"
	"os"

	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// depthsSuite runs whole briefs on random weights in the shape of the standard writer. Such weights never stop early,
// so each stage uses its whole budget. It takes 20 minutes on two cores, and the quick form leaves it out.
func depthsSuite(ctx context.Context, b *bench) error {
	if b.quick {
		return nil
	}
	weights, err := b.randomStandard(ctx)
	if err != nil {
		return err
	}
	corpus := b.data("qa-squad2", "corpus")
	overview := overviewOf(b.data("qa-squad2", "corpus", "warsaw.md"))
	env := append(os.Environ(), config.EnvName("model.llm.path")+"="+weights)
	for _, run := range []struct{ label, shape, depth, question string }{
		{"Ask, the first time, which reads the spine", "ask", "standard", "When was Warsaw's stock exchange established?"},
		{"Ask, with the spine on disk", "ask", "standard", "When was Warsaw's stock exchange established?"},
		{"Survey, quick", "survey", "quick", overview},
		{"Survey, standard", "survey", "standard", overview},
	} {
		cmd := b.fieldnote(ctx, "depths", "ask", "--json", "--corpus", corpus, "--shape", run.shape, "--depth", run.depth, run.question)
		cmd.Env = env
		records, err := runLines[protocol.Record](cmd)
		if err != nil {
			return err
		}
		s := records[0].Stats
		b.row(fmt.Sprintf("%s: time; tokens read and written", run.label), "", "%.0f s; %d and %d", s.Seconds, s.PromptTokens, s.GeneratedTokens)
	}
	return nil
}
