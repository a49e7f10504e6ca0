package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// version is what the Go toolchain stamped: a tag, or else the commit with its date.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if a.json {
				return a.printJSON(map[string]any{"version": version(), "go": runtime.Version(), "platform": platform, "record_format": protocol.Format})
			}
			_, err := fmt.Fprintf(a.stdout, "fieldnote %s (%s, %s, record format %d)\n", version(), runtime.Version(), platform, protocol.Format)
			return err
		},
	}
}
