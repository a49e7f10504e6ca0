package ability

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
)

func init() {
	// Go needs tgkill, so seccomp lets it through, and only Landlock keeps it from the host. Signal 0 is never delivered.
	moves["signal"] = func(context.Context, string) (any, error) { return "", syscall.Tgkill(os.Getppid(), os.Getppid(), 0) }
	moves["exec"] = func(_ context.Context, path string) (any, error) {
		return "", syscall.Exec(path, []string{path, "-test.list=none"}, nil)
	}
	// Memory mapped over a reservation gets past RLIMIT_DATA.
	moves["gulp"] = func(context.Context, string) (any, error) {
		const size, private = 640 << 20, unix.MAP_PRIVATE | unix.MAP_ANONYMOUS
		reserved := must(unix.MmapPtr(-1, 0, nil, size, unix.PROT_NONE, private))
		_, err := unix.MmapPtr(-1, 0, reserved, size, unix.PROT_READ|unix.PROT_WRITE, private|unix.MAP_FIXED|unix.MAP_POPULATE)
		if err != nil {
			return "", err
		}
		time.Sleep(5 * time.Second)
		return "", unix.MunmapPtr(reserved, size)
	}
	moves["fd"] = func(_ context.Context, number string) (any, error) {
		return syscall.Pread(must(strconv.Atoi(number)), make([]byte, 8), 0)
	}
}

func TestPromise9InheritedFilesStayWithTheHost(t *testing.T) {
	canary := must(os.Create(filepath.Join(t.TempDir(), "canary")))
	defer canary.Close()
	inherited := must(unix.FcntlInt(canary.Fd(), unix.F_DUPFD, 200)) // stays open across exec, as a shell's would
	defer unix.Close(inherited)
	_, err := do(t.Context(), lease(t, open(t, Options{}), "probe", Brief{}), "fd", fmt.Sprint(inherited))
	wantError(t, err, "bad file descriptor")
}

func TestPromise13AnAbilityCannotExecToOutliveTheHost(t *testing.T) {
	if !slices.ContainsFunc(sandbox.Layers(), func(l sandbox.Layer) bool { return l.Name == sandbox.Network && l.Active }) {
		t.Skip("there is no seccomp here")
	}
	_, err := do(t.Context(), lease(t, open(t, Options{}), "probe", Brief{}), "exec", must(os.Executable()))
	wantError(t, err, "operation not permitted")
}

func TestPromise13KilledHostLeavesNoOrphan(t *testing.T) {
	self, _ := os.Executable()
	host := exec.CommandContext(t.Context(), self)
	host.Env = []string{hostKey + "=" + t.TempDir()}
	out, _ := host.StdoutPipe()
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	var pid int
	_, err := fmt.Fscan(out, &pid)
	running := func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err == nil && !strings.Contains(string(stat), ") Z ")
	}
	if err != nil || !running() {
		t.Fatalf("no child: %d, %v", pid, err)
	}
	// Frozen, it cannot leave by itself when its standard input closes.
	child := must(os.FindProcess(pid))
	defer func() { _ = child.Kill() }()
	must(0, child.Signal(unix.SIGSTOP))
	_, _ = host.Process.Kill(), host.Wait()
	eventually(t, "the child ends", func() bool { return !running() })
}
