//go:build tools

package media

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestSkopeoCopiesABriefsFiles(t *testing.T) {
	s, copied := newStore(t, t.TempDir()), t.TempDir()
	kept, keptDigest := addText(t, s, "kept")
	other, otherDigest := addText(t, s, "another brief's")
	must(t, s.Hold("20270104-brief", kept), s.Hold("20270104-other", other))
	if out, err := exec.Command("skopeo", "--insecure-policy", "copy", "oci:"+s.dir+":20270104-brief", "dir:"+copied).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if data, err := os.ReadFile(filepath.Join(copied, keptDigest.Hex())); string(data) != "kept" || exists(filepath.Join(copied, otherDigest.Hex())) {
		t.Errorf("%q, %v; copied: %q", data, err, list(copied))
	}
}
