package modeltest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Qwen35 names Qwen3.5's chat template.
const Qwen35 = "Qwen3.5-35B-A3B-Q8_0"

// Template reads a publisher's chat template from the test data of the Jinja library.
func Template(t testing.TB, name string) string {
	t.Helper()
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/ardanlabs/jinja").Output()
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "testdata", "templates", name+".jinja"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
