//go:build unix

package script

import (
	"os/exec"
	"syscall"
)

// ownGroup makes cancelling cmd kill whatever it started, too.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
