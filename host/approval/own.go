package approval

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// OwnFile marks a project that this user made. The claim is tied to the file's date, so a copy or a clone has none.
const OwnFile = ".harness.own"

const ownText = "This project is your own, so fieldnote does not ask about your edits. Delete this file to be asked about every change.\n"

// Claim makes a project the user's own. It approves nothing that is there already.
func Claim(project string) error {
	if approved(project, claim(project)) {
		return nil
	}
	if err := durable.WriteFile(filepath.Join(project, OwnFile), []byte(ownText), 0o600); err != nil {
		return err
	}
	return Approve(project, claim(project))
}

func claim(project string) Item { return Item{"own", OwnFile, changed(project, OwnFile)} }

// A Checkout is a project's work tree between two moves by git, such as a pull or a change of branch.
// Where the project is the user's own, they made whatever changes within one.
type Checkout struct {
	project string
	item    Item
	own     bool
}

// Current returns the project's checkout. Call it after listing the project's items, so that it is no older than they are.
func Current(project string) Checkout {
	moves, known := lastMoves(project)
	own := claim(project)
	return Checkout{project, Item{"checkout", own.Value, moves}, known && approved(project, own)}
}

// Accept records that everything which came with the checkout is approved.
func (c Checkout) Accept() error {
	if !c.own || approved(c.project, c.item) {
		return nil
	}
	return Approve(c.project, c.item)
}

// ApproveEdits approves the items that the user has written since the checkout was accepted.
// Keys, packages and weights are never written in an editor, so they are left to be asked about.
func (c Checkout) ApproveEdits(items []Item) error {
	if !c.own || !approved(c.project, c.item) {
		return nil
	}
	edits, err := Pending(c.project, slices.DeleteFunc(slices.Clone(items), func(item Item) bool {
		return item.Kind != "prompt" && item.Kind != "script" && item.Kind != "setting"
	}))
	if err != nil {
		return err
	}
	return Approve(c.project, edits...)
}

// lastMoves changes whenever git brings content into the work tree. It does not run git, which a repository's
// own configuration can turn into any program.
func lastMoves(dir string) (moves string, known bool) {
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	git := filepath.Join(dir, ".git")
	if info, err := os.Stat(git); err == nil && info.IsDir() {
		// A change of branch writes HEAD, and a pull, merge, rebase or reset ORIG_HEAD. A commit writes neither.
		// The first pull into an empty repository only begins the log.
		return fmt.Sprint([]any{changed(git, "HEAD"), changed(git, "ORIG_HEAD"), changed(git, "reftable"), changed(git, "logs/HEAD") != ""}), true
	}
	for _, other := range []string{".git", ".hg", ".svn", ".jj"} { // here .git is a file: a linked work tree or a submodule
		if changed(dir, other) != "" {
			return "", false
		}
	}
	if parent := filepath.Dir(dir); parent != dir {
		return lastMoves(parent)
	}
	return "", true
}

// changed is a file's date, or nothing if it is missing.
func changed(dir, name string) string {
	info, err := os.Lstat(filepath.Join(dir, name))
	if err != nil {
		return ""
	}
	return info.ModTime().UTC().Format(time.RFC3339Nano)
}

func approved(project string, item Item) bool {
	pending, err := Pending(project, []Item{item})
	return err == nil && len(pending) == 0
}
