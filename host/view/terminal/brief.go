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

type keys = map[string]func() tea.Cmd

func (m *model) drawPage(s *sheet) {
	page := m.page
	if page.Brief == "" {
		m.drawWelcome(s)
		return
	}
	m.drawRecords(s)
	switch {
	case page.Running != nil:
		m.drawRun(s, page.Running)
	case page.Unkept != nil:
		m.drawHead(s, page.Unkept.Question, nil, nil)
		s.write(text(m.style.caution, view.Title(page.Unkept.Status)))
		m.drawProse(s, "ending", view.Blocks(view.Ending(page.Unkept), nil))
		m.drawInquiries(s, "unkept", page.Unkept.Inquiries)
	case page.Interrupted != nil:
		m.drawHead(s, page.Interrupted.Ask.Question, nil, page.Interrupted.Ask.Attachments)
	}
	if s.gap(); page.Interrupted != nil && page.Running == nil {
		s.write(piece{text: "This brief is unfinished. Press r to go on from where it stopped."})
	}
	if page.Problem != "" {
		s.write(text(m.style.bad, page.Problem))
	}
}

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

func (m *model) heading(s *sheet, heading string) {
	s.gap()
	s.write(text(m.style.strong, heading))
}

func (m *model) drawHead(s *sheet, question string, byline []string, attachments []protocol.Attachment) {
	if s.gap(); len(s.lines) > 0 {
		s.write(text(m.style.quiet, "Follow-up"))
	}
	s.write(text(m.style.strong, question))
	for _, a := range attachments {
		byline = append(byline, a.Name)
	}
	if len(byline) > 0 {
		s.write(text(m.style.quiet, strings.Join(byline, " · ")))
	}
	s.gap()
}

// recordsEnd is the line at which a new follow-up starts.
func (m *model) recordsEnd() int {
	s := &sheet{width: m.measure()}
	m.drawRecords(s)
	return len(s.lines)
}

func (m *model) drawRecords(s *sheet) {
	for i := range m.page.Records {
		r := &m.page.Records[i]
		id := fmt.Sprint("record", r.Exchange)
		m.drawHead(s, r.Question, view.Byline(r), r.Attachments)
		if r.Reading != "" {
			s.write(text(m.style.quiet, "Taken to mean: "+r.Reading))
		}
		m.drawProse(s, id, view.Blocks(r.Sentences, r.Evidence, r.Attachments...))
		s.gap()
		for _, mark := range r.Marks {
			bullet := text(m.style.quiet, "· ")
			if view.Caution(mark) {
				bullet = text(m.style.caution, "! ")
			}
			s.item(bullet, text(m.style.quiet, mark.Text))
		}
		m.drawCards(s, id, r)
		m.drawInquiries(s, id, r.Inquiries)
	}
}

func (m *model) drawProse(s *sheet, id string, blocks []view.Block) {
	chips := 0
	for i, block := range blocks {
		if block.Heading != "" {
			m.heading(s, block.Heading)
		} else if i > 0 {
			s.gap()
		}
		for _, item := range block.Items {
			var pieces []piece
			var quoted *view.Citation
			for _, sentence := range item {
				pieces = append(pieces, piece{text: sentence.Text})
				for _, c := range sentence.Citations {
					chips++
					if pieces = append(pieces, m.chip(fmt.Sprint(id, "/", chips), c)); pieces[len(pieces)-1].stop.id == s.focus {
						quoted = &c
					}
				}
				if sentence.Unchecked {
					pieces = append(pieces, text(m.style.caution, " "+protocol.UncheckedMark))
				}
				pieces = append(pieces, piece{text: " "})
			}
			s.item(text(m.style.quiet, map[bool]string{true: "• "}[block.List]), pieces...)
			m.drawPassage(s, quoted)
		}
	}
}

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

// fold is a row that opens on request.
func (m *model) fold(id, label string) piece {
	arrow, hint := "▸ ", "enter open"
	if m.open[id] {
		arrow, hint = "▾ ", "enter close"
	}
	return piece{text: arrow + label, style: m.style.quiet, stop: &stop{id: id, hint: hint, keys: keys{"enter": func() tea.Cmd {
		m.open[id] = !m.open[id]
		return m.reveal()
	}}}}
}

func (m *model) drawInquiries(s *sheet, id string, inquiries []protocol.Inquiry) {
	if id += "/steps"; len(inquiries) == 0 {
		return
	}
	s.gap()
	if s.write(m.fold(id, "How this was researched")); !m.open[id] {
		return
	}
	for _, q := range inquiries {
		s.indent(piece{text: "  "}, piece{text: q.Line}, text(m.style.quiet, " · "+view.Outcome(q.Status, q.Reason)))
		m.drawSteps(s, q.Steps)
	}
	if s.focus == id {
		s.opened()
	}
}

func (m *model) drawSteps(s *sheet, steps []protocol.Step) {
	for _, step := range steps {
		result := m.style.quiet
		if step.Blocked != "" || step.Error != "" {
			result = m.style.caution
		}
		s.indent(text(m.style.quiet, "  │ "), text(m.style.quiet, view.Did(step)+" "), piece{text: "“" + step.Input + "” "},
			text(result, step.Tool+" · "+view.Result(step)))
	}
}
