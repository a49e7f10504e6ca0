package library

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// reads counts the briefs that a catalogue has to read to be up to date.
func reads[T any](t *testing.T, l *Library, c catalogue[T]) int {
	read, describe := make(chan bool, 100), c.describe
	c.describe = func(b Brief) T { read <- true; return describe(b) }
	_, err := c.cards(l)
	must(t, err)
	return len(read)
}

func TestTheFirstListAndSearchReadNoSettledBrief(t *testing.T) {
	l := fresh(t)
	id := settle(t, l, "lamps", "").ID
	settle(t, l, "tides", "")
	settle(t, l, "and then", id)
	equal(t, []int{reads(t, l, summaries), reads(t, l, wordings)}, []int{0, 0})

	must(t, os.CopyFS(filepath.Join(l.dir, "copy"), os.DirFS(filepath.Join(l.dir, id))))
	equal(t, []int{reads(t, l, summaries), reads(t, l, summaries)}, []int{1, 0})
}

func TestDeletingReachesOldAndHalfWrittenCatalogues(t *testing.T) {
	l := fresh(t)
	id := settle(t, l, "canary", "").ID
	settle(t, l, "and then", id)
	for _, name := range []string{"wordings-1-1.gob", "wordings-0-1.cards", ".tmp-123"} {
		must(t, os.WriteFile(filepath.Join(l.state, name), []byte("canary"), 0o600))
	}
	must(t, l.Delete(id))
	for path, text := range files(t, l.settings.Dir()) {
		if strings.Contains(text, "canary") {
			t.Errorf("it is still in %s", path)
		}
	}
}

func TestSettlingDoesNotWriteThroughALinkInACataloguesPlace(t *testing.T) {
	l := fresh(t)
	mine := filepath.Join(l.settings.Dir(), "mine")
	must(t, os.WriteFile(mine, []byte("mine"), 0o644), os.MkdirAll(l.state, 0o700))
	if err := os.Symlink("../mine", summaries.path(l)); err != nil {
		t.Skip(err)
	}
	settle(t, l, "lamps", "")
	equal(t, files(t, l.settings.Dir())["mine"], "mine")
	equal(t, questions(t, l), []string{"lamps"})
}
