package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/brief"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

var errNothingFound = exitError{code: exitNothingFound}

// asking holds the flags that ask and search share.
type asking struct {
	ask      protocol.Ask
	batch    string
	corpus   string
	attach   []string
	password string
}

func (q *asking) flags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&q.batch, "batch", "", "take questions from a `file` of text or JSON Lines (id, question); - is standard input")
	flags.StringVar(&q.corpus, "corpus", "", "search this `folder`")
	flags.StringArrayVar(&q.attach, "attach", nil, "attach a document or picture `file`; repeatable")
	passwordFlag(cmd, &q.password)
	flags.StringSliceVar(&q.ask.Sources, "sources", nil, "use only these `sources`, such as corpus,web; beside a corpus or attachment the web is off unless named")
	flags.StringVar((*string)(&q.ask.Depth), "depth", "", "how much work a brief may take: quick, standard, thorough or ultra")
}

// An answerer deals with one question and prints the outcome. In a batch it gets the item, and any error in reading it.
type answerer func(ctx context.Context, h *host.Host, ask protocol.Ask, item *inputLine, err error) error

// withQuestions opens the host once, for the question on the command line or for each in the batch.
func (a *app) withQuestions(ctx context.Context, q *asking, args []string, answer answerer) error {
	q.ask.Question = strings.TrimSpace(strings.Join(args, " "))
	switch {
	case (q.ask.Question == "") == (q.batch == ""):
		return usageError(`give either a question, in quotes, or --batch FILE`)
	case q.ask.Shape != "" && !slices.Contains(protocol.Shapes, q.ask.Shape):
		return usageError("there is no shape %q; choose from %v", q.ask.Shape, protocol.Shapes)
	case q.ask.Depth != "" && !slices.Contains(protocol.Depths, q.ask.Depth):
		return usageError("there is no depth %q; choose from %v", q.ask.Depth, protocol.Depths)
	case q.ask.Seconds < 0:
		return usageError("--time is negative; give a duration such as 90s")
	}
	// Opening may fetch the runtime and start the program again, so a pipe can be read only after it.
	if _, err := os.Stat(q.batch); err != nil && q.batch != "" && q.batch != "-" {
		return missingBatch(err)
	}
	h, err := a.open(ctx, host.Options{Corpus: q.corpus, Offer: a.offer(ctx)})
	if err != nil {
		return err
	}
	defer h.Close(ctx)
	if q.ask.Attachments, err = a.attach(ctx, h, q.attach); err != nil {
		return err
	}
	a.unlock(ctx, h, q.ask, q.password)
	if q.batch == "" {
		a.mentionInterrupted(h)
		return asUsage(answer(ctx, h, q.ask, nil, nil))
	}
	lines, err := a.readLines(ctx, q.batch)
	if err != nil {
		return err
	}
	failed := 0
	for _, line := range lines {
		ask := q.ask
		ask.Question, err = line.question()
		err = answer(ctx, h, ask, &line, err)
		if ctx.Err() != nil || errors.Is(err, host.ErrNotReady) {
			return cmp.Or(ctx.Err(), asUsage(err))
		}
		if err != nil && !errors.Is(err, errNothingFound) {
			failed++
			a.note(fmt.Sprintf("fieldnote: item %s: %v", line.label(), err))
		}
	}
	return batchResult(failed, len(lines))
}

func asUsage(err error) error {
	if errors.Is(err, brief.ErrInvalid) {
		return exitError{exitUsage, err}
	}
	return err
}

// attach names each file that cannot be used, and goes on if any can.
func (a *app) attach(ctx context.Context, h *host.Host, paths []string) ([]protocol.Attachment, error) {
	var attached []protocol.Attachment
	var refused []error
	for _, path := range paths {
		attachment, err := h.Media().AddFile(path)
		if err != nil {
			refused = append(refused, err)
		} else if !slices.ContainsFunc(attached, func(o protocol.Attachment) bool { return o.Digest == attachment.Digest }) {
			attached = append(attached, attachment)
		}
	}
	if len(attached) == 0 {
		return nil, errors.Join(refused...)
	}
	for _, err := range refused {
		a.note("Not attached: " + err.Error())
	}
	return attached, ctx.Err()
}
