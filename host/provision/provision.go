// Package provision gets the host its runtime and its weights: it chooses, fetches, checks, converts and loads them.
package provision

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/fieldnote-go/fieldnote/host/rerank"
)

// ErrUnknown means that a name is not that of any profile or weights.
var ErrUnknown = errors.New("unknown models")

// Options say which models to use. The zero value is the auto profile in the user's cache.
type Options struct {
	Profile string
	// Dir is the project's models folder. A GGUF file in its llm/, vision/ or reranker/ wins over the profile.
	Dir string
	// Cache holds what is fetched. It defaults to FIELDNOTE_MODELS, or else the user's cache folder.
	Cache string
	// Runtime is a folder with llama.cpp's libraries, to use instead of fetching them. It defaults to FIELDNOTE_RUNTIME.
	Runtime string

	LLM, Vision, Reranker          Choice
	Context                        int // the room, in cells
	ImageMinTokens, ImageMaxTokens int
	// Instruction tells a Qwen3 reranker what counts as relevant.
	Instruction string
	// SmokeTest, if its Query is set, must pass whenever a reranker is loaded.
	SmokeTest rerank.SmokeTest

	// Progress and Notify may be called from several goroutines at once. Notify gets whole sentences for the user.
	Progress func(Progress)
	Notify   func(string)
	// Offer, if set, asks the user whether to make a large download or to take the small profile instead.
	Offer func(question string) (large bool)
}

// A Choice overrides the profile for one role, with a file of the user's or with the id of known weights.
type Choice struct{ Path, ID string }

// Progress is how far a slow step has come, in bytes. Total is 0 if that is not known.
type Progress struct {
	What        string
	Done, Total int64
}

// Models fetches and loads on demand. It is safe for concurrent use.
type Models struct {
	opts Options
	// These are fields so that tests can stand in for the outside world.
	catalogue []Weights
	memory    func() uint64
	release   release

	mu     sync.Mutex
	advice string
}

// New touches neither the disk nor the network.
func New(opts Options) (*Models, error) {
	if opts.Progress == nil {
		opts.Progress = func(Progress) {}
	}
	if opts.Notify == nil {
		opts.Notify = func(string) {}
	}
	if opts.Runtime == "" {
		opts.Runtime = os.Getenv("FIELDNOTE_RUNTIME")
	}
	if opts.Profile == "auto" {
		opts.Profile = ""
	} else if _, err := profileNamed(opts.Profile); err != nil && opts.Profile != "" {
		return nil, err
	}
	var err error
	if opts.Cache, err = cacheDir(opts.Cache); err != nil {
		return nil, err
	}
	return &Models{opts: opts, catalogue: catalogue, memory: totalMemory, release: pinnedRelease}, nil
}

func cacheDir(named string) (string, error) {
	for _, dir := range []string{named, os.Getenv("FIELDNOTE_MODELS")} {
		if dir != "" {
			return filepath.Abs(dir)
		}
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for the models: %w; set FIELDNOTE_MODELS", err)
	}
	return filepath.Join(dir, "fieldnote", "models"), nil
}

// totalMemory is 0 if the system does not say.
func totalMemory() uint64 {
	stat, err := mem.VirtualMemory()
	if err != nil {
		return 0
	}
	return stat.Total
}

// Cache is the folder that holds what is fetched.
func (m *Models) Cache() string { return m.opts.Cache }

// Catalogue lists the weights that can be fetched.
func (m *Models) Catalogue() []Weights { return slices.Clone(m.catalogue) }

// Named gives the weights that names stand for, each a profile or an id.
func (m *Models) Named(names ...string) ([]Weights, error) {
	var ids []string
	for _, name := range names {
		if p, err := profileNamed(name); err == nil {
			ids = append(ids, p.IDs()...)
		} else if ids = append(ids, name); !slices.ContainsFunc(m.catalogue, func(w Weights) bool { return w.ID == name }) {
			return nil, fmt.Errorf("%w: %q is neither a profile nor an id; see `fieldnote models list`", ErrUnknown, name)
		}
	}
	return slices.DeleteFunc(m.Catalogue(), func(w Weights) bool { return !slices.Contains(ids, w.ID) }), nil
}

// weights finds an id among those that serve a role.
func (m *Models) weights(id string, role Role) (Weights, error) {
	var ids []string
	for _, w := range m.catalogue {
		if w.has(role) && w.ID == id {
			return w, nil
		} else if w.has(role) {
			ids = append(ids, w.ID)
		}
	}
	return Weights{}, fmt.Errorf("%w: model.%s.id is %q; choose one of %s, or give a path", ErrUnknown, role, id, strings.Join(ids, ", "))
}
