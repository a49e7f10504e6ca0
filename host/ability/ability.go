// Package ability runs abilities: it verifies each, starts it confined when a brief first needs it, serves it the
// host's services, and replaces it when it crashes, hangs or floods.
//
// A [Supervisor] gives each brief a [Lease] on a slot, and a slot keeps one process alive.
package ability

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// Options say where a supervisor finds and keeps things, and what it can do for its abilities.
type Options struct {
	// Project holds vendor/ and trust/. Without one there are only the built-in abilities.
	Project string
	// StateDir is a folder of this user's, outside any project.
	StateDir string
	// Config gives an ability's settings by its short name. It is asked at every call.
	Config func(name string) map[string]any
	// Services are called with the values of the tool call's context; see [Caller].
	// If Extract is nil, the ability named documents serves it.
	Services sdk.Services
	Log      hclog.Logger
	// Patience is how long a call may be silent before its process counts as hung. Zero means a minute.
	Patience time.Duration
}

// A Supervisor is safe for concurrent use.
type Supervisor struct {
	Options
	signer   signer
	builtins func() ([]program, error)
	// life ends with Close, and takes every call with it.
	life context.Context
	end  context.CancelCauseFunc
	wg   sync.WaitGroup // every process, until it has been reaped

	mu    sync.Mutex
	slots map[slotKey]*slot // the newest of each; an older one lives on in its leases
}

var errClosed = errors.New("the host is closing")

// New returns a supervisor, having read and started nothing.
func New(o Options) *Supervisor {
	o.Patience = cmp.Or(o.Patience, time.Minute)
	if o.Log == nil {
		o.Log = hclog.NewNullLogger()
	}
	if o.Config == nil {
		o.Config = func(string) map[string]any { return nil }
	}
	s := &Supervisor{Options: o, signer: signer{dir: o.StateDir}, slots: map[slotKey]*slot{}}
	if o.Services.Extract == nil {
		s.Services.Extract = s.Extract
	}
	s.builtins = sync.OnceValues(s.builtinPrograms)
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// Close ends every call and process, within a second.
func (s *Supervisor) Close() error {
	s.mu.Lock()
	s.end(errClosed)
	s.mu.Unlock()
	s.wg.Wait()
	return nil
}

// Info is what is known of an ability without starting it.
type Info struct {
	// Name is without the publisher, as settings and sources use it. A project has one ability of each name.
	Name      string       `json:"name"`
	Publisher string       `json:"publisher,omitempty"`
	BuiltIn   bool         `json:"builtIn"`
	Key       string       `json:"key,omitempty"` // the ID of the key that signed its package
	Manifest  sdk.Manifest `json:"manifest"`
	// An outbound ability can fetch; a private one reads folders or attachments.
	Outbound bool `json:"outbound"`
	Private  bool `json:"private"`
	// Needs says what must be done before it can be used; empty when it is ready.
	Needs string `json:"needs,omitempty"`
}

func describe(m sdk.Manifest) Info {
	publisher, name, _ := sdk.SplitName(m.Name)
	return Info{Name: name, Publisher: publisher, Manifest: m, Outbound: m.Outbound(), Private: m.Private()}
}

// List gives the built-in abilities and then the installed ones, as they are now. One that is installed takes the
// place of a built-in namesake. A package that fails its checks is listed, with the reason in Needs.
func (s *Supervisor) List() ([]Info, error) {
	programs, err := s.programs()
	infos := make([]Info, len(programs))
	for i, p := range programs {
		infos[i] = s.info(p)
	}
	return infos, err
}

// Info is List for one ability, named with or without its publisher.
func (s *Supervisor) Info(name string) (Info, error) {
	p, err := s.find(name)
	return s.info(p), err
}

func (s *Supervisor) info(p program) Info {
	p.Needs = cmp.Or(p.Needs, p.missing(s.config(p, nil)))
	return p.Info
}

// Settings gives each ability's settings by its short name, for the host's table of them.
// They are nil, not empty, for a package that fails its checks. A replacement cannot drop a built-in ability's keys or
// declare them differently: the host reads some itself, and a secret must stay one.
func (s *Supervisor) Settings() (map[string][]sdk.Setting, error) {
	programs, err := s.programs()
	settings := map[string][]sdk.Setting{}
	for _, p := range programs {
		if settings[p.Name] = nil; p.identity != "" {
			settings[p.Name] = append([]sdk.Setting{}, p.Manifest.Settings...)
		}
	}
	builtins, _ := s.builtins()
	for _, p := range builtins {
		for _, setting := range p.Manifest.Settings {
			others := slices.DeleteFunc(settings[p.Name], func(s sdk.Setting) bool { return s.Key == setting.Key })
			settings[p.Name] = append(others, setting)
		}
	}
	return settings, err
}

func (s *Supervisor) programs() ([]program, error) {
	builtins, err := s.builtins()
	if err != nil {
		return nil, err
	}
	programs := slices.Clone(builtins)
	installed, err := s.installedPrograms()
	for _, p := range installed {
		if i := slices.IndexFunc(programs, func(b program) bool { return b.Name == p.Name }); i >= 0 {
			programs[i] = p
		} else {
			programs = append(programs, p)
		}
	}
	return programs, err
}

func (p program) unusable(reason string) error {
	return fmt.Errorf("%s cannot be used: %s", p.Manifest.Name, reason)
}

// ErrUnknown means that no ability has the name.
var ErrUnknown = errors.New("there is no ability")

// find takes a name with or without its publisher.
func (s *Supervisor) find(name string) (program, error) {
	programs, err := s.programs()
	if err != nil {
		return program{}, err
	}
	var names []string
	for _, p := range programs {
		if p.Name == name || p.Manifest.Name == name {
			return p, nil
		}
		names = append(names, p.Manifest.Name)
	}
	return program{}, fmt.Errorf("%w named %q; there are: %s", ErrUnknown, name, cmp.Or(strings.Join(names, ", "), "none"))
}

// StateOf gives the path of an ability's private folder, which may not exist yet. The ability controls what is inside,
// links included: reach into it through an os.Root.
func (s *Supervisor) StateOf(name string) (string, error) {
	p, err := s.find(name)
	if err != nil {
		return "", err
	}
	if p.state == "" {
		return "", p.unusable(p.Needs)
	}
	return s.stateOf(p), nil
}

func (s *Supervisor) stateOf(p program) string {
	return filepath.Join(s.StateDir, "abilities", p.state)
}

// Call makes one call outside any brief: of any tool, after its guards.
func (s *Supervisor) Call(ctx context.Context, name, tool string, arguments json.RawMessage) (agent.Result, error) {
	lease, err := s.Lease(ctx, name, Brief{})
	if err != nil {
		return agent.Result{}, err
	}
	defer lease.Release()
	return lease.Call(ctx, tool, arguments)
}

type callerKey struct{}

// Caller gives a service the short name of the ability that it is serving.
func Caller(ctx context.Context) string {
	name, _ := ctx.Value(callerKey{}).(string)
	return name
}
