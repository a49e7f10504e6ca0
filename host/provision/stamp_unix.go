//go:build unix

package provision

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// stamp names a file's present contents without reading them: unlike its modification time, its change time cannot be set back.
// A file that changed just now has no stamp, as it could change again within the same tick of the clock.
func stamp(path string) string {
	var s unix.Stat_t
	if unix.Stat(path, &s) != nil || time.Since(time.Unix(s.Ctim.Unix())) < settledAfter {
		return ""
	}
	return fmt.Sprint(s.Ino, s.Size, s.Ctim.Nano())
}
