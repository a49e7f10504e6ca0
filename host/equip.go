package host

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/host/brief"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/research"
	"github.com/fieldnote-go/fieldnote/plugins/corpus"
)

// ErrNotReady is matched by an error in getting the models or the sources ready, which any other question would meet too.
var ErrNotReady = errors.New("not ready")

type notReady struct{ error }

func (e notReady) Unwrap() []error { return []error{e.error, ErrNotReady} }

// equip gives a brief its models and its sources.
func (h *Host) equip(ctx context.Context, run *research.Run, setup brief.Setup) (func(), error) {
	return h.equipWith(ctx, run, setup, func(ctx context.Context) (err error) {
		run.Model, run.Reranker, err = h.models.load(ctx, slices.ContainsFunc(run.Ask.Attachments, protocol.Attachment.IsImage))
		return err
	})
}

// Search gives the best passages that an inquiry on the question would get, and what went wrong on the way. It does not load the writer.
func (h *Host) Search(ctx context.Context, ask protocol.Ask, top int) ([]protocol.Evidence, []protocol.Mark, error) {
	setup, err := h.complete(&ask, nil)
	if err != nil {
		return nil, nil, err
	}
	quiet := func(protocol.Event) {}
	run := &research.Run{Ask: ask, Emit: quiet, Controls: research.NewControls(quiet), Journal: &research.Journal{}}
	release, err := h.equipWith(ctx, run, setup, func(ctx context.Context) (err error) {
		run.Reranker, err = h.Reranker(ctx)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	defer release()
	return run.Search(ctx, top)
}

// equipWith loads models while the sources start and index. Whichever fails first is the error, so a mistyped folder costs no download.
func (h *Host) equipWith(ctx context.Context, run *research.Run, setup brief.Setup, load func(context.Context) error) (release func(), err error) {
	if h.options.Approved != nil {
		if err := h.options.Approved(); err != nil {
			return nil, notReady{err}
		}
	}
	run.Recipe, run.Dev, run.Settings, run.Image = h.options.Recipe, h.options.Dev, h.researchSettings, h.image
	run.Prompts = research.Prompts{Dir: filepath.Join(h.config.Dir(), "prompts")}
	rules, err := h.govern(ctx, run)
	if err != nil {
		return nil, err
	}
	starting, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var loading sync.WaitGroup
	loading.Go(func() {
		if err := load(starting); err != nil {
			fail(err)
		}
	})
	leases, err := h.leaseAll(starting, run, setup)
	if err != nil {
		fail(err)
	}
	loading.Wait()
	release = func() {
		for _, l := range leases {
			l.Release()
		}
		_ = rules.Close() // it only read its folder
	}
	if err := context.Cause(starting); err != nil {
		release()
		return nil, notReady{err}
	}
	tools := ability.Tools(leases...)
	for _, l := range leases {
		own := slices.DeleteFunc(slices.Clone(tools), func(t agent.Tool) bool {
			return t.Source != l.Name || !rules.Allows(t.Name) || t.Name == "view_page" && (run.Model == nil || !run.Model.Info().Sees)
		})
		run.Sources = append(run.Sources, research.Source{Name: l.Name, Preamble: l.Preamble, When: l.When, Holds: l.Status.Holds, Empty: l.Status.Empty, Private: l.Private, Tools: own})
		run.Notes = append(run.Notes, l.Status.Notes...)
	}
	return release, nil
}

// leaseAll starts the sources side by side. One that fails is named in the brief, unless nothing is left to research with.
func (h *Host) leaseAll(ctx context.Context, run *research.Run, setup brief.Setup) ([]*ability.Lease, error) {
	ctx = agent.WithNotices(ctx, func(n agent.Notice) {
		run.Emit(protocol.Working{Line: protocol.Planner, Verb: protocol.OneLine(n.Text), Until: n.Until})
	})
	names := run.Ask.Sources
	leases, errs := make([]*ability.Lease, len(names)), make([]error, len(names))
	var starting sync.WaitGroup
	for i, name := range names {
		starting.Go(func() { leases[i], errs[i] = h.lease(ctx, name, run.Ask, setup) })
	}
	starting.Wait()
	for i, err := range errs {
		if err != nil {
			run.Notes = append(run.Notes, fmt.Sprintf("%s: %v", names[i], err))
		}
	}
	leases = slices.DeleteFunc(leases, func(l *ability.Lease) bool { return l == nil })
	if len(leases) > 0 || slices.ContainsFunc(run.Ask.Attachments, protocol.Attachment.IsImage) {
		return leases, nil
	}
	if len(names) == 0 && len(run.Recipe.Tools) == 0 {
		return nil, errors.New("no source is on; give --corpus DIR or --attach FILE, or name one with --sources")
	}
	return nil, errors.Join(errs...)
}

// lease starts a source for one brief.
func (h *Host) lease(ctx context.Context, name string, ask protocol.Ask, setup brief.Setup) (*ability.Lease, error) {
	b := ability.Brief{Attachments: h.withPasswords(ask.Attachments)}
	if name == corpus.Name && setup.Corpus != "" {
		if !h.usedBefore(setup.Corpus) {
			return nil, fmt.Errorf("the brief was begun on the folder %s, which you have not used here; ask again with --corpus", setup.Corpus)
		}
		b.Config = corpusAt(setup.Corpus)
		_ = approval.Approve(h.config.Dir(), corpusItem(setup.Corpus)) // if this fails, a follow-up needs --corpus again
	}
	return h.abilities.Lease(ctx, name, b)
}
