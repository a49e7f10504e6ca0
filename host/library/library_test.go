package library

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func open(t testing.TB, project string) *Library {
	t.Helper()
	settings, err := config.Load(config.Options{Project: project})
	must(t, err)
	return Open(settings)
}

// fresh is an empty library whose user's folders are inside its project, so that files sees them too.
func fresh(t testing.TB) *Library {
	project := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "LocalAppData", "AppData"} {
		t.Setenv(name, filepath.Join(project, "home"))
	}
	return open(t, project)
}

func record(question string) protocol.Record {
	sentences := []protocol.Sentence{{Text: "The lamp was lit in 1874.", Citations: []int{1}, Check: protocol.Checked, Block: protocol.Paragraph}}
	return protocol.Record{
		Question: question, Shape: protocol.ShapeAsk, Depth: protocol.Quick, Status: protocol.Settled,
		Answer: protocol.Markdown(sentences), Sentences: sentences, Models: protocol.Models{LLM: "small"},
		Evidence:  []protocol.Evidence{{N: 1, Source: "corpus", Title: "Lamps", URI: "file:///notes/lamps.md", Quote: "It was lit in 1874."}},
		Inquiries: []protocol.Inquiry{{Line: question, Status: protocol.Settled, Findings: protocol.Markdown(sentences)}},
	}
}

func begin(t testing.TB, l *Library, question, follow string) *Run {
	t.Helper()
	run, err := l.Begin(protocol.Ask{Question: question, Follow: follow})
	must(t, err)
	t.Cleanup(run.Release)
	return run
}

func settle(t testing.TB, l *Library, question, follow string) protocol.Record {
	t.Helper()
	r, err := begin(t, l, question, follow).Settle(record(question))
	must(t, err)
	return r
}

// files returns the content of each file under dir, by its relative path.
func files(t testing.TB, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			data, err := os.ReadFile(filepath.Join(dir, path))
			must(t, err)
			found[path] = string(data)
		}
		return nil
	})
	return found
}

func questions(t testing.TB, l *Library) (list []string) {
	t.Helper()
	listing, err := l.List()
	must(t, err)
	for _, s := range listing.Briefs {
		list = append(list, s.Question)
	}
	return list
}

func TestABriefComesBackWithItsFollowUps(t *testing.T) {
	l := fresh(t)
	wasEmpty := l.Empty()
	first := settle(t, l, "first", "")
	equal(t, []any{wasEmpty, l.Empty(), questions(t, l)}, []any{true, false, []string{"first"}})
	want := []protocol.Record{first, settle(t, l, "and then", first.ID), settle(t, l, "and last", first.ID)}
	settle(t, l, "second", "")
	b, err := l.Load(first.ID)
	must(t, err)
	equal(t, b.Records(), want)
	equal(t, want[2].Exchange, 2)
	stored := files(t, filepath.Join(l.dir, first.ID))
	for _, name := range strings.Fields("report.json report.md annexure-1.md exchange-1.json exchange-1.md exchange-2.json exchange-2.md") {
		if !strings.Contains(stored[name], "It was lit in 1874.") || strings.Contains(stored[name], "null") {
			t.Errorf("%s holds %q", name, stored[name])
		}
	}
	equal(t, len(stored), 7)
	equal(t, questions(t, l), []string{"second", "first"})
}

func TestADiscardedRunLeavesNothing(t *testing.T) {
	l := fresh(t)
	run := begin(t, l, "q", "")
	must(t, run.Append("a line"), run.Discard())
	equal(t, files(t, l.settings.Dir()), map[string]string{".fieldnote/lock": "", ".fieldnote/.gitignore": "*\n"})
	if _, err := run.Settle(record("q")); err == nil {
		t.Error("a discarded run settled")
	}
}

func TestTwoHostsNeverTakeTheSameIDOrExchange(t *testing.T) {
	l := fresh(t)
	id := settle(t, l, "first", "").ID
	var hosts sync.WaitGroup
	for i := range 8 {
		other := open(t, l.settings.Dir())
		brief, followUp := begin(t, other, "", ""), begin(t, other, "", id)
		for _, run := range []*Run{brief, followUp} {
			hosts.Go(func() {
				_, err := run.Settle(record(fmt.Sprint(i)))
				_, listErr := other.List()
				if err := errors.Join(err, listErr); err != nil {
					t.Error(err)
				}
			})
		}
	}
	hosts.Wait()
	b, err := l.Load(id)
	must(t, err)
	equal(t, []int{len(questions(t, l)), len(b.FollowUps), len(b.Damaged)}, []int{9, 8, 0})
}

