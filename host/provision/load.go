package provision

import (
	"context"
	"fmt"
	"os"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/llama"
	"github.com/fieldnote-go/fieldnote/host/rerank"
)

// floor is under MiniLM's best score for nearly every question on a source's topic, and over it for those off it.
// Other rerankers give logits too, and share it unmeasured.
const floor = -4

// Writer fetches, checks and loads the writer. Pixels says that it will be shown images, which matters only to auto.
// The model is a model.Keeper and a model.Holder too.
func (m *Models) Writer(ctx context.Context, pixels bool) (model.Model, error) {
	source, err := m.writerSource(ctx, pixels)
	if err != nil {
		return nil, err
	}
	opts := llama.Options{Name: source.Name(), Context: m.opts.Context}
	if opts.Path, opts.Identity, err = m.ready(ctx, source, LLM); err != nil {
		return nil, err
	}
	if opts.Sight, err = m.sight(ctx, source); err != nil {
		return nil, err
	}
	runtime, err := m.Runtime(ctx)
	if err != nil {
		return nil, err
	}
	writer, err := runtime.Load(ctx, opts)
	if err != nil {
		return nil, err
	}
	if len(runtime.GPUs) > 0 && !writer.OnGPU() {
		m.opts.Notify(opts.Name + " does not fit in the GPU's free memory, so it runs on the processor. Free some, or lower model.llm.context.")
	}
	return writer, nil
}

func (m *Models) writerSource(ctx context.Context, pixels bool) (Source, error) {
	source, chosen, err := m.Override(LLM)
	if chosen || err != nil {
		return source, err
	}
	p, err := m.Choose(ctx, pixels)
	if err != nil {
		return source, err
	}
	m.advise(p)
	if source.Weights, err = m.weights(p.Writer, LLM); err == nil && !m.Has(source.Weights) {
		if err = m.fetch(ctx, source.Weights); err == nil {
			m.fetchJudge(ctx, p)
		}
	}
	return source, err
}

// sight finds the projector that belongs to a writer, unless the user chose one.
func (m *Models) sight(ctx context.Context, writer Source) (sight llama.Sight, err error) {
	source, chosen, err := m.Override(Vision)
	if err != nil || !chosen && !writer.Weights.has(Vision) {
		return sight, err
	} else if !chosen {
		source = writer
	}
	sight.MinTokens, sight.MaxTokens = m.opts.ImageMinTokens, m.opts.ImageMaxTokens
	sight.Path, _, err = m.ready(ctx, source, Vision)
	return sight, err
}

// ready gives the path of a file that is fit to load, and a text that changes whenever the file does.
func (m *Models) ready(ctx context.Context, source Source, role Role) (path, identity string, err error) {
	if source.Path != "" {
		info, err := os.Stat(source.Path)
		if err != nil {
			return "", "", err
		}
		return source.Path, fmt.Sprint(source.Path, info.Size(), info.ModTime().UnixNano()), llama.CheckFile(source.Path)
	}
	if err := m.fetch(ctx, source.Weights); err != nil {
		return "", "", err
	}
	identity, err = m.check(ctx, source.Weights, role, false)
	return m.Path(source.Weights, role), identity, err
}

// Reranker fetches, checks and loads the reranker. It needs no writer, and may run beside Writer.
func (m *Models) Reranker(ctx context.Context) (rerank.Loaded, error) {
	source, chosen, err := m.Override(Reranker)
	if err != nil {
		return nil, err
	} else if chosen {
		return m.loadReranker(ctx, source)
	}
	source.Weights, _ = m.weights(miniLM, Reranker)
	first, err := m.loadReranker(ctx, source)
	if err != nil {
		return nil, err
	}
	p, _ := m.Current(false)
	judge, err := m.weights(p.Judge, Reranker)
	if err != nil || m.opts.Profile == "" && !m.Has(judge) { // a profile that was asked for fetches it on first need
		return first, nil
	}
	runtime, err := m.Runtime(ctx)
	if err != nil {
		return nil, err
	}
	return &rerank.Cascade{
		First: first, SecondName: judge.ID, Always: len(runtime.GPUs) > 0,
		LoadSecond: func(ctx context.Context) (rerank.Loaded, error) { return m.loadReranker(ctx, Source{Weights: judge}) },
	}, nil
}

// fetchJudge fetches a profile's second reranker, without which an English brief can still be written.
func (m *Models) fetchJudge(ctx context.Context, p Profile) {
	if judge, err := m.weights(p.Judge, Reranker); err == nil {
		if err := m.fetch(ctx, judge); err != nil && ctx.Err() == nil {
			m.opts.Notify(fmt.Sprintf("Going on without the multilingual reranker: %v.", err))
		}
	}
}

func (m *Models) loadReranker(ctx context.Context, source Source) (rerank.Loaded, error) {
	path, _, err := m.ready(ctx, source, Reranker)
	if err != nil {
		return nil, err
	}
	runtime, err := m.Runtime(ctx)
	if err != nil {
		return nil, err
	}
	scorer, err := runtime.LoadScorer(ctx, path, m.opts.Instruction)
	if err != nil {
		return nil, err
	}
	known := source.Weights.ID == miniLM
	reranker := rerank.New(scorer, rerank.Traits{Name: source.Name(), Floor: floor, EnglishOnly: known})
	test := m.opts.SmokeTest
	if test.Query == "" {
		test = rerank.DefaultSmokeTest()
	}
	if known && m.opts.SmokeTest.Query == "" {
		return reranker, nil // its scores are checked against its publisher's, and it takes no instruction
	}
	if err := test.Run(ctx, reranker); err != nil {
		reranker.Close()
		return nil, err
	}
	return reranker, nil
}
