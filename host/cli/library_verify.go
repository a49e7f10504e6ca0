package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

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
