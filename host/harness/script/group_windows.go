package script

import (
	"os"
	"os/exec"
	"strconv"
)

// ownGroup makes cancelling cmd kill whatever it started, too. Windows can do so only while cmd runs.
func ownGroup(cmd *exec.Cmd) {
	cmd.Cancel = func() error {
		if cmd.ProcessState != nil {
			return os.ErrProcessDone
		}
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
}
