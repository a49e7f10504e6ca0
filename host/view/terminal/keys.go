package terminal

import (
	"fmt"
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

// do carries out an action from the table of keys, if the page offers it.
func (m *model) do(action view.Action) tea.Cmd {
	page := m.page
	switch action {
	case view.NewQuestion:
		return m.show("")
	case view.Compose:
		m.over, m.composer.active = nil, true
	case view.Next:
		m.step(1)
	case view.Previous:
		m.step(-1)
	case view.Library:
		m.openLibrary()
	case view.Settings:
		m.overlay(m.drawSettings)
	case view.Help:
		m.overlay(m.drawKeys)
	case view.Running:
		if run := page.Live(); run != nil {
			return m.show(run.Brief)
		}
	case view.Resume:
		if page.Interrupted != nil {
			return m.send(protocol.Resume{Brief: page.Brief})
		}
	case view.Export:
		if len(page.Records) > 0 {
			m.overlay(m.drawFormats)
		}
	case view.Delete:
		if page.Running == nil && (len(page.Records) > 0 || page.Interrupted != nil) {
			return m.delete(page.Brief)
		}
	default:
		if page.Running != nil && m.over == nil {
			return m.steer(page.Running, action)
		}
	}
	return nil
}

func (m *model) steer(run *view.Run, action view.Action) tea.Cmd {
	switch {
	case action == view.Stop:
		return m.send(protocol.Stop{Brief: run.Brief})
	case action == view.Accept && run.Reviewing():
		return m.send(protocol.Accept{Brief: run.Brief, Revision: run.Outline.Revision})
	case action == view.Hold && run.Moment != view.Frame:
		return m.send(protocol.Hold{Brief: run.Brief, Held: !run.Held})
	case action == view.Close && run.Moment != view.Frame:
		return m.send(protocol.Close{Brief: run.Brief})
	}
	return nil
}

func (m *model) delete(brief string) tea.Cmd {
	return m.confirm("Delete this brief, with its follow-ups?", func() tea.Cmd {
		if _, err := pages.Send(m.ctx, m.host, protocol.Delete{Brief: brief}); err != nil {
			return m.fail(err)
		}
		return m.show("")
	})
}

// move handles the keys that a browser would handle by itself.
func (m *model) move(key string) tea.Cmd {
	pane, page := m.pane(), m.rows()-2
	scroll := map[string]int{"up": -1, "down": 1, "pgup": -page, "pgdown": page, "space": page, "home": math.MinInt32, "end": math.MaxInt32}
	list := m.over != nil && len(m.sheet().stops) > 0
	switch {
	case key == "tab", key == "down" && list:
		m.step(1)
	case key == "shift+tab", key == "up" && list:
		m.step(-1)
	case scroll[key] != 0:
		pane.top = m.clamp(m.clamp(pane.top, m.sheet())+scroll[key], m.sheet())
	case (key == "esc" || key == "q") && m.over != nil:
		m.over = nil
	case key == "esc" && m.quoting:
		m.quoting = false
	case key == "esc":
		pane.focus = ""
	case key == "q":
		return m.quit()
	}
	return nil
}

func (m *model) clamp(top int, s *sheet) int { return max(0, min(top, len(s.lines)-m.rows())) }

// step moves the focus, starting from what is in sight.
func (m *model) step(by int) {
	s, pane := m.sheet(), m.pane()
	top := m.clamp(pane.top, s)
	at := slices.Index(s.stops, s.focused())
	if at >= 0 && s.stops[at].line >= top && s.stops[at].line < top+m.rows() {
		at = max(0, min(at+by, len(s.stops)-1))
	} else {
		at = slices.IndexFunc(s.stops, func(s *stop) bool { return s.line >= top })
	}
	if at >= 0 {
		pane.focus = s.stops[at].id
		m.reveal()
	}
}

// reveal scrolls the focus into sight, with as much as fits of what it has opened.
func (m *model) reveal() tea.Cmd {
	if stop, pane := m.sheet().focused(), m.pane(); stop != nil {
		pane.top = max(pane.top, max(stop.line, stop.below)+2-m.rows())
		pane.top = max(0, min(pane.top, stop.line-2))
	}
	return nil
}

func (m *model) overlay(draw func(*sheet)) {
	m.over = &pane{draw: draw}
	m.step(1)
}

func (m *model) drawKeys(s *sheet) {
	m.heading(s, "Keys")
	own := []view.Key{{Key: "enter", Does: "Open what is marked"}, {Key: "↑ ↓", Does: "Scroll; also space, page keys, home and end"},
		{Key: "esc", Does: "Leave the composer, or go back"}, {Key: "q", Does: "Quit"}}
	for _, key := range slices.Concat(view.Keys, own) {
		s.item(text(m.style.accent, fmt.Sprintf("%-7s", key.Key)), piece{text: key.Does})
	}
}
