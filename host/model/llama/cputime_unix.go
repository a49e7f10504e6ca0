//go:build unix

package llama

import (
	"syscall"
	"time"
)

// cpuTime is the processor time that this process has had.
func cpuTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // it fails only on bad arguments
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
