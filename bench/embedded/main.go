// Command embedded times questions through the Go API. It is a program of its own because opening a host may start the process again.
//
//	embedded [-follow ID] PROJECT CORPUS QUESTION...
//
// It prints a line of JSON as each answer ends. With -follow it loads the models first, as a surface does, and
// stops the follow-up at its first token, so that the brief is the same for the next run.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"os"
	"time"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A timeline has the seconds from a question until its trunk was ready, its evidence chosen, its first token written, and its end.
type timeline struct{ Trunk, Evidence, Token, End float64 }

func main() {
	host.Boot()
	follow := flag.String("follow", "", "the `id` of the brief to follow up")
	flag.Parse()
	if err := run(context.Background(), *follow, host.Options{Project: flag.Arg(0), Corpus: flag.Arg(1), Profile: "starter"}, flag.Args()[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, follow string, options host.Options, questions []string) error {
	h, err := host.Open(ctx, options)
	if err != nil {
		return err
	}
	defer h.Close(ctx)
	if follow != "" {
		if err := h.Load(ctx); err != nil {
			return err
		}
	}
	for _, question := range questions {
		took, err := watch(ctx, h, protocol.Ask{Follow: follow, Question: question})
		if err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(took)); err != nil {
			return err
		}
	}
	return nil
}

func watch(ctx context.Context, h *host.Host, ask protocol.Ask) (took timeline, err error) {
	_, events := h.Hub().Subscribe()
	start := time.Now()
	if _, err := h.Start(ask); err != nil {
		return took, err
	}
	for {
		update, err := events.Next(ctx)
		if err != nil {
			return took, err
		}
		for _, entry := range update.Entries {
			at := entry.At.Sub(start).Seconds()
			switch e := entry.Event.(type) {
			case protocol.Accepted:
				took.Trunk = at
			case protocol.Stepped:
				took.Evidence = at
			case protocol.Wrote:
				if e.Text != "" && took.Token == 0 {
					if took.Token = at; ask.Follow != "" {
						return took, nil
					}
				}
			case protocol.Ended:
				if took.End = at; took.Token == 0 {
					err = errors.New("the brief ended without a token: " + string(e.Record.Status) + " " + e.Record.Error)
				}
				return took, err
			}
		}
	}
}
