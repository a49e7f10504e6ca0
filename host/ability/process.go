package ability

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
	pb "github.com/fieldnote-go/fieldnote/proto/fieldnote/ability/v1"
	"github.com/fieldnote-go/fieldnote/proto/wire"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// A process is one run of an ability.
type process struct {
	slot      *slot
	child     *child
	output    *output
	plugin    *plugin.Client
	conn      *grpc.ClientConn
	client    pb.AbilityServiceClient
	described *pb.StartResponse
	release   func() // frees the verified bytes

	calls  sync.Map // by id, until their leases end
	lastID atomic.Uint64
	active atomic.Int32

	failing sync.Once
	failed  atomic.Bool
	crowded bool // other calls were in flight when it failed
}

// grace is how long a process has to end by itself.
const grace = 500 * time.Millisecond

// start is the one place where abilities are launched.
func (s *slot) start() (*process, error) {
	binary, release, err := s.program.open()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(scratchParent(), sandbox.ScratchPrefix)
	if err != nil {
		release()
		return nil, fmt.Errorf("%w; set TMPDIR to a folder that you can write to", err)
	}
	p := &process{slot: s, release: release, child: &child{scratch: scratch, exited: make(chan struct{})}}
	p.output = newOutput(s.Log.Named(s.program.Name), p.child.kill)
	p.child.output = p.output
	p.plugin = plugin.NewClient(p.config(binary))
	ctx, cancel := context.WithTimeoutCause(s.life, max(s.Patience, 10*time.Second), errors.New("it did not answer"))
	defer cancel()
	defer context.AfterFunc(ctx, p.child.kill)()
	if err := p.connect(ctx); err != nil {
		p.child.kill()
		p.stop()
		return nil, cmp.Or(context.Cause(ctx), p.output.lastWords(), err)
	}
	if err := p.checkDescription(); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

func (p *process) config(binary *os.File) *plugin.ClientConfig {
	return &plugin.ClientConfig{
		HandshakeConfig:     wire.Handshake(),
		Plugins:             plugin.PluginSet{wire.PluginName: wire.Plugin{Connect: p.serveHost}},
		AllowedProtocols:    []plugin.Protocol{plugin.ProtocolGRPC},
		AutoMTLS:            true,
		SkipHostEnv:         true,
		GRPCBrokerMultiplex: true, // one connection, made by the host, so that the ability needs no connect
		GRPCDialOptions:     []grpc.DialOption{grpc.WithIdleTimeout(0), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(wire.MaxResult))},
		UnixSocketConfig:    &plugin.UnixSocketConfig{TempDir: p.child.scratch},
		// The ability's words reach the log only through output, which hides secrets.
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
		Stderr: p.output.lines(), SyncStdout: p.output.printed(), SyncStderr: p.output.printed(),
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, socketDir string) (runner.Runner, error) {
			return p.child, p.prepare(binary, handshake.Env, socketDir)
		},
	}
}

// prepare decides everything that the process is given.
func (p *process) prepare(binary *os.File, env []string, socketDir string) error {
	program, state := p.slot.program, p.slot.stateOf(p.slot.program)
	policy := sandbox.Policy{Program: binary, Write: []string{state, socketDir}, MemoryMB: program.Manifest.MemoryMB}
	for _, f := range p.slot.folders {
		policy.Read = append(policy.Read, f.path)
	}
	for _, name := range []string{"HOME", "TMPDIR", "TMP", "TEMP", "LocalAppData"} { // the last three are Windows's
		env = append(env, name+"="+state)
	}
	env = append(env, fmt.Sprintf("GOMEMLIMIT=%dMiB", policy.MemoryMB*2/3))
	p.child.cmd = &exec.Cmd{Args: []string{"fieldnote-" + program.Name}, Env: append(env, program.env...), Dir: state}
	p.child.policy, p.child.socketDir = policy, socketDir
	return os.MkdirAll(state, 0o700)
}

