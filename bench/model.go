package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fieldnote-go/fieldnote/host/provision"
	"github.com/fieldnote-go/fieldnote/host/rerank"
)

// speeds is a line from llama-batched-bench, or from our decode command.
type speeds struct {
	Reading        float64 `json:"speed_pp"`
	Writing        float64 `json:"speed_tg"`
	Overall        float64 `json:"speed"`
	Seconds        float64 `json:"t"`
	ReadingSeconds float64 `json:"t_pp"`
	WritingSeconds float64 `json:"t_tg"`
	Sampling       float64 `json:"sampling"`
}

// A race sets our decode loop against llama.cpp's own tools, on the same weights and threads.
type race struct {
	*bench
	weights, decode string
	rounds          int
}

func (b *bench) race(ctx context.Context, weights string, rounds int) (race, error) {
	decode, err := b.build(ctx, "./bench/decode")
	return race{b, weights, decode, rounds}, err
}

// starterWriter fetches the starter models, and returns the writer's file.
func (b *bench) starterWriter(ctx context.Context) (string, error) {
	if _, err := output(b.fieldnote(ctx, "model", "models", "pull", "starter")); err != nil {
		return "", err
	}
	models, err := provision.New(provision.Options{})
	if err != nil {
		return "", err
	}
	named, err := models.Named("starter")
	return models.Path(named[0], provision.LLM), err
}

// llamaTool prepares a run of one of llama.cpp's programs, which it fetches once.
func (b *bench) llamaTool(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	dir := filepath.Join(b.scratch, "llama.cpp")
	if _, err := os.Stat(dir); err != nil {
		if _, err := output(exec.CommandContext(ctx, filepath.Join(b.shared, "runtime", "getlibs.sh"), dir)); err != nil {
			return nil, err
		}
	}
	return exec.CommandContext(ctx, filepath.Join(dir, "run"), append([]string{filepath.Join(dir, name)}, args...)...), nil
}

// fastest runs a command several times, since other work on the machine can only slow it.
func (r race) fastest(command func() (*exec.Cmd, error)) (best speeds, err error) {
	for range r.rounds {
		cmd, err := command()
		if err != nil {
			return best, err
		}
		out, err := output(cmd)
		if err != nil {
			return best, err
		}
		var got speeds
		if err := json.NewDecoder(bytes.NewReader(out[max(bytes.IndexByte(out, '{'), 0):])).Decode(&got); err != nil {
			return best, fmt.Errorf("%s: %w", cmd, err)
		}
		if got.Overall > best.Overall {
			best = got
		}
	}
	return best, nil
}

func (r race) ours(ctx context.Context, prefix, branches, read, write int, more ...string) (speeds, error) {
	args := strings.Fields(fmt.Sprintf("-prefix %d -branches %d -read %d -write %d", prefix, branches, read, write))
	return r.fastest(func() (*exec.Cmd, error) {
		return exec.CommandContext(ctx, r.decode, slices.Concat(args, more, []string{"-weights", r.weights})...), nil
	})
}

func (r race) batched(ctx context.Context, prefix, branches, write int) (speeds, error) {
	args := strings.Fields(fmt.Sprintf("-c 2048 -fa on -kvu -pps -npp %d -npl %d -ntg %d --output-format jsonl -m", prefix, branches, write))
	return r.fastest(func() (*exec.Cmd, error) {
		return r.llamaTool(ctx, "llama-batched-bench", append(args, r.weights)...)
	})
}

func (r race) throughput(ctx context.Context, prefix, write int, counts ...int) error {
	for _, branches := range counts {
		ours, err := r.ours(ctx, prefix, branches, 0, write)
		theirs, failed := r.batched(ctx, prefix, branches, write)
		if err := errors.Join(err, failed); err != nil {
			return err
		}
		r.row(fmt.Sprintf("Throughput against llama-batched-bench: %d shared tokens, then %d × %d written", prefix, branches, write), "0.9",
			"%.2f (reads %.0f against %.0f tokens/s, writes %.1f against %.1f)", ours.Overall/theirs.Overall, ours.Reading, theirs.Reading, ours.Writing, theirs.Writing)
	}
	return nil
}

func (r race) grammar(ctx context.Context, write int) error {
	const schema = `{"type":"array","minItems":99,"items":{"type":"object","required":["name","year"],` +
		`"properties":{"name":{"type":"string","maxLength":40},"year":{"type":"integer"}}}}`
	got, err := r.ours(ctx, 64, 1, 0, write, "-schema", schema)
	if err == nil {
		r.row("Sampling under a JSON Schema, as a share of decoding", "under 3%", "%.1f%% (writes %.1f tokens/s)", 100*got.Sampling, got.Writing)
	}
	return err
}

