// Package config finds the project and holds its settings.
//
// Each setting is declared once, in table.go, by an ability or by an embedder. Its value comes from the
// last of these to give one: its default, harness.yml, harness.json, the environment, flags.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// Options say where settings come from. The zero value finds the project and reads the environment.
type Options struct {
	// Project is a folder, as FindProject takes it.
	Project string
	// Flags holds values by key, written as on the command line. Its paths count from the working folder.
	Flags map[string]string
	// Settings declares an embedder's own keys.
	Settings []Setting
	// Getenv stands in for os.Getenv.
	Getenv func(string) string
}

// A Config is safe for concurrent use, and every read sees the saves before it, in any process.
// Reading a key that was never declared is a fault in the program, and panics.
type Config struct {
	dir string

	mu   sync.Mutex
	now  *state
	seen string // the text of harness.json when it was last looked at
}

// Load reads a project's settings. Keys under abilities wait to be checked until DeclareAbilities.
func Load(o Options) (*Config, error) {
	dir, err := FindProject(o.Project)
	if err != nil {
		return nil, err
	}
	in := inputs{dir: dir, own: append(table(), o.Settings...), flags: maps.Clone(o.Flags), getenv: o.Getenv}
	if in.getenv == nil {
		in.getenv = os.Getenv
	}
	if in.project, err = readFile(filepath.Join(dir, ProjectFile), FromProject); err != nil {
		return nil, err
	}
	if in.saved, err = readFile(filepath.Join(dir, SavedFile), FromSaved); err != nil {
		return nil, err
	}
	if in.project.text == "" {
		if err := misnamed(in); err != nil {
			return nil, err
		}
	}
	c := &Config{dir: dir, seen: in.saved.text}
	return c, c.apply(in)
}

// misnamed catches a project's settings saved as harness.yaml, which would otherwise be ignored without a word.
func misnamed(in inputs) error {
	other, err := readFile(filepath.Join(in.dir, "harness.yaml"), FromProject)
	if err != nil {
		return nil //nolint:nilerr // an agent's file is for its own loader to judge
	}
	for _, key := range []string{"abilities", "defaults", "instructions", "sources", "settle"} {
		if _, ok := other.tree[key]; ok {
			return fmt.Errorf("%s holds a project's settings, but that name is for an agent; rename it to %s", other.path, ProjectFile)
		}
	}
	return nil
}

func (c *Config) apply(in inputs) error {
	next, err := in.resolve()
	if err == nil {
		c.now = next
	}
	return err
}

// DeclareAbilities gives each ability's settings, by the ability's name, and checks the keys under abilities
// against them. It replaces what an earlier call declared. Nil settings are unknown, and their keys go unchecked.
func (c *Config) DeclareAbilities(abilities map[string][]sdk.Setting) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	in := c.now.inputs
	c.seen = in.saved.text // a save since then may be of a key that is declared only now
	in.abilities = map[string][]Setting{}
	for name, settings := range abilities {
		if in.abilities[name] = nil; settings != nil {
			in.abilities[name] = []Setting{}
		}
		for _, s := range settings {
			in.abilities[name] = append(in.abilities[name], fromAbility(name, s))
		}
	}
	return c.apply(in)
}

// Dir is the project's absolute folder.
func (c *Config) Dir() string { return c.dir }

// String returns text, or a path made absolute. It is empty if the key is unset.
func (c *Config) String(key string) string { return get[string](c, key) }

// Int returns an integer setting.
func (c *Config) Int(key string) int { return get[int](c, key) }

// Float returns a number setting.
func (c *Config) Float(key string) float64 { return get[float64](c, key) }

// Bool returns a boolean setting.
func (c *Config) Bool(key string) bool { return get[bool](c, key) }

// Strings returns a list setting, which is nil only if it is unset.
func (c *Config) Strings(key string) []string { return slices.Clone(get[[]string](c, key)) }

// IsSet reports whether something other than its default gives a key its value.
func (c *Config) IsSet(key string) bool { return cmp.Or(c.value(key).From, FromDefault) != FromDefault }

func get[T any](c *Config, key string) (value T) {
	if v := c.value(key).Value; v != nil {
		value = v.(T)
	}
	return value
}

func (c *Config) value(key string) Value {
	now := c.current()
	v, ok := now.values[key]
	// Which abilities there are depends on the project, so asking for one's key is no fault.
	if !ok && !strings.HasPrefix(key, abilitiesPrefix) {
		panic(now.unknown(key))
	}
	return v
}

// Ability returns the values of the keys that an ability declares, as it would be sent them:
// with absolute paths and with its secrets.
func (c *Config) Ability(name string) map[string]any {
	section := map[string]any{}
	for key, v := range c.current().values {
		if v.ability == name && v.Value != nil {
			section[strings.TrimPrefix(key, abilitiesPrefix+name+".")] = v.Value
		}
	}
	return section
}

// Get returns one setting for showing: a secret's value is Hidden.
func (c *Config) Get(key string) (Value, error) {
	now := c.current()
	v, ok := now.values[key]
	if !ok {
		return Value{}, now.unknown(key)
	}
	return v.shown(), nil
}

// List returns every setting for showing, in the order declared.
func (c *Config) List() []Value {
	now := c.current()
	var list []Value
	for _, s := range now.settings {
		list = append(list, now.values[s.Key].shown())
	}
	return list
}

// Settings returns every declaration.
func (c *Config) Settings() []Setting { return slices.Clone(c.current().settings) }

// ErrInvalid is matched by errors about a key or value that the caller gave.
var ErrInvalid = errors.New("invalid setting")

type invalid struct{ error }

func (invalid) Is(target error) bool { return target == ErrInvalid }

// RemoteWriter reports whether the settings name a writer on another server.
func (c *Config) RemoteWriter() bool {
	return cmp.Or(c.String("model.llm.provider"), "local") != "local" || c.String("model.llm.base_url") != ""
}
