package terminal

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

func (m *model) drawWelcome(s *sheet) {
	if m.page.Offer == "" {
		s.lines = make([]string, max(0, (m.rows()-12)/2))
	}
	s.write(text(m.style.strong, "What do you want to know?"))
	s.write(text(m.style.quiet, "Watch a brief being researched, with the passage behind every sentence."))
	m.drawLoading(s)
	if loaded := m.page.Loaded; loaded != nil && loaded.Error != "" {
		s.write(text(m.style.bad, loaded.Error))
	}
	if m.page.Problem != "" {
		s.write(text(m.style.bad, m.page.Problem))
	}
	for i, suggestion := range m.page.Suggestions {
		if i == 0 {
			s.gap()
			s.write(text(m.style.quiet, "Try asking"))
		}
		s.item(text(m.style.quiet, "· "), piece{text: suggestion.Question, stop: &stop{id: suggestion.Question, hint: "enter use it",
			keys: keys{"enter": func() tea.Cmd { return m.suggest(suggestion) }}}})
	}
	s.gap()
	for _, advice := range m.page.Advice {
		s.write(text(m.style.quiet, advice))
	}
}

func (m *model) drawLoading(s *sheet) {
	loading := m.page.Loading
	if s.gap(); m.page.Offer != "" {
		m.drawOffer(s)
		return
	} else if loading == nil {
		return
	}
	s.write(piece{text: loading.What + "  "}, text(m.style.quiet, view.Amount(loading)))
	if loading.Total > 0 {
		done := int(max(0, min(loading.Done, loading.Total)) * int64(s.width) / loading.Total)
		s.write(text(m.style.accent, strings.Repeat("━", done)), text(m.style.quiet, strings.Repeat("┄", s.width-done)))
	}
	s.gap()
}

func (m *model) drawOffer(s *sheet) {
	m.heading(s, m.page.Offer)
	for _, d := range view.Downloads {
		s.item(text(m.style.quiet, "· "), choice(d.Label, d.Label, "fetch · j k choose", func() tea.Cmd {
			m.composer.active, m.main.focus = m.brief == "", ""
			return m.send(protocol.Choose{Large: d.Large})
		}))
		s.indent(piece{text: "  "}, text(m.style.quiet, d.About))
	}
	// The offer never takes the keys by itself: an Enter meant for the composer would start a large download.
	if m.composer.active {
		s.write(text(m.style.accent, "To choose, press Esc, then j and Enter."))
	}
	s.gap()
}

func (m *model) suggest(suggestion pages.Suggestion) tea.Cmd {
	m.composer.input.SetValue(suggestion.Question)
	m.composer.shape, m.composer.active, m.main.focus = slices.Index(protocol.Shapes, suggestion.Shape), true, ""
	return nil
}
