package terminal

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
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
