package threads

import (
	"context"
	"encoding/json"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

// An opening is all that a root has read.
type opening struct {
	System string
	Tools  []openai.Tool
}

// A head names a root.
type head struct {
	model   model.Model
	opening string
}

func headOf(m model.Model, o opening) head {
	text, _ := json.Marshal(o) // its schemas have been decoded or encoded before
	return head{m, string(text)}
}

type root struct {
	head
	reading *semaphore.Weighted
	users   int // under the pool's lock
	branch  model.Branch
}

func (p *Pool) fork(ctx context.Context, m model.Model, start opening) (model.Branch, error) {
	r := p.use(headOf(m, start))
	defer p.leave(r)
	if err := r.reading.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	defer r.reading.Release(1)
	if r.branch == nil {
		var tools []model.Tool
		for _, t := range start.Tools {
			tools = append(tools, model.Tool{Name: t.Function.Name, Description: t.Function.Description, Schema: t.Function.Parameters})
		}
		branch, err := m.Root(ctx, start.System, tools)
		if err != nil {
			return nil, err
		}
		r.branch = branch
	}
	return r.branch.Fork(ctx)
}

func (p *Pool) use(want head) *root {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &root{head: want, reading: semaphore.NewWeighted(1)}
	if i := slices.IndexFunc(p.roots, func(r *root) bool { return r.head == want }); i >= 0 {
		r = p.roots[i]
		p.roots = slices.Delete(p.roots, i, i+1)
	}
	r.users++
	p.roots = append(p.roots, r)
	return r
}

func (p *Pool) leave(r *root) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r.users--
	if i := slices.IndexFunc(p.roots, func(r *root) bool { return r.users == 0 }); i >= 0 && len(p.roots) > keptRoots {
		prune(&p.roots[i].branch)
		p.roots = slices.Delete(p.roots, i, i+1)
	}
}
