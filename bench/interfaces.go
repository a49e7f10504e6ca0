package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// A way is one interface. It starts a process in a new project, asks the questions in turn, and calls done as each is answered.
type way func(ctx context.Context, b *bench, project, corpus string, questions []question, done func()) error

// interfacesSuite asks the same questions through each interface. The first answer starts the process, loads the
// models and indexes a folder never seen.
func interfacesSuite(ctx context.Context, b *bench) error {
	for _, set := range []string{"qa-squad2", hotpot} {
		questions, err := b.sample(set, 3)
		if err != nil {
			return err
		}
		questions = questions[:b.size(3, 9)]
		files, _ := os.ReadDir(b.data(set, "corpus")) // copying it says what is wrong
		for _, w := range []struct {
			name string
			ask  way
		}{{"`ask`, a process for each", byAsk}, {"`ask --batch`", byBatch}, {"The browser's API", byServe}, {"MCP", byMCP}, {"Go", byGo}} {
			took, err := b.timeWay(ctx, w.ask, set, questions)
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			b.row(fmt.Sprintf("%s, %d files: the first answer; the median of the next %d", w.name, len(files), len(took)-1), "", "%.2f s; %.2f s", took[0], median(took[1:]))
		}
		if err := b.stages(ctx, set, questions); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) timeWay(ctx context.Context, ask way, set string, questions []question) (took []float64, err error) {
	project, err := os.MkdirTemp(b.scratch, "way")
	corpus := project + "-corpus"
	_, unbuilt := b.embedded(ctx)
	if err := errors.Join(err, unbuilt, os.CopyFS(corpus, os.DirFS(b.data(set, "corpus")))); err != nil {
		return nil, err
	}
	last := time.Now()
	err = ask(ctx, b, filepath.Base(project), corpus, questions, func() { took, last = append(took, time.Since(last).Seconds()), time.Now() })
	if err == nil && len(took) != len(questions) {
		err = fmt.Errorf("%d answers to %d questions", len(took), len(questions))
	}
	return took, err
}

func byAsk(ctx context.Context, b *bench, project, corpus string, questions []question, done func()) error {
	for _, q := range questions {
		if _, err := output(b.fieldnote(ctx, project, "ask", "--corpus", corpus, q.Question)); err != nil {
			return err
		}
		done()
	}
	return nil
}

func byBatch(ctx context.Context, b *bench, project, corpus string, questions []question, done func()) error {
	path, err := writeLines(b, questions)
	if err != nil {
		return err
	}
	return eachLine(b.fieldnote(ctx, project, "ask", "--json", "--corpus", corpus, "--batch", path), done)
}

func byGo(ctx context.Context, b *bench, project, corpus string, questions []question, done func()) error {
	cmd, err := b.askInGo(ctx, project, corpus, questions)
	if err != nil {
		return err
	}
	return eachLine(cmd, done)
}

func (b *bench) askInGo(ctx context.Context, project, corpus string, questions []question) (*exec.Cmd, error) {
	args := []string{filepath.Join(b.scratch, project), corpus}
	for _, q := range questions {
		args = append(args, q.Question)
	}
	return b.embedded(ctx, args...)
}

func eachLine(cmd *exec.Cmd, done func()) error {
	cmd.Stdout = lineCounter(done)
	return cmd.Run()
}

type lineCounter func()

func (done lineCounter) Write(p []byte) (int, error) {
	for range bytes.Count(p, []byte("\n")) {
		done()
	}
	return len(p), nil
}

func byMCP(ctx context.Context, b *bench, project, corpus string, questions []question, done func()) error {
	transport := &mcp.CommandTransport{Command: b.fieldnote(ctx, project, "mcp", "--corpus", corpus)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	for _, q := range questions {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "research", Arguments: map[string]string{"question": q.Question, "shape": "ask"}})
		if err != nil || result.IsError {
			return errors.Join(err, fmt.Errorf("%q failed", q.Question))
		}
		done()
	}
	return nil
}

// byServe sends what the page sends. What drawing adds is in the surfaces suite.
func byServe(ctx context.Context, b *bench, project, corpus string, questions []question, done func()) error {
	serve := b.fieldnote(ctx, project, "serve", "--no-open", "--corpus", corpus)
	return whileServing(serve, func(address *url.URL) error {
		for _, q := range questions {
			var started struct{ Brief string }
			err := callAPI(ctx, address, "POST", "/api/commands/ask", protocol.Ask{Question: q.Question}, &started)
			var state view.State
			for running := true; running && err == nil; running = state.Live() != nil {
				time.Sleep(20 * time.Millisecond)
				state = view.State{}
				err = callAPI(ctx, address, "GET", "/api/state", nil, &state)
			}
			if err != nil || state.Run.Record.Status != protocol.Settled {
				return errors.Join(err, fmt.Errorf("%q failed", q.Question))
			}
			done()
		}
		return nil
	})
}

// stages splits the time of the answers after the first.
func (b *bench) stages(ctx context.Context, set string, questions []question) error {
	cmd, err := b.askInGo(ctx, "stages", b.data(set, "corpus"), questions)
	if err != nil {
		return err
	}
	lines, err := runLines[timeline](cmd)
	if err != nil {
		return err
	}
	var sum timeline
	for _, t := range lines[1:] {
		sum = timeline{sum.Trunk + t.Trunk, sum.Evidence + t.Evidence, sum.Token + t.Token, sum.End + t.End}
	}
	b.row("Shares of such an answer: checking the folder and reading the question; searching and reranking; reading evidence; writing and storing", "",
		"%.0f%%; %.0f%%; %.0f%%; %.0f%%", 100*sum.Trunk/sum.End, 100*(sum.Evidence-sum.Trunk)/sum.End, 100*(sum.Token-sum.Evidence)/sum.End, 100*(sum.End-sum.Token)/sum.End)
	return nil
}
