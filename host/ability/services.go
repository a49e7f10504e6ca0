package ability

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fieldnote-go/fieldnote/host/agent"
	pb "github.com/fieldnote-go/fieldnote/proto/fieldnote/ability/v1"
	"github.com/fieldnote-go/fieldnote/proto/wire"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// services answers one process's requests. Nothing that it says is trusted.
type services struct {
	pb.UnimplementedHostServiceServer
	process *process
	files   *semaphore.Weighted // the bytes that the host holds for extraction
}

func (s *services) call(id uint64) (*call, error) {
	if c, ok := s.process.calls.Load(id); ok && c.(*call).lease.life.Err() == nil {
		return c.(*call), nil
	}
	return nil, fmt.Errorf("%w: the brief that made this call has ended", sdk.ErrDenied)
}

// serve runs work if the signed manifest has the permission. Its context ends with the request or the lease.
func (s *services) serve(request context.Context, id uint64, p sdk.Permission, work func(context.Context, *call, sdk.Services) error) error {
	slot := s.process.slot
	if err := slot.Services.Allow(p, slot.program.Manifest.Permissions); err != nil {
		return err
	}
	c, err := s.call(id)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(c.values)
	defer cancel()
	defer context.AfterFunc(request, cancel)()
	defer context.AfterFunc(c.lease.life, cancel)()
	c.watch.heard(time.Time{}, 1)
	defer c.watch.heard(time.Time{}, -1)
	return work(ctx, c, slot.Services)
}

// awaiting counts the time until its result is called as the ability's own silence, since the host is waiting on it.
func (c *call) awaiting() (done func()) {
	c.watch.heard(time.Time{}, -1)
	return func() { c.watch.heard(time.Time{}, 1) }
}

func (s *services) Notify(_ context.Context, req *pb.NotifyRequest) (*pb.NotifyResponse, error) {
	c, err := s.call(req.GetCall())
	if err != nil {
		return nil, err
	}
	notice := agent.Notice{Text: c.secrets.line(req.GetText())}
	if req.GetUntilUnixMs() != 0 {
		notice.Until = time.UnixMilli(req.GetUntilUnixMs())
	}
	if c.watch.heard(notice.Until, 0) && c.notices.Allow() {
		agent.Notify(c.values, notice)
	}
	return &pb.NotifyResponse{}, nil
}

func (s *services) Rerank(ctx context.Context, req *pb.RerankRequest) (*pb.RerankResponse, error) {
	resp := &pb.RerankResponse{}
	return resp, s.serve(ctx, req.GetCall(), sdk.MayRerank, func(ctx context.Context, _ *call, host sdk.Services) (err error) {
		resp.Scores, err = host.Rerank(ctx, req.GetQuery(), req.GetTexts())
		return err
	})
}

func (s *services) CountTokens(ctx context.Context, req *pb.CountTokensRequest) (*pb.CountTokensResponse, error) {
	resp := &pb.CountTokensResponse{}
	return resp, s.serve(ctx, req.GetCall(), sdk.MayCountTokens, func(ctx context.Context, _ *call, host sdk.Services) error {
		tokens, err := host.CountTokens(ctx, req.GetText())
		resp.Tokens = int64(tokens)
		return err
	})
}

func (s *services) Recognize(ctx context.Context, req *pb.RecognizeRequest) (*pb.RecognizeResponse, error) {
	resp := &pb.RecognizeResponse{}
	return resp, s.serve(ctx, req.GetCall(), sdk.MayOCR, func(ctx context.Context, _ *call, host sdk.Services) error {
		text, err := host.OCR(ctx, req.GetImage())
		resp.Text = wire.Text(text)
		return err
	})
}

// What one lease may put, in bytes. A tiny medium still costs the store a file.
const (
	maxPut      = 1 << 30
	smallestPut = 256 << 10
)

