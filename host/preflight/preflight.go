// Package preflight ends the program with a clear message where a library's init would panic before main.
//
// Go initialises the packages whose imports are ready in the order of their paths. This one sorts before go-fitz and
// ffi, and must import nothing that they do not.
package preflight

import (
	"fmt"
	"os"
)

func stop(cause string) {
	fmt.Fprintln(os.Stderr, "fieldnote:", cause)
	os.Exit(1)
}
