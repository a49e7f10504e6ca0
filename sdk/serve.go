package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	pb "github.com/fieldnote-go/fieldnote/proto/fieldnote/ability/v1"
	"github.com/fieldnote-go/fieldnote/proto/wire"
)

// Serve is an ability's main function, and does not return. Run by hand, the program prints its manifest.
func Serve(a *Ability) {
	if err := serve(a); err != nil {
		fmt.Fprintln(stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// stderr is the real one: go-plugin replaces os.Stderr.
var stderr = os.Stderr

func serve(a *Ability) error {
	if err := a.Validate(); err != nil {
		return err
	}
	manifest, _ := a.Manifest()
	if os.Getenv(wire.CookieKey) != wire.CookieValue {
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		return out.Encode(manifest)
	}
	go exitWithHost()
	s := &server{ability: a, log: hclog.New(&hclog.LoggerOptions{Output: stderr, JSONFormat: true})}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: wire.Handshake(),
		Plugins:         plugin.PluginSet{wire.PluginName: wire.Plugin{Register: s.register}},
		GRPCServer:      func(options []grpc.ServerOption) *grpc.Server { return wire.NewServer(wire.MaxRequest, options...) },
		Logger:          s.log,
	})
	if a.Close != nil {
		return a.Close()
	}
	return nil
}

// exitWithHost waits on a pipe that the host holds open and never writes to.
func exitWithHost() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(1)
}

// server turns the host's requests into calls of an Ability's functions.
type server struct {
	pb.UnimplementedAbilityServiceServer
	ability *Ability
	log     hclog.Logger
	broker  *plugin.GRPCBroker

	// Start sets these.
	stateDir string
	host     func() (pb.HostServiceClient, error)
}

func (s *server) register(broker *plugin.GRPCBroker, g *grpc.Server) {
	s.broker = broker
	pb.RegisterAbilityServiceServer(g, s)
}

func (s *server) Start(_ context.Context, req *pb.StartRequest) (*pb.StartResponse, error) {
	s.log.SetLevel(hclog.LevelFromString(req.GetLogLevel()))
	s.stateDir = req.GetStateDir()
	// Dialled on first use, since the handshake costs more than most calls.
	s.host = sync.OnceValues(func() (pb.HostServiceClient, error) {
		conn, err := s.broker.DialWithOptions(req.GetHostService(), grpc.WithIdleTimeout(0))
		return pb.NewHostServiceClient(conn), err
	})
	a := s.ability
	resp := &pb.StartResponse{Name: a.Name, Version: a.Version, When: a.When, Preamble: a.Preamble}
	for _, t := range a.Tools {
		tool, err := encodeTool(t)
		if err != nil {
			return nil, err
		}
		resp.Tools = append(resp.Tools, tool)
	}
	return resp, nil
}

func (s *server) Status(ctx context.Context, req *pb.StatusRequest) (*pb.StatusResponse, error) {
	ctx, err := s.enter(ctx, req.GetScope())
	if err != nil || s.ability.Status == nil {
		return &pb.StatusResponse{}, err
	}
	status, err := s.ability.Status(ctx)
	return &pb.StatusResponse{Holds: wire.Text(status.Holds), Empty: status.Empty, Public: status.Public, Notes: wire.Texts(status.Notes)}, err
}

func (s *server) Guard(ctx context.Context, req *pb.GuardRequest) (*pb.GuardResponse, error) {
	ctx, err := s.enter(ctx, req.GetScope())
	if err != nil {
		return nil, err
	}
	return &pb.GuardResponse{}, s.ability.Guard(ctx, req.GetTool(), []byte(req.GetArgumentsJson()), req.GetGuard())
}

func (s *server) Call(ctx context.Context, req *pb.CallRequest) (*pb.CallResponse, error) {
	ctx, err := s.enter(ctx, req.GetScope())
	if err != nil {
		return nil, err
	}
	result, err := s.ability.Call(ctx, req.GetTool(), []byte(req.GetArgumentsJson()))
	return encodeResult(result), err
}

func (s *server) Extract(stream pb.AbilityService_ExtractServer) error {
	head, err := stream.Recv()
	if err != nil {
		return err
	}
	ctx, err := s.enter(stream.Context(), head.GetScope())
	if err != nil {
		return err
	}
	file, err := wire.ReceiveFile(head, stream.Recv)
	if err != nil {
		return err
	}
	document, err := s.ability.Extract(ctx, file)
	if err != nil {
		return err
	}
	return stream.SendAndClose(wire.EncodeDocument(document))
}

// enter gives a request the context that the ability's functions expect.
func (s *server) enter(ctx context.Context, scope *pb.Scope) (context.Context, error) {
	var values map[string]any
	if err := json.Unmarshal([]byte(scope.GetConfigJson()), &values); err != nil {
		return nil, err
	}
	config, err := s.ability.Configure(values)
	host := hostClient{s.host, scope.GetCall()}
	env := Env{
		Config: config, StateDir: s.stateDir, Log: s.log,
		Services: host.services(), Granted: s.ability.Permissions,
		Notify: func(n Notice) { host.notify(ctx, n) },
	}
	for _, a := range scope.GetAttachments() {
		env.Attachments = append(env.Attachments, Attachment{a.GetDigest(), a.GetName(), a.GetMediaType(), a.GetPassword()})
	}
	return WithEnv(ctx, env), err
}

func encodeTool(t Tool) (*pb.Tool, error) {
	in, err := t.input()
	if err != nil {
		return nil, err
	}
	schema, err := json.Marshal(in.schema)
	tool := &pb.Tool{Name: t.Name, Description: t.Description, SchemaJson: string(schema), Role: string(t.role), HostOnly: t.hostOnly}
	for _, g := range t.guards {
		tool.Guards = append(tool.Guards, g.name)
	}
	if err == nil && t.role != "" {
		tool.Argument, err = in.argument()
	}
	return tool, err
}

func encodeResult(r Result) *pb.CallResponse {
	text := wire.Text
	resp := &pb.CallResponse{Text: text(r.Text), Notes: wire.Texts(r.Notes)}
	for _, p := range r.Passages {
		resp.Passages = append(resp.Passages, &pb.Passage{
			Text: text(p.Text), Title: text(p.Title), Section: text(p.Section), Uri: text(p.URI),
			Page: int64(p.Page), Offset: int64(p.Offset), Digest: text(p.Digest), Public: p.Public, Via: text(p.Via),
			Authors: wire.Texts(p.Authors), Year: int64(p.Year), Doi: text(p.DOI),
		})
	}
	for _, p := range r.Pictures {
		resp.Pictures = append(resp.Pictures, &pb.Picture{Digest: text(p.Digest), Title: text(p.Title), Uri: text(p.URI), Page: int64(p.Page)})
	}
	return resp
}