func (s *services) PutMedia(ctx context.Context, req *pb.PutMediaRequest) (*pb.PutMediaResponse, error) {
	resp := &pb.PutMediaResponse{}
	return resp, s.serve(ctx, req.GetCall(), sdk.MayPutMedia, func(ctx context.Context, c *call, host sdk.Services) (err error) {
		if c.lease.put.Add(int64(max(len(req.GetData()), smallestPut))) > maxPut {
			return fmt.Errorf("%w: an ability may put %d MiB of media for one brief", sdk.ErrDenied, maxPut>>20)
		}
		if resp.Digest, err = host.PutMedia(ctx, req.GetData()); err == nil {
			c.lease.hold(resp.GetDigest())
		}
		return err
	})
}

func (s *services) ReadMedia(req *pb.ReadMediaRequest, stream pb.HostService_ReadMediaServer) error {
	return s.serve(stream.Context(), req.GetCall(), sdk.MayReadMedia, func(ctx context.Context, c *call, host sdk.Services) error {
		if !c.lease.holds(req.GetDigest()) {
			return fmt.Errorf("%w: %.80q does not belong to this brief", sdk.ErrDenied, req.GetDigest())
		}
		data, err := host.ReadMedia(ctx, req.GetDigest())
		if err != nil {
			return err
		}
		defer c.awaiting()()
		err = stream.Send(&pb.ReadMediaResponse{Size: int64(len(data))})
		for piece := range slices.Chunk(data, wire.Piece) {
			if err == nil {
				err = stream.Send(&pb.ReadMediaResponse{Data: piece})
			}
		}
		return err
	})
}

func (s *services) Extract(stream pb.HostService_ExtractServer) error {
	head, err := stream.Recv()
	if err != nil {
		return err
	}
	return s.serve(stream.Context(), head.GetScope().GetCall(), sdk.MayExtract, func(ctx context.Context, c *call, host sdk.Services) error {
		if s.process.slot.key.extractor {
			return fmt.Errorf("%w: the extract service cannot call itself", sdk.ErrDenied)
		}
		size := max(0, min(head.GetSize(), wire.MaxFile))
		if err := s.files.Acquire(ctx, size); err != nil {
			return err
		}
		defer s.files.Release(size)
		received := c.awaiting()
		file, err := wire.ReceiveFile(head, stream.Recv)
		if received(); err != nil {
			return err
		}
		document, err := host.Extract(ctx, file)
		if err != nil {
			return err
		}
		return stream.SendAndClose(wire.EncodeDocument(document))
	})
}

func (s *services) Fetch(req *pb.FetchRequest, stream pb.HostService_FetchServer) error {
	return s.serve(stream.Context(), req.GetCall(), sdk.MayFetch, func(ctx context.Context, c *call, host sdk.Services) error {
		out, err := http.NewRequestWithContext(ctx, req.GetMethod(), req.GetUrl(), bytes.NewReader(req.GetBody()))
		if err != nil {
			return err
		}
		out.Header = wire.DecodeHeader(req.GetHeaders())
		resp, err := host.Fetch(out)
		if err != nil {
			return keepTimeout(err)
		}
		defer resp.Body.Close()
		if resp.Request != nil {
			out = resp.Request
		}
		head := &pb.FetchResponse{Status: int64(resp.StatusCode), Url: wire.Text(out.URL.String()), Headers: wire.EncodeHeader(resp.Header), ContentLength: resp.ContentLength}
		if err := stream.Send(head); err != nil {
			return err
		}
		_, err = io.Copy(bodyWriter{c, stream}, resp.Body)
		return keepTimeout(err)
	})
}

// keepTimeout lets the ability recognise any network timeout as context.DeadlineExceeded.
func keepTimeout(err error) error {
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() && !errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w (%w)", err, context.DeadlineExceeded)
	}
	return err
}

type bodyWriter struct {
	call   *call
	stream pb.HostService_FetchServer
}

func (w bodyWriter) Write(p []byte) (int, error) {
	defer w.call.awaiting()()
	for piece := range slices.Chunk(p, wire.Piece) {
		if err := w.stream.Send(&pb.FetchResponse{Data: bytes.Clone(piece)}); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
