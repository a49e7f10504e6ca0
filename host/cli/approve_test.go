package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func newUser(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "AppData", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
}

func TestARunningHostRunsNoScriptThatArrivesLater(t *testing.T) {
	newUser(t)
	a := &app{project: t.TempDir(), stderr: io.Discard, reranker: scripted.Reranker{}}
	h, err := a.open(t.Context(), host.Options{NoModels: true, Corpus: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close(t.Context())
	if err := os.WriteFile(filepath.Join(a.project, "harness.md"), []byte("Pulled."), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, _, err := h.Search(t.Context(), protocol.Ask{Question: "bridge"}, 1); err == nil || !strings.Contains(err.Error(), `"harness.md" has changed`) {
		t.Errorf("got %v", err)
	}
}

func TestOurOwnRepositoryNeedsNoApproval(t *testing.T) {
	newUser(t)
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