func TestAJournalOutlivesItsHostButNotItsBrief(t *testing.T) {
	l := fresh(t)
	other := open(t, l.settings.Dir())
	interrupted := func() []Begun {
		list, err := other.Interrupted()
		must(t, err)
		return list
	}
	run := begin(t, l, "q", "")
	must(t, run.Append(1), run.Append("two\nlines"))
	equal(t, len(interrupted()), 0)
	if _, err := other.Resume(run.ID); !errors.Is(err, ErrRunning) || !errors.Is(other.Delete(run.ID), ErrRunning) {
		t.Errorf("another host took a live run: %v", err)
	}
	must(t, l.disk.append(l.journal(run.name), []byte(`{"torn":`)))
	run.Release()
	equal(t, interrupted(), []Begun{run.Begun})

	resumed, err := other.Resume(run.ID[len(run.ID)-6:])
	must(t, err, resumed.Append(3))
	entries, err := resumed.Entries()
	must(t, err)
	equal(t, entries, []json.RawMessage{[]byte(`1`), []byte(`"two\nlines"`), []byte(`3`)})
	r, err := resumed.Settle(record("q"))
	must(t, err)
	equal(t, []any{r.ID, len(interrupted()), len(l.runNames())}, []any{run.ID, 0, 0})
}

func saveTrunk(t testing.TB, l *Library, id, content string) {
	t.Helper()
	must(t, l.SaveTrunk(id, "key", func(path string) error { return os.WriteFile(path, []byte(content), 0o600) }))
}

func TestTheLeastRecentlyUsedTrunkGoesFirst(t *testing.T) {
	l := fresh(t)
	must(t, l.settings.Save("library.trunkCacheMB", "1"))
	ids := []string{settle(t, l, "a", "").ID, settle(t, l, "b", "").ID, settle(t, l, "c", "").ID}
	has := func(id, key string) bool {
		_, ok := l.Trunk(id, key)
		return ok
	}
	for i, id := range ids[:2] {
		saveTrunk(t, l, id, strings.Repeat("x", 400<<10))
		path, _ := l.Trunk(id, "key")
		must(t, os.Chtimes(path, time.Time{}, time.Unix(int64(1000+i), 0)))
	}
	equal(t, []bool{has(ids[0], "key"), has(ids[0], "another model")}, []bool{true, false})
	saveTrunk(t, l, ids[2], strings.Repeat("x", 400<<10))
	equal(t, []bool{has(ids[0], "key"), has(ids[1], "key"), has(ids[2], "key")}, []bool{true, false, true})
}

func TestPromise6IDsNeverBecomePaths(t *testing.T) {
	l := fresh(t)
	id := settle(t, l, "q", "").ID
	must(t, os.CopyFS(filepath.Join(l.settings.Dir(), "outside"), os.DirFS(filepath.Join(l.dir, id))), os.Mkdir(filepath.Join(l.dir, "photos"), 0o755))
	before := files(t, l.settings.Dir())
	for _, bad := range []string{"../outside", `..\outside`, filepath.Join(l.settings.Dir(), "outside"), ".", id + "/", "photos"} {
		_, load := l.Load(bad)
		_, follow := l.Begin(protocol.Ask{Follow: bad})
		_, resume := l.Resume(bad)
		for _, err := range []error{load, follow, resume, l.Delete(bad)} {
			if !errors.Is(err, ErrNotFound) {
				t.Errorf("%q: %v", bad, err)
			}
		}
	}
	equal(t, files(t, l.settings.Dir()), before)
}

func TestNothingOfTheUsersIsClearedAway(t *testing.T) {
	l := fresh(t)
	id := settle(t, l, "q", "").ID
	mine := filepath.Join(l.dir, id, "my.notes")
	must(t, os.Mkdir(mine, 0o755))
	if err := l.Delete(id); err == nil || !exists(mine) {
		t.Errorf("deleting a brief with the user's folder in it: %v", err)
	}
	must(t, os.Remove(l.runFolder("")))
	if err := os.Symlink(filepath.Dir(mine), l.runFolder("")); err != nil {
		t.Skip(err)
	}
	if _, err := l.Interrupted(); err == nil || !exists(mine) {
		t.Errorf("looking for journals behind a link: %v", err)
	}
}
