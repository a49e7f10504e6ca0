package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/brief"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/library"
)

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "resume [ID]",
		Short: "Finish an interrupted brief, by default the latest",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, id := cmd.Context(), strings.Join(args, "")
			settings, err := config.Load(config.Options{Project: a.project})
			if err != nil {
				return err
			}
			setup, err := brief.SetupOf(library.Open(settings), id)
			if err != nil {
				return err
			}
			a.profile = cmp.Or(a.profile, setup.Profile)
			h, err := a.open(ctx, host.Options{Offer: a.offer(ctx)})
			if err != nil {
				return err
			}
			defer h.Close(ctx)
			stop := a.showProgress(h.Hub())
			record, err := h.Resume(ctx, id)
			stop()
			return a.printRecord(ctx, record, nil, err)
		},
	}
}

// mentionInterrupted is only a courtesy, so a failure to list is left to resume to report.
func (a *app) mentionInterrupted(h *host.Host) {
	if runs, _ := h.Library().Interrupted(); len(runs) > 0 {
		fmt.Fprintf(a.stderr, "“%s” was interrupted. To finish it: %s %s\n", shorten(runs[0].Ask.Question, 60), a.suggest("resume"), runs[0].ID)
	}
}
