package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func (a *app) askCommand() *cobra.Command {
	var q asking
	var limit time.Duration
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Write a cited brief: progress on stderr, Markdown on stdout",
		Example: `  fieldnote ask --corpus notes "When did the bridge open?"
  fieldnote ask --attach paper.pdf --shape survey "Give me an overview of the method"
  fieldnote ask --corpus notes --batch questions.txt --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			q.ask.Seconds = limit.Seconds()
			return a.withQuestions(cmd.Context(), &q, args, a.askOne)
		},
	}
	q.flags(cmd)
	flags := cmd.Flags()
	flags.StringVar((*string)(&q.ask.Shape), "shape", "ask", "the brief's `shape`: ask (one inquiry), survey (lines side by side) or investigate (lines in turn)")
	flags.StringVar(&q.ask.Follow, "follow", "", "continue the brief with this `id`")
	flags.DurationVar(&limit, "time", 0, "close the brief with what it has after this long, such as 90s")
	flags.Uint64Var(&q.ask.Seed, "seed", 0, "the seed for sampling")
	return cmd
}

// askOne prints a brief. In a batch, item says which.
func (a *app) askOne(ctx context.Context, h *host.Host, ask protocol.Ask, item *inputLine, err error) error {
	record := protocol.Record{Format: protocol.Format, Question: ask.Question, Shape: ask.Shape, Depth: ask.Depth}
	if err == nil {
		stop := a.showProgress(h.Hub())
		var written protocol.Record
		if written, err = h.Ask(ctx, ask); written.ID != "" {
			record = written
		}
		stop()
	}
	return a.printRecord(ctx, record, item, err)
}

func (a *app) printRecord(ctx context.Context, record protocol.Record, item *inputLine, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		record.Status, record.Error = protocol.Failed, err.Error()
	}
	var printed error
	switch {
	case a.json:
		printed = a.printJSON(struct {
			InputID json.RawMessage `json:"input_id,omitempty"`
			protocol.Record
		}{item.inputID(), record.WithLists()})
	case item != nil:
		_, printed = fmt.Fprintf(a.stdout, "# %s\n\n%s\n\n", protocol.Escape(shorten(record.Question, longestHeading)), strings.TrimSpace(library.Markdown(record)))
	case err == nil:
		_, printed = fmt.Fprintln(a.stdout, strings.TrimSpace(library.Markdown(record)))
	}
	if err = errors.Join(err, printed); err == nil && record.Status == protocol.NothingFound {
		return errNothingFound
	}
	if err == nil && item == nil && !a.json {
		fmt.Fprintf(a.stderr, "\nKept as %s. To ask more: %s --follow %[1]s \"…\"\n", record.ID, a.suggest("ask"))
	}
	return err
}