func modelSuite(ctx context.Context, b *bench) error {
	weights, err := b.starterWriter(ctx)
	if err != nil {
		return err
	}
	r, err := b.race(ctx, weights, b.size(1, 3))
	if err != nil {
		return err
	}
	return errors.Join(r.throughput(ctx, 512, 64, 1, 4, 8), r.fourBranches(ctx), r.grammar(ctx, 128), languages(b))
}

// fourBranches takes as llama.cpp's limit one read of all 1,400 tokens, and four sequences writing after 1,100.
func (r race) fourBranches(ctx context.Context) error {
	const task = "Four branches of a 1,000-token prefix, each reading 100 tokens and writing 64"
	ours, err1 := r.ours(ctx, 1000, 4, 100, 64)
	reading, err2 := r.batched(ctx, 1400, 1, 1)
	writing, err3 := r.batched(ctx, 1100, 4, 64)
	inTurn, err4 := r.served(ctx, 1)
	together, err5 := r.served(ctx, 4)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	limit := reading.ReadingSeconds + writing.WritingSeconds
	r.row(task+": share of llama.cpp's limit", "0.95", "%.2f (%.1f s against %.1f s)", limit/ours.Seconds, ours.Seconds, limit)
	r.row("The same, against llama-server", "", "%.1fx in turn (%.1f s), %.1fx side by side (%.1f s)", inTurn/ours.Seconds, inTurn, together/ours.Seconds, together)
	return nil
}

// served gives the seconds that llama-server takes over the four branches, with so many at once.
func (r race) served(ctx context.Context, slots int) (float64, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	port := unusedPort()
	args := strings.Fields(fmt.Sprintf("--host 127.0.0.1 --port %d -c 8192 -fa on -np %d -m", port, slots))
	server, err := r.llamaTool(ctx, "llama-server", append(args, r.weights)...)
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return 0, err
	}
	defer func() { stop(); _ = server.Wait() }() // it ends by our signal
	for tries := 0; complete(ctx, port, []int{99}, 1) != nil; tries++ {
		if time.Sleep(100 * time.Millisecond); tries > 300 {
			return 0, errors.New("llama-server did not start")
		}
	}
	var lines errgroup.Group
	lines.SetLimit(slots)
	start := time.Now()
	for line := range 4 {
		lines.Go(func() error {
			return complete(ctx, port, slices.Concat(slices.Repeat([]int{500}, 1000), slices.Repeat([]int{501 + line}, 100)), 64)
		})
	}
	err = lines.Wait()
	return time.Since(start).Seconds(), err
}

func complete(ctx context.Context, port int, prompt []int, write int) error {
	body, _ := json.Marshal(map[string]any{"prompt": prompt, "n_predict": write, "ignore_eos": true, "temperature": 0, "cache_prompt": true})
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("http://127.0.0.1:%d/completion", port), bytes.NewReader(body))
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if reply.Body.Close(); reply.StatusCode != http.StatusOK {
		return errors.New("llama-server answered " + reply.Status)
	}
	return nil
}

func languages(b *bench) error {
	var shares []string
	for _, set := range []string{"qa-hotpotqa", "qa-xquad/en", "qa-xquad/de", "qa-xquad/es", "qa-xquad/ru", "qa-xquad/ar", "qa-xquad/zh"} {
		questions, err := b.questions(set)
		if err != nil {
			return err
		}
		shares = append(shares, fmt.Sprintf("`%s` %.2f", set, share(questions, func(q question) bool { return rerank.English(q.Question) })))
	}
	b.row("Questions taken for English, and so given to MiniLM", "", "%s", strings.Join(shares, ", "))
	return nil
}

// shapeSuite times random weights in the shape of the standard writer, with its vocabulary of 248,320. It needs Python.
func shapeSuite(ctx context.Context, b *bench) error {
	weights, err := b.randomStandard(ctx)
	if err != nil {
		return err
	}
	r, err := b.race(ctx, weights, 1)
	if err != nil {
		return err
	}
	return errors.Join(r.throughput(ctx, b.size(128, 512), b.size(8, 32), 1, 4, 8), r.grammar(ctx, b.size(64, 256)))
}

// randomStandard writes those weights, 2.6 GB of them, once.
func (b *bench) randomStandard(ctx context.Context) (string, error) {
	weights, packages := filepath.Join(b.scratch, "4b.gguf"), filepath.Join(b.scratch, "gguf")
	if _, err := os.Stat(weights); err == nil {
		return weights, nil
	}
	if _, err := output(exec.CommandContext(ctx, "python3", "-m", "pip", "install", "--quiet", "--target", packages, "gguf")); err != nil {
		return "", err
	}
	maker := exec.CommandContext(ctx, "python3", filepath.Join(b.shared, "runtime", "mkgguf.py"), weights, "qwen35", "4b")
	maker.Env = append(os.Environ(), "PYTHONPATH="+packages)
	_, err := output(maker)
	return weights, err
}
