package corpus_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/plugins/corpus"
	"github.com/fieldnote-go/fieldnote/sdk"
	"github.com/fieldnote-go/fieldnote/sdk/sdktest"
)

type files map[string]string

// A project is a folder and a host whose corpus it is.
type project struct {
	*sdktest.Host
	t   *testing.T
	dir string
}

func open(t *testing.T, content files) project {
	p := project{sdktest.New(t, corpus.New()), t, filepath.Join(t.TempDir(), "my notes")}
	p.Config["corpusPath"] = p.dir
	must(t, os.Mkdir(p.dir, 0o700))
	p.write(content)
	return p
}

// another returns a second process on the same folder and state.
func (p project) another() project {
	q := project{sdktest.New(p.t, corpus.New()), p.t, p.dir}
	q.Config, q.StateDir, q.Services = p.Config, p.StateDir, p.Services
	return q
}

func (p project) write(content files) {
	for name, text := range content {
		name = filepath.Join(p.dir, name)
		must(p.t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(p.t, os.WriteFile(name, []byte(text), 0o600))
	}
}

// age makes everything old enough for its time to be trusted.
func (p project) age() {
	then := time.Now().Add(-time.Hour)
	must(p.t, filepath.WalkDir(p.dir, func(name string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(name, then, then))
	}))
}

func (p project) status() sdk.Status {
	p.t.Helper()
	status, err := p.Status()
	must(p.t, err)
	return status
}

func (p project) search(query string) []sdk.Passage {
	p.t.Helper()
	return p.MustCall("search", map[string]any{"query": query, "limit": 200}).Passages
}

