package terminal

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/fieldnote-go/fieldnote/host/library/export"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

func (m *model) openLibrary() {
	m.overlay(func(s *sheet) { m.drawShelf(s, m.page.Shelf) })
}

func (m *model) search(query string) tea.Cmd {
	if query == "" {
		return nil
	}
	m.say("Searching…")
	return func() tea.Msg {
		found := pages.Search(m.ctx, m.host, query)
		return then(func() tea.Cmd {
			m.overlay(func(s *sheet) { m.drawShelf(s, found) })
			return m.say("")
		})
	}
}

func (m *model) drawShelf(s *sheet, shelf pages.Shelf) {
	s.write(choice("search", cmp.Or(shelf.Search, "Search the library"), "search", func() tea.Cmd {
		return m.ask("Search the library", shelf.Search, m.search)
	}))
	for _, row := range shelf.Groups {
		m.heading(s, row.Name)
		for _, book := range row.Books {
			line := choice(book.ID, book.Question, "open · D delete", func() tea.Cmd { return m.show(book.ID) })
			line.stop.keys["D"] = func() tea.Cmd { return m.delete(book.ID) }
			s.item(text(m.style.quiet, "· "), line)
		}
	}
	if s.gap(); len(shelf.Groups) == 0 {
		s.write(text(m.style.quiet, "No briefs here."))
	}
	s.write(text(m.style.quiet, shelf.Problem))
}

// openSettings opens the pane at one group.
func (m *model) openSettings(name string) {
	m.overlay(m.drawSettings)
	if at := slices.IndexFunc(m.page.Kept.Settings, func(g pages.Group) bool { return g.Name == name }); at >= 0 {
		m.over.focus = m.page.Kept.Settings[at].Settings[0].Key
		m.reveal()
	}
}

func (m *model) drawSettings(s *sheet) {
	for _, group := range m.page.Kept.Settings {
		m.heading(s, view.Title(group.Name))
		for _, setting := range group.Settings {
			s.write(choice(setting.Key, setting.Label, "change", func() tea.Cmd { return m.change(setting) }), text(m.style.accent, "  "+setting.Text))
			if s.focus == setting.Key {
				s.indent(piece{text: "  "}, text(m.style.quiet, dotted(setting.About, setting.Key)))
				s.opened()
			}
		}
	}
}

func (m *model) change(setting pages.Setting) tea.Cmd {
	if setting.Locked != "" {
		return m.say(setting.Locked)
	}
	label := setting.Key + " (empty restores the default)"
	save := func(value string) tea.Cmd {
		m.say(setting.Saved)
		return m.send(protocol.SetSetting{Key: setting.Key, Value: value})
	}
	if setting.Secret {
		return m.askSecret(label, save)
	}
	return m.ask(label, setting.Text, save)
}

func (m *model) drawFormats(s *sheet) {
	m.heading(s, "Export")
	for _, format := range export.Formats {
		s.item(text(m.style.quiet, "· "), choice(format.Name, format.Label, "export", func() tea.Cmd { return m.export(format.Name) }))
	}
	s.item(text(m.style.quiet, "· "), choice("copy", "Copy as Markdown", "copy", m.copy))
}

func (m *model) copy() tea.Cmd {
	file, err := pages.Export(m.host, m.brief, "md")
	if m.over = nil; err != nil {
		return m.fail(err)
	}
	m.say("Copied, if this terminal lets programs do that.")
	return tea.SetClipboard(string(file.Data))
}

func (m *model) export(format string) tea.Cmd {
	file, err := pages.Export(m.host, m.brief, format)
	if m.over = nil; err != nil {
		return m.fail(err)
	}
	return m.ask("Save as", file.Name, func(typed string) tea.Cmd {
		return m.save(typedPath(typed), file.Data, false)
	})
}

func (m *model) save(path string, data []byte, replace bool) tea.Cmd {
	switch err := export.Save(path, data, replace); {
	case errors.Is(err, fs.ErrExist):
		return m.confirm(path+" exists. Replace it?", func() tea.Cmd { return m.save(path, data, true) })
	case err != nil:
		return m.fail(err)
	}
	return m.say("Saved " + path)
}
