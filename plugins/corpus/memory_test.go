package corpus_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func record(id, question, quote string, private bool) string {
	return fmt.Sprintf(`{
  "format": 1, "id": %q, "question": %q, "private": %t,
  "sentences": [{"text": "Glaciers shrank.", "citations": [1]}],
  "evidence": [
    {"n": 1, "source": "web", "title": "Survey", "uri": "https://example.org/ice", "page": 3, "digest": "sha256:ab", "quote": %q, "year": 2020},
    {"n": 2, "title": "A picture", "media": "sha256:cd", "quote": ""}]}`, id, question, private, quote)
}

func TestMemoryCitesTheOriginalEvidence(t *testing.T) {
	p := open(t, files{
		"b1/report.json":           record("b1", "What happened in Valais?", "The tongue lost 40 m.", false),
		"b1/report.md":             "prose",
		"b1/annexure-1.md":         "prose",
		".settling-b2/report.json": record("b2", "q", "prose", true),
		"b3/report.json":           record("b3", "Again?", "The tongue lost 40 m.", false),
	})
	if got := p.status(); !got.Public || !strings.Contains(got.Holds, "2 past briefs") {
		t.Errorf("status = %+v", got)
	}
	p.finds("prose")
	p.finds("tongue", "Survey")
	p.finds("glacier", "Survey")
	got := p.search("valais")[0]
	if got.Text != "The tongue lost 40 m." || got.URI != "https://example.org/ice" || got.Page != 3 ||
		got.Digest != "sha256:ab" || got.Via != "b1" || !got.Public || got.Year != 2020 {
		t.Errorf("passage = %+v", got)
	}

	p.age()
	p.status()
	p.write(files{"b1/exchange-1.json": record("b1", "And my diary?", "I saw it melt.", true)})
	if p.status().Public || p.search("diary")[0].Public {
		t.Error("a private follow-up counts as public")
	}
}

func TestDamagedBriefsAreNamed(t *testing.T) {
	p := open(t, files{
		"cut/report.json":   record("cut", "q", "x", false)[:40],
		"cut/report.md":     "prose",
		"zero/report.json":  "",
		"newer/report.json": `{"format": 2, "id": 7}`,
		"tests/report.json": `{"passed": 12}`,
		"tests/notes.md":    "prose",
	})
	contains(t, p.status().Notes, "skipped cut: its record is damaged", "skipped zero", "skipped newer: its record has format 2")
	p.finds("prose", "notes")
}

func TestDeletedBriefLeavesTheDisk(t *testing.T) {
	p := open(t, files{
		"b1/report.json": record("b1", "q", "xqzcanaryjvk", true),
		"b2/report.json": record("b2", "q", "kwyotherzpf", true),
	})
	stored := func(word string) (found bool) {
		must(t, filepath.WalkDir(p.StateDir, func(name string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(name)
			found = found || strings.Contains(string(data), word)
			return err
		}))
		return found
	}
	p.status()
	for _, brief := range [][2]string{{"b1", "xqzcanaryjvk"}, {"b2", "kwyotherzpf"}} {
		if !stored(brief[1]) {
			t.Fatalf("%s is not in the index", brief[0])
		}
		must(t, os.RemoveAll(filepath.Join(p.dir, brief[0])))
		p.another().MustCall("refresh", "{}")
		if stored(brief[1]) {
			t.Errorf("%s is still on disk", brief[0])
		}
	}
}
