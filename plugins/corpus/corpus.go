// Package corpus is the ability that searches a folder of the reader's own files, or the library of past briefs.
package corpus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/internal/fileuri"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// Name is the ability's name.
const Name = "corpus"

// Config is abilities.corpus.
type Config struct {
	Path string `json:"corpusPath" describe:"the folder to search; the reports folder gives memory of past briefs" sdk:"folder,required"`
}

// How many passages a call returns.
const (
	usualLimit = 24
	mostLimit  = 200
)

// New returns the corpus ability.
func New() *sdk.Ability {
	c := &corpus{}
	return &sdk.Ability{
		Name:        Name,
		Version:     "1.0.0",
		Description: "Searches a folder of your own files",
		When:        "Questions about the reader's own notes, papers and past briefs.",
		Preamble:    "search finds passages by their words. grep finds an exact phrase. read_file reads a file that either has named.",
		Permissions: []sdk.Permission{sdk.MayExtract},
		Config:      Config{},
		MemoryMB:    2048,
		Status:      c.status,
		Tools: []sdk.Tool{
			sdk.NewTool("search", "Find passages in the reader's files.", c.search).As(sdk.Search),
			sdk.NewTool("read_file", "Read one of the reader's files.", c.readFile).As(sdk.Read),
			sdk.NewTool("grep", "Find the passages that hold an exact phrase.", c.grep),
			sdk.NewTool("refresh", "Bring the index up to date with the folder.", c.refresh).HostOnly(),
		},
	}
}

type corpus struct {
	folders sync.Map // of *folder, by its index's path
}

func (c *corpus) folder(ctx context.Context) (*folder, error) {
	path := sdk.Config[Config](ctx).Path
	if path == "" {
		return nil, errors.New("no folder is set; pass --corpus DIR or set abilities.corpus.corpusPath")
	}
	ix := store{filepath.Join(sdk.StateDir(ctx), keyOf(path))}
	f, _ := c.folders.LoadOrStore(ix.path, &folder{path: path, store: ix})
	return f.(*folder), nil
}

// status is where the index catches up with the folder: once a brief, not once a search.
func (c *corpus) status(ctx context.Context) (sdk.Status, error) {
	f, err := c.folder(ctx)
	if err != nil {
		return sdk.Status{}, err
	}
	return f.refresh(ctx)
}

func (c *corpus) refresh(ctx context.Context, _ struct{}) (sdk.Result, error) {
	status, err := c.status(ctx)
	if errors.Is(err, errEmpty) { // the last brief was deleted
		return sdk.Result{Text: "nothing"}, nil
	}
	return sdk.Result{Text: status.Holds, Notes: status.Notes}, err
}

// view runs read on the index, which it builds first if no brief has.
func (c *corpus) view(ctx context.Context, read func(*reader) error) error {
	f, err := c.folder(ctx)
	if err != nil {
		return err
	}
	if !f.ready.Load() {
		if _, err := f.refresh(ctx); err != nil {
			return err
		}
	}
	return f.store.view(ctx, read)
}

func bounded(limit int) int { return min(cmp.Or(max(limit, 0), usualLimit), mostLimit) }

type searchInput struct {
	Query string `json:"query" describe:"words that the passage would hold"`
	Limit int    `json:"limit,omitempty" describe:"how many passages, at most 200"`
}

func (c *corpus) search(ctx context.Context, in searchInput) (found []sdk.Passage, err error) {
	err = c.view(ctx, func(r *reader) error {
		found, err = r.search(ctx, in.Query, bounded(in.Limit))
		return err
	})
	return found, err
}

type readInput struct {
	Path   string `json:"path" describe:"the file's address, or its path in the folder"`
	Page   int    `json:"page,omitempty" describe:"read only this page"`
	Resume int    `json:"resume,omitempty" describe:"where an earlier call stopped"`
}

func (c *corpus) readFile(ctx context.Context, in readInput) (result sdk.Result, err error) {
	key := keyOf(relative(sdk.Config[Config](ctx).Path, in.Path))
	err = c.view(ctx, func(r *reader) error {
		for n := max(in.Resume, 0); ; n++ {
			p, found, err := r.passage(passageID(key, n))
			switch {
			case !found:
				return err
			case in.Page > 0 && p.Page != in.Page:
			case len(result.Passages) == mostLimit:
				result.Text = fmt.Sprintf("The file goes on; call again with resume %d.", n)
				return nil
			default:
				result.Passages = append(result.Passages, p)
			}
		}
	})
	if err == nil && len(result.Passages) == 0 {
		err = fmt.Errorf("the corpus has no text for %s; use an address and a page that search returned", in.Path)
	}
	return result, err
}

// relative turns what a caller typed into a name in the folder. The name is only ever looked up in the index.
func relative(dir, name string) string {
	name = fileuri.Path(name)
	if inside, err := filepath.Rel(dir, name); err == nil {
		name = inside
	}
	return filepath.ToSlash(filepath.Clean(name))
}

type grepInput struct {
	Pattern string `json:"pattern" describe:"the phrase, in any letter case"`
	Regexp  bool   `json:"regexp,omitempty" describe:"read the pattern as a regular expression"`
	Limit   int    `json:"limit,omitempty" describe:"how many passages, at most 200"`
}

func (c *corpus) grep(ctx context.Context, in grepInput) (result sdk.Result, err error) {
	pattern, err := in.compile()
	if err != nil {
		return result, err
	}
	err = c.view(ctx, func(r *reader) error {
		for p, err := range r.all() {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if !pattern.MatchString(p.Text) {
				continue
			}
			if len(result.Passages) == bounded(in.Limit) {
				result.Text = "More passages match; use a longer phrase."
				break
			}
			result.Passages = append(result.Passages, p)
		}
		return nil
	})
	return result, err
}

func (in grepInput) compile() (*regexp.Regexp, error) {
	if strings.TrimSpace(in.Pattern) == "" {
		return nil, errors.New("the pattern is empty; give a phrase to find")
	}
	if !in.Regexp { // a phrase may be wrapped across lines
		in.Pattern = strings.Join(strings.Fields(regexp.QuoteMeta(in.Pattern)), `[\s\pZ]+`)
	}
	return regexp.Compile("(?im)" + in.Pattern)
}
