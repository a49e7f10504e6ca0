package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// peerRun is the last line that the peers' runner prints.
type peerRun struct {
	Questions, Failures int
	Median              float64 `json:"median_wall_s"`
	Words               float64 `json:"mean_words"`
	Index               struct {
		Seconds float64 `json:"wall_s"`
	}
	Peak  struct{ Sum int } `json:"peak_rss_mb"`
	Wall  float64           `json:"wall_s"` // of one question, on the lines before
	first float64
}

// peersSuite times the same first questions of qa-hotpotqa on the same weights. It needs root, for the peers' network namespace.
func peersSuite(ctx context.Context, b *bench) error {
	all, err := b.questions("qa-hotpotqa")
	if err != nil {
		return err
	}
	questions := slices.DeleteFunc(all, func(q question) bool { return q.Answers[0] == "yes" || q.Answers[0] == "no" })[:b.size(3, 6)]
	first, each, err := b.ourTimes(ctx, questions)
	if err != nil {
		return err
	}
	fastest, soonest := math.Inf(1), math.Inf(1)
	for _, peer := range []string{"paper-qa+no-summary", "gpt-researcher", "local-deep-research"}[:b.size(1, 3)] {
		run, err := b.runPeer(ctx, peer, len(questions))
		if err != nil {
			return err
		}
		fastest, soonest = min(fastest, run.Median), min(soonest, run.first)
		b.row(peer+": median answer; first answer; words; peak memory", "", "%.1f s; %.1f s; %.0f; %d MB", run.Median, run.first, run.Words, run.Peak.Sum)
	}
	b.row("An answer in a batch, against the fastest peer", "4x", "%.1fx", fastest/each)
	b.row("The first answer from a folder never seen, against the fastest peer", "5x", "%.1fx", soonest/first)
	return nil
}

// ourTimes gives the wall time of a whole first run on an unindexed folder, and the median time between a batch's answers.
func (b *bench) ourTimes(ctx context.Context, questions []question) (first, each float64, err error) {
	corpus := filepath.Join(b.scratch, "never-seen")
	if err := os.CopyFS(corpus, os.DirFS(b.data("qa-hotpotqa", "corpus"))); err != nil {
		return 0, 0, err
	}
	if _, err := b.starterWriter(ctx); err != nil {
		return 0, 0, err
	}
	start := time.Now()
	if _, err := output(b.fieldnote(ctx, "peers", "ask", "--corpus", corpus, questions[0].Question)); err != nil {
		return 0, 0, err
	}
	first = time.Since(start).Seconds()
	path, err := writeLines(b, append([]question{{Question: "What is a warm-up?"}}, questions...))
	if err != nil {
		return 0, 0, err
	}
	cmd := b.fieldnote(ctx, "peers", "ask", "--corpus", corpus, "--json", "--batch", path)
	watch := &batchWatch{cmd: cmd}
	if cmd.Stdout = watch; cmd.Run() != nil || len(watch.gaps) != len(questions) {
		return 0, 0, fmt.Errorf("%s failed", cmd)
	}
	records, err := decodeLines[protocol.Record](watch.out)
	words := 0
	for _, r := range records[1:] {
		words += len(strings.Fields(r.Answer))
	}
	each = median(watch.gaps)
	b.row("fieldnote: median answer; first answer; words; peak memory", "under 1,000 MB", "%.2f s; %.1f s; %d; %d MB", each, first, words/len(questions), watch.peak)
	return first, each, err
}

// A batchWatch notes when each line of a batch arrives, and the peak memory of the host and its abilities so far.
type batchWatch struct {
	cmd  *exec.Cmd
	out  []byte
	last time.Time
	gaps []float64
	peak int
}

func (w *batchWatch) Write(p []byte) (int, error) {
	if w.out = append(w.out, p...); p[len(p)-1] != '\n' {
		return len(p), nil
	}
	if !w.last.IsZero() {
		w.gaps = append(w.gaps, time.Since(w.last).Seconds())
	}
	w.last = time.Now()
	host := &process.Process{Pid: int32(w.cmd.Process.Pid)}
	children, _ := host.Children() // none are left after the last line
	peak := 0
	for _, p := range append(children, host) {
		peak += highWaterMB(fmt.Sprint(p.Pid))
	}
	w.peak = max(w.peak, peak)
	return len(p), nil
}

// highWaterMB is a process's peak resident memory, as the peers' runner reads it.
func highWaterMB(pid string) int {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	kb := 0
	if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
		_, _ = fmt.Sscan(rest, &kb)
	}
	return kb >> 10
}

func (b *bench) runPeer(ctx context.Context, peer string, n int) (peerRun, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return peerRun{}, err
	}
	dir := filepath.Join(cache, "fieldnote-bench", "peers")
	if _, err := output(exec.CommandContext(ctx, "bench/peers.sh", b.shared, dir)); err != nil {
		return peerRun{}, err
	}
	embed := filepath.Join(b.scratch, "embed.gguf")
	quantise, err1 := b.llamaTool(ctx, "llama-quantize", filepath.Join(dir, "embed-f16.gguf"), embed, "iq4_nl")
	server, err2 := b.llamaTool(ctx, "llama-server")
	weights, err3 := b.starterWriter(ctx)
	// A peer keeps its index there, and must meet the folder as new.
	if err := errors.Join(err1, err2, err3, os.RemoveAll(filepath.Join(dir, "runs"))); err != nil {
		return peerRun{}, err
	}
	if _, err := output(quantise); err != nil {
		return peerRun{}, err
	}
	cmd := exec.CommandContext(ctx, "sh", filepath.Join(b.shared, "peers", "run.sh"), peer, b.data("qa-hotpotqa"), strconv.Itoa(n))
	cmd.Env = append(os.Environ(), "PEERS_DIR="+dir, "LLAMA_SERVER="+strings.Join(server.Args, " "), "CHAT_MODEL="+weights, "EMBED_MODEL="+embed)
	lines, err := runLines[peerRun](cmd)
	if err != nil {
		return peerRun{}, err
	}
	run := lines[len(lines)-1]
	if run.first = run.Index.Seconds + lines[0].Wall; run.Questions == run.Failures {
		return run, fmt.Errorf("%s answered nothing; see %s", peer, filepath.Join(dir, "runs"))
	}
	return run, nil
}
