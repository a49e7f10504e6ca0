package sdk

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/fieldnote-go/fieldnote/proto/wire"
)

// These errors keep their identity between processes: wrap them with %w, and test with errors.Is.
// Any other error arrives as its text.
var (
	ErrDenied      = wire.ErrDenied      // no permission, or the host's policy refuses
	ErrUnavailable = wire.ErrUnavailable // the host lacks the service: no reranker, no Tesseract
	ErrUnreachable = wire.ErrUnreachable // no connection could be made
	ErrNotFound    = wire.ErrNotFound    // the source has nothing at that address
	ErrUnsupported = wire.ErrUnsupported // the reader does not know this kind of file
	ErrPassword    = wire.ErrPassword    // the file is encrypted
)

// MaxFileSize limits the bytes of a file that is read or extracted. An image to put or recognise may have 64 MiB.
const MaxFileSize = wire.MaxFile

// Services are what the host does for an ability; the functions of the same names explain each.
// A nil one is unavailable.
type Services struct {
	Rerank      func(ctx context.Context, query string, texts []string) ([]float64, error)
	CountTokens func(ctx context.Context, text string) (int, error)
	Fetch       func(*http.Request) (*http.Response, error)
	ReadMedia   func(ctx context.Context, digest string) ([]byte, error)
	PutMedia    func(ctx context.Context, data []byte) (digest string, err error)
	Extract     func(context.Context, File) (Document, error)
	OCR         func(ctx context.Context, image []byte) (string, error)
}

type (
	// A File is the bytes of a document, with its name.
	File = wire.File
	// A Document is a file's title and pages of text.
	Document = wire.Document
	// A Page is text in reading order, with Markdown headings.
	Page = wire.Page
)

// Allow returns nil if the service behind p is among those granted and is there to call.
func (s Services) Allow(p Permission, granted []Permission) error {
	if !slices.Contains(granted, p) {
		return fmt.Errorf("%w: the ability has not declared the permission %q", ErrDenied, p)
	}
	present := map[Permission]bool{
		MayRerank: s.Rerank != nil, MayCountTokens: s.CountTokens != nil, MayFetch: s.Fetch != nil,
		MayReadMedia: s.ReadMedia != nil, MayPutMedia: s.PutMedia != nil, MayExtract: s.Extract != nil, MayOCR: s.OCR != nil,
	}
	if !present[p] {
		return fmt.Errorf("the %s service is %w here", p, ErrUnavailable)
	}
	return nil
}

// service finds the call's services, if they include p's.
func service(ctx context.Context, p Permission) (Services, error) {
	env := envOf(ctx)
	return env.Services, env.Services.Allow(p, env.Granted)
}

// Rerank scores each text against the query, as a logit: above 0, it likely answers it. It needs [MayRerank].
func Rerank(ctx context.Context, query string, texts []string) ([]float64, error) {
	s, err := service(ctx, MayRerank)
	if err != nil {
		return nil, err
	}
	return s.Rerank(ctx, query, texts)
}

// CountTokens measures text as the host's model reads it. It needs [MayCountTokens].
func CountTokens(ctx context.Context, text string) (int, error) {
	s, err := service(ctx, MayCountTokens)
	if err != nil {
		return 0, err
	}
	return s.CountTokens(ctx, text)
}

// Fetch has the host make a request, which is an ability's only way to the network. It needs [MayFetch].
//
// The request's context must derive from a call's. The host checks each address and follows redirects;
// the response's Request.URL is the final one. The body is streamed: close it.
//
// Like every service, it keeps working under context.WithoutCancel after the call has returned, until the brief ends.
func Fetch(req *http.Request) (*http.Response, error) {
	s, err := service(req.Context(), MayFetch)
	if err != nil {
		return nil, err
	}
	return s.Fetch(req)
}

// ReadMedia returns an attachment of the calling brief, or something put for that brief. It needs [MayReadMedia].
func ReadMedia(ctx context.Context, digest string) ([]byte, error) {
	s, err := service(ctx, MayReadMedia)
	if err != nil {
		return nil, err
	}
	return s.ReadMedia(ctx, digest)
}

// PutMedia stores an image, so that a [Picture] can name it. It needs [MayPutMedia].
func PutMedia(ctx context.Context, data []byte) (digest string, err error) {
	s, err := service(ctx, MayPutMedia)
	if err != nil {
		return "", err
	}
	return s.PutMedia(ctx, data)
}

// Extract reads a file's text through the documents ability, so a file that crashes the parser costs that file only.
// It needs [MayExtract].
func Extract(ctx context.Context, file File) (Document, error) {
	s, err := service(ctx, MayExtract)
	if err != nil {
		return Document{}, err
	}
	return s.Extract(ctx, file)
}

// OCR reads the text in an image. It needs [MayOCR], and fails with [ErrUnavailable] where Tesseract is not installed.
func OCR(ctx context.Context, image []byte) (string, error) {
	s, err := service(ctx, MayOCR)
	if err != nil {
		return "", err
	}
	return s.OCR(ctx, image)
}
