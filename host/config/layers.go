package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/xrash/smetrics"
)

// A Layer is where a value came from.
type Layer string

// The layers, each overriding those before it.
const (
	FromDefault Layer = "default"
	FromProject Layer = ProjectFile
	FromSaved   Layer = SavedFile
	FromEnv     Layer = "environment"
	FromFlag    Layer = "flag"
)

// Hidden is shown in place of a secret.
const Hidden = "(hidden)"

const abilitiesPrefix = "abilities."

// A Value is a setting as it now stands.
type Value struct {
	Setting
	// Value is nil if the key is unset and has no default.
	Value any   `json:"value"`
	From  Layer `json:"from"`
}

// String writes the value as Save takes it, but never a secret.
func (v Value) String() string {
	switch value := v.shown().Value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []string:
		return strings.Join(value, ",")
	default:
		data, _ := json.Marshal(value)
		return string(data)
	}
}

func (v Value) shown() Value {
	if v.Secret && v.Value != nil {
		v.Value = Hidden
	}
	return v
}

// inputs is all that values are worked out from.
type inputs struct {
	dir            string
	own            []Setting
	abilities      map[string][]Setting // nil until they are declared
	project, saved *file
	getenv         func(string) string
	flags          map[string]string
}

// A state never changes once it is made.
type state struct {
	inputs
	settings []Setting
	values   map[string]Value
	taken    []Value // from every layer, overridden or not
}

func (in inputs) resolve() (*state, error) {
	s := &state{inputs: in, values: map[string]Value{}}
	if err := s.declare(); err != nil {
		return nil, err
	}
	return s, errors.Join(s.takeFile(in.project), s.takeFile(in.saved), s.takeEnv(), s.takeFlags())
}

func (s *state) declare() error {
	all := slices.Clone(s.own)
	for _, name := range slices.Sorted(maps.Keys(s.abilities)) {
		all = append(all, s.abilities[name]...)
	}
	for _, setting := range all {
		if at := slices.IndexFunc(s.settings, func(o Setting) bool { return o.Key == setting.Key }); at >= 0 {
			if setting.ability == "" {
				return fmt.Errorf("setting %s is declared twice", setting.Key)
			}
			// An ability may read a key of the host's, but not redefine it.
			owner := setting.ability
			setting, s.settings = s.settings[at], slices.Delete(s.settings, at, at+1)
			setting.ability = owner
		}
		setting.Type, setting.Applies = cmp.Or(setting.Type, Text), cmp.Or(setting.Applies, NextRead)
		s.settings = append(s.settings, setting)
		raw, err := anyValue(setting.Default)
		if text, ok := setting.Default.(string); ok {
			raw = text
		}
		if err == nil {
			s.values[setting.Key] = Value{Setting: setting, From: FromDefault}
			err = s.take(setting.Key, raw, FromDefault)
		}
		if err != nil {
			return fmt.Errorf("the default of %w", err)
		}
	}
	return nil
}

// take gives a key its value from one layer. An empty value leaves it as it was.
func (s *state) take(key string, raw any, from Layer) error {
	v, ok := s.values[key]
	switch {
	case !ok:
		return s.unknown(key)
	case raw == nil || raw == "" && v.Type != List:
		return nil
	case v.Secret && from == FromProject:
		return fmt.Errorf("%s is a secret, and this file is meant to be shared; remove it and set %s, or run fieldnote config set %[1]s", key, cmp.Or(v.Env, EnvName(key)))
	}
	value, err := v.parse(raw)
	if err != nil {
		return invalid{fmt.Errorf("%s %w", key, err)}
	}
	if v.Type == Path {
		base := s.dir
		if from == FromEnv || from == FromFlag {
			if base, err = os.Getwd(); err != nil {
				return err
			}
		}
		value = resolve(base, value.(string))
	}
	v.Value, v.From = value, from
	s.values[key], s.taken = v, append(s.taken, v)
	return nil
}

func (s *state) takeFile(f *file) error {
	if f.layer == FromProject && declaresAgent(f.tree) {
		return agentFile(f.path)
	}
	const enough = 10
	var errs []error
	walk(f.tree, "", func(key string, raw any) bool {
		_, known := s.values[key]
		group, isGroup := raw.(map[string]any)
		switch {
		case len(errs) == enough || !known && s.waits(key, f.layer):
			return true
		case !known && (len(group) > 0 || (isGroup || raw == nil) && s.firstUnder(key) != ""):
			return false
		}
		if err := s.take(key, raw, f.layer); err != nil {
			errs = append(errs, fmt.Errorf("%s: %v", f.where(key), err)) //nolint:errorlint // a fault in a file is not the caller's
		}
		return true
	})
	return errors.Join(errs...)
}

func declaresAgent(tree map[string]any) bool {
	return slices.ContainsFunc([]string{"tools", "hooks", "tools_policy", "delegation"}, func(key string) bool { return tree[key] != nil })
}

// waits reports whether a key is an ability's, and cannot be checked.
func (s *state) waits(key string, from Layer) bool {
	rest, ok := strings.CutPrefix(key, abilitiesPrefix)
	name, _, inside := strings.Cut(rest, ".")
	settings, installed := s.abilities[name]
	switch {
	case !ok:
		return false
	case s.abilities == nil: // not declared yet
		return inside || s.firstUnder(key) == ""
	case installed: // but its package may have failed its checks
		return settings == nil
	}
	return inside && from == FromSaved // for an ability that has since been removed
}

func (s *state) takeEnv() error {
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		names := []string{EnvName(key)}
		if v := s.values[key]; v.From == FromDefault {
			names = []string{v.Env, EnvName(key)}
		}
		for _, name := range names {
			if text := s.getenv(name); name != "" && text != "" {
				if err := s.take(key, text, FromEnv); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
	}
	return nil
}

func (s *state) takeFlags() error {
	for _, key := range slices.Sorted(maps.Keys(s.flags)) {
		if _, known := s.values[key]; s.flags[key] == "" || !known && s.waits(key, FromFlag) {
			continue
		}
		if err := s.take(key, s.flags[key], FromFlag); err != nil {
			return err
		}
	}
	return nil
}

// firstUnder returns the first key in a group, or nothing if key names no group.
func (s *state) firstUnder(key string) string {
	for _, setting := range s.settings {
		if strings.HasPrefix(setting.Key, key+".") {
			return setting.Key
		}
	}
	return ""
}

func (s *state) unknown(key string) error {
	if under := s.firstUnder(key); under != "" {
		return invalid{fmt.Errorf("%s is a group of keys, such as %s, and takes no value itself", key, under)}
	}
	nearest := slices.MinFunc(s.settings, func(a, b Setting) int { return distance(key, a.Key) - distance(key, b.Key) })
	return invalid{fmt.Errorf("unknown key %q; the nearest is %s", key, nearest.Key)}
}

// distance ranks a slip of one or two letters first, then a key with the right last name in another group.
func distance(typed, key string) int {
	const edit = 100
	typed, key = strings.ToLower(typed), strings.ToLower(key)
	edits := smetrics.WagnerFischer(typed, key, 1, 1, 1)
	if edits > 2 && strings.HasSuffix(key, typed[strings.LastIndex(typed, ".")+1:]) {
		return 2*edit + edits
	}
	return edits * edit
}
