package preflight_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jupiterrider/ffi"

	_ "github.com/fieldnote-go/fieldnote/host/preflight"
)

func TestAnUnusableLibffiIsNamedWithoutAPanic(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "libffi.so.8"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	again := exec.Command(os.Args[0], "-test.run=^$")
	again.Env = append(os.Environ(), "LD_LIBRARY_PATH="+dir)
	said, _ := again.CombinedOutput()
	if again.ProcessState.ExitCode() != 1 || !strings.Contains(string(said), "the package libffi8") {
		t.Errorf("%v: %s", again.ProcessState, said)
	}
}
