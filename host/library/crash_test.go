package library

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A change is done to a library that holds one brief, old, with its trunk saved.
var changes = map[string]func(l *Library, old string) error{
	"settle":    func(l *Library, _ string) error { return runThrough(l, "") },
	"follow-up": runThrough,
	"delete":    (*Library).Delete,
}

func runThrough(l *Library, follow string) error {
	run, err := l.Begin(protocol.Ask{Question: "new", Follow: follow})
	if err != nil {
		return err
	}
	defer run.Release()
	if err := run.Append("a finished line"); err != nil {
		return err
	}
	_, err = run.Settle(record("new"))
	return err
}

// breakAt calls f in place of the nth file operation.
func breakAt(l *Library, n int, f func() error) {
	l.disk.before = func(string, string) error {
		if n--; n == 0 {
			return f()
		}
		return nil
	}
}

// TestMain turns the process into a host that is killed in the middle of a change.
func TestMain(m *testing.M) {
	var change, old string
	var n int
	if _, err := fmt.Sscan(os.Getenv("KILL_DURING"), &change, &old, &n); err != nil {
		os.Exit(m.Run())
	}
	l := open(new(testing.T), ".")
	breakAt(l, n, func() error {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	})
	if err := changes[change](l, old); err != nil {
		fmt.Println(err)
	}
}

func TestPromise23ABriefIsWholeOrAbsent(t *testing.T) {
	ways := map[string]func(t *testing.T, l *Library, change, old string, n int) (broke bool, err error){
		"fail": func(_ *testing.T, l *Library, change, old string, n int) (broke bool, err error) {
			breakAt(l, n, func() error { broke = true; return errors.New("disk full") })
			err = changes[change](l, old)
			return broke, err
		},
		"kill": func(t *testing.T, l *Library, change, old string, n int) (bool, error) {
			self, err := os.Executable()
			must(t, err)
			host := exec.Command(self)
			host.Dir, host.Env = l.settings.Dir(), append(os.Environ(), fmt.Sprint("KILL_DURING=", change, " ", old, " ", n), "GORACE=atexit_sleep_ms=0")
			out, err := host.CombinedOutput()
			equal(t, string(out), "")
			return err != nil, err
		},
	}
	for way, attempt := range ways {
		for change := range changes {
			t.Run(way+" "+change, func(t *testing.T) {
				n := 0
				for broke := true; broke; {
					n++
					l := fresh(t)
					old := settle(t, l, "old", "").ID
					saveTrunk(t, l, old, "old trunk")
					equal(t, questions(t, l), []string{"old"})
					before := files(t, filepath.Join(l.dir, old))
					var err error
					broke, err = attempt(t, l, change, old, n)
					reopened := open(t, l.settings.Dir())
					done := wholeOrAbsent(t, reopened, change, old, before)
					if err == nil && !done || way == "fail" && change != "delete" && err != nil && done {
						t.Errorf("the change returned %v, but done is %t", err, done)
					}
					finish(t, reopened, change, old, done)
					if t.Failed() {
						t.Fatalf("at operation %d", n)
					}
				}
				if n < 5 {
					t.Errorf("only %d operations were seen", n-1)
				}
			})
		}
	}
}

// wholeOrAbsent reports whether the change was made, and fails if it was made in part.
func wholeOrAbsent(t *testing.T, l *Library, change, old string, before map[string]string) (done bool) {
	listing, err := l.List()
	must(t, err)
	equal(t, listing.Damaged, []Damage{})
	for _, s := range listing.Briefs {
		now := files(t, filepath.Join(l.dir, s.ID))
		want := slices.Collect(maps.Keys(before))
		if s.FollowUps > 0 {
			want = append(want, "exchange-1.json", "exchange-1.md")
		}
		for _, name := range want {
			if !strings.Contains(now[name], "It was lit in 1874.") || s.ID == old && before[name] != "" && now[name] != before[name] {
				t.Errorf("%s of %q holds %q", name, s.Question, now[name])
			}
		}
		done = done || s.ID != old || s.FollowUps > 0
	}
	if change != "delete" && !slices.Contains(questions(t, l), "old") {
		t.Error("the old brief is lost")
	}
	return done || len(listing.Briefs) == 0
}

