package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/sdk"
)

const longestAddress = 2048

// parseAddress drops the fragment, which names no other page.
func parseAddress(text string) (*url.URL, error) {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "#")
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || len(text) > longestAddress {
		return nil, fmt.Errorf("%.100q is not a web address; give one that starts with https://", text)
	}
	u.Host, u.RawQuery = strings.ToLower(u.Host), strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u, nil
}

func get(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	return send(ctx, http.MethodGet, address, header, "")
}

func send(ctx context.Context, method, address string, header http.Header, body string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return nil, errors.Unwrap(err) // without the address, which may hold a key
	}
	req.Header.Set("User-Agent", userAgent)
	maps.Copy(req.Header, header)
	resp, err := sdk.Fetch(req)
	return resp, explain(ctx, err)
}

// readBody refuses early if the reply says how large it is.
func readBody(ctx context.Context, resp *http.Response, limit int64) ([]byte, error) {
	if resp.ContentLength <= limit {
		data, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
		if int64(len(data)) <= limit {
			return data, explain(ctx, err)
		}
	}
	return nil, tooLarge(limit)
}

func tooLarge(limit int64) error { return fmt.Errorf("it is too large (over %d MB)", limit>>20) }

var errSlow = errors.New("it was too slow")

// within bounds a wait, with a cause that a reader can be shown.
func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w (no full reply in %v)", errSlow, limit))
}

// explain replaces an error that ctx brought about with its cause.
func explain(ctx context.Context, err error) error {
	if deadline, set := ctx.Deadline(); err != nil && set && time.Until(deadline) < 50*time.Millisecond {
		<-ctx.Done() // the host has the same deadline, and may notice it first
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// statusOf leaves out the server's own words for its status.
func statusOf(resp *http.Response) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))
}

func unread(address string, err error) error {
	return fmt.Errorf("could not read %s: %w", address, err)
}

// clip shortens a stranger's text to one line of at most limit characters, ending at a word if it can.
func clip(text string, limit int) string {
	text = strings.Join(strings.Fields(text), " ")
	short := fmt.Sprintf("%.*s", limit, text)
	if space := strings.LastIndexByte(short, ' '); short != text && space > 0 {
		return short[:space]
	}
	return short
}
