//go:build browser && unix

package terminal

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/host/view/viewtest"
)

func TestUnderTmuxWithoutColour(t *testing.T) {
	if os.Getenv("INSIDE_TMUX") != "" {
		if err := Run(t.Context(), viewtest.Open(t).Host, os.Stdin, os.Stdout); err != nil {
			t.Fatal(err)
		}
		return
	}
	socket := filepath.Join(t.TempDir(), "s")
	tmux := func(args ...string) string {
		t.Helper()
		out, err := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", socket}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("tmux %v: %v: %s", args, err, out)
		}
		return string(out)
	}
	sees := func(text string) {
		t.Helper()
		for deadline := time.Now().Add(viewtest.Patience); !strings.Contains(tmux("capture-pane", "-p"), text); time.Sleep(30 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the screen lacks %q:\n%s", text, tmux("capture-pane", "-p"))
			}
		}
	}
	tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", `INSIDE_TMUX=1 NO_COLOR=1 "$0" -test.run '^`+t.Name()+`$'; cat`, os.Args[0])
	defer tmux("kill-server")

	sees("What do you want to know?")
	tmux("send-keys", "Tab", "Enter", viewtest.Question, "Enter")
	sees("The outline is ready")
	tmux("send-keys", "a")
	sees("e export")
	tmux("send-keys", "j", "Enter")
	sees("│ Quoted word for word")
	if drawn := tmux("capture-pane", "-p", "-e"); strings.Contains(drawn, "38;") || !strings.Contains(drawn, "7m") {
		t.Errorf("without colour the focus should still show, in reverse:\n%q", drawn)
	}
	tmux("resize-window", "-x", "44", "-y", "30")
	sees("\n  " + strings.Repeat("─", 40) + "\n")
	tmux("send-keys", "?")
	sees("Search the library")
	tmux("send-keys", "q", "q")
	sees("PASS")
}
