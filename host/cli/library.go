package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/library/export"
	"github.com/fieldnote-go/fieldnote/host/media"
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

func (a *app) libraryExport() *cobra.Command {
	var format, path string
	var force bool
	cmd := &cobra.Command{
		Use:     "export ID",
		Short:   "Write a brief in a form to send to someone",
		Example: "  fieldnote library export k3f9x2 -o brief.pdf\n  fieldnote library export k3f9x2 --format bibtex >> references.bib",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			f, err := export.Named(cmp.Or(format, filepath.Ext(path), "md"))
			if err != nil {
				return usageError("%w, with --format", err)
			}
			b, settings, err := a.loadBrief(args[0])
			if err != nil {
				return err
			}
			store := media.New(filepath.Join(settings.Dir(), "media"))
			defer store.Close()
			data, err := f.Render(b, export.Options{Settings: settings, Media: store})
			if err != nil {
				return err
			}
			if path == "" && (f.Name == "pdf" || f.Name == "docx") && isTerminal(a.stdout) {
				path = f.FileName(b)
			}
			return a.deliver(path, data, force)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&format, "format", "", "md, html, pdf, docx, bibtex or csl-json (default: by the file's extension, else md)")
	flags.StringVarP(&path, "output", "o", "", "the `file` to write (default: standard output)")
	flags.BoolVar(&force, "force", false, "replace the file if it exists")
	return cmd
}

func (a *app) deliver(path string, data []byte, force bool) error {
	if path == "" || path == "-" {
		_, err := a.stdout.Write(data)
		return err
	}
	switch err := export.Save(path, data, force); {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%w; choose another name, or replace it with --force", err)
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string]string{"file": path})
	}
	fmt.Fprintln(a.stderr, "Wrote", path)
	return nil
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

func (a *app) libraryVerify() *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use:   "verify ID",
		Short: "Check a brief's quotes, and say which sources have changed since they were read",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withBriefs(cmd.Context(), args, func(h *host.Host, id string) error {
				v, err := h.Verify(cmd.Context(), id, offline)
				if err == nil {
					err = a.printVerification(v)
				}
				if err == nil && !v.Sound() {
					return exitError{code: exitFailed}
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&offline, "offline", false, "do not fetch web pages again")
	return cmd
}

func (a *app) printVerification(v library.Verification) error {
	if a.json {
		return a.printJSON(v)
	}
	if len(v.Faults) == 0 {
		fmt.Fprintf(a.stdout, "The record agrees with its stored evidence (%s).\n", view.Count(v.Sentences, "sentence"))
	}
	for _, fault := range v.Faults {
		fmt.Fprintln(a.stdout, "Fault:", protocol.OneLine(fault))
	}
	table := a.table()
	for _, f := range v.Evidence {
		marker := fmt.Sprintf("[%d]", f.N)
		if f.Exchange > 0 {
			marker = fmt.Sprintf("follow-up %d %s", f.Exchange, marker)
		}
		if f.Detail != "" {
			f.URI += " (" + f.Detail + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", marker, stateWords[f.State], protocol.OneLine(f.URI))
	}
	return table.Flush()
}

var stateWords = map[library.State]string{
	library.Unchanged: "unchanged",
	library.Changed:   "changed, and still has the quote",
	library.QuoteGone: "changed, and the quote is gone",
	library.Misquoted: "misquoted: the source never said this",
	library.Missing:   "missing",
	library.NotRead:   "not read",
}
