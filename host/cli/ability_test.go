package cli

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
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

func TestOurOwnRepositoryNeedsNoApproval(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	// Only what is committed counts, since a user may have made this checkout their project.
	root, clone := filepath.Join("..", ".."), t.TempDir()
	if err := exec.Command("git", "-C", root, "checkout-index", "--all", "--prefix="+clone+"/").Run(); err != nil {
		t.Skip("this is not a git checkout:", err)
	}
	var said strings.Builder
	a := &app{project: clone, stderr: &said}
	settings, err := a.allSettings()
	if err == nil {
		err = a.approve(t.Context(), settings)
	}
	if err != nil {
		t.Errorf("%v\n%s", err, &said)
	}
}
