// Package llama is the resident model: llama.cpp in this process, behind one decode loop. It alone imports yzma.
package llama

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/hybridgroup/yzma/pkg/llama"
	"github.com/hybridgroup/yzma/pkg/loader"
	"github.com/hybridgroup/yzma/pkg/utils"
	"github.com/jupiterrider/ffi"

	"github.com/fieldnote-go/fieldnote/host/model/gguf"
)

// Version is the llama.cpp release whose structs the binding matches.
const Version = "0.7.0"

// A Runtime is llama.cpp, loaded. A process has one.
type Runtime struct {
	Dir     string
	GPUs    []string // empty on a CPU
	Threads int
	// Kernels lists the vector instructions in use, as llama.cpp names them.
	Kernels string

	quantize ffi.Fun
	logger   uintptr
	optics   func() (*optics, error)
	thread   *thread
}

var process struct {
	once    sync.Once
	runtime *Runtime
	err     error
}

// Open loads the libraries in dir. Later calls return the first one's result.
func Open(dir string) (*Runtime, error) {
	process.once.Do(func() {
		if process.runtime, process.err = open(dir); process.err != nil {
			process.err = fmt.Errorf("load llama.cpp from %s: %w", dir, process.err)
		}
	})
	return process.runtime, process.err
}

func open(dir string) (*Runtime, error) {
	if err := llama.Load(dir); err != nil {
		return nil, fmt.Errorf("%w; this program needs release %s", err, Version)
	}
	if found, _, _ := strings.Cut(llama.Version(), "-"); found != Version {
		return nil, fmt.Errorf("it is release %s, and this program works only with %s", found, Version)
	}
	r := &Runtime{Dir: dir, Threads: min(int(llama.Threads()), runtime.GOMAXPROCS(0)), logger: purego.NewCallback(keepComplaint)}
	llama.LogSet(r.logger)
	// Backends go first: with none registered, llama.cpp would look for some in the working folder.
	if err := llama.GGMLBackendLoadAllFromPath(dir); err != nil {
		return nil, err
	}
	if llama.GGMLBackendDeviceCount() == 0 {
		return nil, errors.New("none of its backends runs on this machine")
	}
	llama.BackendInit()
	r.GPUs = gpus()
	r.Kernels = strings.TrimSpace(strings.NewReplacer(" = 1 |", "", " :", ":").Replace(llama.PrintSystemInfo()))
	r.optics = sync.OnceValues(r.loadOptics)
	base, err := loader.LoadLibrary(dir, "ggml-base")
	if err != nil {
		return nil, err
	}
	pointer, long := &ffi.TypePointer, &ffi.TypeSint64
	r.quantize, err = base.Prep("ggml_quantize_chunk", &ffi.TypeUint64, &ffi.TypeUint32, pointer, pointer, long, long, long, pointer)
	if r.GPUs == nil {
		r.thread = startThread(&governor{most: r.Threads})
	} else {
		r.thread = startThread(nil)
	}
	return r, err
}

func gpus() (names []string) {
	for i := range llama.GGMLBackendDeviceCount() {
		device := llama.GGMLBackendDeviceGet(i)
		if kind := llama.GGMLBackendDevType(device); kind == llama.GGMLBackendDeviceTypeGPU || kind == llama.GGMLBackendDeviceTypeIGPU {
			names = append(names, llama.GGMLBackendDeviceDescription(device))
		}
	}
	return names
}

// Encode is a gguf.Encoder that uses ggml's own quantisers, on all cores.
func (r *Runtime) Encode(t gguf.Type, values []float32, width int) []byte {
	data := make([]byte, t.Size(len(values)))
	from, to, columns := &values[0], &data[0], int64(width)
	rows := len(values) / width
	var shares sync.WaitGroup
	for i := range r.Threads {
		first, end := rows*i/r.Threads, rows*(i+1)/r.Threads
		shares.Go(func() {
			var size ffi.Arg
			var importance *float32
			start, count := int64(first*width), int64(end-first)
			r.quantize.Call(&size, &t, unsafe.Pointer(&from), unsafe.Pointer(&to), &start, &count, &columns, unsafe.Pointer(&importance))
		})
	}
	shares.Wait()
	return data
}

// complaints keeps llama.cpp's errors, which it only logs, for the call that failed.
var complaints struct {
	sync.Mutex
	lines []string
}

func keepComplaint(level int32, text *byte, _ uintptr) uintptr {
	const levelError, kept = 4, 8
	if level == levelError {
		complaints.Lock()
		defer complaints.Unlock()
		if len(complaints.lines) < kept {
			complaints.lines = append(complaints.lines, strings.TrimSpace(utils.BytePtrToString(text)))
		}
	}
	return 0
}

// complaint takes the first error logged since the last call, which names the cause.
func complaint() string {
	complaints.Lock()
	defer complaints.Unlock()
	lines := append(complaints.lines, "llama.cpp gave no reason")
	complaints.lines = nil
	if function, cause, found := strings.Cut(lines[0], ": "); found && !strings.Contains(function, " ") {
		return cause
	}
	return lines[0]
}
