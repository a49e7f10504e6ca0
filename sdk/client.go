package sdk

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	pb "github.com/fieldnote-go/fieldnote/proto/fieldnote/ability/v1"
	"github.com/fieldnote-go/fieldnote/proto/wire"
)

// hostClient reaches the host's services on behalf of one call.
type hostClient struct {
	dial func() (pb.HostServiceClient, error)
	call uint64
}

func (h hostClient) services() Services {
	return Services{
		Rerank: h.rerank, CountTokens: h.countTokens, Fetch: h.fetch,
		ReadMedia: h.readMedia, PutMedia: h.putMedia, Extract: h.extract, OCR: h.ocr,
	}
}

// ask makes one exchange with the host.
func ask[T any](h hostClient, exchange func(pb.HostServiceClient) (T, error)) (reply T, err error) {
	host, err := h.dial()
	if err == nil {
		reply, err = exchange(host)
	}
	return reply, wire.Decode(err)
}

func (h hostClient) notify(ctx context.Context, n Notice) {
	req := &pb.NotifyRequest{Call: h.call, Text: wire.Text(n.Text)}
	if !n.Until.IsZero() {
		req.UntilUnixMs = n.Until.UnixMilli()
	}
	// A lost notice is no reason to fail a tool.
	_, _ = ask(h, func(host pb.HostServiceClient) (*pb.NotifyResponse, error) { return host.Notify(ctx, req) })
}

func (h hostClient) rerank(ctx context.Context, query string, texts []string) ([]float64, error) {
	resp, err := ask(h, func(host pb.HostServiceClient) (*pb.RerankResponse, error) {
		return host.Rerank(ctx, &pb.RerankRequest{Call: h.call, Query: wire.Text(query), Texts: wire.Texts(texts)})
	})
	return resp.GetScores(), err
}

func (h hostClient) countTokens(ctx context.Context, text string) (int, error) {
	resp, err := ask(h, func(host pb.HostServiceClient) (*pb.CountTokensResponse, error) {
		return host.CountTokens(ctx, &pb.CountTokensRequest{Call: h.call, Text: wire.Text(text)})
	})
	return int(resp.GetTokens()), err
}

func (h hostClient) readMedia(ctx context.Context, digest string) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return ask(h, func(host pb.HostServiceClient) ([]byte, error) {
		stream, err := host.ReadMedia(ctx, &pb.ReadMediaRequest{Call: h.call, Digest: wire.Text(digest)})
		if err != nil {
			return nil, err
		}
		first, err := stream.Recv()
		if err != nil {
			return nil, err
		}
		return wire.Join(first, stream.Recv)
	})
}

func (h hostClient) putMedia(ctx context.Context, data []byte) (string, error) {
	resp, err := ask(h, func(host pb.HostServiceClient) (*pb.PutMediaResponse, error) {
		return host.PutMedia(ctx, &pb.PutMediaRequest{Call: h.call, Data: data})
	})
	return resp.GetDigest(), err
}

func (h hostClient) ocr(ctx context.Context, image []byte) (string, error) {
	resp, err := ask(h, func(host pb.HostServiceClient) (*pb.RecognizeResponse, error) {
		return host.Recognize(ctx, &pb.RecognizeRequest{Call: h.call, Image: image})
	})
	return resp.GetText(), err
}

func (h hostClient) extract(ctx context.Context, file File) (Document, error) {
	return ask(h, func(host pb.HostServiceClient) (Document, error) {
		return wire.Extract(ctx, host.Extract, &pb.Scope{Call: h.call}, file)
	})
}

func (h hostClient) fetch(req *http.Request) (*http.Response, error) {
	out := &pb.FetchRequest{Call: h.call, Method: req.Method, Url: wire.Text(req.URL.String()), Headers: wire.EncodeHeader(req.Header)}
	if req.Body != nil {
		defer req.Body.Close()
		var err error
		if out.Body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(req.Context())
	resp, err := ask(h, func(host pb.HostServiceClient) (*http.Response, error) {
		stream, err := host.Fetch(ctx, out)
		if err != nil {
			return nil, err
		}
		head, err := stream.Recv()
		if err != nil {
			return nil, err
		}
		return decodeResponse(req, head, &body{stream: stream, cancel: cancel})
	})
	if err != nil {
		cancel()
	}
	return resp, err
}

func decodeResponse(req *http.Request, head *pb.FetchResponse, body io.ReadCloser) (*http.Response, error) {
	final := req.Clone(req.Context())
	var err error
	if final.URL, err = url.Parse(head.GetUrl()); err != nil {
		return nil, err
	}
	code := int(head.GetStatus())
	return &http.Response{
		Status: fmt.Sprintf("%d %s", code, http.StatusText(code)), StatusCode: code,
		Header: wire.DecodeHeader(head.GetHeaders()), ContentLength: head.GetContentLength(),
		Body: body, Request: final,
	}, nil
}

// body reads a response as it arrives. Closing it ends the download.
type body struct {
	stream  pb.HostService_FetchClient
	cancel  context.CancelFunc
	pending []byte
}

func (b *body) Read(p []byte) (int, error) {
	for len(b.pending) == 0 {
		piece, err := b.stream.Recv()
		if err != nil {
			return 0, wire.Decode(err)
		}
		b.pending = piece.GetData()
	}
	n := copy(p, b.pending)
	b.pending = b.pending[n:]
	return n, nil
}

func (b *body) Close() error {
	b.cancel()
	return nil
}
