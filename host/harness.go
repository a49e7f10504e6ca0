package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/brief"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/provision"
	"github.com/fieldnote-go/fieldnote/plugins/documents"
)

// agentPassages is how many of an ability's best passages a declared agent reads. It has no admission of its own.
const agentPassages = 6

// ForHarness adds to options what a declared agent takes from the host: the resident model, the abilities' tools and
// `research`. Close the harness before the host.
func (h *Host) ForHarness(options harness.Options) harness.Options {
	l := &lender{host: h, briefs: semaphore.NewWeighted(1), others: map[string]model.Model{}}
	options.Resident, options.Installed = l.resident, l.tool
	options.KeyVariables = slices.Concat(options.KeyVariables, h.keyVariables())
	return options
}

// A lender serves one harness from a host.
type lender struct {
	host *Host
	// briefs queues the calls of `research`, as a host runs one at a time.
	briefs *semaphore.Weighted

	loading sync.Mutex
	others  map[string]model.Model
	leasing sync.Mutex
	leases  []*ability.Lease
}

// resident gives the host's writer if name means it, and otherwise loads another beside it.
func (l *lender) resident(ctx context.Context, name string) (model.Model, error) {
	h, own := l.host, !l.host.config.RemoteWriter()
	flags := ModelFlags(name)
	for key := range flags {
		own = own && (name == "" || h.config.String(key) == name)
	}
	if own || h.options.Model != nil {
		return h.Model(ctx)
	}
	l.loading.Lock()
	defer l.loading.Unlock()
	if m := l.others[name]; m != nil {
		return m, nil
	}
	options := ProvisionOptions(h.config)
	options.Progress = func(p provision.Progress) { h.hub.Emit(protocol.Loading(p)) }
	if options.LLM = (provision.Choice{ID: flags["model.llm.id"]}); flags["model.profile"] != "" {
		options.Profile = name
	}
	models, err := provision.New(options)
	if err != nil {
		return nil, err
	}
	m, err := models.Writer(ctx, false)
	if err != nil {
		return nil, err
	}
	h.models.own(m)
	l.others[name] = m
	return m, nil
}

// tool starts abilities in turn until one has the tool. The leases end with the host.
func (l *lender) tool(ctx context.Context, name string) (agent.Tool, bool, error) {
	if name == "research" {
		return l.research(), true, nil
	}
	l.leasing.Lock()
	defer l.leasing.Unlock()
	sources, err := l.host.Sources()
	var unready []error
	for _, s := range sources {
		if slices.ContainsFunc(l.leases, func(held *ability.Lease) bool { return held.Name == s.Name }) || s.Name == documents.Name {
			continue
		}
		if _, found := l.leased(name); found {
			break
		}
		if lease, err := l.host.lease(ctx, s.Name, protocol.Ask{}, brief.Setup{Corpus: l.host.config.String(config.CorpusKey)}); err != nil {
			unready = append(unready, err)
		} else {
			l.leases = append(l.leases, lease)
		}
	}
	tool, found := l.leased(name)
	if !found && len(unready) > 0 {
		return tool, false, fmt.Errorf("no file defines it and no ability that is ready has it: %w", errors.Join(unready...))
	}
	return tool, found, err
}

func (l *lender) leased(name string) (agent.Tool, bool) {
	for _, tool := range ability.Tools(l.leases...) {
		if run := tool.Run; tool.Name == name {
			tool.Run = func(ctx context.Context, arguments json.RawMessage) (agent.Result, error) {
				result, err := run(ctx, arguments)
				if tool.Role == agent.Search {
					result.Passages = result.Passages[:min(len(result.Passages), agentPassages)]
				}
				if len(result.Passages) == 0 && result.Text == "" {
					result.Text = strings.Join(append([]string{"Nothing was found."}, result.Notes...), " ")
				}
				return result, err
			}
			return tool, true
		}
	}
	return agent.Tool{}, false
}

func (l *lender) research() agent.Tool {
	return agent.Tool{
		Name:        "research",
		Description: "Research a question, and get a brief with citations.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"question":{"type":"string"},"shape":{"type":"string","enum":["ask","survey","investigate"]}},"required":["question"]}`),
		Run: func(ctx context.Context, arguments json.RawMessage) (agent.Result, error) {
			// Not a protocol.Ask, whose other fields would let the model choose the sources.
			var in struct {
				Question string
				Shape    protocol.Shape
			}
			if err := json.Unmarshal(arguments, &in); err != nil {
				return agent.Result{}, fmt.Errorf("the arguments do not fit research's schema: %w", err)
			}
			if err := l.briefs.Acquire(ctx, 1); err != nil {
				return agent.Result{}, err
			}
			defer l.briefs.Release(1)
			record, err := l.host.Ask(ctx, protocol.Ask{Question: in.Question, Shape: in.Shape})
			return agent.Result{Text: strings.TrimSpace(library.Markdown(record))}, err
		},
	}
}
