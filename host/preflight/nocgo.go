//go:build !cgo

package preflight

// Go turns cgo off without a word when it finds no C compiler.
func init() {
	stop("this program was built without a C compiler, which its document reader needs; install gcc or clang, and build again with CGO_ENABLED=1")
}
