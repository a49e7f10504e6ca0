package web

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fieldnote-go/fieldnote/sdk"
)

const (
	cacheFormat = 2
	cacheSize   = 256 << 20
	cacheAge    = 30 * 24 * time.Hour
	longestLife = time.Hour // whatever a site says, a page is checked again after this
)

// cached is a page's text, with what is needed to ask whether it has changed.
type cached struct {
	Format         int
	URL, Digest    string
	ETag, Modified string
	FreshUntil     time.Time
	Document       sdk.Document
	noStore        bool
}

func (c *cached) readLifetime(header http.Header) {
	control := strings.ToLower(strings.Join(header.Values("Cache-Control"), ","))
	c.noStore = strings.Contains(control, "no-store")
	for directive := range strings.SplitSeq(control, ",") {
		if value, found := strings.CutPrefix(strings.TrimSpace(directive), "max-age="); found && !strings.Contains(control, "no-cache") {
			life, _ := strconv.Atoi(value)
			age, _ := strconv.Atoi(header.Get("Age"))
			c.FreshUntil = time.Now().Add(time.Duration(min(life-age, int(longestLife.Seconds()))) * time.Second)
		}
	}
}

func (c cached) conditions() http.Header {
	header := http.Header{}
	if c.ETag != "" {
		header.Set("If-None-Match", c.ETag)
	}
	if c.Modified != "" {
		header.Set("If-Modified-Since", c.Modified)
	}
	return header
}

// cacheKey covers allowHosts, so that a page is not served after its host is taken off the list.
func cacheKey(ctx context.Context, address *url.URL) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, address, sdk.Config[Config](ctx).AllowHosts)))
}

// A cache is a file for each page. It only saves work, so one that is damaged or cannot be written is a miss.
type cache struct{ saves atomic.Int64 }

func cacheDir(ctx context.Context) string { return filepath.Join(sdk.StateDir(ctx), "pages") }

func (*cache) load(ctx context.Context, key string) (c cached) {
	data, err := os.ReadFile(filepath.Join(cacheDir(ctx), key))
	if err != nil || json.Unmarshal(data, &c) != nil || c.Format != cacheFormat {
		return cached{}
	}
	return c
}

func (s *cache) save(ctx context.Context, key string, c cached) {
	if c.noStore {
		return
	}
	c.Format = cacheFormat
	if err := writeJSON(cacheDir(ctx), key, c); err != nil {
		sdk.Log(ctx).Warn("a page was not cached", "error", err)
	}
	if s.saves.Add(1)%64 == 1 {
		prune(cacheDir(ctx))
	}
}

func (*cache) clear(ctx context.Context) error { return os.RemoveAll(cacheDir(ctx)) }

// writeJSON renames the file into place, as another host may be writing the same page.
func writeJSON(dir, name string, value any) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "new")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(value), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(dir, name))
}

// prune keeps the newest files that fit.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var size int64
	for _, file := range files {
		if size += file.Size(); size > cacheSize || time.Since(file.ModTime()) > cacheAge {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
