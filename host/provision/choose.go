package provision

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// standardMemory is the least memory in which auto fetches standard. A machine sold with 8 GB reports a little less.
const standardMemory = 7.5e9

// A Source is where the file for a role comes from: the user, or the catalogue.
type Source struct {
	Path    string  // set if the file is the user's own
	Weights Weights // otherwise
}

// Name labels a file that no pin vouches for.
func (s Source) Name() string {
	if s.Path != "" {
		return filepath.Base(s.Path) + " (your own file)"
	}
	return s.Weights.ID
}

// Override gives what the user chose for a role instead of the profile: a path, else a dropped file, else an id.
func (m *Models) Override(role Role) (source Source, chosen bool, err error) {
	choice := map[Role]Choice{LLM: m.opts.LLM, Vision: m.opts.Vision, Reranker: m.opts.Reranker}[role]
	switch own := m.Own(role); {
	case choice.Path != "":
		if _, err := os.Stat(choice.Path); err != nil {
			return source, false, fmt.Errorf("model.%s.path: %w; correct it, or remove it to use the profile", role, err)
		}
		return Source{Path: choice.Path}, true, nil
	case len(own) > 1:
		return source, false, fmt.Errorf("%s holds %d GGUF files; keep one, or choose with model.%s.path", filepath.Dir(own[0]), len(own), role)
	case len(own) == 1:
		return Source{Path: own[0]}, true, nil
	case choice.ID != "":
		source.Weights, err = m.weights(choice.ID, role)
		return source, err == nil, err
	}
	return source, false, nil
}

// Current gives the profile that was asked for or, under auto, the best on disk; with pixels, the best that can see.
func (m *Models) Current(pixels bool) (Profile, bool) {
	for _, p := range Profiles {
		w, _ := m.weights(p.Writer, LLM)
		if p.Name == m.opts.Profile || m.opts.Profile == "" && m.Has(w) && (!pixels || w.has(Vision)) {
			return p, true
		}
	}
	return Profile{}, false
}

// OnDisk reports whether the writer or the reranker can be loaded without a download.
func (m *Models) OnDisk(role Role) (bool, error) {
	source, chosen, err := m.Override(role)
	if chosen || err != nil {
		return chosen && (source.Path != "" || m.Has(source.Weights)), err
	}
	p, _ := m.Current(false)
	id := p.Writer
	if role == Reranker {
		id = miniLM
	}
	w, err := m.weights(id, role)
	return err == nil && m.Has(w), nil
}

// Choose settles on a profile, and fetches no weights. When auto has none on disk, it asks the hub and the user.
func (m *Models) Choose(ctx context.Context, pixels bool) (Profile, error) {
	if p, found := m.Current(pixels); found {
		return p, nil
	}
	small := starter
	if pixels {
		small = starterVision
	}
	instead := fmt.Sprintf("the small %s models (%s)", small.Name, Size(m.Missing(small)))
	if memory := m.memory(); memory > 0 && memory < standardMemory {
		m.opts.Notify(fmt.Sprintf("The standard models need 8 GB of memory and this machine has %s, so fetching %s.", Size(int64(memory)), instead))
		return small, nil
	}
	w, _ := m.weights(standard.Writer, LLM)
	if err := m.fromHub(w, w.files[0]).probe(ctx); refused(err) {
		m.opts.Notify(fmt.Sprintf("The standard models were refused (%v), so fetching %s.", err, instead))
		return small, nil
	} else if err != nil {
		return Profile{}, err
	}
	size := Size(m.Missing(standard))
	if m.opts.Offer != nil && !m.opts.Offer(fmt.Sprintf("Fetch the standard models (about %s) rather than %s?", size, instead)) {
		return small, nil
	}
	m.opts.Notify(fmt.Sprintf("Fetching the standard models (about %s) into %s. --models %s is smaller.", size, m.opts.Cache, small.Name))
	return standard, nil
}

// Missing is about how many bytes a profile still has to download.
func (m *Models) Missing(p Profile) (size int64) {
	all, _ := m.Named(p.Name)
	for _, w := range all {
		if !m.Has(w) {
			size += w.Download()
		}
	}
	return size
}

// Advice is the line to show on each run for which auto has landed on a small profile. It is empty otherwise, and until Writer has run.
func (m *Models) Advice() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.advice
}

func (m *Models) advise(p Profile) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.advice = ""; m.opts.Profile == "" && p.Judge == "" {
		m.advice = fmt.Sprintf("Using the small %s models. For better briefs, run `fieldnote models pull standard` (about %s; needs 8 GB of memory).",
			p.Name, Size(m.Missing(standard)))
	}
}
