// Package wire holds what the SDK and the host must do alike: the handshake, errors, and large values in pieces.
package wire

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/fieldnote-go/fieldnote/proto/fieldnote/ability/v1"
)

// The handshake. The cookie only tells a process that it was started as an ability; mutual TLS keeps others out.
const (
	Version     = 1
	CookieKey   = "FIELDNOTE_ABILITY"
	CookieValue = "serve"
	PluginName  = "ability"
)

// The limits on what crosses, in bytes.
const (
	Piece       = 1 << 20
	MaxResult   = 16 << 20
	MaxRequest  = 8 << 20
	MaxImage    = 64 << 20
	MaxDocument = 128 << 20
	MaxFile     = 512 << 20
)

// Handshake is go-plugin's form of the constants above.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: Version, MagicCookieKey: CookieKey, MagicCookieValue: CookieValue}
}

// A Plugin gives go-plugin one side of the connection: the ability sets Register, and the host Connect.
type Plugin struct {
	plugin.NetRPCUnsupportedPlugin
	Register func(*plugin.GRPCBroker, *grpc.Server)
	Connect  func(*plugin.GRPCBroker, *grpc.ClientConn)
}

// GRPCServer implements plugin.GRPCPlugin.
func (p Plugin) GRPCServer(broker *plugin.GRPCBroker, s *grpc.Server) error {
	p.Register(broker, s)
	return nil
}

// GRPCClient implements plugin.GRPCPlugin.
func (p Plugin) GRPCClient(_ context.Context, broker *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	p.Connect(broker, conn)
	return nil, nil
}

// The errors that keep their identity. Package sdk explains them.
var (
	ErrDenied      = errors.New("not permitted")
	ErrUnavailable = errors.New("not available")
	ErrUnreachable = errors.New("unreachable")
	ErrNotFound    = errors.New("not found")
	ErrUnsupported = errors.New("not a supported format")
	ErrPassword    = errors.New("needs the right password")
)

// kinds leaves out the codes that gRPC itself gives to a broken connection or message.
var kinds = []struct {
	code codes.Code
	err  error
}{
	{codes.PermissionDenied, ErrDenied},
	{codes.FailedPrecondition, ErrUnavailable},
	{codes.Aborted, ErrUnreachable},
	{codes.NotFound, ErrNotFound},
	{codes.InvalidArgument, ErrUnsupported},
	{codes.Unauthenticated, ErrPassword},
	{codes.DeadlineExceeded, context.DeadlineExceeded},
	{codes.Canceled, context.Canceled},
}

// An Error is one that the other process returned.
type Error struct {
	Message string
	kind    error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.kind }

// Encode turns a handler's error into a gRPC status.
func Encode(err error) error {
	if err == nil {
		return nil
	}
	for _, k := range kinds {
		if errors.Is(err, k.err) {
			return status.Error(k.code, Text(err.Error()))
		}
	}
	return status.Error(codes.Unknown, Text(err.Error()))
}

// Decode undoes Encode, giving an *Error. Anything else, io.EOF too, is returned as it is.
func Decode(err error) error {
	s, ok := status.FromError(err)
	if err == nil || !ok {
		return err
	}
	decoded := &Error{Message: s.Message()}
	for _, k := range kinds {
		if s.Code() == k.code {
			decoded.kind = k.err
		}
	}
	return decoded
}

// NewServer makes a server whose handlers return ordinary errors, and whose panics cost one request.
// It accepts messages of up to limit bytes.
func NewServer(limit int, options ...grpc.ServerOption) *grpc.Server {
	unary := func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (resp any, err error) {
		defer finish(&err)
		return handle(ctx, req)
	}
	streaming := func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
		defer finish(&err)
		return handle(server, stream)
	}
	return grpc.NewServer(append(options, grpc.UnaryInterceptor(unary), grpc.StreamInterceptor(streaming), grpc.MaxRecvMsgSize(limit))...)
}

func finish(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("panic: %v", r)
	}
	*err = Encode(*err)
}

// Text makes s fit a protobuf string, which must be UTF-8.
func Text(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// Texts is Text for each of several.
func Texts(all []string) []string {
	valid := make([]string, len(all))
	for i, s := range all {
		valid[i] = Text(s)
	}
	return valid
}

// EncodeHeader flattens an HTTP header.
func EncodeHeader(h http.Header) (lines []*pb.Header) {
	for name, values := range h {
		for _, value := range values {
			lines = append(lines, &pb.Header{Name: Text(name), Value: []byte(value)})
		}
	}
	return lines
}

// DecodeHeader undoes EncodeHeader.
func DecodeHeader(lines []*pb.Header) http.Header {
	h := http.Header{}
	for _, line := range lines {
		h.Add(line.GetName(), string(line.GetValue()))
	}
	return h
}
