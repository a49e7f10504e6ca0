package ability

import (
	"context"
	"os"
	"syscall"
)

// Go needs tgkill, so seccomp lets it through, and only Landlock keeps it from the host. Signal 0 is never delivered.
func init() {
	moves["signal"] = func(context.Context, string) (any, error) { return "", syscall.Tgkill(os.Getppid(), os.Getppid(), 0) }
}
