package config

import (
	"path/filepath"
	"reflect"

	"github.com/fieldnote-go/fieldnote/host/approval"
)

// current returns the state, with what other processes have saved since the last read.
// The file is small, and reading it is surer than its date, which two quick saves can share.
func (c *Config) current() *state {
	c.mu.Lock()
	defer c.mu.Unlock()
	path := filepath.Join(c.dir, SavedFile)
	if text, err := readText(path); err == nil && text != c.seen {
		c.seen = text
		// A file with a mistake changes nothing here; the next start names the mistake.
		if saved, err := parseFile(path, FromSaved, text); err == nil {
			_ = c.takeUp(saved)
		}
	}
	return c.now
}

// takeUp applies the keys that differ in a newer harness.json. Save approves what it writes, so a value
// that is not approved came some other way, and waits to be asked about at the next start.
func (c *Config) takeUp(saved *file) error {
	in := c.now.inputs
	newer := in
	newer.saved = saved
	next, err := newer.resolve()
	if err != nil {
		return err
	}
	for _, setting := range next.settings {
		v := next.savedValue(setting.Key)
		if setting.Applies == BootOnly || reflect.DeepEqual(v.Value, c.now.savedValue(setting.Key).Value) {
			continue
		}
		if v.Value != nil {
			if pending, err := approval.Pending(c.dir, []approval.Item{v.item()}); err != nil || len(pending) > 0 {
				continue
			}
		}
		if in.saved, err = in.saved.with(setting.Key, v.Value); err != nil {
			return err
		}
	}
	return c.apply(in)
}

// savedValue is what harness.json gives a key, overridden or not.
func (s *state) savedValue(key string) Value {
	for _, v := range s.taken {
		if v.Key == key && v.From == FromSaved {
			return v
		}
	}
	return Value{}
}
