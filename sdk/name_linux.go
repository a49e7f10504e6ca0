package sdk

import (
	"os"
	"syscall"
	"unsafe"

	"github.com/fieldnote-go/fieldnote/proto/wire"
)

// A program run from an open file is named after the descriptor, so top would show an ability as "4".
// Only the main thread can rename the process, and initialisation runs on it.
func init() {
	if os.Getenv(wire.CookieKey) != wire.CookieValue || len(os.Args) == 0 {
		return
	}
	if name, err := syscall.BytePtrFromString(os.Args[0]); err == nil {
		_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_NAME, uintptr(unsafe.Pointer(name)), 0)
	}
}