// scratchParent keeps a socket's path under the limit of about 100 bytes.
func scratchParent() string {
	if len(os.TempDir()) > 32 && runtime.GOOS != "windows" {
		return "/tmp"
	}
	return os.TempDir()
}

const hostServiceID = 1

func (p *process) serveHost(broker *plugin.GRPCBroker, conn *grpc.ClientConn) {
	p.conn, p.client = conn, pb.NewAbilityServiceClient(conn)
	limit, granted := wire.MaxRequest, p.slot.program.Manifest.Permissions
	if slices.Contains(granted, sdk.MayPutMedia) || slices.Contains(granted, sdk.MayOCR) {
		limit = wire.MaxImage
	}
	listening := make(chan struct{}, 2)
	go func() {
		broker.AcceptAndServe(hostServiceID, func(options []grpc.ServerOption) *grpc.Server {
			server := wire.NewServer(limit, append(options, grpc.MaxConcurrentStreams(2*seats))...)
			pb.RegisterHostServiceServer(server, &services{process: p, files: semaphore.NewWeighted(wire.MaxFile)})
			listening <- struct{}{}
			return server
		})
		listening <- struct{}{}
	}()
	<-listening
}

func (p *process) connect(ctx context.Context) error {
	protocol, err := p.plugin.Client()
	if err != nil {
		return err
	}
	if _, err := protocol.Dispense(wire.PluginName); err != nil {
		return err
	}
	level := cmp.Or(p.slot.Log.GetLevel(), hclog.Off)
	p.described, err = p.client.Start(ctx, &pb.StartRequest{HostService: hostServiceID, StateDir: p.slot.stateOf(p.slot.program), LogLevel: level.String()})
	if err != nil {
		return wire.Decode(err)
	}
	// With its one connection made, the socket needs no name, and a killed host leaves none behind.
	return os.RemoveAll(p.child.scratch)
}

func (p *process) checkDescription() error {
	signed, said := p.slot.program.Manifest, p.described
	if said.GetName() != signed.Name || said.GetVersion() != signed.Version {
		return fmt.Errorf("it calls itself %.90q, but version %s was signed; ask its publisher to pack it again", said.GetName()+" "+said.GetVersion(), signed.Version)
	}
	toolName := regexp.MustCompile(`^[A-Za-z]\w{0,39}$`)
	for _, t := range said.GetTools() {
		var schema struct{ Type string }
		if !toolName.MatchString(t.GetName()) || json.Unmarshal([]byte(t.GetSchemaJson()), &schema) != nil || schema.Type != "object" {
			return fmt.Errorf("its tool %.50q needs a plain name and a schema of type object; tell its publisher", t.GetName())
		}
	}
	return nil
}

func (p *process) register(c *call) {
	id := p.lastID.Add(1)
	c.scope.Call = id
	p.calls.Store(id, c)
	context.AfterFunc(c.lease.life, func() { p.calls.Delete(id) })
}

func (p *process) broken() bool {
	return p.failed.Load() || p.child.gone() || p.conn.GetState() != connectivity.Ready
}

// fail kills the process, and returns the error for a call that it cost. Without a cause, it has died by itself.
func (p *process) fail(cause error) error {
	p.failing.Do(func() {
		p.crowded = p.active.Load() > 1
		p.failed.Store(true)
		if cause == nil {
			p.child.await(grace) // its last words may still be on their way
		}
		p.child.kill()
		p.child.await(grace)
	})
	if cause == nil {
		if cause = p.child.exitError(); !errors.Is(cause, sandbox.ErrMemory) {
			cause = cmp.Or(p.output.lastWords(), cause)
		}
		cause = fmt.Errorf("stopped: %w", cause)
	}
	err := fmt.Errorf("ability %s %w; it will be started again", p.slot.program.Manifest.Name, cause)
	p.slot.Log.Warn(err.Error())
	return err
}

// stop goes from asking to forcing, and returns once the process is gone.
func (p *process) stop() {
	force := time.AfterFunc(grace, p.child.kill)
	defer force.Stop()
	p.plugin.Kill()
	p.child.close()
	p.release()
}
