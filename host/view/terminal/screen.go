package terminal

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/fieldnote-go/fieldnote/host/view"
)

// The screen is a bar, a blank line, the pane, and the dock, all in one column of a readable width.
const (
	widest  = 76
	barRows = 2
)

func (m *model) measure() int { return max(10, min(widest, m.width-4)) }

func (m *model) rows() int {
	dock, _ := m.dock(nil)
	return max(1, m.height-barRows-len(dock.lines))
}

func (m *model) View() tea.View {
	s := m.sheet()
	focused, top := s.focused(), m.clamp(m.pane().top, s)
	dock, cursor := m.dock(focused)
	body := make([]string, m.rows())
	copy(body, s.lines[top:])
	lines := slices.Concat([]string{m.bar(), ""}, body, dock.lines)

	margin := max(2, (m.width-m.measure())/2)
	for i, line := range lines {
		gutter := strings.Repeat(" ", margin)
		if focused != nil && i-barRows == focused.line-top && i >= barRows && i < barRows+len(body) {
			gutter = gutter[2:] + m.style.accent.Styled("› ")
		}
		lines[i] = ansi.Truncate(gutter+line, m.width, "")
	}
	v := tea.NewView(strings.Join(lines, "\n"))
	v.AltScreen, v.WindowTitle = true, inert(m.page.Look.Name)
	if v.Cursor = cursor; cursor != nil {
		cursor.X, cursor.Y = cursor.X+margin, cursor.Y+barRows+len(body)
	}
	return v
}

func (m *model) bar() string {
	name, status := inert(m.page.Look.Name), dotted(m.page.Status(), m.page.Clock(m.now()))
	if status != "" && m.page.Running == nil {
		status += " (g to watch)"
	}
	gap := max(2, m.measure()-ansi.StringWidth(name)-ansi.StringWidth(status))
	return m.style.strong.Styled(name) + strings.Repeat(" ", gap) + m.style.accent.Styled(status)
}

// dock is the lines under the pane, and where in them the cursor is.
func (m *model) dock(focused *stop) (s *sheet, cursor *tea.Cursor) {
	s = &sheet{width: m.measure()}
	s.write(text(m.style.quiet, strings.Repeat("─", s.width)))
	if m.said.text != "" {
		s.write(m.said)
	}
	var hint string
	switch p := m.prompt; {
	case p != nil && p.confirm:
		s.write(text(m.style.strong, p.label))
		hint = "y yes · n no"
	case p != nil:
		s.write(text(m.style.strong, p.label))
		cursor, hint = m.field(s, &p.input, ""), "enter done · esc cancel"
	case m.composer.active && m.over == nil:
		cursor, hint = m.drawComposer(s)
	default:
		hint = m.hint(focused)
	}
	s.lines = append(s.lines, m.style.quiet.Styled(ansi.Truncate(hint, s.width, "…")))
	return s, cursor
}

// field draws a line being typed. It scrolls by cells, as the input's own view would misplace the cursor in wide text.
func (m *model) field(s *sheet, input *textinput.Model, placeholder string) *tea.Cursor {
	typed := []rune(inert(input.Value()))
	if input.EchoMode == textinput.EchoPassword {
		typed = []rune(strings.Repeat("•", len(typed)))
	}
	at := ansi.StringWidth(string(typed[:input.Position()]))
	skip := max(0, at-(s.width-3))
	shown := ansi.Cut(string(typed), skip, skip+s.width-2)
	if shown == "" {
		shown = m.style.quiet.Styled(placeholder)
	}
	s.lines = append(s.lines, m.style.accent.Styled("❯ ")+shown)
	return tea.NewCursor(2+at-skip, len(s.lines)-1)
}

// hint names the few keys that matter just now.
func (m *model) hint(focused *stop) string {
	var hints []string
	if focused != nil {
		hints = append(hints, focused.hint)
	}
	switch run := m.page.Running; {
	case m.over != nil:
		return strings.Join(append(hints, "esc back"), " · ")
	case run != nil && run.Reviewing() && focused == nil:
		hints = append(hints, "a accept", "j k choose a line to edit", "X stop")
	case run != nil && run.Reviewing():
		hints = append(hints, "a accept")
	case run != nil && run.Moment == view.Frame:
		hints = append(hints, "j k move", "X stop")
	case run != nil && run.Held:
		hints = append(hints, "h go on", "C close", "X stop")
	case run != nil && focused == nil:
		hints = append(hints, "j k rows", "h hold", "C close", "X stop")
	case run != nil:
		hints = append(hints, "h hold", "C close", "X stop")
	case m.page.Interrupted != nil:
		hints = append(hints, "r resume", "D delete", "n new")
	case len(m.page.Records) > 0 && focused == nil:
		hints = append(hints, "j k citations", "i follow up", "e export", "n new", "/ library")
	case len(m.page.Records) > 0:
		hints = append(hints, "i follow up")
	default:
		hints = append(hints, "i ask", "/ library", ", settings", "q quit")
	}
	return strings.Join(append(hints, "? keys"), " · ")
}
