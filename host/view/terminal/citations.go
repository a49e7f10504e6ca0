package terminal

import (
	"fmt"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

func (m *model) chip(id string, c view.Citation) piece {
	stop := &stop{id: id, hint: "enter passage", keys: keys{"enter": func() tea.Cmd {
		m.quoting = !m.quoting
		return m.reveal()
	}}}
	chip := piece{text: fmt.Sprintf("[%d]", c.N), style: m.style.quiet, stop: stop, tied: true}
	if c.Evidence == nil {
		return chip
	}
	chip.style, chip.link = m.style.accent, library.Link(c.Evidence.URI)
	if c.HasPicture() {
		stop.hint, stop.keys["o"] = stop.hint+" · o open the page", func() tea.Cmd { return m.openPicture(*c.Evidence) }
	}
	return chip
}

// drawPassage opens the focused citation under its paragraph.
func (m *model) drawPassage(s *sheet, c *view.Citation) {
	if c == nil || !m.quoting {
		return
	}
	bar, standing := text(m.style.accent, "  │ "), m.style.good
	s.gap()
	if c.Evidence != nil {
		e, p := *c.Evidence, c.Passage()
		s.indent(bar, piece{text: view.Name(e), style: m.style.strong, link: library.Link(e.URI)}, text(m.style.quiet, " · "+c.Where()))
		for _, line := range splitLines(text(m.style.quiet, p.Before), text(m.style.mark, p.Support), text(m.style.quiet, p.After)) {
			s.indent(bar, line...)
		}
	}
	if c.Evidence == nil || c.Unchecked() {
		standing = m.style.caution
	}
	s.indent(bar, text(standing, c.Standing()))
	s.opened()
	s.gap()
}

// openPicture hands a cited page to the system's viewer, as few terminals can draw one legibly.
func (m *model) openPicture(e protocol.Evidence) tea.Cmd {
	return func() tea.Msg {
		picture, err := m.host.Picture(m.ctx, e)
		return then(func() tea.Cmd {
			if err != nil {
				return m.fail(err)
			}
			file, err := os.CreateTemp("", "fieldnote-page-*."+strings.TrimPrefix(picture.MediaType, "image/"))
			if err != nil {
				return m.fail(err)
			}
			defer file.Close()
			m.pictures = append(m.pictures, file.Name())
			if _, err := file.Write(picture.Data); err != nil {
				return m.fail(err)
			}
			pages.Open(file.Name())
			return m.say("The page is in " + file.Name() + " until you quit.")
		})
	}
}

func (m *model) drawCards(s *sheet, id string, r *protocol.Record) {
	m.heading(s, "Sources")
	for _, card := range view.Cards(r) {
		pieces := []piece{{text: view.Name(card.Evidence), link: library.Link(card.URI)}, text(m.style.quiet, " · "+card.Place()+" ")}
		var quoted *view.Citation
		for _, c := range card.Citations {
			if pieces = append(pieces, m.chip(fmt.Sprint(id, "/source", c.N), c)); pieces[len(pieces)-1].stop.id == s.focus {
				quoted = &c
			}
		}
		s.item(text(m.style.quiet, "· "), pieces...)
		m.drawPassage(s, quoted)
	}
}
