package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox/launcher"
)

// system is what any program needs in order to load.
var system = []string{
	"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store", "/etc/ld.so.cache",
	"/usr/share/zoneinfo", "/etc/localtime", "/dev/urandom",
}

// Layers says what is enforced on this machine.
func Layers() []Layer {
	abi, _ := ll.LandlockGetABIVersion()
	filters, _ := filters()
	layer := func(name string, active bool, yes, no string) Layer {
		if active {
			return Layer{name, true, yes}
		}
		return Layer{name, false, no}
	}
	const scopesSignals = 6
	return []Layer{
		layer(Files, abi > 0, fmt.Sprintf("Landlock ABI %d: only declared folders", abi), "this kernel has no Landlock (Linux 5.13, enabled at boot)"),
		layer(Network, filters != nil, "seccomp: no connections, no child processes", "seccomp is not available here"),
		layer(Signals, abi >= scopesSignals, "Landlock: no signals to other processes", "needs Landlock ABI 6 (Linux 6.12)"),
		layer(Memory, limitsMemory, "RLIMIT_DATA and a watch, at each manifest's limit", "off under the race detector"),
		cleanEnvironment,
	}
}

func fdPath(fd uintptr) string { return fmt.Sprintf("/proc/self/fd/%d", fd) }

// confine rewrites cmd to go through the launcher.
func confine(cmd *exec.Cmd, p Policy) (release func(), err error) {
	self, err := Self()
	if err != nil {
		return nil, err
	}
	orders := launcher.Orders{Path: cmd.Path, Args: cmd.Args, Env: cmd.Env, CloseRange: unix.SYS_CLOSE_RANGE, Seccomp: unix.SYS_SECCOMP, Ticket: ticket}
	if orders.Filters, err = filters(); err != nil {
		return nil, err
	}
	if limitsMemory {
		orders.MemoryBytes = uint64(p.MemoryMB) << 20
	}
	read := slices.Concat(system, p.Read)
	if p.Program == nil {
		read = append(read, cmd.Path)
	} else if orders.Path = fdPath(launcher.ProgramFD); p.Program.Name() != sealedName {
		read = append(read, fdPath(p.Program.Fd()))
	}
	ruleset, err := newRuleset(read, p.Write)
	if err != nil {
		return nil, fmt.Errorf("prepare Landlock: %w", err)
	}
	if ruleset != nil {
		orders.RestrictSelf = unix.SYS_LANDLOCK_RESTRICT_SELF
	}
	cmd.Path, cmd.Env = fdPath(launcher.SelfFD), orders.Environ()
	cmd.ExtraFiles = []*os.File{self, p.Program, ruleset}
	// Its own session has no terminal to read or to type into.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	return func() { _ = ruleset.Close() }, nil
}

// newRuleset returns nil where the kernel has no Landlock.
func newRuleset(read, write []string) (*os.File, error) {
	abi, _ := ll.LandlockGetABIVersion()
	rules := []landlock.Rule{landlock.RWFiles(os.DevNull).IgnoreIfMissing()}
	for _, path := range read {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rules = append(rules, landlock.RODirs(path))
		} else if err == nil {
			rules = append(rules, landlock.ROFiles(path))
		}
	}
	writable := landlock.RWDirs(write...)
	if abi >= 2 { // asking the first version for renames between folders would switch everything off
		writable = writable.WithRefer()
	}
	fd, _, err := landlock.V11.BestEffort().NewRulesetFD(append(rules, writable)...)
	if err != nil || fd < 0 {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "ruleset"), nil
}

// watchMemory kills a process that holds more than its limit. RLIMIT_DATA alone lets one allocation of any size through,
// if it is made in reserved address space, as Go's are.
func watchMemory(p *os.Process, limitMB int) (stop func() error) {
	if !limitsMemory || limitMB == 0 {
		return func() error { return nil }
	}
	done, verdict := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(verdict)
		for tick := time.Tick(200 * time.Millisecond); privateBytes(p.Pid) <= int64(limitMB)<<20; {
			select {
			case <-done:
				return
			case <-tick:
			}
		}
		_ = p.Kill()
		verdict <- ErrMemory
	}()
	return func() error {
		close(done)
		return <-verdict
	}
}

func privateBytes(pid int) int64 {
	var size, resident, shared int64
	pages, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid)) // gone once it has ended
	_, _ = fmt.Sscan(string(pages), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}

const sealedName = "sealed program"

// Seal copies a program into memory that nothing can change. Call release once the program has ended.
func Seal(program io.Reader) (sealed *os.File, release func(), err error) {
	const flags = unix.MFD_CLOEXEC | unix.MFD_ALLOW_SEALING
	fd, err := unix.MemfdCreate("ability", flags|unix.MFD_EXEC)
	if errors.Is(err, unix.EINVAL) { // before Linux 6.3, every memfd could be run
		fd, err = unix.MemfdCreate("ability", flags)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("memfd_create: %w", err)
	}
	sealed = os.NewFile(uintptr(fd), sealedName)
	if _, err = io.Copy(sealed, program); err == nil {
		_, err = unix.FcntlInt(sealed.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_WRITE|unix.F_SEAL_GROW|unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL)
	}
	if err != nil {
		return nil, nil, errors.Join(err, sealed.Close())
	}
	return sealed, func() { _ = sealed.Close() }, nil
}

// openSelf finds the file that holds this code. When the host runs under a loader, /proc/self/exe is the loader.
func openSelf() (*os.File, error) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return nil, fmt.Errorf("find this program's file: %w", err)
	}
	here := reflect.ValueOf(fdPath).Pointer()
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err != nil || here < start || here >= end {
			continue
		}
		_, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if exe, _ := os.Readlink("/proc/self/exe"); exe != "/"+path {
			return os.Open("/" + path)
		}
	}
	return os.Open("/proc/self/exe") // which works even after an upgrade has replaced the file
}
