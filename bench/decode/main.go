// Command decode times the resident model on one task for the bench, and prints the times as JSON.
// It is a program of its own because loading the runtime may restart the process.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/llama"
	"github.com/fieldnote-go/fieldnote/host/provision"
)

var (
	weights  = flag.String("weights", "", "a GGUF `file`, in place of the starter writer")
	prefix   = flag.Int("prefix", 512, "tokens that the branches share")
	branches = flag.Int("branches", 1, "branches")
	read     = flag.Int("read", 0, "tokens that each reads")
	write    = flag.Int("write", 64, "tokens that each writes")
	schema   = flag.String("schema", "", "a JSON Schema to write under")
)

// result has llama-batched-bench's names.
type result struct {
	Reading  float64 `json:"speed_pp"`
	Writing  float64 `json:"speed_tg"`
	Overall  float64 `json:"speed"`
	Seconds  float64 `json:"t"`
	Sampling float64 `json:"sampling"` // as a share of decoding
}

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	models, err := provision.New(provision.Options{Profile: "starter", LLM: provision.Choice{Path: *weights}})
	if err != nil {
		return err
	}
	if err := models.Start(ctx); err != nil {
		return err
	}
	writer, err := models.Writer(ctx, false)
	if err != nil {
		return err
	}
	got, err := measure(ctx, writer.(*llama.Model))
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(got)
}

// filler is a message of about so many tokens.
func filler(m model.Model, tokens int) model.Message {
	const words = "The tide came in. "
	each := m.Count(strings.Repeat(words, 11)) - m.Count(strings.Repeat(words, 10))
	return model.Message{Role: model.User, Text: strings.Repeat(words, max(tokens, 0)/each)}
}

func measure(ctx context.Context, m *llama.Model) (result, error) {
	root, err := m.Root(ctx, "Count.", nil) // this warms it up, as llama-batched-bench does
	if err != nil {
		return result{}, err
	}
	// Counting goes on for ever, so no reply ends early.
	req := model.Request{MaxTokens: *write, Prefix: "1, 2, 3, 4,"}
	if *schema != "" {
		req.Prefix, req.Schema = "", json.RawMessage(*schema)
	}
	shared, own := filler(m, *prefix-root.Cells()), filler(m, *read-m.Count(req.Prefix)-6) // the turn's marks take about 6
	before, start := m.Usage(), time.Now()
	if err := root.Append(ctx, shared); err != nil {
		return result{}, err
	}
	got := result{Reading: float64(m.Usage().Read-before.Read) / time.Since(start).Seconds()}
	decodedBefore, _ := m.Spent()
	var first time.Time
	var once sync.Once
	req.Until = func(string) bool {
		once.Do(func() { first = time.Now() })
		return false
	}
	var lines errgroup.Group
	for range *branches {
		lines.Go(func() error { return line(ctx, root, own, req) })
	}
	if err := lines.Wait(); err != nil {
		return result{}, err
	}
	after := m.Usage()
	decoding, sampling := m.Spent()
	got.Seconds, got.Sampling = time.Since(start).Seconds(), float64(sampling)/float64(decoding-decodedBefore)
	got.Writing = float64(after.Written-*branches) / time.Since(first).Seconds()
	got.Overall = float64(after.Read-before.Read+after.Written) / got.Seconds
	return got, nil
}

func line(ctx context.Context, root model.Branch, own model.Message, req model.Request) error {
	fork, err := root.Fork(ctx)
	if err != nil {
		return err
	}
	if own.Text != "" {
		if err := fork.Append(ctx, own); err != nil {
			return err
		}
	}
	reply, err := fork.Generate(ctx, req)
	if err == nil && reply.Written < req.MaxTokens {
		return fmt.Errorf("a reply ended after %d of %d tokens", reply.Written, req.MaxTokens)
	}
	return err
}
