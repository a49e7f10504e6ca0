package preflight

import "github.com/ebitengine/purego"

func init() {
	if _, err := purego.Dlopen("libffi.so.8", purego.RTLD_LAZY); err != nil {
		stop(err.Error() + "; install libffi 3.4 or later: the package libffi8 on Debian and Ubuntu, libffi on Fedora and Arch")
	}
}
