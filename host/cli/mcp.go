package cli

import (
	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	var corpus string
	o := mcp.Options{}
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve research and the library to an MCP client, on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			h, err := a.open(ctx, host.Options{Corpus: corpus})
			if err != nil {
				return err
			}
			defer h.Close(ctx)
			a.mentionInterrupted(h)
			o.Version = version()
			return mcp.Serve(ctx, h, o)
		},
	}
	cmd.Flags().StringVar(&corpus, "corpus", "", "search this `folder`")
	cmd.Flags().StringSliceVar(&o.Sources, "sources", nil, "use only these `sources`, such as corpus,web; beside a corpus the web is off unless named")
	return cmd
}
