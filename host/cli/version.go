package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// release is set by the linker in a release archive.
var release string

// version is the release, or what the Go toolchain stamped: a tag, or else the commit with its date.
func version() string {
	if release != "" {
		return release
	}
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
			return a.report(map[string]any{"version": version(), "go": runtime.Version(), "platform": platform, "record_format": protocol.Format},
				"fieldnote %s (%s, %s, record format %d)", version(), runtime.Version(), platform, protocol.Format)
		},
	}
}
