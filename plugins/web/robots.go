package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/temoto/robotstxt"
)

var errRobots = errors.New("the site's robots.txt does not allow it")

// robots is nil for a site without rules.
type robots = *robotstxt.RobotsData

// mayRead follows RFC 9309: a missing robots.txt allows everything, and one that fails allows nothing.
func (w *web) mayRead(ctx context.Context, address *url.URL) error {
	file := url.URL{Scheme: address.Scheme, Host: address.Host, Path: "/robots.txt"}
	rules, err := w.robots.get(ctx, file.String(), func(ctx context.Context) (robots, error) { return readRobots(ctx, file.String()) })
	if err != nil {
		return err
	}
	if rules != nil && !rules.TestAgent(address.RequestURI(), robotName) {
		return errRobots
	}
	return nil
}

func readRobots(ctx context.Context, address string) (robots, error) {
	const largest = 500 << 10
	ctx, cancel := within(ctx, pageTime)
	defer cancel()
	resp, err := get(ctx, address, nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusInternalServerError {
		return nil, fmt.Errorf("its robots.txt is failing (%s)", statusOf(resp))
	}
	if resp.StatusCode != http.StatusOK {
		return nil, nil
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, largest))
	if err != nil {
		return nil, explain(ctx, err)
	}
	rules, err := robotstxt.FromBytes(tidyRobots(data))
	if err != nil {
		return nil, fmt.Errorf("its robots.txt cannot be understood: %w", err)
	}
	return rules, nil
}

// tidyRobots keeps the lines that decide access. The parser refuses a whole file for a
// rule before the first agent or a bad Crawl-delay, where the standard skips just that line.
func tidyRobots(data []byte) (tidy []byte) {
	lines := bytes.FieldsFunc(bytes.TrimPrefix(data, []byte("\ufeff")), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range lines {
		field, value, _ := bytes.Cut(line, []byte(":"))
		name := string(bytes.ToLower(bytes.TrimSpace(field)))
		if name == "user-agent" || len(tidy) > 0 && (name == "allow" || name == "disallow") {
			tidy = fmt.Appendf(tidy, "%s: %s\n", name, bytes.TrimSpace(value))
		}
	}
	return tidy
}
