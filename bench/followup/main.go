// Command followup times the start of a follow-up, with the models loaded. It is a program of its own because
// opening a host may start the process again.
//
//	followup PROJECT ID QUESTION
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"time"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func main() {
	host.Boot()
	if err := run(context.Background(), os.Args[1], protocol.Ask{Follow: os.Args[2], Question: os.Args[3]}); err != nil {
		log.Fatal(err)
	}
}

// run stops the follow-up at its first token, so the brief is the same for the next run.
func run(ctx context.Context, project string, ask protocol.Ask) error {
	h, err := host.Open(ctx, host.Options{Project: project, Profile: "starter"})
	if err != nil {
		return err
	}
	defer h.Close(ctx)
	if err := h.Load(ctx); err != nil {
		return err
	}
	_, events := h.Hub().Subscribe()
	var took struct{ Trunk, Token time.Duration }
	start := time.Now()
	if _, err := h.Start(ask); err != nil {
		return err
	}
	for {
		update, err := events.Next(ctx)
		if err != nil {
			return err
		}
		for _, entry := range update.Entries {
			switch e := entry.Event.(type) {
			case protocol.Accepted:
				took.Trunk = entry.At.Sub(start)
			case protocol.Wrote:
				if e.Text != "" {
					took.Token = entry.At.Sub(start)
					return json.NewEncoder(os.Stdout).Encode(took)
				}
			case protocol.Ended:
				return errors.New("the follow-up ended without a token: " + string(e.Record.Status) + " " + e.Record.Error)
			}
		}
	}
}
