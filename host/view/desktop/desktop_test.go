//go:build desktop && linux

package desktop

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/host/view/viewtest"
)

func TestMain(m *testing.M) { viewtest.Main(m) }

func TestTheWindowAsksAndSavesThroughItsOwnDialog(t *testing.T) {
	// GTK ends its process when the screen goes, so the test runs again in a process that ends first.
	if os.Getenv("INSIDE_XVFB") == "" {
		inside := exec.Command("xvfb-run", "-a", "-s", "-screen 0 1280x860x24", os.Args[0], "-test.run", t.Name())
		inside.Env = append(os.Environ(), "INSIDE_XVFB=1", "NO_AT_BRIDGE=1", "GDK_BACKEND=x11")
		if out, err := inside.CombinedOutput(); err != nil {
			t.Fatalf("%v:\n%s", err, out)
		}
		return
	}
	h := viewtest.Open(t)
	ctx, quit := context.WithCancel(t.Context())
	defer quit()
	closed := make(chan error)
	go func() {
		runtime.LockOSThread() // GTK needs one thread, but on Linux not the first
		closed <- Run(ctx, h.Host, false)
	}()

	xdotool := func(args ...string) bool { return exec.Command("xdotool", args...).Run() == nil }
	focus := func(title string) bool {
		return xdotool("search", "--onlyvisible", "--name", title, "windowfocus")
	}
	// Nothing outside the window tells when it is ready for keys, so each step is tried until it has its effect.
	retry := func(what string, try func() bool) {
		t.Helper()
		for deadline := time.Now().Add(viewtest.Patience); !try(); time.Sleep(500 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("could not %s", what)
			}
		}
	}
	retry("ask", func() bool {
		if h.Hub().Snapshot().Run != nil {
			return true
		}
		_ = focus("^fieldnote$") && xdotool("type", " "+viewtest.Question) && xdotool("key", "Return")
		return false
	})
	retry("open the save dialog", func() bool {
		if focus("Export the brief") {
			return true
		}
		xdotool("key", "--delay", "100", "Escape", "e", "Tab", "Return")
		time.Sleep(time.Second)
		return false
	})
	path := filepath.Join(t.TempDir(), "brief.md")
	xdotool("key", "ctrl+a", "type", path)
	xdotool("key", "Return")
	retry("save", func() bool {
		saved, _ := os.ReadFile(path)
		return strings.Contains(string(saved), "Sources")
	})
	if quit(); <-closed != nil {
		t.Error("the window should close with its context")
	}
}
