package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

const (
	benchTool = "---\nparameters:\n  path: {type: string, required: true}\n  start: {type: number}\nscript: |\n  def run(args):\n" +
		"      start = args.get('start', 1)\n      return fs.read_lines(args['path'], start, start + 99)\n---\n\nRead part of a file.\n"
	benchHook = "---\nevent: tool.pre\nwhen: tool_name == 'read'\nscript: |\n  def handle(event, payload):\n" +
		"      if '.env' in payload['args']:\n          return block('secrets')\n      return allow()\n---\n"
	benchAgent = "---\ndescription: Reads.\ntools: [n0]\nhooks: [n0]\n---\n\nRead the file, and report.\n"
)

func harnessSuite(ctx context.Context, b *bench) error {
	return errors.Join(validating(ctx, b, 1), validating(ctx, b, 10), hookCost(ctx, b), delegating(ctx, b))
}

// writeHarness makes a project with so many files in each folder.
func writeHarness(dir string, tools, hooks, agents int) error {
	err := durable.WriteFile(filepath.Join(dir, "harness.md"), []byte("---\nmodel: {provider: local}\n---\nHelp.\n"), 0o644)
	for folder, texts := range map[string][]string{
		"tools": slices.Repeat([]string{benchTool}, tools), "hooks": slices.Repeat([]string{benchHook}, hooks), "agents": slices.Repeat([]string{benchAgent}, agents),
	} {
		for i, text := range texts {
			err = errors.Join(err, durable.WriteFile(filepath.Join(dir, ".harness", folder, fmt.Sprintf("n%d.md", i)), []byte(text), 0o644))
		}
	}
	return err
}

func validating(ctx context.Context, b *bench, hundreds int) error {
	dir := filepath.Join(b.scratch, fmt.Sprint("harness", hundreds))
	if err := writeHarness(dir, 50*hundreds, 40*hundreds, 10*hundreds); err != nil {
		return err
	}
	var times []time.Duration
	for range b.size(5, 21) {
		start := time.Now()
		if _, err := output(exec.CommandContext(ctx, b.binary, "harness", "validate", "-c", dir)); err != nil {
			return err
		}
		times = append(times, time.Since(start))
	}
	b.row(fmt.Sprintf("`harness validate` on %d files, the program's start included", 100*hundreds), map[int]string{1: "under 50 ms"}[hundreds], "%d ms", median(times).Milliseconds())
	return nil
}

// A caller is a mind that makes one call and stops.
type caller struct{ step *agent.Step }

func (c *caller) Refused(context.Context, error) error { return nil }

func (c *caller) Admit(_ context.Context, steps []*agent.Step) error {
	c.step = steps[0]
	return c.step.Blocked
}

func (c *caller) Next(context.Context) (model.Reply, error) {
	if c.step != nil {
		return model.Reply{}, nil
	}
	return model.Reply{Calls: []model.Call{{ID: "1", Name: "read", Arguments: json.RawMessage(`{"path":"docs/guide.md","start":40}`)}}}, nil
}

func hookCost(ctx context.Context, b *bench) error {
	var tools agent.Registry
	tools.Register(agent.Tool{Name: "read", Run: func(context.Context, json.RawMessage) (agent.Result, error) { return agent.Result{}, nil }})
	var means [2]time.Duration
	for hooks := range means {
		dir := filepath.Join(b.scratch, fmt.Sprint("hooks", hooks))
		written := writeHarness(dir, 0, hooks, 0)
		rules, err := harness.LoadRules(ctx, dir, harness.Options{})
		if err := errors.Join(written, err); err != nil {
			return err
		}
		defer rules.Close()
		calls, start := b.size(5000, 100000), time.Now()
		for range calls {
			if _, err := (&agent.Agent{Mind: &caller{}, Tools: &tools, Hooks: rules.Hooks(), MaxTurns: 2}).Run(ctx); err != nil {
				return err
			}
		}
		means[hooks] = time.Since(start) / time.Duration(calls)
	}
	b.row("What a Markdown hook with a `when` and a script adds to a call", "under 50 µs", "%d µs", (means[1] - means[0]).Microseconds())
	return nil
}

func delegating(ctx context.Context, b *bench) error {
	program, err := b.build(ctx, "./bench/delegates")
	if err != nil {
		return err
	}
	runs, err := runLines[struct{ Delegates, InTurn, Together float64 }](exec.CommandContext(ctx, program))
	if err != nil {
		return err
	}
	s := runs[0]
	b.row("Four delegates with one 1,000-token prompt, each writing up to 64 tokens, against the faster way to hold four conversations", "2x",
		"%.1fx (%.1f s against %.1f s in turn and %.1f s side by side)", min(s.InTurn, s.Together)/s.Delegates, s.Delegates, s.InTurn, s.Together)
	return nil
}

// remoteSuite sets the resident default against the same stages and weights over llama-server, with `settle: rewrite`.
func remoteSuite(ctx context.Context, b *bench) error {
	questions, err := b.questions("qa-hotpotqa")
	if err != nil {
		return err
	}
	batch, err := writeLines(b, questions[:1+b.size(2, 12)])
	if err != nil {
		return err
	}
	resident, residentWords, err := surveys(ctx, b, batch)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	address, server, err := serveStarter(ctx, b)
	if err != nil {
		return err
	}
	defer func() { stop(); _ = server.Wait() }() // it ends by our signal
	served, servedWords, err := surveys(ctx, b, batch, "FIELDNOTE_MODEL_LLM_BASE_URL="+address, "FIELDNOTE_SETTLE=rewrite")
	if err == nil {
		b.row("A standard Survey, against the same stages over llama-server with `settle: rewrite`", "2x",
			"%.1fx (medians: %.1f s and %d words against %.1f s and %d)", served/resident, resident, residentWords, served, servedWords)
	}
	return err
}

func serveStarter(ctx context.Context, b *bench) (string, *exec.Cmd, error) {
	weights, err := b.starterWriter(ctx)
	if err != nil {
		return "", nil, err
	}
	port := fmt.Sprint(unusedPort())
	server, err := b.llamaTool(ctx, "llama-server", "--host", "127.0.0.1", "--port", port, "-c", "8192", "-fa", "on", "-m", weights)
	if err != nil {
		return "", nil, err
	}
	address := "http://127.0.0.1:" + port + "/v1"
	if err := server.Start(); err != nil {
		return "", nil, err
	}
	for range 600 {
		if _, err = openai.Open(ctx, openai.Options{BaseURL: address}); err == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return address, server, err
}

// surveys gives the median seconds and words of a batch, less its first brief, which loads and indexes.
func surveys(ctx context.Context, b *bench, batch string, env ...string) (float64, int, error) {
	cmd := b.fieldnote(ctx, "survey", "ask", "--json", "--shape", "survey", "--depth", "standard", "--corpus", b.data("qa-hotpotqa", "corpus"), "--batch", batch)
	cmd.Env = append(os.Environ(), env...)
	records, err := runLines[protocol.Record](cmd)
	if err != nil {
		return 0, 0, err
	}
	var seconds []float64
	var words []int
	for _, r := range records[1:] {
		if r.Status == protocol.Settled && r.Models.Remote != (len(env) > 0) {
			return 0, 0, fmt.Errorf("a brief was written by the wrong model: %+v", r.Models)
		}
		seconds, words = append(seconds, r.Stats.Seconds), append(words, len(strings.Fields(r.Answer)))
	}
	return median(seconds), median(words), nil
}
