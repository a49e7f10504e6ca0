package view

import (
	"encoding/json"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// Events in random order seldom reach an accepted line, so this follows one brief in the order that it happens.
func TestPromise25ALinesLaterEventsLeaveASnapshotAlone(t *testing.T) {
	hub := new(Hub)
	hub.Emit(protocol.Started{})
	hub.Emit(protocol.Accepted{Lines: make([]protocol.Line, 1)})
	for _, event := range []protocol.Event{protocol.Working{Verb: "Reading"}, protocol.Stepped{}, protocol.Wrote{Text: "a"}, protocol.Wrote{Restart: true}, protocol.Finished{}} {
		snapshot := hub.Snapshot()
		before, _ := json.Marshal(snapshot)
		hub.Emit(event)
		if after, err := json.Marshal(snapshot); err != nil || string(after) != string(before) {
			t.Errorf("%T changed an earlier snapshot from %s to %s: %v", event, before, after, err)
		}
	}
}
