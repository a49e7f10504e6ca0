package host

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/provision"
	"github.com/fieldnote-go/fieldnote/host/rerank"
)

// models loads the writer and the reranker when each is first needed. A failure is tried again at the next need.
type models struct {
	provision *provision.Models
	config    *config.Config
	emit      func(protocol.Event)

	writing, ranking *semaphore.Weighted // held while each loads
	writer           model.Model
	reranker         rerank.Reranker

	mu     sync.Mutex
	loaded []io.Closer
}

func openModels(ctx context.Context, o Options, c *config.Config, emit func(protocol.Event)) (*models, error) {
	options := ProvisionOptions(c)
	options.Offer = o.Offer
	options.Progress = func(p provision.Progress) { emit(protocol.Loading(p)) }
	options.Notify = func(text string) { emit(protocol.Told{Text: text}) }
	p, err := provision.New(options)
	if err == nil && !o.NoModels && (o.Model == nil || o.Reranker == nil) {
		err = p.Start(ctx)
	}
	return &models{
		provision: p, config: c, emit: emit, writer: o.Model, reranker: o.Reranker,
		writing: semaphore.NewWeighted(1), ranking: semaphore.NewWeighted(1),
	}, err
}

// Model gives the writer, and loads it if need be.
func (h *Host) Model(ctx context.Context) (model.Model, error) {
	return h.models.loadWriter(ctx, false)
}

// Reranker gives the reranker, and loads it if need be. It does not need the writer.
func (h *Host) Reranker(ctx context.Context) (rerank.Reranker, error) {
	return h.models.loadReranker(ctx)
}

// Load fetches and loads both models and brings the corpus's index up to date now, rather than at the first question.
func (h *Host) Load(ctx context.Context) error {
	var indexing sync.WaitGroup
	defer indexing.Wait()
	if h.config.String(config.CorpusKey) != "" {
		indexing.Go(func() { h.refreshCorpus(ctx) })
	}
	_, _, err := h.models.load(ctx, false)
	return err
}

func (m *models) load(ctx context.Context, pixels bool) (writer model.Model, reranker rerank.Reranker, err error) {
	loading, both := errgroup.WithContext(ctx)
	loading.Go(func() (err error) { writer, err = m.loadWriter(both, pixels); return err })
	loading.Go(func() (err error) { reranker, err = m.loadReranker(both); return err })
	switch err = loading.Wait(); {
	case err == nil:
		m.emit(protocol.Loaded{Models: protocol.Models{LLM: writer.Info().Name, Reranker: reranker.Name(), Remote: writer.Info().Remote}})
	case ctx.Err() == nil:
		m.emit(protocol.Loaded{Error: err.Error()})
	}
	return writer, reranker, err
}

// loadWriter changes to a writer that can see when the question has pictures and the profile is left to us.
func (m *models) loadWriter(ctx context.Context, pixels bool) (model.Model, error) {
	if err := m.writing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer m.writing.Release(1)
	c := m.config
	remote := c.RemoteWriter()
	if m.writer != nil && (!pixels || m.writer.Info().Sees || remote || !m.owns(m.writer) || c.String("model.profile") != "auto") {
		return m.writer, nil
	}
	var writer model.Model
	var err error
	if remote {
		writer, err = openai.Open(ctx, remoteOptions(c))
	} else {
		writer, err = m.provision.Writer(ctx, pixels)
	}
	if err != nil {
		return nil, err
	}
	if advice := m.provision.Advice(); advice != "" {
		m.emit(protocol.Told{Text: advice})
	}
	m.writer = writer
	m.own(writer)
	return writer, nil
}

func (m *models) loadReranker(ctx context.Context) (rerank.Reranker, error) {
	if err := m.ranking.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer m.ranking.Release(1)
	if m.reranker == nil {
		reranker, err := m.provision.Reranker(ctx)
		if err != nil {
			return nil, err
		}
		m.reranker = reranker
		m.own(reranker)
	}
	return m.reranker, nil
}

func (m *models) own(c io.Closer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.loaded = append(m.loaded, c)
}

func (m *models) owns(c io.Closer) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Contains(m.loaded, c)
}

func (m *models) close() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range m.loaded {
		err = errors.Join(err, c.Close())
	}
	m.loaded = nil
	return err
}