// finish does what a user would next, and expects the change to have been made exactly once, with no litter.
func finish(t *testing.T, l *Library, change, old string, done bool) {
	interrupted, err := l.Interrupted()
	must(t, err)
	switch {
	case done:
		equal(t, len(interrupted), 0)
	case len(interrupted) == 0:
		must(t, changes[change](l, old))
	default:
		run, err := l.Resume("")
		must(t, err)
		_, err = run.Settle(record("new"))
		must(t, err)
	}
	var swept []string
	for _, failure := range []error{errors.New("busy"), nil, nil} {
		_ = l.Sweep(func(d Deletion) error { swept = append(swept, d.ID); return failure })
	}
	equal(t, swept, map[string][]string{"delete": {old, old}}[change])
	equal(t, len(files(t, l.dir)), map[string]int{"settle": 6, "follow-up": 5, "delete": 0}[change])
	equal(t, len(l.runNames()), 0)
	if _, ok := l.Trunk(old, "key"); ok == (change == "delete") {
		t.Errorf("the trunk is there: %t", ok)
	}
}

// A kill does not model a power cut, which loses whatever was not synced.
func TestPromise23EverythingIsSyncedBeforeItCounts(t *testing.T) {
	l := fresh(t)
	old := settle(t, l, "old", "").ID
	for _, follow := range []string{"", old} {
		unsynced, written, renames := map[string]bool{}, "", 0
		l.disk.before = func(op, path string) error {
			counts := op == "rename" || op == "remove" && strings.HasPrefix(path, l.runFolder(""))
			if counts && len(unsynced) > 0 {
				t.Errorf("%s %s comes before the sync of %v", op, path, unsynced)
			}
			switch op {
			case "open":
				unsynced[filepath.Dir(path)] = true
				if exists(path) {
					delete(unsynced, filepath.Dir(path))
				}
			case "rename":
				unsynced[filepath.Dir(path)], renames = true, renames+1
			case "write":
				unsynced[path], written = true, path
			case "sync", "syncdir":
				delete(unsynced, path)
			}
			return nil
		}
		must(t, runThrough(l, follow))
		if renames == 0 || filepath.Ext(written) != ".json" {
			t.Errorf("%d renames, and the last file written is %s", renames, written)
		}
	}
}

func TestPromise24DamageIsNamedAndContained(t *testing.T) {
	rewrite := func(change func(string) string) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			return errors.Join(err, os.WriteFile(path, []byte(change(string(data))), 0o644))
		}
	}
	for cause, harm := range map[string]func(string) error{
		"is damaged":                           rewrite(func(s string) string { return s[:len(s)/2] }),
		"is damaged (unexpected end":           rewrite(func(string) string { return "" }),
		"is damaged (invalid character '['":    rewrite(func(string) string { return `{"x":` + strings.Repeat("[", 8<<20) }),
		"is not the record":                    rewrite(func(string) string { return "{}" }),
		"has format 2, from a newer fieldnote": rewrite(func(string) string { return `{"created": 7, "format": 2}` }),
		"is missing":                           os.Remove,
	} {
		for _, file := range []string{"report.json", "exchange-1.json"} {
			l := fresh(t)
			id := settle(t, l, "hurt", "").ID
			settle(t, l, "one", id)
			settle(t, l, "two", id)
			settle(t, l, "whole", "")
			questions(t, l) // the catalogue must not hide what happens after it was written
			path := filepath.Join(l.dir, id, file)
			must(t, harm(path))

			listing, err := l.List()
			must(t, err)
			if len(listing.Damaged) != 1 || !strings.Contains(listing.Damaged[0].Error(), path+" "+cause) {
				t.Errorf("%s %s: the list names %v", file, cause, listing.Damaged)
			}
			b, err := l.Load(id)
			if _, named := errors.AsType[Damage](err); named != (file == "report.json") || !named && (len(b.FollowUps) != 1 || len(b.Damaged) != 1) {
				t.Errorf("%s %s: loaded %d follow-ups, with %v", file, cause, len(b.FollowUps), err)
			}
			equal(t, questions(t, l)[0], "whole")
			must(t, l.Delete(id))
			equal(t, questions(t, l), []string{"whole"})
		}
	}
}

func TestPromise24ADamagedCatalogueIsRebuilt(t *testing.T) {
	l := fresh(t)
	settle(t, l, "lamps", "")
	settle(t, l, "tides", "")
	questions(t, l)
	whole, err := os.ReadFile(summaries.path(l))
	must(t, err)
	for at := 0; at < len(whole); at += 7 {
		flipped := slices.Clone(whole)
		flipped[at] ^= 4
		for _, damaged := range [][]byte{whole[:at], flipped} {
			must(t, os.WriteFile(summaries.path(l), damaged, fs.ModePerm))
			equal(t, questions(t, l), []string{"tides", "lamps"})
		}
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(`{"format":1,"status":"settled","sentences":[{"text":"a","citations":[9],"check":"quoted"}],"evidence":[{"n":-1,"uri":"http://[x"}],"inquiries":[{}]}`)
	f.Fuzz(func(t *testing.T, data string) {
		if r, err := parseRecord([]byte(data)); err == nil {
			faults(r)
			inert(t, Report(r))
		}
	})
}
