package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

func (a *app) libraryCommand() *cobra.Command {
	cmd := group("library", "List, search, show, export, verify and delete past briefs")
	cmd.Long = cmd.Short + ".\n\nAn ID may be cut down to a beginning or an end that only one brief has."
	cmd.AddCommand(a.libraryList(), a.librarySearch(), a.libraryShow(), a.libraryExport(), a.libraryVerify(), a.libraryDelete())
	return cmd
}

// loadBrief only reads files, so it needs no host and no approval.
func (a *app) loadBrief(id string) (library.Brief, *config.Config, error) {
	settings, err := config.Load(config.Options{Project: a.project})
	if err != nil {
		return library.Brief{}, nil, err
	}
	b, err := library.Open(settings).Find(id)
	a.nameDamage(b.Damaged)
	return b, settings, err
}

func (a *app) nameDamage(damaged []library.Damage) {
	for _, damage := range damaged {
		a.note("fieldnote: " + damage.Error())
	}
}

func (a *app) libraryList() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the briefs, latest first",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := config.Load(config.Options{Project: a.project})
			if err != nil {
				return err
			}
			briefs := library.Open(settings)
			listing, err := briefs.List()
			if err != nil {
				return err
			}
			defer a.listInterrupted(briefs)
			defer a.nameDamage(listing.Damaged)
			if a.json {
				return printJSONLines(a, listing.Briefs)
			}
			if len(listing.Briefs) == 0 {
				fmt.Fprintf(a.stderr, "There are no briefs in %s yet. To write one: fieldnote ask \"…\"\n", briefs.Dir())
			}
			var rows strings.Builder
			for _, s := range listing.Briefs {
				rows.WriteString(summaryRow(s))
			}
			_, err = io.WriteString(a.stdout, rows.String())
			return err
		},
	}
}

func (a *app) listInterrupted(briefs *library.Library) {
	runs, _ := briefs.Interrupted()
	for _, run := range runs {
		fmt.Fprintf(a.stderr, "Interrupted: “%s”. To finish it: %s %s\n", shorten(run.Ask.Question, 60), a.suggest("resume"), run.ID)
	}
}

func summaryRow(s library.Summary) string {
	row := fmt.Sprintf("%s  %s  %-11s  %s", s.ID, s.Created.Local().Format("2006-01-02"), protocol.OneLine(string(s.Shape)), shorten(s.Question, 120))
	if s.FollowUps > 0 {
		row += " (" + view.Count(s.FollowUps, "follow-up") + ")"
	}
	if s.Status == protocol.ClosedEarly {
		row += " (closed early)"
	}
	return row + "\n"
}

func (a *app) librarySearch() *cobra.Command {
	var top int
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find briefs, ranked by the reranker",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkTop(top); err != nil {
				return err
			}
			ctx := cmd.Context()
			h, err := a.open(ctx, host.Options{})
			if err != nil {
				return err
			}
			defer h.Close(ctx)
			stop := a.showProgress(h.Hub())
			hits, err := h.SearchLibrary(ctx, strings.Join(args, " "), top)
			stop()
			switch {
			case err != nil:
				return err
			case len(hits) == 0:
				fmt.Fprintln(a.stderr, "No brief bears on that.")
				return errNothingFound
			case a.json:
				return printJSONLines(a, hits)
			}
			for _, hit := range hits {
				fmt.Fprintf(a.stdout, "%s    %s\n", summaryRow(hit.Summary), shorten(hit.Excerpt, 200))
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&top, "top", 10, "how many briefs to show")
	return cmd
}

func (a *app) libraryShow() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Print a brief and its follow-ups",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			b, _, err := a.loadBrief(args[0])
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(b)
			}
			_, err = io.WriteString(a.stdout, b.Markdown())
			return err
		},
	}
}

// withBriefs opens a host that loads no model, and calls f with each id in full.
func (a *app) withBriefs(ctx context.Context, ids []string, f func(h *host.Host, id string) error) error {
	h, err := a.open(ctx, host.Options{NoModels: true})
	if err != nil {
		return err
	}
	defer h.Close(ctx)
	// All are resolved first, so that a mistyped one stops the command before it changes anything.
	for i := range ids {
		if ids[i], err = h.Library().Resolve(ids[i]); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if err := f(h, id); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
	return nil
}

func (a *app) libraryDelete() *cobra.Command {
	return &cobra.Command{
		Use:   "delete ID...",
		Short: "Delete briefs, with their media, their caches and their place in memory",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withBriefs(cmd.Context(), args, func(h *host.Host, id string) error {
				if err := h.Delete(cmd.Context(), id); err != nil {
					return err
				}
				return a.report(map[string]string{"deleted": id}, "Deleted %s", id)
			})
		},
	}
}
