package corpus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/fieldnote-go/fieldnote/internal/decode"
	"github.com/fieldnote-go/fieldnote/internal/fileuri"
	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
	"github.com/fieldnote-go/fieldnote/plugins/internal/prose"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// The largest files that are read, in bytes.
const (
	largestText     = 64 << 20
	largestDocument = 256 << 20
)

// A kind names a format in the corpus's status.
type kind string

const (
	markdownKind kind = "Markdown"
	textKind     kind = "text"
	briefKind    kind = "brief"
)

// kindOf is empty for what is not a document. It knows some formats that the reader does not,
// so that they are named as skipped.
func kindOf(name string) kind {
	switch ext := strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")); ext {
	case "md", "markdown", "mdx", "mdown", "qmd", "rmd":
		return markdownKind
	case "txt", "text", "rst", "adoc", "org", "tex":
		return textKind
	case "html", "htm", "xhtml":
		return "HTML"
	case "pdf", "epub", "docx", "pptx", "xlsx", "xlsm", "csv", "tsv",
		"doc", "ppt", "xls", "odt", "odp", "ods", "rtf":
		return kind(strings.ToUpper(ext))
	}
	if strings.EqualFold(path.Base(name), "readme") {
		return textKind
	}
	return ""
}

// contents are what an item puts in the index.
type contents struct {
	passages []sdk.Passage
	// context has more words that each passage is found by. Only briefs have it.
	context []string
	notes   []string
}

func readItem(ctx context.Context, root *os.Root, it item) (contents, error) {
	if it.kind == briefKind {
		return readBrief(root, it.name)
	}
	read, limit := readDocument, int64(largestDocument)
	if it.kind == markdownKind || it.kind == textKind {
		read, limit = readText, largestText
	}
	data, err := readAtMost(root, it.name, limit)
	if err != nil {
		return contents{}, err
	}
	title, c, err := read(ctx, it, data)
	base := path.Base(it.name)
	title = cmp.Or(title, strings.TrimSuffix(base, path.Ext(base)))
	uri, version := fileuri.Of(filepath.Join(root.Name(), it.name)), digest.FromBytes(data).String()
	for i := range c.passages {
		p := &c.passages[i]
		p.Title, p.URI, p.Digest = title, uri, version
	}
	return c, err
}

func readText(_ context.Context, it item, data []byte) (title string, c contents, err error) {
	text := decode.Text(data, "")
	switch {
	case strings.ContainsRune(text, 0) && filetype.IsBinary([]byte(text)):
		err = errors.New("it is not text; save it as UTF-8")
	case it.kind == markdownKind:
		title, c.passages = prose.Markdown(decode.WithoutNUL(text))
	default:
		c.passages = prose.Plain(decode.WithoutNUL(text))
	}
	return title, c, err
}

func readDocument(ctx context.Context, it item, data []byte) (title string, c contents, err error) {
	doc, err := sdk.Extract(ctx, sdk.File{Name: path.Base(it.name), Data: data})
	if errors.Is(err, sdk.ErrPassword) {
		return "", c, errors.New("it is encrypted; give it with --attach and --password")
	}
	if err != nil {
		return "", c, errors.New(strings.TrimPrefix(err.Error(), path.Base(it.name)+": ")) // the note names the file
	}
	title, c.passages = prose.Pages(doc)
	if len(c.passages) == 0 {
		return "", c, errors.New(cmp.Or(strings.Join(doc.Notes, "; "), "it has no text"))
	}
	c.notes = doc.Notes
	return title, c, nil
}

func readAtMost(root *os.Root, name string, limit int64) ([]byte, error) {
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, fmt.Errorf("it is larger than %d MB; split it", limit>>20)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}
