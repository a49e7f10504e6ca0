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
	// These are system call numbers, which package syscall lacks. Without RestrictSelf, Landlock is skipped.
	CloseRange, RestrictSelf, Seccomp uintptr
	// Filters are BPF programs, with each instruction's 8 bytes as one number.
	Filters [][]uint64
	// Ticket goes in execve's unused fourth argument, so that a filter can allow this exec and no later one.
	Ticket uint64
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
	putNumbers("STEPS", o.MemoryBytes, uint64(o.CloseRange), uint64(o.RestrictSelf), uint64(o.Seccomp), uint64(len(o.Filters)), o.Ticket)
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
	if get("PATH") != nil {
		received().carryOut()
	}
}

// received undoes Environ.
func received() Orders {
	steps := getNumbers("STEPS")
	o := Orders{
		Path: get("PATH")[0], Args: get("ARG"), Env: get("ENV"), MemoryBytes: steps[0],
		CloseRange: uintptr(steps[1]), RestrictSelf: uintptr(steps[2]), Seccomp: uintptr(steps[3]), Ticket: steps[5],
	}
	for i := range int(steps[4]) {
		o.Filters = append(o.Filters, getNumbers("FILTER"+strconv.Itoa(i)+"_"))
	}
	return o
}

func (o Orders) carryOut() {
	const setNoNewPrivs, setModeFilter = 38, 1
	o.keepOnlyStandardFiles()
	call("give up privileges", syscall.SYS_PRCTL, setNoNewPrivs, 1, nil)
	check("forbid core dumps", syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}))
	limitMemory(o.MemoryBytes)
	if o.RestrictSelf != 0 {
		call("apply Landlock", o.RestrictSelf, RulesetFD, 0, nil)
	}
	for _, filter := range o.Filters {
		program := syscall.SockFprog{Len: uint16(len(filter)), Filter: (*syscall.SockFilter)(unsafe.Pointer(&filter[0]))}
		call("apply seccomp", o.Seccomp, setModeFilter, 0, unsafe.Pointer(&program))
	}
	path, args, env := cStrings(o.Path), cStrings(o.Args...), cStrings(o.Env...)
	_, _, errno := syscall.RawSyscall6(syscall.SYS_EXECVE,
		uintptr(unsafe.Pointer(path[0])), uintptr(unsafe.Pointer(&args[0])), uintptr(unsafe.Pointer(&env[0])), uintptr(o.Ticket), 0, 0)
	check("run "+o.Args[0], errno)
}

func cStrings(all ...string) []*byte {
	pointers, err := syscall.SlicePtrFromStrings(all)
	check("read the orders", err)
	return pointers
}

// keepOnlyStandardFiles also covers whatever the host itself inherited open, from a shell or an editor.
func (o Orders) keepOnlyStandardFiles() {
	const onExec = 4
	if _, _, errno := syscall.RawSyscall(o.CloseRange, SelfFD, 1<<32-1, onExec); errno != 0 { // before Linux 5.11
		for fd := SelfFD; fd < 1<<16; fd++ {
			syscall.CloseOnExec(fd)
		}
	}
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
