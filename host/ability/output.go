package ability

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
)

// An output takes what a process writes to the host's log, without its secrets, and stops a process that floods it.
type output struct {
	log     hclog.Logger
	budget  *rate.Limiter // in bytes
	kill    func()
	drained chan struct{} // closed at the end of its standard error

	mu      sync.Mutex
	secrets secrets
	flooded bool
	crash   string // the line that announced a crash
	last    string // the last other line that was not a log entry
}

func newOutput(log hclog.Logger, kill func()) *output {
	return &output{log: log, kill: kill, budget: rate.NewLimiter(256<<10, 4<<20), drained: make(chan struct{})}
}

// hide adds secrets. Earlier ones stay, since the process still knows them.
func (o *output) hide(more secrets) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, secret := range more {
		if !slices.Contains(o.secrets, secret) {
			o.secrets = append(o.secrets, secret)
		}
	}
}

func (o *output) spend(n int) {
	if !o.budget.AllowN(time.Now(), n) {
		o.mu.Lock()
		o.flooded = true
		o.mu.Unlock()
		o.kill()
	}
}

// lastWords is the likeliest reason why the process ended, or nil.
func (o *output) lastWords() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch words := cmp.Or(o.crash, o.last); {
	case o.flooded:
		return errors.New("it flooded its log")
	case strings.Contains(words, "out of memory") || strings.Contains(words, "cannot allocate memory"):
		return sandbox.ErrMemory
	case words != "":
		return fmt.Errorf("%.200q", words)
	}
	return nil
}

func (o *output) record(line []byte, stderr bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var entry map[string]any
	if json.Unmarshal(line, &entry) == nil && entry["@message"] != nil {
		o.relay(entry)
		return
	}
	text := o.secrets.hide(string(line))
	o.log.Debug("printed", "text", text)
	if !stderr || strings.TrimSpace(text) == "" {
		return
	}
	o.last = text
	if o.crash == "" && (strings.HasPrefix(text, "panic: ") || strings.HasPrefix(text, "fatal error: ") || strings.HasPrefix(text, "SIG")) {
		o.crash = text
	}
}

// relay logs one of go-hclog's JSON entries.
func (o *output) relay(entry map[string]any) {
	var pairs []any
	for _, key := range slices.Sorted(maps.Keys(entry)) {
		if !strings.HasPrefix(key, "@") {
			pairs = append(pairs, o.plain(key), o.plain(entry[key]))
		}
	}
	level := hclog.LevelFromString(fmt.Sprint(entry["@level"]))
	o.log.Log(min(cmp.Or(level, hclog.Debug), hclog.Error), o.plain(entry["@message"]), pairs...)
}

func (o *output) plain(value any) string {
	return strings.Map(func(r rune) rune { return max(r, ' ') }, o.secrets.hide(fmt.Sprint(value)))
}

// lines takes standard error, and printed what the ability writes to os.Stdout or os.Stderr, which comes over gRPC.
func (o *output) lines() io.Writer   { return &lineWriter{output: o, stderr: true} }
func (o *output) printed() io.Writer { return &lineWriter{output: o} }

// A lineWriter passes on whole lines, so that a secret is not cut in two.
type lineWriter struct {
	*output
	stderr  bool
	pending []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	if !w.stderr { // that one is metered at its pipe
		w.spend(len(p))
	}
	const longest = 64 << 10
	for part := range bytes.Lines(p) {
		if len(w.pending) < longest {
			w.pending = append(w.pending, part...)
		}
		if bytes.HasSuffix(part, []byte("\n")) {
			w.record(bytes.TrimRight(w.pending, "\r\n"), w.stderr)
			w.pending = w.pending[:0]
		}
	}
	return len(p), nil
}

func (o *output) meter(pipe io.ReadCloser, stderr bool) io.ReadCloser {
	m := &meter{ReadCloser: pipe, output: o, ended: func() {}}
	if stderr {
		m.ended = sync.OnceFunc(func() { close(o.drained) })
	}
	return m
}

type meter struct {
	io.ReadCloser
	output *output
	ended  func()
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if m.output.spend(n); err != nil {
		m.ended()
	}
	return n, err
}
