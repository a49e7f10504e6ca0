//go:build unix

package config

import (
	"os"
	"syscall"
)

// mine reports whether path exists and belongs to this user.
func mine(path string) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}
