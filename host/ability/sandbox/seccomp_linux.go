package sandbox

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// allowed are the system calls that a confined program may make; all others are "not implemented".
//
// It leaves out connect, since an ability only answers the host; fork; and chmod, chown, utimes and setxattr, which
// Landlock does not confine.
const allowed = `
	read write readv writev pread64 pwrite64 preadv pwritev lseek close close_range dup dup2 dup3 pipe pipe2
	sendfile copy_file_range splice fcntl flock ioctl fsync fdatasync ftruncate fallocate fadvise64
	open openat openat2 creat stat lstat fstat newfstatat fstatat statx statfs fstatfs access faccessat faccessat2
	getdents getdents64 getcwd chdir fchdir readlink readlinkat umask
	mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat
	mmap munmap mremap mprotect madvise msync mincore brk membarrier
	clone execve exit exit_group futex set_tid_address set_robust_list rseq arch_prctl prctl seccomp
	sched_yield sched_getaffinity getcpu getrlimit prlimit64 getrusage sysinfo uname times getrandom
	getpid getppid gettid getuid geteuid getgid getegid
	rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait sigaltstack tgkill restart_syscall
	clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time
	setitimer timer_create timer_settime timer_delete timerfd_create timerfd_settime
	epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd2 poll ppoll select pselect6
	socket socketpair bind listen accept accept4 shutdown getsockname getpeername getsockopt setsockopt
	sendto sendmsg recvfrom recvmsg`

type conditions = seccomp.ArgumentConditions

// refused narrows some allowed calls: one is refused if all the conditions of any row hold.
func refused() map[string][]conditions {
	const datagramOrRaw = unix.SOCK_DGRAM // these can send without connect
	localStreamsOnly := []conditions{noneOf(0, unix.AF_UNIX), {hasBits(1, datagramOrRaw)}}
	return map[string][]conditions{
		"socket":     localStreamsOnly,
		"socketpair": localStreamsOnly,
		"clone":      {{{Argument: 0, Operation: seccomp.BitsNotSet, Value: unix.CLONE_THREAD}}},
		"prctl":      {noneOf(0, unix.PR_SET_NAME, unix.PR_GET_NAME)},
		"ioctl":      {noneOf(1, unix.TCGETS, unix.TIOCINQ, fionbio)},
		"prlimit64":  {noneOf(2, 0)},
		// An exec from another thread would shed the signal that ends it with the host.
		"execve": {noneOf(3, ticket)},
		// RLIMIT_DATA does not count these.
		"mmap": {{hasBits(3, unix.MAP_SHARED), hasBits(3, unix.MAP_ANONYMOUS)}, {hasBits(3, unix.MAP_GROWSDOWN)}},
	}
}

const fionbio = 0x5421

// ticket is known to the launcher, and not to the program that it becomes.
var ticket = rand.Uint64()

func noneOf(argument uint32, values ...uint64) (all conditions) {
	for _, value := range values {
		all = append(all, seccomp.Condition{Argument: argument, Operation: seccomp.NotEqual, Value: value})
	}
	return all
}

func hasBits(argument uint32, bits uint64) seccomp.Condition {
	return seccomp.Condition{Argument: argument, Operation: seccomp.BitsSet, Value: bits}
}

// filters gives the programs to stack, or none where the kernel or the lists above do not fit.
// Each narrowed call has its own, because the assembler does not reload the call's number after testing an argument.
var filters = sync.OnceValues(func() ([][]uint64, error) {
	info, err := arch.GetInfo("")
	if err != nil || !seccomp.Supported() || info.ID != arch.X86_64.ID && info.ID != arch.AARCH64.ID {
		return nil, nil // Layers reports it
	}
	names := slices.DeleteFunc(strings.Fields(allowed), func(name string) bool {
		_, exists := info.SyscallNames[name]
		return !exists
	})
	const notImplemented = uint32(seccomp.ActionErrno) | uint32(unix.ENOSYS) // so that libc falls back to older calls
	allowList, err := assemble(seccomp.ActionTrap, seccomp.SyscallGroup{Names: names, Action: seccomp.ActionAllow}, notImplemented)
	if err != nil {
		return nil, err
	}
	programs := [][]uint64{allowList}
	for name, rows := range refused() {
		group := seccomp.SyscallGroup{Action: seccomp.ActionErrno}
		for _, row := range rows {
			group.NamesWithCondtions = append(group.NamesWithCondtions, seccomp.NameWithConditions{Name: name, Conditions: row})
		}
		program, err := assemble(seccomp.ActionAllow, group, uint32(seccomp.ActionAllow))
		if err != nil {
			return nil, err
		}
		programs = append(programs, program)
	}
	return programs, nil
})

// assemble makes one filter. It returns otherwise where the policy says fallback, since a policy cannot name an errno.
func assemble(fallback seccomp.Action, group seccomp.SyscallGroup, otherwise uint32) ([]uint64, error) {
	policy := seccomp.Policy{DefaultAction: fallback, Syscalls: []seccomp.SyscallGroup{group}}
	instructions, err := policy.Assemble()
	if err != nil {
		return nil, fmt.Errorf("assemble the seccomp filter: %w", err)
	}
	var program []uint64
	for _, instruction := range instructions {
		if instruction == (bpf.RetConstant{Val: uint32(fallback)}) {
			instruction = bpf.RetConstant{Val: otherwise}
		}
		raw, err := instruction.Assemble()
		if err != nil {
			return nil, err
		}
		packed, _ := binary.Append(nil, binary.NativeEndian, raw)
		program = append(program, binary.NativeEndian.Uint64(packed))
	}
	return program, nil
}
