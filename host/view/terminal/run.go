package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

func (m *model) drawRun(s *sheet, run *view.Run) {
	m.drawHead(s, run.Ask.Question, run.Byline(), run.Ask.Attachments)
	m.drawLoading(s)
	if run.Moment == view.Frame {
		m.drawFrame(s, run)
		return
	}
	for line := range run.Inquiries {
		m.drawInquiry(s, run, line)
	}
	if run.Settler.Active() {
		m.drawInquiry(s, run, protocol.Settler)
	}
}

func (m *model) drawFrame(s *sheet, run *view.Run) {
	for _, probe := range run.Probes {
		s.item(piece{text: fmt.Sprintf("%-10s ", inert(view.Title(probe.Source)))},
			text(m.style.quiet, strings.Join(append([]string{view.Holds(probe)}, probe.Titles...), " · ")))
	}
	if run.Question != nil {
		m.drawQuestion(s, run)
	}
	if len(run.Outline.Lines) > 0 {
		m.drawOutline(s, run)
	}
	if s.gap(); !run.Waiting() && run.Planner.Active() {
		s.write(text(m.style.accent, "● "), text(m.style.quiet, run.Planner.Doing(m.now())))
	}
}

// choice is a line that Enter acts on.
func choice(id, label, hint string, enter func() tea.Cmd) piece {
	return piece{text: label, stop: &stop{id: id, hint: "enter " + hint, keys: keys{"enter": enter}}}
}

func (m *model) drawQuestion(s *sheet, run *view.Run) {
	reply := func(words string) tea.Cmd { return m.send(protocol.Clarify{Brief: run.Brief, Reply: words}) }
	bullet := text(m.style.quiet, "· ")
	m.heading(s, run.Question.Question)
	for _, reading := range run.Question.Readings {
		s.item(bullet, choice("reading/"+reading, reading, "choose", func() tea.Cmd { return reply(reading) }))
	}
	s.item(bullet, choice("reply", "Say it in your own words", "reply", func() tea.Cmd { return m.ask(run.Question.Question, "", reply) }))
}

func (m *model) drawOutline(s *sheet, run *view.Run) {
	outline := run.Outline
	m.heading(s, "Outline")
	for i, line := range outline.Lines {
		words := piece{text: line.Text}
		if run.Reviewing() {
			words.stop = m.lineStop(run, i)
		}
		s.item(text(m.style.quiet, fmt.Sprintf("%d. ", i+1)), words, text(m.style.quiet, " · "+cmp.Or(line.Source, "all sources")))
	}
	if !run.Reviewing() {
		return
	}
	add := func(words string) tea.Cmd {
		return m.edit(run, append(slices.Clone(outline.Lines), protocol.Line{Text: words}), outline.Shape)
	}
	if pages.CanAddLine(run) {
		s.item(text(m.style.quiet, "+  "), choice("add", "Add a line", "add", func() tea.Cmd { return m.ask("The new line", "", add) }))
	}
	other := protocol.ShapeSurvey
	if outline.Shape == other {
		other = protocol.ShapeInvestigate
	}
	s.gap()
	s.write(choice("shape", view.Title(outline.Shape), "switch to "+view.Title(other), func() tea.Cmd { return m.edit(run, outline.Lines, other) }),
		text(m.style.quiet, " · "+dotted(view.About(outline.Shape), m.page.Takes(outline.Shape, run.Ask.Depth))))
}

func (m *model) edit(run *view.Run, lines []protocol.Line, shape protocol.Shape) tea.Cmd {
	return m.send(protocol.EditOutline{Brief: run.Brief, Revision: run.Outline.Revision, Lines: lines, Shape: shape})
}

func (m *model) lineStop(run *view.Run, i int) *stop {
	lines, shape := slices.Clone(run.Outline.Lines), run.Outline.Shape
	move := func(to int) tea.Cmd {
		if to < 0 || to >= len(lines) {
			return nil
		}
		lines[i], lines[to], m.main.focus = lines[to], lines[i], fmt.Sprint("line", to)
		return m.edit(run, lines, shape)
	}
	return &stop{id: fmt.Sprint("line", i), hint: "enter edit · J K move · s source · d remove", keys: keys{
		"enter": func() tea.Cmd {
			return m.ask(fmt.Sprint("Line ", i+1), lines[i].Text, func(words string) tea.Cmd {
				lines[i].Text = words
				return m.edit(run, lines, shape)
			})
		},
		"J": func() tea.Cmd { return move(i + 1) },
		"K": func() tea.Cmd { return move(i - 1) },
		"d": func() tea.Cmd { return m.edit(run, slices.Delete(lines, i, i+1), shape) },
		"s": func() tea.Cmd {
			sources := append(slices.Clone(run.Ask.Sources), "")
			lines[i].Source = sources[(slices.Index(sources, lines[i].Source)+1)%len(sources)]
			return m.edit(run, lines, shape)
		},
	}}
}

func (m *model) drawInquiry(s *sheet, run *view.Run, line int) {
	q, id := run.Inquiry(line), fmt.Sprint("inquiry", line)
	if heading := run.Heading(line); heading != "" {
		m.heading(s, heading)
	}
	row := m.fold(id, q.Doing(m.now()))
	switch {
	case q.Active():
		row.style = m.style.accent
	case q.Section != nil && q.Section.Status != protocol.Settled:
		row.style = m.style.caution
	}
	if len(q.Steps) > 0 {
		row.text += " · " + view.Count(len(q.Steps), "step")
	}
	if run.CanDrop(line) {
		row.stop.hint += " · d drop"
		row.stop.keys["d"] = func() tea.Cmd { return m.send(protocol.DropLine{Brief: run.Brief, Line: line}) }
	}
	if s.write(row); m.open[id] {
		m.drawSteps(s, q.Steps)
		if len(q.Thinking) > 0 {
			s.indent(text(m.style.quiet, "  │ "), text(m.style.quiet, "Thinking: "+q.Thinking.String()))
		}
	}
	if q.Section != nil {
		m.drawProse(s, id, view.Blocks(q.Section.Sentences, q.Section.Evidence, run.Ask.Attachments...))
		return
	}
	for _, paragraph := range q.Draft.Paragraphs() {
		s.write(text(m.style.quiet, paragraph))
		s.gap()
	}
}
