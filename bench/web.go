package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"html"
	"image"
	"image/png"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/plugins/web"
)

// webSuite asks the same questions of a folder and of a real search engine that serves it on loopback:
// kiwix-serve behind searx. It needs Debian's kiwix-tools, zim-tools and searx.
func webSuite(ctx context.Context, b *bench) error {
	questions, err := b.sample("qa-hotpotqa", 12)
	if err != nil {
		return err
	}
	folder := b.data("qa-hotpotqa", "corpus")
	batch, err := writeLines(b, questions)
	if err != nil {
		return err
	}
	searx, stop, err := serveFolder(ctx, folder, filepath.Join(b.scratch, "engine"))
	defer stop()
	if err != nil {
		return fmt.Errorf("%w\nthe suite needs: apt-get install kiwix-tools zim-tools searx", err)
	}
	support := 0.0
	for _, q := range questions {
		result, err := b.callWeb(ctx, web.Config{SearXNG: searx}, "web_search", map[string]any{"query": q.Question})
		if err != nil {
			return err
		}
		support += supportFound(q, result.Passages) / float64(len(questions))
	}
	b.row("`qa-hotpotqa`: supporting pages that one `web_search` returns", "", "%.2f", support)

	settings := fmt.Sprintf("abilities:\n  web:\n    providers: [searxng]\n    searxng: %s\n    allowHosts: [127.0.0.1]\n", searx)
	if err := putFile(filepath.Join(b.scratch, "web", "harness.yml"), settings); err != nil {
		return err
	}
	var scores []float64
	for _, source := range [][]string{{"--corpus", folder}, {"--sources", "web"}} {
		records, err := runLines[protocol.Record](b.fieldnote(ctx, "web", append([]string{"ask", "--json", "--batch", batch}, source...)...))
		if err != nil {
			return err
		}
		answered := 0
		for i, r := range records {
			if r.Status == protocol.Settled && questions[i].answeredBy(firstWords(r.Answer, 150)) {
				answered++
			}
		}
		scores = append(scores, float64(answered)/float64(len(questions)))
	}
	b.row(fmt.Sprintf("`qa-hotpotqa` (%d questions): the answer is in the first 150 words, over searx and kiwix-serve", len(questions)),
		"within 0.10 of the corpus", "%.2f; from the corpus %.2f", scores[1], scores[0])
	return nil
}

// serveFolder packs Markdown files as a site, starts both servers, and returns searx's address.
func serveFolder(ctx context.Context, folder, scratch string) (searx string, stop func(), err error) {
	var running []*exec.Cmd
	stop = func() {
		for _, cmd := range running {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	start := func(cmd *exec.Cmd, port int) error {
		if err := cmd.Start(); err != nil {
			return err
		}
		running = append(running, cmd)
		return awaitPort(ctx, port)
	}
	zim, settings := filepath.Join(scratch, "site.zim"), filepath.Join(scratch, "settings.yml")
	if err := packSite(ctx, folder, filepath.Join(scratch, "site"), zim); err != nil {
		return "", stop, err
	}
	kiwixPort := unusedPort()
	if err := start(exec.CommandContext(ctx, "kiwix-serve", "--address=127.0.0.1", fmt.Sprint("--port=", kiwixPort), zim), kiwixPort); err != nil {
		return "", stop, err
	}
	searxPort := unusedPort()
	if err := writeSearxSettings(settings, searxPort, kiwixPort); err != nil {
		return "", stop, err
	}
	cmd := exec.CommandContext(ctx, "searx-run")
	cmd.Env = []string{"SEARX_SETTINGS_PATH=" + settings, "HOME=" + scratch, "TMPDIR=" + scratch}
	return fmt.Sprint("http://127.0.0.1:", searxPort), stop, start(cmd, searxPort)
}

func packSite(ctx context.Context, folder, site, zim string) error {
	files, _ := filepath.Glob(filepath.Join(folder, "*.md"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		title, text, _ := strings.Cut(html.EscapeString(strings.TrimPrefix(string(data), "# ")), "\n")
		page := fmt.Sprintf(`<!doctype html><html><head><meta charset="utf-8"><title>%s</title></head><body><h1>%[1]s</h1><p>%s</p></body></html>`,
			title, strings.ReplaceAll(strings.TrimSpace(text), "\n\n", "</p><p>"))
		if err := putFile(filepath.Join(site, strings.TrimSuffix(filepath.Base(file), ".md")+".html"), page); err != nil {
			return err
		}
	}
	var icon strings.Builder
	_ = png.Encode(&icon, image.NewGray(image.Rect(0, 0, 48, 48))) // a Builder does not fail
	if err := errors.Join(putFile(filepath.Join(site, "icon.png"), icon.String()), putFile(filepath.Join(site, "index.html"), "<title>Index</title>")); err != nil {
		return err
	}
	_, err := output(exec.CommandContext(ctx, "zimwriterfs", "--welcome=index.html", "--illustration=icon.png", "--language=eng",
		"--name=site", "--title=Site", "--description=Site", "--creator=bench", "--publisher=bench", site, zim))
	return err
}

// writeSearxSettings starts from Debian's example, and leaves one engine: kiwix-serve.
func writeSearxSettings(path string, port, kiwixPort int) error {
	example, err := os.ReadFile("/usr/share/doc/searx/examples/settings.yml")
	if err != nil {
		return err
	}
	var settings map[string]any
	if err := yaml.UnmarshalWithOptions(example, &settings, yaml.AllowDuplicateMapKey()); err != nil {
		return err
	}
	server, _ := settings["server"].(map[string]any)
	maps.Copy(server, map[string]any{"port": port, "bind_address": "127.0.0.1", "secret_key": rand.Text()})
	settings["engines"] = []map[string]any{{
		"name": "kiwix", "shortcut": "kw", "engine": "xpath", "categories": "general", "enable_http": true, "timeout": 10,
		"search_url":    fmt.Sprintf("http://127.0.0.1:%d/search?content=site&pattern={query}", kiwixPort),
		"results_xpath": `//div[@class="results"]//li`, "url_xpath": "./a/@href", "title_xpath": "./a", "content_xpath": "./cite",
	}}
	data, err := yaml.Marshal(settings)
	if err != nil {
		return err
	}
	return putFile(path, string(data))
}

func unusedPort() int {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	return server.Listener.Addr().(*net.TCPAddr).Port
}

func awaitPort(ctx context.Context, port int) (err error) {
	for try := 0; try < 300 && ctx.Err() == nil; try++ {
		var conn net.Conn
		if conn, err = net.Dial("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			return conn.Close()
		}
		time.Sleep(100 * time.Millisecond)
	}
	return errors.Join(err, ctx.Err())
}
