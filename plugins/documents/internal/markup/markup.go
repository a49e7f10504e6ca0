// Package markup writes the Markdown that every format is read into.
package markup

import "strings"

// A Page collects headings, paragraphs and tables.
type Page struct {
	// RunsOn says that a heading at the end has its text on the next page.
	RunsOn bool

	blocks []block
	size   int
}

type block struct {
	level int // of a heading; else 0
	text  string
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Heading adds a heading. Levels count from 1.
func (p *Page) Heading(level int, text string) {
	if text = oneLine(text); text != "" {
		p.add(block{level, text})
	}
}

func (p *Page) add(b block) { p.blocks, p.size = append(p.blocks, b), p.size+len(b.text) }

// Size is about how many bytes the page holds so far.
func (p *Page) Size() int { return p.size }

// Paragraph adds text, which stays text even if it begins like a heading or a code block.
func (p *Page) Paragraph(text string) { p.Heading(0, text) }

// Table adds rows, one a line, with bars between their cells.
func (p *Page) Table(rows [][]string) {
	var lines []string
	for _, cells := range rows {
		if oneLine(strings.Join(cells, "")) != "" {
			lines = append(lines, oneLine("| "+strings.Join(cells, " | ")+" |"))
		}
	}
	if len(lines) > 0 {
		p.add(block{0, strings.Join(lines, "\n")})
	}
}

// String returns the page. A heading with nothing under it becomes a paragraph, as only paragraphs can be quoted.
func (p *Page) String() string {
	parts := make([]string, len(p.blocks))
	for i, b := range p.blocks {
		heads := p.RunsOn
		if i+1 < len(p.blocks) {
			heads = p.blocks[i+1].level == 0 || p.blocks[i+1].level > b.level
		}
		switch {
		case b.level > 0 && heads:
			parts[i] = strings.Repeat("#", min(b.level, 6)) + " " + b.text
		case strings.HasPrefix(b.text, "#"), strings.HasPrefix(b.text, "```"), strings.HasPrefix(b.text, "~~~"):
			parts[i] = `\` + b.text
		default:
			parts[i] = b.text
		}
	}
	return strings.Join(parts, "\n\n")
}

// Raise returns a digit or a minus as a superscript, and any other character as it is. Set plainly, 10³ would read 103.
func Raise(r rune) rune {
	switch {
	case r >= '0' && r <= '9':
		return []rune("⁰¹²³⁴⁵⁶⁷⁸⁹")[r-'0']
	case r == '-' || r == '−':
		return '⁻'
	}
	return r
}
