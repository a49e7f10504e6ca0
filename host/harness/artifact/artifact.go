// Package artifact keeps typed artifacts, switches them by their conditions, and composes the active ones.
package artifact

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

// An Evaluator decides an artifact's condition.
type Evaluator func(files.Artifact) (bool, error)

// An Entry is an artifact and its state.
type Entry struct {
	files.Artifact
	Active bool
}

// A Registry holds artifacts by rising priority, ties by name. The zero value is empty, and it is safe for concurrent use.
type Registry struct {
	mu      sync.Mutex
	entries []Entry
}

// Register adds artifacts, which start active. It adds all or none, so they may depend on each other in any order.
func (r *Registry) Register(artifacts ...files.Artifact) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries := slices.Clone(r.entries)
	var errs []error
	for _, a := range artifacts {
		errs = append(errs, a.Check(), clash(entries, a))
		entries = append(entries, Entry{a, true})
	}
	for _, a := range artifacts {
		for _, name := range a.DependsOn {
			if !slices.ContainsFunc(entries, func(e Entry) bool { return e.Name == name }) {
				errs = append(errs, a.At.Errorf("the artifact %q depends on %q, which does not exist", a.Name, name))
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Rank(), b.Rank()), strings.Compare(a.Name, b.Name)) })
	r.entries = entries
	return nil
}

func clash(entries []Entry, a files.Artifact) error {
	for _, e := range entries {
		if e.Name == a.Name {
			return a.At.Errorf("the artifact %q is defined already, at %s; rename one", a.Name, e.At)
		}
		if e.Type == files.Harness && a.Type == files.Harness {
			return a.At.Errorf("a project has one harness artifact, and %s is one already", e.At.File)
		}
	}
	return nil
}

// List returns every artifact in order of composition.
func (r *Registry) List() []Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.entries)
}

// Evaluate switches each artifact that has a condition. One whose condition fails keeps its state and gives a warning.
func (r *Registry) Evaluate(decide Evaluator) (warnings []error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return evaluate(r.entries, decide)
}

func evaluate(entries []Entry, decide Evaluator) (warnings []error) {
	for i, e := range entries {
		if e.Condition.Source == "" {
			continue
		}
		if active, err := decide(e.Artifact); err != nil {
			warnings = append(warnings, err)
		} else {
			entries[i].Active = active
		}
	}
	return warnings
}