// finds checks the titles that a query finds, in any order.
func (p project) finds(query string, want ...string) {
	p.t.Helper()
	var titles []string
	for _, found := range p.search(query) {
		titles = append(titles, found.Title)
	}
	if slices.Sort(titles); !slices.Equal(titles, want) {
		p.t.Errorf("%q finds %q, want %q", query, titles, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, got any, want ...string) {
	t.Helper()
	for _, w := range want {
		if !strings.Contains(fmt.Sprint(got), w) {
			t.Errorf("got %v, want it to hold %q", got, w)
		}
	}
}

func TestPassageSaysWhereItCameFrom(t *testing.T) {
	const text = "---\ntitle: Alpine plants\n---\n# Plants\n\n## Edelweiss\n\nIt flowers in July.\n"
	p := open(t, files{"a #1.md": text, "b.txt": "Gentians are blue.", "c.go": "package flowers"})
	if got := p.status(); got.Holds != "1 Markdown file, 1 text file in the folder my notes" || got.Public || got.Notes != nil {
		t.Errorf("status = %+v", got)
	}
	got := p.search("When does edelweiss flower?")[0]
	if got.Text != "It flowers in July." || !strings.HasPrefix(text[got.Offset:], got.Text) ||
		got.Title != "Alpine plants" || got.Section != "Edelweiss" || len(got.Digest) != 71 ||
		!strings.HasSuffix(got.URI, "/my%20notes/a%20%231.md") || !strings.HasPrefix(got.URI, "file:///") {
		t.Errorf("passage = %+v", got)
	}
	for _, name := range []string{got.URI, "a #1.md", filepath.Join(p.dir, "a #1.md")} {
		contains(t, p.MustCall("read_file", map[string]any{"path": name}).Passages, got.Text)
	}
	p.finds("gentian", "b")
	p.finds(`-gentian +title:"x (AND /[/ *`, "b")
}

func TestNextBriefSeesChanges(t *testing.T) {
	p := open(t, files{"a.md": "otter\n# More\nheron", "b.md": "badger"})
	p.finds("otter heron badger", "More", "More", "b")
	p.write(files{"a.md": "stoat", "c.md": "vole"})
	must(t, os.Remove(filepath.Join(p.dir, "b.md")))
	p.status()
	p.finds("otter heron badger")
	p.finds("stoat vole", "a", "c")
	for _, word := range []string{"mouse", "shrew", "skunk"} { // one size, and maybe one clock tick
		p.write(files{"a.md": word})
		p.status()
		p.finds(word, "a")
	}
}

func TestDocumentsAreExtractedOnce(t *testing.T) {
	p := open(t, files{"good.pdf": "x", "locked.PDF": "y", "binary.md": "\x00\x01\x02"})
	var mu sync.Mutex
	calls := map[string]int{}
	p.Services.Extract = func(_ context.Context, f sdk.File) (sdk.Document, error) {
		mu.Lock()
		defer mu.Unlock()
		if calls[f.Name]++; f.Name != "good.pdf" {
			return sdk.Document{}, sdk.ErrPassword
		}
		pages := []sdk.Page{{Number: 1, Text: "# Ice\n## Flow\nIt creeps."}, {Number: 2, Text: "It also slides."}}
		return sdk.Document{Pages: pages, Notes: []string{"page 3 is a scan"}}, nil
	}
	p.age()
	for _, host := range []project{p, p, p.another()} {
		contains(t, host.status().Notes, "skipped locked.PDF: it is encrypted", "skipped binary.md", "good.pdf: page 3 is a scan")
	}
	if calls["good.pdf"] != 1 || calls["locked.PDF"] != 2 {
		t.Errorf("calls = %v, want one, and one for each process", calls)
	}
	got := p.MustCall("read_file", `{"path":"good.pdf","page":2}`).Passages
	if len(got) != 1 || got[0].Page != 2 || got[0].Section != "Flow" || got[0].Title != "Ice" {
		t.Errorf("page 2 = %+v", got)
	}
}

func TestMissingOrEmptyFolder(t *testing.T) {
	p := open(t, files{"blank.md": "\n", "photo.png": "x"})
	_, err := p.Status()
	contains(t, err, p.dir, "nothing to search", "add Markdown")
	must(t, os.RemoveAll(p.dir))
	_, err = p.Call("search", `{"query":"x"}`)
	contains(t, err, p.dir, "does not exist", "--corpus")
}

func TestIgnoredFilesStayOut(t *testing.T) {
	content := files{
		".gitignore":     "\ufeff# comment\r\n*.txt\r\n!keep.txt\r\n/top.md\r\nbuild/ \r\nout/**\r\n!out/kept.md\r\n{a,b}.md\r\n",
		"sub/.gitignore": "local.md\n!sub.txt\n",
	}
	for name := range strings.FieldsSeq(`a.md drop.txt keep.txt top.md local.md sub/top.md sub/local.md sub/sub.txt
		sub/build/deep.md out/lost.md out/kept.md .hidden/secret.md`) {
		content[name] = "word"
	}
	p := open(t, content)
	p.finds("word", "a", "keep", "kept", "local", "sub", "top")
	if _, err := p.Call("read_file", `{"path":"drop.txt"}`); err == nil {
		t.Error("an ignored file was read")
	}
}

func TestLinksDoNotLeadOut(t *testing.T) {
	p := open(t, files{"a.md": "inside", "../outside/secret.md": "canary"})
	for name, target := range (files{"file.md": "../outside/secret.md", "folder": "../outside", "loop": "."}) {
		if err := os.Symlink(target, filepath.Join(p.dir, name)); err != nil {
			t.Skip(err)
		}
	}
	contains(t, p.status().Notes, "skipped file.md", "skipped folder")
	p.finds("canary inside", "a")
	for _, name := range []string{"file.md", "folder/secret.md", "../outside/secret.md", filepath.Join(p.dir, "../outside/secret.md")} {
		if got, err := p.Call("read_file", map[string]any{"path": name}); err == nil {
			t.Errorf("read %s: %+v", name, got)
		}
	}
}

func TestGrepAndLimits(t *testing.T) {
	p := open(t, files{"a.md": "It costs $5.00\u00a0(at\nmost).", "long.md": strings.Repeat("## Part\nsame words\n", 250)})
	contains(t, p.MustCall("grep", `{"pattern":"$5.00 (AT most)"}`).Passages, "It costs")
	contains(t, p.MustCall("grep", `{"pattern":"\\d\\.\\d+","regexp":true}`).Passages, "It costs")
	if got := p.MustCall("grep", `{"pattern":"same"}`); len(got.Passages) != 24 || got.Text == "" {
		t.Errorf("grep gave %d passages and %q", len(got.Passages), got.Text)
	}
	contains(t, p.MustCall("read_file", `{"path":"long.md"}`).Text, "resume 200")
	if got := p.MustCall("read_file", `{"path":"long.md","resume":200}`); len(got.Passages) != 50 {
		t.Errorf("the rest has %d passages", len(got.Passages))
	}
}

func TestTwoHostsShareOneIndex(t *testing.T) {
	first := open(t, files{"a.md": "shared"})
	var wg sync.WaitGroup
	for n, p := range []project{first, first.another()} {
		wg.Go(func() {
			for i := range 15 {
				word := fmt.Sprintf("w%dx%d", n, i)
				p.write(files{word + ".md": word})
				if _, err := p.Status(); err != nil {
					t.Error(err)
				}
				p.finds(word+" shared", "a", word)
			}
		})
	}
	wg.Wait()
}

func TestDamagedIndexIsRebuilt(t *testing.T) {
	for _, pattern := range []string{"root.bolt", "*.zap"} {
		for _, size := range []int64{0, 100} {
			p := open(t, files{"a.md": "otter"})
			p.age()
			p.status()
			names, _ := filepath.Glob(filepath.Join(p.StateDir, "*", pattern))
			must(t, os.Truncate(names[0], size))
			p.another().finds("otter", "a")
		}
	}
}

func TestStoppedIndexingLosesNothing(t *testing.T) {
	p := open(t, files{"a.md": "otter", "b.txt": "otter" + strings.Repeat(" ", 3<<20), "c.pdf": "otter", "d.md": "otter"})
	p.age()
	ctx, stop := context.WithCancel(t.Context())
	extract := p.Services.Extract
	p.Services.Extract = func(context.Context, sdk.File) (sdk.Document, error) {
		stop()
		return sdk.Document{}, ctx.Err()
	}
	if _, err := p.CallContext(ctx, "refresh", "{}"); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	p.Services.Extract = extract
	p.finds("otter", "a", "b", "c", "d")
}

func TestAStrayNULIsReadPast(t *testing.T) {
	p := open(t, files{
		"short.txt": "ot\x00ter", "title.md": "# Herons\x00\n\nThey wade.\n", "western.txt": "The caf\xe9 by the weir has a vole.\x00",
		"wide.txt": "s\x00t\x00o\x00a\x00t\x00",
	})
	if notes := p.status().Notes; len(notes) != 1 || !strings.HasPrefix(notes[0], "skipped wide.txt: it is not text") {
		t.Errorf("notes = %q", notes)
	}
	p.finds("otter wade café", "Herons", "short", "western")
}
