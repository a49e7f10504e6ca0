package harness

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// models opens each model on first use.
type models struct {
	mu   sync.Mutex
	open map[modelKey]model.Model
}

type modelKey struct{ url, keyVariable, name string }

func (h *Harness) model(ctx context.Context, spec files.Model) (model.Model, error) {
	h.models.mu.Lock()
	defer h.models.mu.Unlock()
	key := modelKey{spec.BaseURL, spec.APIKeyEnv, spec.Name}
	if m, ok := h.models.open[key]; ok {
		return m, nil
	}
	m, err := h.openModel(ctx, spec)
	if err != nil {
		return nil, err
	}
	if h.models.open == nil {
		h.models.open = map[modelKey]model.Model{}
	}
	h.models.open[key] = m
	return m, nil
}

func (h *Harness) openModel(ctx context.Context, spec files.Model) (model.Model, error) {
	if spec.Local() && h.options.Resident == nil {
		return nil, errors.New("provider: local needs a resident model; open the harness through a host, or set Options.Resident")
	} else if spec.Local() {
		return h.options.Resident(ctx, spec.Name)
	}
	client, err := openai.NewClient(spec.Client())
	if err != nil {
		return nil, err
	}
	return client.Model(spec.Name), nil
}

// modelNamed finds a model among the active ones; the last of a name wins. It gives the root's if there is none.
func (h *Harness) modelNamed(s setup, name string) (files.Model, bool) {
	for _, m := range slices.Backward(s.project.Models) {
		if m.Name == name {
			filled, _ := h.config.Fill(m) // build checked them all
			return filled, true
		}
	}
	root, _ := h.config.Fill(h.config.Model)
	return root, name == "" || name == root.Name
}
