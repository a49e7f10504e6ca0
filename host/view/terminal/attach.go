package terminal

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/fieldnote-go/fieldnote/host/view/pages"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// paste attaches files that were dropped on the terminal, which arrive as their paths. Anything else is text.
func (m *model) paste(msg tea.PasteMsg) tea.Cmd {
	if m.prompt != nil {
		m.prompt.input, _ = m.prompt.input.Update(msg)
		return nil
	}
	m.over, m.composer.active = nil, true
	paths := typedPaths(msg.Content)
	if len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || !isFile(path) }) {
		return m.store(paths, "")
	}
	m.composer.input, _ = m.composer.input.Update(msg)
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// shellWord is one path among several, as terminals quote or escape them.
var shellWord = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\\.|\S)+`)

// typedPaths reads one path, which may have bare spaces, or else several.
func typedPaths(typed string) []string {
	if path := typedPath(typed); isFile(path) {
		return []string{path}
	}
	paths := shellWord.FindAllString(typed, -1)
	for i := range paths {
		paths[i] = typedPath(paths[i])
	}
	return paths
}

// typedPath undoes the quoting that terminals put around a dropped file, and expands ~.
func typedPath(typed string) string {
	path := strings.Trim(strings.TrimSpace(typed), `'"`)
	if filepath.Separator == '/' {
		path = strings.NewReplacer(`'\''`, `'`, `\`, ``).Replace(path)
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	return path
}

func (m *model) attach(typed string) tea.Cmd {
	paths := typedPaths(typed)
	if len(paths) > 0 && !isFile(paths[0]) {
		if paths, _ = filepath.Glob(typedPath(typed)); paths == nil {
			paths = []string{typedPath(typed)} // for the error to name
		}
	}
	return m.store(paths, "")
}

// store attaches files in turn, as each may ask for its password. One that is refused does not stop the rest.
func (m *model) store(paths []string, password string) tea.Cmd {
	c := &m.composer
	if c.working = len(paths) > 0; !c.working {
		return nil
	}
	return func() tea.Msg {
		attachment, err := m.host.Media().AddFile(paths[0])
		if err == nil {
			err = m.host.Unlock(m.ctx, attachment, password)
		}
		return then(func() tea.Cmd {
			switch c.working = false; {
			case errors.Is(err, sdk.ErrPassword):
				return m.askSecret("The password of "+attachment.Name, func(password string) tea.Cmd { return m.store(paths, password) })
			case err != nil:
				m.fail(err)
			default:
				if c.attachments, c.control = append(c.attachments, attachment), 0; c.keepPrivate() && m.said.text == "" {
					m.say(pages.Privacy)
				}
			}
			return m.store(paths[1:], "")
		})
	}
}
