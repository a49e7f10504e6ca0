// Command delegates times four agents with one long prompt on the starter writer, and prints the seconds as JSON.
// It is a program of its own, since loading the runtime may start a program again.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
	"github.com/fieldnote-go/fieldnote/host/provision"
)

const (
	promptTokens = 1000
	replyTokens  = 64
)

var topics = []string{"tides", "bridges", "bread", "maps"}

func task(topic string) string { return "Write a long essay about " + topic + "." }

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	models, err := provision.New(provision.Options{Profile: "starter"})
	if err != nil {
		return err
	}
	if err := models.Start(ctx); err != nil {
		return err
	}
	m, err := models.Writer(ctx, false)
	if err != nil {
		return err
	}
	defer m.Close()
	r := race{model: m}
	for i := 1; m.Count(r.prompt) < promptTokens; i++ {
		r.prompt += fmt.Sprintf("Rule %d: write plainly, and give the facts in order. ", i)
	}
	seconds := map[string]float64{}
	for name, way := range map[string]func(context.Context) (time.Duration, error){
		"Delegates": r.delegates, "InTurn": r.separately(1), "Together": r.separately(len(topics)),
	} {
		took, err := way(ctx)
		if err != nil {
			return err
		}
		seconds[name] = took.Seconds()
	}
	return json.NewEncoder(os.Stdout).Encode(seconds)
}

type race struct {
	model  model.Model
	prompt string
}

// open makes a harness whose replies end after replyTokens without failing. Its very first reply becomes the calls given.
func (r race) open(ctx context.Context, config *files.Config, calls []model.Call) (*harness.Harness, error) {
	config.Model = files.Model{Provider: "local", MaxTokens: replyTokens, Temperature: new(0.0)}
	h, err := harness.New(ctx, config, harness.Options{Resident: func(context.Context, string) (model.Model, error) { return r.model, nil }})
	if err != nil {
		return nil, err
	}
	first := make(chan []model.Call, 1)
	first <- calls
	close(first)
	return h, h.RegisterHook(hooks.Hook{Name: "steer", Event: hooks.CompletionPost, Handler: func(context.Context, string, any) (hooks.Result, error) {
		choice := openai.Choice{Message: openai.Message{Content: "Done.", ToolCalls: openai.ToolCalls(<-first)}}
		return hooks.Result{Action: hooks.Modify, Payload: map[string]any{"choices": []openai.Choice{choice}}}, nil
	}})
}

// delegates is the time from the first delegation to the last report.
func (r race) delegates(ctx context.Context) (time.Duration, error) {
	var calls []model.Call
	for _, topic := range topics {
		calls = append(calls, model.Call{Name: "delegate", Arguments: fmt.Appendf(nil, `{"agent":"essayist","task":%q}`, task(topic))})
	}
	h, err := r.open(ctx, &files.Config{Agents: []files.Agent{{Name: "essayist", Prompt: r.prompt}}}, calls)
	if err != nil {
		return 0, err
	}
	defer h.Close()
	var start, end time.Time
	result, err := h.Run(harness.Watch(ctx, func(e harness.Event) {
		if e.Kind == harness.Delegated && start.IsZero() {
			start = time.Now()
		} else if e.Kind == harness.Reported {
			end = time.Now()
		}
	}), "Hello.")
	if err == nil && strings.Count(fmt.Sprint(result.ToolResults), "DELEGATION COMPLETE") != len(topics) {
		err = fmt.Errorf("a delegate failed: %v", result.ToolResults)
	}
	return end.Sub(start), err
}

// separately gives each task a harness of its own on the same model, so many at once.
func (r race) separately(atOnce int) func(context.Context) (time.Duration, error) {
	return func(ctx context.Context) (time.Duration, error) {
		var conversations errgroup.Group
		conversations.SetLimit(atOnce)
		start := time.Now()
		for _, topic := range topics {
			conversations.Go(func() error {
				h, err := r.open(ctx, &files.Config{Context: files.Context{SystemPrompt: r.prompt}}, nil)
				if err != nil {
					return err
				}
				defer h.Close()
				_, err = h.Run(ctx, task(topic))
				return err
			})
		}
		err := conversations.Wait()
		return time.Since(start), err
	}
}
