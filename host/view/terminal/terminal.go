// Package terminal is the surface of the bare fieldnote command.
package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

// pace is the least time between frames that the host causes.
const pace = 70 * time.Millisecond

// Run takes over the terminal until the reader leaves.
func Run(ctx context.Context, h *host.Host, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(ctx, h)
	_, err := tea.NewProgram(m, tea.WithContext(ctx), tea.WithInput(in), tea.WithOutput(out), tea.WithFPS(30), tea.WithoutSignalHandler()).Run()
	for _, path := range m.pictures {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// A pane is something that scrolls and has a focus: the brief, or a list that stands in for it a while.
type pane struct {
	draw  func(*sheet)
	top   int
	focus string
}

type model struct {
	ctx    context.Context
	host   *host.Host
	reader *pages.Reader
	now    func() time.Time

	width, height int
	dark          bool
	style         styles

	brief string
	page  pages.Page
	main  pane
	over  *pane
	// open holds the ids of the rows that are unfolded; quoting, whether the focused citation is.
	open    map[string]bool
	quoting bool

	composer composer
	prompt   *prompt
	said     piece
	pictures []string // temporary files
}

// A prompt borrows the composer's place to ask for one line, or for a yes.
type prompt struct {
	label string
	input textinput.Model
	// confirm asks for y or n, in place of text.
	confirm bool
	done    func(text string) tea.Cmd
}

// woke says that the host's state has moved on, or that a countdown has.
type woke struct{}

// then is the end of slow work, to be run on the model's goroutine.
type then func() tea.Cmd

func newModel(ctx context.Context, h *host.Host) *model {
	m := &model{ctx: ctx, host: h, reader: pages.NewReader(h), now: time.Now, width: 80, height: 24, dark: true}
	m.composer.input = newInput()
	m.show("")
	m.composer.depth = slices.IndexFunc(m.page.Efforts, func(e pages.Effort) bool { return e.Default })
	return m
}

func newInput() textinput.Model {
	input := textinput.New()
	input.Prompt = ""
	input.SetVirtualCursor(false)
	input.SetStyles(textinput.Styles{})
	input.Focus()
	return input
}

func (m *model) Init() tea.Cmd { return tea.Batch(tea.RequestBackgroundColor, m.wait()) }

func (m *model) wait() tea.Cmd {
	seq := m.page.Seq
	return func() tea.Msg {
		time.Sleep(pace)
		select {
		case <-m.host.Hub().After(seq):
		case <-time.After(time.Second):
		}
		return woke{}
	}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case woke:
		m.read()
		return m, m.wait()
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		m.dark = msg.IsDark()
	case then:
		cmd = msg()
	case tea.KeyPressMsg:
		m.said = piece{}
		cmd = m.press(msg)
	case tea.PasteMsg:
		cmd = m.paste(msg)
	}
	m.read()
	return m, cmd
}

func (m *model) read() {
	m.page = m.reader.Page(m.brief)
	m.style = newStyles(m.page.Look.Light)
	if m.dark {
		m.style = newStyles(m.page.Look.Dark)
	}
	m.composer.follow(m.page)
}

// show moves the view to a brief, or with no id to the Ask moment.
func (m *model) show(brief string) tea.Cmd {
	m.brief, m.main, m.over = brief, pane{draw: m.drawPage}, nil
	m.open, m.quoting = map[string]bool{}, false
	m.composer.active, m.composer.control = brief == "", 0
	m.read()
	return nil
}

func (m *model) pane() *pane {
	if m.over != nil {
		return m.over
	}
	return &m.main
}

func (m *model) sheet() *sheet {
	s := &sheet{width: m.measure(), focus: m.pane().focus}
	m.pane().draw(s)
	return s
}

// send passes on a command that returns at once.
func (m *model) send(command protocol.Command) tea.Cmd {
	_, err := pages.Send(m.ctx, m.host, command)
	return m.fail(err)
}

func (m *model) fail(err error) tea.Cmd {
	if err != nil {
		m.said = text(m.style.bad, err.Error())
	}
	return nil
}

func (m *model) say(words string) tea.Cmd {
	m.said = text(m.style.quiet, words)
	return nil
}

func (m *model) ask(label, value string, done func(string) tea.Cmd) tea.Cmd {
	m.prompt = &prompt{label: label, input: newInput(), done: done}
	m.prompt.input.SetValue(value)
	return nil
}

func (m *model) askSecret(label string, done func(string) tea.Cmd) tea.Cmd {
	m.ask(label, "", done)
	m.prompt.input.EchoMode = textinput.EchoPassword
	return nil
}

func (m *model) confirm(question string, yes func() tea.Cmd) tea.Cmd {
	m.prompt = &prompt{label: question, confirm: true, done: func(string) tea.Cmd { return yes() }}
	return nil
}

func (m *model) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.String()
	switch {
	case key == "ctrl+c" && m.prompt != nil && m.prompt.confirm:
		return tea.Quit
	case key == "ctrl+c":
		return m.quit()
	case m.prompt != nil:
		return m.answer(msg)
	case m.composer.active && m.over == nil:
		return m.compose(msg)
	}
	if stop := m.sheet().focused(); stop != nil && stop.keys[key] != nil {
		return stop.keys[key]()
	}
	if at := slices.IndexFunc(view.Keys, func(k view.Key) bool { return k.Key == key }); at >= 0 {
		return m.do(view.Keys[at].Action)
	}
	return m.move(key)
}

func (m *model) answer(msg tea.KeyPressMsg) tea.Cmd {
	p, key := m.prompt, strings.ToLower(msg.String())
	switch {
	case p.confirm && key == "y", !p.confirm && key == "enter":
		m.prompt = nil
		return p.done(strings.TrimSpace(p.input.Value()))
	case key == "esc", p.confirm && key == "n":
		m.prompt = nil
	case !p.confirm:
		p.input, _ = p.input.Update(msg)
	}
	return nil
}

func (m *model) quit() tea.Cmd {
	if m.page.Live() == nil {
		return tea.Quit
	}
	return m.confirm("A brief is still running. Stop it and leave?", func() tea.Cmd { return tea.Quit })
}
