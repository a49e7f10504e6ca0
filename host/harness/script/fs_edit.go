package script

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

var edits = map[string]builtin{
	"fs.replace":       change(replaceText(false)),
	"fs.replace_all":   change(replaceText(true)),
	"fs.insert_at":     change(insertAt),
	"fs.replace_lines": change(replaceLines),
	"fs.delete_lines":  change(deleteLines),
}

func replaceText(all bool) builtin {
	return onPath(writing, "old new", func(c *call, t target, s []string) (any, error) {
		text, err := c.space.read(t)
		n, base := strings.Count(text, s[0]), filepath.Base(t.shown)
		done := "replaced in: " + base
		switch {
		case err != nil:
			return nil, err
		case s[0] == "":
			return nil, errors.New("old is empty")
		case n == 0:
			return nil, fmt.Errorf("the old text is not found in %s", base)
		case len(text)+n*(len(s[1])-len(s[0])) > maxBytes:
			return nil, errTooLarge
		case all:
			done = fmt.Sprintf("replaced %d occurrences in: %s", n, base)
		case n > 1:
			return nil, fmt.Errorf("the old text occurs %d times in %s; give more of it, or use fs.replace_all", n, base)
		}
		return done, c.space.write(t, strings.ReplaceAll(text, s[0], s[1]))
	})
}

// editLines rewrites a file's lines, and keeps its kind of line end.
func (c *call) editLines(name string, edit func(lines []string) ([]string, error)) error {
	t, err := c.locate(name, writing)
	if err != nil {
		return err
	}
	text, err := c.space.read(t)
	if err != nil {
		return err
	}
	end := "\n"
	if n := strings.Count(text, "\r\n"); n > 0 && n == strings.Count(text, "\n") {
		end = "\r\n"
	}
	lines, err := edit(strings.Split(text, end))
	if err != nil {
		return err
	}
	return plainly(c.space.write(t, strings.Join(lines, end)))
}

func linesOf(content string) []string {
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(content, "\r\n", "\n"), "\n"), "\n")
}

func insertAt(c *call) (any, error) {
	var name, content string
	var line int
	if err := c.unpack("path", &name, "line", &line, "content", &content); err != nil {
		return nil, err
	}
	added := linesOf(content)
	err := c.editLines(name, func(lines []string) ([]string, error) {
		last := len(lines) + 1
		if lines[len(lines)-1] == "" {
			last-- // the file's final line end stays final
		}
		line = min(max(line, 1), last)
		return slices.Insert(lines, line-1, added...), nil
	})
	return fmt.Sprintf("inserted %d lines at line %d", len(added), line), err
}

// splice puts added in the place of lines start to end, and says which those were once clamped.
func (c *call) splice(name string, start, end int, added []string) (string, error) {
	err := c.editLines(name, func(lines []string) ([]string, error) {
		if start, end = max(start, 1), min(end, len(lines)); start > end {
			return nil, fmt.Errorf("start %d is after end %d", start, end)
		}
		return slices.Replace(lines, start-1, end, added...), nil
	})
	return fmt.Sprintf("lines %d-%d (%d lines)", start, end, end-start+1), err
}

func replaceLines(c *call) (any, error) {
	var name, content string
	var start, end int
	if err := c.unpack("path", &name, "start", &start, "end", &end, "content", &content); err != nil {
		return nil, err
	}
	var added []string
	if content != "" {
		added = linesOf(content)
	}
	which, err := c.splice(name, start, end, added)
	return fmt.Sprintf("replaced %s with %d lines", which, len(added)), err
}

func deleteLines(c *call) (any, error) {
	var name string
	var start, end int
	if err := c.unpack("path", &name, "start", &start, "end", &end); err != nil {
		return nil, err
	}
	which, err := c.splice(name, start, end, nil)
	return "deleted " + which, err
}
