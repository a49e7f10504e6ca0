// Package sandbox runs a program with only the files that it is given, no network and bounded memory.
//
// Linux enforces that, as far as its kernel can; [Layers] says how far. Other systems give the program only a clean
// environment. Nothing here hides which files exist, or limits processor time or disk space.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"sync"
)

// A Policy is what a program may use, beyond itself and the system's shared libraries.
type Policy struct {
	Read     []string // files and folders; missing ones are skipped
	Write    []string // folders
	MemoryMB int      // 0 for no limit
	// Program, if set, is run in place of cmd.Path, so that what was checked is what runs.
	Program *os.File
}

// A Layer is one kind of confinement.
type Layer struct {
	Name   string `json:"name"`
	Active bool   `json:"active"`
	Detail string `json:"detail"`
}

// The names of the layers.
const (
	Files       = "files"
	Network     = "network"
	Signals     = "signals"
	Memory      = "memory"
	Environment = "environment"
)

var cleanEnvironment = Layer{Environment, true, "no inherited variables or terminal input"}

// ScratchPrefix begins the names of the temporary files and folders that a launch needs.
const ScratchPrefix = "fieldnote-launch-"

// ErrMemory means that a program was killed for passing its memory limit.
var ErrMemory = errors.New("it ran out of memory")

// Self returns the running program's file, opened once. It is shared: read it with ReadAt, and do not close it.
var Self = sync.OnceValues(openSelf)

// Start starts cmd under p, with only cmd.Env for an environment. The channel gives the result of cmd.Wait.
func Start(cmd *exec.Cmd, p Policy) (<-chan error, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	release, err := confine(cmd, p)
	if err != nil {
		return nil, err
	}
	defer release()
	started, exited := make(chan error), make(chan error, 1)
	go func() {
		// Linux kills the child when the thread that started it ends, so that thread waits for it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			stop := watchMemory(cmd.Process, p.MemoryMB)
			err := cmd.Wait()
			exited <- cmp.Or(stop(), err)
		}
	}()
	return exited, <-started
}

// Run is cmd.Run under p. It kills the program if ctx ends.
func Run(ctx context.Context, cmd *exec.Cmd, p Policy) error {
	exited, err := Start(cmd, p)
	if err != nil {
		return err
	}
	select {
	case err := <-exited:
		return err
	case <-ctx.Done():
		_ = cmd.Process.Kill()
		<-exited
		return ctx.Err()
	}
}
