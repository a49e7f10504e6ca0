package terminal

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

type composer struct {
	input  textinput.Model
	active bool
	// control counts the choices from 1; at 0 the reader is typing.
	control      int
	shape, depth int
	switchesID   string // that they started from
	switches     []pages.Switch
	attachments  []protocol.Attachment
	// working is set while a file is being stored or a question sent.
	working bool
}

// follow starts the switches afresh when the page offers others.
func (c *composer) follow(page pages.Page) {
	if id := page.SwitchesID(); id != c.switchesID {
		c.switchesID, c.switches = id, slices.Clone(page.Switches)
		if len(c.attachments) > 0 {
			c.keepPrivate()
		}
	}
}

// keepPrivate lets private text and the web meet only if the reader switches the web on afterwards.
func (c *composer) keepPrivate() (switchedOff bool) {
	for i, s := range c.switches {
		if s.Outbound && s.On {
			c.switches[i].On, switchedOff = false, true
		}
	}
	return switchedOff
}

// A control is one of the composer's choices.
type control struct {
	label, hint string
	on          bool
	change      func() tea.Cmd
}

func (m *model) controls() []control {
	c := &m.composer
	shape, depth := protocol.Shapes[c.shape], protocol.Depths[c.depth]
	controls := []control{
		{view.Title(shape), view.About(shape), true, func() tea.Cmd { c.shape = (c.shape + 1) % len(protocol.Shapes); return nil }},
		{dotted(view.Title(depth), m.page.Takes(shape, depth)), "The depth, and its time on this machine", true,
			func() tea.Cmd { c.depth = (c.depth + 1) % len(protocol.Depths); return nil }},
	}
	for i, s := range c.switches {
		box := map[bool]string{true: "● ", false: "○ "}[s.On]
		controls = append(controls, control{box + s.Label(), inert(cmp.Or(s.Folder, s.Description)), s.On, func() tea.Cmd { return m.flip(i) }})
	}
	for i, a := range c.attachments {
		controls = append(controls, control{"× " + a.Name, "Remove this attachment", true,
			func() tea.Cmd { c.attachments = slices.Delete(c.attachments, i, i+1); return nil }})
	}
	return append(controls, control{"+ Attach", "Documents or pictures; dropping files here works too", false,
		func() tea.Cmd { return m.ask("The file to attach, or a pattern such as papers/*.pdf", "", m.attach) }})
}

func (m *model) flip(i int) tea.Cmd {
	s := &m.composer.switches[i]
	if s.Needs != "" {
		m.openSettings(s.Name)
		return m.say(s.Needs)
	}
	if s.On = !s.On; s.On && s.Private && m.composer.keepPrivate() {
		return m.say(pages.Privacy)
	}
	return nil
}

func (m *model) drawComposer(s *sheet) (cursor *tea.Cursor, hint string) {
	cursor = m.field(s, &m.composer.input, m.page.Prompt())
	hint = "enter ask · tab choices · esc leave the composer · ? keys"
	var pieces []piece
	for i, control := range m.controls() {
		p := text(m.style.quiet, strings.ReplaceAll(control.label, " ", "\u00a0"))
		if control.on {
			p.style = m.style.accent
		}
		if i+1 == m.composer.control {
			p.style, cursor, hint = slices.Clone(p.style).Reverse(true), nil, "enter change · "+control.hint
		}
		pieces = append(pieces, p, piece{text: "   "})
	}
	s.indent(piece{text: "  "}, pieces...)
	return cursor, hint
}

func (m *model) compose(msg tea.KeyPressMsg) tea.Cmd {
	c, controls := &m.composer, m.controls()
	c.control = min(c.control, len(controls))
	switch key := msg.String(); {
	case key == "esc":
		c.active, c.control = false, 0
	case key == "tab":
		c.control = (c.control + 1) % (len(controls) + 1)
	case key == "shift+tab":
		c.control = (c.control + len(controls)) % (len(controls) + 1)
	case c.control > 0 && (key == "enter" || key == "space"):
		return controls[c.control-1].change()
	case key == "enter":
		return m.submit()
	case key == "?" && c.input.Value() == "":
		return m.do(view.Help)
	case key == "/" && c.input.Value() == "":
		return m.do(view.Library)
	case key == "up", key == "down", key == "pgup", key == "pgdown":
		return m.move(key)
	default:
		c.control = 0
		c.input, _ = c.input.Update(msg)
	}
	return nil
}

func (m *model) submit() tea.Cmd {
	c := &m.composer
	ask := protocol.Ask{
		Question: strings.TrimSpace(c.input.Value()), Shape: protocol.Shapes[c.shape], Depth: protocol.Depths[c.depth],
		Attachments: c.attachments, Follow: m.page.Follow(), Review: true,
	}
	for _, s := range c.switches {
		if s.On {
			ask.Sources = append(ask.Sources, s.Name)
		}
	}
	if len(ask.Attachments) > 0 || ask.Follow != "" {
		ask.Sources = append(ask.Sources, pages.Documents)
	}
	switch {
	case ask.Question == "" || c.working:
		return nil
	case len(ask.Sources) == 0:
		return m.fail(errors.New("switch on a source, or attach a file; tab moves to them"))
	}
	return m.start(ask)
}

func (m *model) start(ask protocol.Ask) tea.Cmd {
	c := &m.composer
	c.working = true
	return func() tea.Msg {
		brief, err := pages.Send(m.ctx, m.host, ask)
		return then(func() tea.Cmd {
			if c.working = false; errors.Is(err, protocol.ErrBusy) {
				ask.Replace = true
				return m.confirm("A brief is still running. Stop it and ask this instead?", func() tea.Cmd { return m.start(ask) })
			} else if err != nil {
				return m.fail(err)
			}
			c.input.Reset()
			c.attachments, c.shape, c.switchesID = nil, 0, ""
			if ask.Follow == "" {
				return m.show(brief)
			}
			m.main.top, m.main.focus, c.active = m.recordsEnd(), "", false
			return nil
		})
	}
}
