//go:build !linux

package script

import (
	"fmt"
	"os"
	"time"
)

// capMemory ends this process soon after its heap passes the limit. Only Linux can refuse the allocation itself.
func capMemory() error {
	go func() {
		for range time.Tick(heapPeriod) {
			if heapSize() > maxMemory {
				fmt.Fprintln(os.Stderr, "out of memory")
				os.Exit(2)
			}
		}
	}()
	return nil
}
