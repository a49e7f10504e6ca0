// Package sdktest runs an ability inside a test, without a host. Permissions, guards and the validation of input and
// settings work as they do under a host; nothing is confined.
package sdktest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// A Host stands in for the real one. Change its fields between calls; calls may run at once.
type Host struct {
	// Config holds the user's settings by key.
	Config map[string]any
	// Services start as stand-ins: Rerank counts shared words, CountTokens counts words, Extract reads plain text, and
	// media stay in memory. Fetch and OCR are unavailable until set, as with Fetch = server.Client().Do.
	Services    sdk.Services
	Attachments []sdk.Attachment
	StateDir    string

	t       testing.TB
	ability *sdk.Ability
	mu      sync.Mutex
	media   map[string][]byte
	notices []sdk.Notice
}

// New checks the ability's declaration and returns a host for it. The ability is closed when the test ends.
func New(t testing.TB, a *sdk.Ability) *Host {
	t.Helper()
	if err := a.Validate(); err != nil {
		t.Fatal(err)
	}
	h := &Host{Config: map[string]any{}, StateDir: t.TempDir(), t: t, ability: a, media: map[string][]byte{}}
	h.Services = sdk.Services{Rerank: sharedWords, CountTokens: countWords, Extract: plainText, ReadMedia: h.readMedia, PutMedia: h.putMedia}
	t.Cleanup(func() {
		if a.Close == nil {
			return
		}
		if err := a.Close(); err != nil {
			t.Errorf("close %s: %v", a.Name, err)
		}
	})
	return h
}

// Context gives what a call would get, for testing a function directly.
func (h *Host) Context(ctx context.Context) (context.Context, error) {
	config, err := h.ability.Configure(h.Config)
	env := sdk.Env{Config: config, StateDir: h.StateDir, Services: h.Services, Granted: h.ability.Permissions, Notify: h.notify}
	if slices.Contains(h.ability.Permissions, sdk.MayReadMedia) {
		env.Attachments = h.Attachments
	}
	return sdk.WithEnv(ctx, env), err
}

// Call runs a tool's guards and then the tool. The arguments are a string of JSON, or a value to encode.
func (h *Host) Call(tool string, arguments any) (sdk.Result, error) {
	return h.CallContext(h.t.Context(), tool, arguments)
}

// CallContext is Call with a context to cancel.
func (h *Host) CallContext(ctx context.Context, tool string, arguments any) (sdk.Result, error) {
	raw, err := json.Marshal(arguments)
	if err != nil {
		return sdk.Result{}, err
	}
	if text, ok := arguments.(string); ok {
		raw = []byte(text)
	}
	if ctx, err = h.Context(ctx); err != nil {
		return sdk.Result{}, err
	}
	if err := h.ability.Guard(ctx, tool, raw); err != nil {
		return sdk.Result{}, err
	}
	return h.ability.Call(ctx, tool, raw)
}

// MustCall is Call, failing the test on an error.
func (h *Host) MustCall(tool string, arguments any) sdk.Result {
	h.t.Helper()
	result, err := h.Call(tool, arguments)
	if err != nil {
		h.t.Fatalf("call %s: %v", tool, err)
	}
	return result
}

// Status asks what the ability holds.
func (h *Host) Status() (sdk.Status, error) {
	ctx, err := h.Context(h.t.Context())
	if err != nil || h.ability.Status == nil {
		return sdk.Status{}, err
	}
	return h.ability.Status(ctx)
}

// Extract calls the ability's own Extract.
func (h *Host) Extract(file sdk.File) (sdk.Document, error) {
	ctx, err := h.Context(h.t.Context())
	if err != nil {
		return sdk.Document{}, err
	}
	return h.ability.Extract(ctx, file)
}

// Attach gives the calling brief a file. Set a password or another media type in h.Attachments.
func (h *Host) Attach(name string, data []byte) sdk.Attachment {
	a := sdk.Attachment{Digest: h.store(data), Name: name, MediaType: http.DetectContentType(data)}
	h.Attachments = append(h.Attachments, a)
	return a
}

// Media returns what was attached or put under a digest, or nil.
func (h *Host) Media(digest string) []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.media[digest]
}

// Notices returns the progress and waits reported so far.
func (h *Host) Notices() []sdk.Notice {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.notices)
}

func (h *Host) notify(n sdk.Notice) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.notices = append(h.notices, n)
}

func (h *Host) store(data []byte) string {
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.media[digest] = append([]byte{}, data...)
	return digest
}

func (h *Host) putMedia(_ context.Context, data []byte) (string, error) { return h.store(data), nil }

func (h *Host) readMedia(_ context.Context, digest string) ([]byte, error) {
	if data := h.Media(digest); data != nil {
		return data, nil
	}
	return nil, fmt.Errorf("%w: %s does not belong to this brief", sdk.ErrDenied, digest)
}

func sharedWords(_ context.Context, query string, texts []string) ([]float64, error) {
	scores := make([]float64, len(texts))
	for i, text := range texts {
		for word := range strings.FieldsSeq(strings.ToLower(query)) {
			if strings.Contains(strings.ToLower(text), word) {
				scores[i]++
			}
		}
	}
	return scores, nil
}

func countWords(_ context.Context, text string) (int, error) { return len(strings.Fields(text)), nil }

func plainText(_ context.Context, file sdk.File) (sdk.Document, error) {
	if !utf8.Valid(file.Data) {
		return sdk.Document{}, fmt.Errorf("%s: %w", file.Name, sdk.ErrUnsupported)
	}
	return sdk.Document{Pages: []sdk.Page{{Text: string(file.Data)}}}, nil
}
