package ability

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fieldnote-go/fieldnote/host/agent"
	pb "github.com/fieldnote-go/fieldnote/proto/fieldnote/ability/v1"
	"github.com/fieldnote-go/fieldnote/proto/wire"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// A Brief is what one brief brings to an ability.
type Brief struct {
	Attachments []sdk.Attachment
	// Config overrides the ability's settings for this brief.
	Config map[string]any
}

// A Lease is one brief's use of an ability. Its folders are fixed; other settings are read at each call.
type Lease struct {
	// Info.Private is false if the ability says that all it holds is public.
	Info
	When, Preamble string
	Status         sdk.Status
	// Tools are those for the model.
	Tools []agent.Tool

	all   []agent.Tool
	slot  *slot
	brief Brief
	life  context.Context
	end   context.CancelFunc
	once  sync.Once
	put   atomic.Int64 // bytes of media

	mu    sync.Mutex
	media map[string]bool // the digests that it may read and show
}

// Lease starts an ability if need be, and asks what it holds, which may take as long as indexing does.
// Progress goes to agent.Notify. Leases may be taken side by side; release each when its brief ends.
func (s *Supervisor) Lease(ctx context.Context, name string, brief Brief) (*Lease, error) {
	p, err := s.find(name)
	if err != nil {
		return nil, err
	}
	l, err := s.lease(p, false, brief)
	if err != nil {
		return nil, err
	}
	if err := l.describe(ctx); err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}

func (s *Supervisor) lease(p program, extractor bool, brief Brief) (*Lease, error) {
	config := s.config(p, brief.Config)
	if needs := cmp.Or(p.Needs, p.missing(config)); needs != "" {
		return nil, p.unusable(needs)
	}
	folders, err := s.folders(p, config)
	if err != nil {
		return nil, err
	}
	brief.Config = maps.Collect(maps.All(brief.Config))
	for _, setting := range p.Manifest.Settings {
		if setting.Folder {
			brief.Config[setting.Key] = nil
		}
	}
	for _, f := range folders {
		brief.Config[f.key] = f.path
	}
	if !slices.Contains(p.Manifest.Permissions, sdk.MayReadMedia) {
		brief.Attachments = nil
	}
	l := &Lease{Info: p.Info, slot: s.acquire(p, extractor, folders), brief: brief, media: map[string]bool{}}
	for _, a := range brief.Attachments {
		l.media[a.Digest] = true
	}
	l.life, l.end = context.WithCancel(s.life)
	return l, nil
}

// Release ends the lease's calls and whatever they left running in the host. A second call does nothing.
func (l *Lease) Release() {
	l.once.Do(func() {
		l.end()
		l.slot.release()
	})
}

func (l *Lease) describe(ctx context.Context) error {
	return l.do(ctx, func(ctx context.Context, c *call) error {
		status, err := c.process.client.Status(ctx, &pb.StatusRequest{Scope: c.scope})
		if err != nil {
			return err
		}
		l.Status = sdk.Status{Holds: c.secrets.hide(status.GetHolds()), Empty: status.GetEmpty(), Public: status.GetPublic(), Notes: c.secrets.hideEach(status.GetNotes())}
		l.Private = l.Private && !status.GetPublic()
		described := c.process.described
		l.When, l.Preamble = described.GetWhen(), described.GetPreamble()
		for _, t := range described.GetTools() {
			l.all = append(l.all, l.tool(t))
			if !t.GetHostOnly() {
				l.Tools = append(l.Tools, l.all[len(l.all)-1])
			}
		}
		return nil
	})
}

func (l *Lease) tool(t *pb.Tool) agent.Tool {
	tool := agent.Tool{
		Name: t.GetName(), Description: t.GetDescription(), Schema: json.RawMessage(t.GetSchemaJson()),
		Role: agent.Role(t.GetRole()), Argument: t.GetArgument(), Source: l.Name, Outbound: l.Outbound,
	}
	tool.Run = func(ctx context.Context, arguments json.RawMessage) (result agent.Result, err error) {
		err = l.do(ctx, func(ctx context.Context, c *call) error {
			resp, err := c.process.client.Call(ctx, &pb.CallRequest{Scope: c.scope, Tool: t.GetName(), ArgumentsJson: wire.Text(string(arguments))})
			if err == nil {
				result = c.result(resp)
			}
			return err
		})
		return result, err
	}
	for _, guard := range t.GetGuards() {
		tool.Guards = append(tool.Guards, agent.Hook{Name: guard, BeforeCall: func(ctx context.Context, step *agent.Step) error {
			return l.do(ctx, func(ctx context.Context, c *call) error {
				req := &pb.GuardRequest{Scope: c.scope, Tool: t.GetName(), Guard: guard, ArgumentsJson: wire.Text(string(step.Call.Arguments))}
				_, err := c.process.client.Guard(ctx, req)
				return err
			})
		}})
	}
	return tool
}

// Call runs any of the ability's tools, host-only ones too, after its guards.
func (l *Lease) Call(ctx context.Context, name string, arguments json.RawMessage) (agent.Result, error) {
	var names []string
	for _, tool := range l.all {
		if names = append(names, tool.Name); tool.Name == name {
			return tool.Call(ctx, arguments)
		}
	}
	return agent.Result{}, fmt.Errorf("%s has no tool %q; it has: %s", l.Manifest.Name, name, strings.Join(names, ", "))
}

// Tools joins the leases' tools. One whose name an earlier lease has taken is renamed <source>_<tool>,
// so that no ability can take another's calls.
func Tools(leases ...*Lease) (tools []agent.Tool) {
	taken := map[string]bool{}
	for _, l := range leases {
		for _, tool := range l.Tools {
			for taken[tool.Name] {
				tool.Name = strings.ReplaceAll(l.Name, "-", "_") + "_" + tool.Name
			}
			taken[tool.Name] = true
			tools = append(tools, tool)
		}
	}
	return tools
}

func (l *Lease) hold(digest string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.media[digest] = true
}

func (l *Lease) holds(digest string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.media[digest]
}

// extractorName is the one ability that is shown other abilities' files.
const extractorName = "documents"

// Extract reads a file's text in a process of the documents ability that does nothing else.
func (s *Supervisor) Extract(ctx context.Context, file sdk.File) (document sdk.Document, err error) {
	p, err := s.find(extractorName)
	if err == nil && !p.Manifest.Extracts {
		err = p.unusable(cmp.Or(p.Needs, "it does not extract text"))
	}
	if err != nil {
		return document, fmt.Errorf("the extract service is %w: %w", sdk.ErrUnavailable, err)
	}
	l, err := s.lease(p, true, Brief{})
	if err != nil {
		return document, err
	}
	defer l.Release()
	err = l.do(ctx, func(ctx context.Context, c *call) (err error) {
		document, err = wire.Extract(ctx, c.process.client.Extract, c.scope, file)
		return err
	})
	return document, err
}
