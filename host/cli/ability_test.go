package cli

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestAbilityScripts(t *testing.T) { runAbilityScripts(t, "ability") }

// These scripts build abilities, so unlike the others they are given Go's caches.
func runAbilityScripts(t *testing.T, dir string) {
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "CGO_ENABLED").Output()
	var goEnv map[string]string
	if err != nil || json.Unmarshal(out, &goEnv) != nil {
		t.Fatalf("go env: %v", err)
	}
	// Building as this test was built reuses its compiled packages, and needs no network.
	goEnv["GOFLAGS"], goEnv["GOPROXY"] = "-trimpath=false -buildvcs=false", "off"
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", dir),
		Setup: func(env *testscript.Env) error {
			for name, value := range goEnv {
				env.Setenv(name, value)
			}
			for _, name := range []string{"HOME", "USERPROFILE", "AppData", "LocalAppData"} {
				env.Setenv(name, filepath.Join(env.WorkDir, ".home"))
			}
			env.Setenv("FIELDNOTE_DEFAULTS_SOURCES", "corpus")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}
