package host

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// Classify gives each item an answer that fits the JSON schema. The instruction is read once, and the items run side by side as forks of it.
func (h *Host) Classify(ctx context.Context, instruction string, schema json.RawMessage, items []string) ([]json.RawMessage, error) {
	const atOnce, tokens = 8, 512
	writer, err := h.Model(ctx)
	if err != nil {
		return nil, err
	}
	root, err := writer.Root(ctx, instruction, nil)
	if err != nil {
		return nil, err
	}
	defer root.Prune()
	answers := make([]json.RawMessage, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(1, min(atOnce, writer.Info().Seats-writer.Usage().Branches)))
	for i, item := range items {
		group.Go(func() error {
			fork, err := root.Fork(ctx)
			if err != nil {
				return err
			}
			defer fork.Prune()
			if err := fork.Append(ctx, model.Message{Role: model.User, Text: item}); err != nil {
				return fmt.Errorf("classify item %d: %w", i, err)
			}
			reply, err := fork.Generate(ctx, model.Request{Schema: schema, MaxTokens: tokens})
			if answers[i] = json.RawMessage(reply.Text); err == nil && !json.Valid(answers[i]) {
				err = fmt.Errorf("classify item %d: the answer is not whole JSON within %d tokens; bound the schema's strings and lists", i, tokens)
			}
			return err
		})
	}
	return answers, group.Wait()
}
