package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// mostResults bounds --top, since each result costs reranking.
const mostResults = 100

func checkTop(top int) error {
	if top < 1 || top > mostResults {
		return usageError("--top is %d; give a number from 1 to %d", top, mostResults)
	}
	return nil
}

func (a *app) searchCommand() *cobra.Command {
	var q asking
	var top int
	cmd := &cobra.Command{
		Use:     "search QUERY",
		Short:   "Show the evidence that an inquiry would get, without writing",
		Example: `  fieldnote search --corpus notes --top 3 "When did the bridge open?"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkTop(top); err != nil {
				return err
			}
			return a.withQuestions(cmd.Context(), &q, args, func(ctx context.Context, h *host.Host, ask protocol.Ask, item *inputLine, err error) error {
				var found []protocol.Evidence
				var marks []protocol.Mark
				if err == nil {
					stop := a.showProgress(h.Hub())
					found, marks, err = h.Search(ctx, ask, top)
					stop()
				}
				return cmp.Or(ctx.Err(), a.printFound(ask.Question, found, marks, item, err))
			})
		},
	}
	q.flags(cmd)
	cmd.Flags().IntVar(&top, "top", 5, "how many passages to show")
	return cmd
}

func (a *app) printFound(query string, found []protocol.Evidence, marks []protocol.Mark, item *inputLine, err error) error {
	for _, m := range marks {
		a.note(m.Text)
	}
	switch {
	case a.json:
		result := struct {
			InputID  json.RawMessage     `json:"input_id"`
			Evidence []protocol.Evidence `json:"evidence"`
			Error    string              `json:"error,omitempty"`
		}{InputID: item.inputID(), Evidence: append([]protocol.Evidence{}, found...)}
		if item == nil {
			result.InputID = json.RawMessage(`""`)
		}
		if err != nil {
			result.Error = err.Error()
		}
		err = errors.Join(err, a.printJSON(result))
	case item != nil:
		fmt.Fprintf(a.stdout, "# %s\n\n", protocol.Escape(shorten(query, longestHeading)))
		fallthrough
	default:
		for _, e := range found {
			fmt.Fprintf(a.stdout, "[%d] %s (%.1f)\n%s\n> %s\n\n", e.N, protocol.Escape(library.Label(e)), e.Score, protocol.OneLine(e.URI), protocol.Escape(e.Quote))
		}
		if err == nil && len(found) == 0 {
			fmt.Fprintln(a.stdout, "Nothing was found that bears on this query.")
		}
	}
	if err == nil && len(found) == 0 {
		return errNothingFound
	}
	return err
}
