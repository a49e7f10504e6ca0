package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/config"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Make a folder a project of your own, with its settings and library",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, made, err := config.Init(cmp.Or(append(args, a.project, ".")...))
			if err != nil {
				return err
			}
			a.project = dir
			a.acceptIfApproved()
			outcome := "%s is a project already; its %s was left as it is. It counts as your own, so your edits need no approval."
			if made {
				outcome = "%s is now a project. Its settings are in %s; ask a question there with fieldnote ask."
			}
			return a.report(map[string]any{"project": dir, "created": made}, outcome, dir, config.ProjectFile)
		},
	}
}
