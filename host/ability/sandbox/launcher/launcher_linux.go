package launcher

import (
	"strconv"
	"syscall"
	"unsafe"
)

// The files that the host hands over. Standard input, output and error pass to the program.
const (
	SelfFD    = 3
	ProgramFD = 4
	RulesetFD = 5 // closed where the kernel has no Landlock
)

// Orders tell the launcher what to do. They travel in its environment, which the program does not inherit.
type Orders struct {
	Path        string
	Args, Env   []string
	MemoryBytes uint64 // 0 for no limit
	// RestrictSelf and Seccomp are system call numbers, which package syscall lacks. Zero skips the step.
	RestrictSelf, Seccomp uintptr
	// Filters are BPF programs, each instruction as a decimal number of 8 bytes in memory order.
	Filters [][]uint64
}

const prefix = "FIELDNOTE_LAUNCH_"

// Environ encodes the orders.
func (o Orders) Environ() []string {
	var env []string
	put := func(name string, values ...string) {
		for i, value := range values {
			env = append(env, prefix+name+strconv.Itoa(i)+"="+value)
		}
	}
	putNumbers := func(name string, numbers ...uint64) {
		var text []byte
		for _, n := range numbers {
			text = append(strconv.AppendUint(text, n, 10), ',')
		}
		put(name, string(text))
	}
	put("PATH", o.Path)
	put("ARG", o.Args...)
	put("ENV", o.Env...)
	putNumbers("STEPS", o.MemoryBytes, uint64(o.RestrictSelf), uint64(o.Seccomp), uint64(len(o.Filters)))
	for i, filter := range o.Filters {
		putNumbers("FILTER"+strconv.Itoa(i)+"_", filter...)
	}
	return env
}

func get(name string) (values []string) {
	for {
		value, ok := syscall.Getenv(prefix + name + strconv.Itoa(len(values)))
		if !ok {
			return values
		}
		values = append(values, value)
	}
}

func getNumbers(name string) (numbers []uint64) {
	var n uint64
	for _, c := range get(name)[0] {
		if c == ',' {
			numbers, n = append(numbers, n), 0
		} else {
			n = n*10 + uint64(c-'0')
		}
	}
	return numbers
}

// Initialisation runs on the main thread, and the restrictions bind that thread, which exec then makes the only one.
func init() {
	path := get("PATH")
	if path == nil {
		return
	}
	args, env, steps := get("ARG"), get("ENV"), getNumbers("STEPS")
	memory, restrictSelf, seccomp := steps[0], uintptr(steps[1]), uintptr(steps[2])
	for fd := SelfFD; fd <= RulesetFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	const setNoNewPrivs, setModeFilter = 38, 1
	call("give up privileges", syscall.SYS_PRCTL, setNoNewPrivs, 1, nil)
	check("forbid core dumps", syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}))
	limitMemory(memory)
	if restrictSelf != 0 {
		call("apply Landlock", restrictSelf, RulesetFD, 0, nil)
	}
	for i := range int(steps[3]) {
		filter := getNumbers("FILTER" + strconv.Itoa(i) + "_")
		program := syscall.SockFprog{Len: uint16(len(filter)), Filter: (*syscall.SockFilter)(unsafe.Pointer(&filter[0]))}
		call("apply seccomp", seccomp, setModeFilter, 0, unsafe.Pointer(&program))
	}
	check("run "+args[0], syscall.Exec(path[0], args, env))
}

func limitMemory(bytes uint64) {
	var limit syscall.Rlimit
	if bytes > 0 {
		check("read the memory limit", syscall.Getrlimit(syscall.RLIMIT_DATA, &limit))
		bytes = min(bytes, limit.Max)
		check("limit memory", syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: bytes, Max: bytes}))
	}
}

func call(what string, number, a, b uintptr, c unsafe.Pointer) {
	if _, _, errno := syscall.RawSyscall6(number, a, b, uintptr(c), 0, 0, 0); errno != 0 {
		check(what, errno)
	}
}

// check fails closed: the program never runs with fewer restrictions than were ordered.
func check(what string, err error) {
	if err != nil {
		_, _ = syscall.Write(2, []byte("sandbox: "+what+": "+err.Error()+"\n"))
		syscall.Exit(126)
	}
}
