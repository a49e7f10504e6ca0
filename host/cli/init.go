package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/config"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Make a folder a project, with its own settings and library",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, made, err := config.Init(cmp.Or(append(args, a.project, ".")...))
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(map[string]any{"project": dir, "created": made})
			case made:
				fmt.Fprintf(a.stdout, "%s is now a project. Its settings are in %s; ask a question there with fieldnote ask.\n", dir, config.ProjectFile)
			default:
				fmt.Fprintf(a.stdout, "%s is a project already; its %s was left as it is.\n", dir, config.ProjectFile)
			}
			return nil
		},
	}
}
