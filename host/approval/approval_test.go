package approval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestApprovalIsForOneProjectAndOneContent(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	project, elsewhere := t.TempDir(), t.TempDir()
	write := func(path, text string) {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal(err)
		}
	}
	pending := func(in string) (names string) {
		items, err := Files(project)
		if err == nil {
			items, err = Pending(in, items)
		}
		if err == nil {
			err = Approve(in, items...)
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, item := range items {
			names += item.Name + " "
		}
		return names
	}
	want := func(in, names string) {
		t.Helper()
		if got := pending(in); got != names {
			t.Errorf("pending: %q, want %q", got, names)
		}
	}
	for _, name := range []string{"prompts/write.md", ".harness/tools/a.md", "harness.md", "README.md"} {
		write(filepath.Join(project, name), "one")
	}
	const all = "prompts/write.md .harness/tools/a.md harness.md "
	want(project, all)
	want(project, "")
	want(elsewhere, all)
	write(filepath.Join(project, "harness.md"), "two")
	want(project, "harness.md ")

	write(filepath.Join(elsewhere, "hidden.md"), "one")
	if os.Symlink(elsewhere, filepath.Join(project, ".harness", "hooks")) == nil {
		want(project, ".harness/hooks/hidden.md ")
	}
}

func TestItemsAreInertOnATerminal(t *testing.T) {
	if got := (Item{"setting", "a\x1b[2J", "b\r\u202e"}).String(); strings.ContainsAny(got, "\x1b\r\u202e") {
		t.Errorf("got %q", got)
	}
}
