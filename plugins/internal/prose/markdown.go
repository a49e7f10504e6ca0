package prose

import (
	"cmp"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// longestHeading bounds what every passage under a heading repeats. A longer line is text.
const longestHeading = 300

// Markdown splits text as Plain does, and also sets each passage's Section. Front matter and
// headings are in no passage. The title is the front matter's, or else the first heading.
//
// It reads lines, not a syntax tree, because a passage must be a span of the text as written.
func Markdown(text string) (title string, passages []sdk.Passage) {
	title, at := frontMatter(text)
	m := markdown{splitter: splitter{text: text}, title: title}
	passages = m.split(at)
	return m.title, passages
}

type markdown struct {
	splitter
	title    string
	fence    string // what closes the open code block
	contents bool   // the text is a page with a table of contents
}

func (m *markdown) split(at int) []sdk.Passage {
	for line := range strings.Lines(m.text[at:]) {
		m.read(line, at)
		at += len(line)
	}
	m.endParagraph()
	return m.passages
}

func (m *markdown) read(line string, at int) {
	bare := strings.TrimSpace(line)
	switch {
	case bare == "":
		m.endParagraph()
	case m.fence != "":
		if strings.HasPrefix(bare, m.fence) && only(bare, m.fence[:1]) {
			m.fence = ""
		}
		m.add(at, at+len(line))
	case strings.HasPrefix(line, "    "), strings.HasPrefix(line, "\t"):
		m.add(at, at+len(line))
	case isHeading(bare):
		m.heading(headingText(bare))
	case len(bare) > 1 && (only(bare, "=") || only(bare, "-")) && m.canUnderline():
		name := strings.TrimSpace(m.text[m.start:m.end])
		m.start, m.end = 0, 0
		m.heading(name)
	case isRule(bare), isComment(bare), m.contents && entry.MatchString(bare):
		m.interrupt()
	default:
		m.fence = openingFence(bare)
		m.add(at, at+len(line))
	}
}

// canUnderline reports whether the open paragraph is one short line.
func (m *markdown) canUnderline() bool {
	return m.end > 0 && m.end-m.start <= longestHeading && strings.Count(m.text[m.start:m.end], "\n") == 1
}

func (m *markdown) heading(name string) {
	m.interrupt()
	m.title = cmp.Or(m.title, name)
	m.section = name
	if name == m.title {
		m.section = ""
	}
}

func isHeading(line string) bool {
	rest := strings.TrimLeft(line, "#")
	level := len(line) - len(rest)
	return level >= 1 && level <= 6 && len(line) <= longestHeading && (rest == "" || rest[0] == ' ' || rest[0] == '\t')
}

func headingText(line string) string {
	line = strings.TrimLeft(line, "#")
	if open := strings.TrimRight(line, "#"); strings.HasSuffix(open, " ") { // "C#" keeps its mark
		line = open
	}
	return strings.TrimSpace(line)
}

func openingFence(line string) string {
	rest := strings.TrimLeft(line, line[:1])
	if fence := line[:len(line)-len(rest)]; len(fence) >= 3 && (line[0] == '~' || line[0] == '`' && !strings.Contains(rest, "`")) {
		return fence
	}
	return ""
}

func isRule(line string) bool { return len(line) >= 3 && only(line, "-*_= ") }

func isComment(line string) bool {
	return strings.HasPrefix(line, "<!--") && strings.Index(line, "-->") == len(line)-len("-->")
}

func only(line, marks string) bool { return strings.Trim(line, marks) == "" }

// frontMatter returns the title in a leading YAML or TOML block, and where the block ends.
func frontMatter(text string) (title string, end int) {
	const largest = 16 << 10
	first, rest, _ := strings.Cut(text[:min(len(text), largest)], "\n")
	fence := strings.TrimSpace(first)
	separator, known := map[string]string{"---": ":", "+++": "="}[fence]
	if !known {
		return "", 0
	}
	size := 0
	for line := range strings.Lines(rest) {
		key, value, isField := strings.Cut(line, separator)
		key = strings.TrimRight(key, " ")
		bare := strings.TrimSpace(line)
		switch {
		case bare == fence || bare == "...":
			return title, len(first) + 1 + size + len(line)
		case size == 0 && !strings.HasPrefix(line, "#") && (!isField || strings.Contains(key, " ")):
			return "", 0 // a rule with prose under it
		case strings.EqualFold(key, "title") && len(value) <= longestHeading:
			// One field at a time, so that a mistake in another does not cost the title.
			if yaml.Unmarshal([]byte(value), &title) != nil {
				title = strings.TrimSpace(value)
			}
		}
		size += len(line)
	}
	return "", 0
}
