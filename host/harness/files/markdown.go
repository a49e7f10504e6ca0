package files

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/fieldnote-go/fieldnote/internal/decode"
)

const maxFile = 4 << 20

// A page is a Markdown file: YAML between two --- lines, then a body.
type page struct {
	*document
	framed bool // it has frontmatter
	body   string
	bodyAt Position
}

// Decode fills target, a pointer to a struct that is tagged as Config is, from a YAML file. It reports whether all went well.
func (r *Reader) Decode(path string, target any) bool {
	faults := len(r.errs)
	if text, ok := r.read(path); ok {
		if d := r.parse(Position{path, 1}, text); d != nil {
			d.into(target)
		}
	}
	return len(r.errs) == faults
}

func (r *Reader) read(path string) (string, bool) {
	data, err := readFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		r.Fail(Position{File: path}, "%v", err)
		return "", false
	}
	return decode.Text(data, ""), true
}

func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return nil, errors.New("it must be an ordinary file of at most 4 MiB")
	}
	return os.ReadFile(path)
}

// open returns nil, and records why, if a file cannot be read as a page.
func (r *Reader) open(path string) *page {
	if text, ok := r.read(path); ok {
		return r.split(path, text)
	}
	return nil
}

func (r *Reader) split(path, text string) *page {
	lines := strings.SplitAfter(text, "\n")
	open := 0
	for open < len(lines)-1 && strings.TrimSpace(lines[open]) == "" {
		open++
	}
	if !isRule(lines[open]) {
		return &page{r.parse(Position{path, 1}, ""), false, text, Position{path, 1}}
	}
	for end := open + 1; end < len(lines); end++ {
		if !isRule(lines[end]) {
			continue
		}
		d := r.parse(Position{path, open + 2}, strings.Join(lines[open+1:end], ""))
		if d == nil {
			return nil
		}
		return &page{d, true, strings.Join(lines[end+1:], ""), Position{path, end + 2}}
	}
	r.Fail(Position{path, open + 1}, "the frontmatter that starts here has no closing --- line")
	return nil
}

func isRule(line string) bool { return strings.TrimRight(line, " \t\n") == "---" }
