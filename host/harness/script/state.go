package script

import (
	"fmt"
	"maps"
	"sync"

	"go.starlark.net/starlark"
)

const (
	maxStore   = 64 << 20
	maxMetrics = 1 << 16
	maxName    = 256
)

// A Store is `ctx` or `cache`: values by name, which scripts get copies of.
// The zero value is empty, and it is safe for concurrent use.
type Store struct {
	mu     sync.Mutex
	values map[string]stored
	size   int
}

type stored struct {
	value any
	size  int
}

// Set stores data that has a JSON form. The caller must not change it afterwards.
func (s *Store) Set(key string, value any) { _ = s.put(key, stored{value, 0}) } // what has no size always fits

func (s *Store) put(key string, v stored) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := s.size - s.values[key].size + v.size
	if size > maxStore {
		return fmt.Errorf("the store is full at %d MiB; delete something first", maxStore>>20)
	}
	if s.values == nil {
		s.values = map[string]stored{}
	}
	s.values[key], s.size = v, size
	return nil
}

// Get finds a value, which the caller must not change.
func (s *Store) Get(key string) (any, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v, ok := s.values[key]
	return v.value, ok
}

// Copy returns a store that starts with the same values.
func (s *Store) Copy() *Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &Store{values: maps.Clone(s.values), size: s.size}
}

func (s *Store) delete(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	v, existed := s.values[key]
	delete(s.values, key)
	s.size -= v.size
	return existed
}

func (s *Store) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values, s.size = nil, 0
}

func states() map[string]builtin {
	all := map[string]builtin{
		"ctx.snapshot": onStrings("", func(c *call, _ []string) (any, error) {
			snapshot := map[string]any{}
			for key, v := range c.values(c.ctx).Copy().values {
				snapshot[key] = v.value
			}
			return snapshot, nil
		}),
		"metrics.incr":  increment,
		"metrics.get":   onStrings("name", func(c *call, s []string) (any, error) { return c.metrics.get(s[0]), nil }),
		"metrics.reset": onStrings("name??", func(c *call, s []string) (any, error) { c.metrics.reset(s[0]); return nil, nil }),
		"metrics.snapshot": onStrings("", func(c *call, _ []string) (any, error) {
			c.metrics.mu.Lock()
			defer c.metrics.mu.Unlock()
			return maps.Clone(c.metrics.named()), nil
		}),
	}
	declareStore(all, "cache", func(c *call) *Store { return &c.cache })
	declareStore(all, "ctx", func(c *call) *Store { return c.values(c.ctx) })
	return all
}

func declareStore(all map[string]builtin, module string, store func(*call) *Store) {
	all[module+".set"] = func(c *call) (any, error) {
		var key string
		var value starlark.Value
		if err := c.unpack("key", &key, "value", &value); err != nil {
			return nil, err
		}
		plain, size, err := toGo(value)
		if err != nil {
			return nil, err
		}
		return value, store(c).put(key, stored{plain, size + len(key) + 4*valueBytes})
	}
	all[module+".get"] = func(c *call) (any, error) {
		var key string
		var fallback starlark.Value = starlark.None
		err := c.unpack("key", &key, "default?", &fallback)
		if value, ok := store(c).Get(key); ok {
			return value, err
		}
		return fallback, err
	}
	all[module+".has"] = onStrings("key", func(c *call, s []string) (any, error) {
		_, ok := store(c).Get(s[0])
		return ok, nil
	})
	all[module+".delete"] = onStrings("key", func(c *call, s []string) (any, error) { return store(c).delete(s[0]), nil })
	all[module+".clear"] = onStrings("", func(c *call, _ []string) (any, error) { store(c).clear(); return nil, nil })
}

type metrics struct {
	mu     sync.Mutex
	counts map[string]int
}

// named gives the counts, under the lock.
func (m *metrics) named() map[string]int {
	if m.counts == nil {
		m.counts = map[string]int{}
	}
	return m.counts
}

func (m *metrics) get(name string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.counts[name]
}

func (m *metrics) reset(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if delete(m.counts, name); name == "" {
		clear(m.counts)
	}
}

func increment(c *call) (any, error) {
	name, delta := "", 1
	if err := c.unpack("name", &name, "delta??", &delta); err != nil {
		return nil, err
	}
	c.metrics.mu.Lock()
	defer c.metrics.mu.Unlock()
	counts := c.metrics.named()
	if _, known := counts[name]; !known && len(counts) >= maxMetrics || len(name) > maxName {
		return nil, fmt.Errorf("there can be %d metrics, with names of %d bytes", maxMetrics, maxName)
	}
	counts[name] += delta
	return counts[name], nil
}
