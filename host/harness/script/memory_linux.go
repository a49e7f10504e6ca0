package script

import (
	"fmt"
	"os"
	"syscall"
)

// capMemory has the kernel refuse this process more than the limit, beyond what it holds already.
func capMemory() error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var other, dataPages uint64
	if _, err := fmt.Sscan(string(statm), &other, &other, &other, &other, &other, &dataPages); err != nil {
		return err
	}
	size := dataPages*uint64(os.Getpagesize()) + maxMemory
	return syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: size, Max: size})
}
