package terminal

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"

	"github.com/fieldnote-go/fieldnote/host/view"
)

// styles is a palette as the terminal can show it. Nothing is told by colour alone, and the ground stays the reader's.
type styles struct {
	strong, quiet, accent, good, caution, bad, mark ansi.Style
}

func newStyles(p view.Palette) styles {
	ink := func(c view.Colour) ansi.Style { return ansi.Style{}.ForegroundColor(ansi.XParseColor(string(c))) }
	return styles{
		strong: ansi.Style{}.Bold(), quiet: ink(p.Quiet), accent: ink(p.Accent),
		good: ink(p.Good), caution: ink(p.Caution), bad: ink(p.Bad), mark: ansi.Style{}.Bold().Underline(true),
	}
}

// A piece is text in one style. All that is drawn passes through pieces, where it loses any control characters.
type piece struct {
	text  string
	style ansi.Style
	link  string
	// stop makes the piece something that the reader can move to.
	stop *stop
	// tied keeps it on the line of the word before it.
	tied bool
}

func text(style ansi.Style, s string) piece { return piece{text: s, style: style} }

func (p piece) draw(s string) string {
	if len(p.style) > 0 {
		s = p.style.Styled(s)
	}
	if p.link != "" {
		s = ansi.SetHyperlink(p.link) + s + ansi.ResetHyperlink()
	}
	return s
}

// splitLines cuts pieces at their line breaks, which a paragraph would show as spaces.
func splitLines(pieces ...piece) [][]piece {
	lines := [][]piece{nil}
	for _, p := range pieces {
		for i, part := range strings.Split(p.text, "\n") {
			if p.text = part; i > 0 {
				lines = append(lines, nil)
			}
			lines[len(lines)-1] = append(lines[len(lines)-1], p)
		}
	}
	return lines
}

// dotted joins the phrases that are not empty.
func dotted(phrases ...string) string {
	return strings.Join(slices.DeleteFunc(phrases, func(s string) bool { return s == "" }), " · ")
}

func inert(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\u2028' || r == '\u2029' {
			return ' '
		}
		return r
	}, s)
}

// A stop is a place for the focus, with what its keys do there.
type stop struct {
	id   string
	line int
	// below is the last line of what the stop has opened.
	below int
	hint  string
	keys  map[string]func() tea.Cmd
}

// A sheet is wrapped lines, and the stops among them.
type sheet struct {
	width int
	focus string
	lines []string
	stops []*stop
}

// gap leaves one blank line.
func (s *sheet) gap() {
	if n := len(s.lines); n > 0 && s.lines[n-1] != "" {
		s.lines = append(s.lines, "")
	}
}

// write adds a paragraph.
func (s *sheet) write(pieces ...piece) { s.hang(piece{}, piece{}, pieces...) }

// indent adds a paragraph whose lines all start with the same margin.
func (s *sheet) indent(margin piece, pieces ...piece) { s.hang(margin, margin, pieces...) }

// item adds a paragraph that hangs from a bullet.
func (s *sheet) item(bullet piece, pieces ...piece) {
	s.hang(bullet, piece{text: strings.Repeat(" ", ansi.StringWidth(bullet.text))}, pieces...)
}

// hang wraps at the places that Unicode allows, so scripts without spaces wrap too.
func (s *sheet) hang(first, rest piece, pieces ...piece) {
	room := max(4, s.width-ansi.StringWidth(first.text))
	line, used := first.draw(first.text), 0
	for i, p := range pieces {
		if p.stop != nil && p.stop.id == s.focus {
			p.style = append(ansi.Style{}, p.style...).Reverse(true)
		}
		var run string
		words := breaks(inert(p.text), room)
		for n, word := range words {
			need := ansi.StringWidth(strings.TrimRight(word, " "))
			for next := i + 1; n == len(words)-1 && next < len(pieces) && pieces[next].tied; next++ {
				need += ansi.StringWidth(pieces[next].text)
			}
			if used > 0 && used+need > room && strings.TrimSpace(word) != "" {
				s.lines = append(s.lines, line+p.draw(strings.TrimRight(run, " ")))
				line, used, run = rest.draw(rest.text), 0, ""
			}
			if n == 0 && p.stop != nil {
				p.stop.line = len(s.lines)
				s.stops = append(s.stops, p.stop)
			}
			run, used = run+word, used+ansi.StringWidth(word)
		}
		line += p.draw(run)
	}
	s.lines = append(s.lines, line)
}

// breaks splits text where a line may end, and also inside any word too long for a line.
func breaks(text string, room int) (words []string) {
	for state := -1; text != ""; {
		var word string
		word, text, _, state = uniseg.FirstLineSegmentInString(text, state)
		if len(word) > room {
			words = append(words, strings.Split(ansi.Hardwrap(word, room, true), "\n")...)
		} else {
			words = append(words, word)
		}
	}
	return words
}

// opened records that the lines so far belong with the focused stop, so that they are scrolled into sight with it.
func (s *sheet) opened() {
	if stop := s.focused(); stop != nil {
		stop.below = len(s.lines) - 1
	}
}

func (s *sheet) focused() *stop {
	for _, stop := range s.stops {
		if stop.id == s.focus {
			return stop
		}
	}
	return nil
}
