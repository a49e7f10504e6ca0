package pages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// A Group is the settings of one ability or one topic.
type Group struct {
	Name     string
	Settings []Setting
}

// A Setting is one row of the settings pane. It never holds a secret's value.
type Setting struct {
	config.Setting
	Label, Text, About string
	// Saved is what to say after a save, and Locked why there can be none.
	Saved, Locked string
}

func settings(c *config.Config) (groups []Group) {
	for _, v := range c.List() {
		name, rest, nested := strings.Cut(strings.TrimPrefix(v.Key, "abilities."), ".")
		if !nested {
			name, rest = "general", name
		} else if slices.Contains(general, name) {
			name, rest = "general", v.Key
		}
		at := slices.IndexFunc(groups, func(g Group) bool { return g.Name == name })
		if at < 0 {
			at, groups = len(groups), append(groups, Group{Name: name})
		}
		row := Setting{Setting: v.Setting, Label: label(rest), Text: v.String(), About: sentence(v.Description), Saved: "Saved.", Locked: locked(v)}
		row.Check = nil // a func would make two equal rows unequal
		if v.Applies == config.BootOnly {
			row.Saved = "Saved. It applies when fieldnote next starts."
		}
		groups[at].Settings = append(groups[at].Settings, row)
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(a.rank(), b.rank()) })
	return groups
}

// general names the topics with too few keys for a group of their own.
var general = []string{"answer", "attachments", "library", "sources"}

// rank puts first what readers change most, their sources, and the models' many keys last.
func (g Group) rank() string {
	switch {
	case strings.HasPrefix(g.Settings[0].Key, "abilities."):
		return "0" + g.Name
	case g.Name == "model":
		return "2"
	}
	return "1"
}

var wordBreak = regexp.MustCompile(`([a-z])(?:([A-Z])|[._])`)

// label makes words of a key: "allowHosts" is "Allow hosts".
func label(key string) string {
	return view.Title(strings.ToLower(wordBreak.ReplaceAllString(key, "$1 $2")))
}

func sentence(description string) string {
	if description = strings.TrimSuffix(strings.ReplaceAll(description, "`", ""), "."); description == "" {
		return ""
	}
	return view.Capital(description) + "."
}

// locked keeps views away from the keys that choose what native code loads, or where prompts and keys are sent.
// It also spares the reader a save that could have no effect.
func locked(v config.Value) string {
	switch {
	case v.Approve && !strings.HasPrefix(v.Key, "abilities.") && !strings.HasPrefix(v.Key, "defaults."):
		return "Set only with fieldnote config set."
	case v.From == config.FromEnv || v.From == config.FromFlag:
		return "Set by a flag or an environment variable."
	}
	return ""
}

// ErrLocked refuses a setting that no view may change.
var ErrLocked = errors.New("cannot be changed from here")

// Send passes a view's command to the host. For one that starts a run, it returns that brief's id.
func Send(ctx context.Context, h *host.Host, command protocol.Command) (brief string, err error) {
	switch c := command.(type) {
	case protocol.SetSetting:
		v, err := h.Config().Get(c.Key)
		if err != nil {
			return "", err
		}
		if why := locked(v); why != "" {
			return "", fmt.Errorf("%s %w. %s", c.Key, ErrLocked, why)
		}
	case protocol.Ask, protocol.Resume:
		if err := h.Send(ctx, command); err != nil {
			return "", err
		}
		return h.Hub().Snapshot().Run.Brief, nil
	}
	return "", h.Send(ctx, command)
}
