//go:build real

package provision

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDebiansBuildBringsVulkanForAGPU(t *testing.T) {
	fill, dir := debian(platform{nvidia: true}), filepath.Join(t.TempDir(), "runtime")
	if fill == nil {
		t.Skip("this is not Debian")
	}
	if err := fill.into(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"libllama.so", "libggml-vulkan.so", "libvulkan.so.1"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Error(err)
		}
		// The runtime's own loader fails on a library that needs something missing.
		if _, err := run(t.Context(), dir, loaderIn(dir), "--library-path", dir, "--list", "./"+name); err != nil {
			t.Error(err)
		}
	}
}
