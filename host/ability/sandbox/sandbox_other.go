//go:build !linux

package sandbox

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
)

// Layers says what is enforced on this machine.
func Layers() []Layer {
	detail := "not enforced on " + runtime.GOOS
	return []Layer{{Files, false, detail}, {Network, false, detail}, {Signals, false, detail}, {Memory, false, detail}, cleanEnvironment}
}

func openSelf() (*os.File, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

func confine(cmd *exec.Cmd, p Policy) (release func(), err error) {
	cmd.Env = append([]string{}, cmd.Env...) // nil would inherit the host's
	if p.Program != nil {
		cmd.Path = p.Program.Name()
	}
	return func() {}, nil
}

func watchMemory(*os.Process, int) (stop func() error) { return func() error { return nil } }

// Seal copies a program to a file of the host's own. Call release once the program has ended.
func Seal(program io.Reader) (sealed *os.File, release func(), err error) {
	f, err := os.CreateTemp("", ScratchPrefix+"*.exe")
	if err != nil {
		return nil, nil, err
	}
	_, err = io.Copy(f, program)
	if err = errors.Join(err, f.Chmod(0o700), f.Close()); err == nil {
		sealed, err = os.Open(f.Name())
	}
	if err != nil {
		return nil, nil, errors.Join(err, os.Remove(f.Name()))
	}
	return sealed, func() { _, _ = sealed.Close(), os.Remove(f.Name()) }, nil
}
