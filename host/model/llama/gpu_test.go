//go:build real

package llama_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/provision"
)

// Vulkan's backend reads its limit once, so the test starts itself again with one that the weights fit and the cache does not.
func TestARoomThatDoesNotFitTheGPUMovesToTheCPU(t *testing.T) {
	const limit = "GGML_VK_FORCE_MAX_BUFFER_SIZE"
	if _, err := os.Stat(runtime.Dir + "/libggml-vulkan.so"); err != nil || len(runtime.GPUs) == 0 {
		t.Skip("this needs a Vulkan device")
	}
	var notes string
	m, limited := hybrid(t, provision.Options{Notify: func(line string) { notes += line }}), os.Getenv(limit) != ""
	if m.OnGPU() == limited || strings.Contains(notes, "does not fit") != limited {
		t.Fatalf("on the GPU: %t; the user was told %q", m.OnGPU(), notes)
	}
	if limited {
		must(told(t, m, nil, user("Well?")).Generate(t.Context(), model.Request{MaxTokens: 2}))
		return
	}
	t.Setenv(limit, "1500000")
	if out, err := exec.CommandContext(t.Context(), must(provision.Executable()), "-test.run", t.Name()).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
