package view

import (
	"context"
	"fmt"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// Progress calls say with one line of plain text for each thing worth telling from now on, on a goroutine of its own.
// The returned stop says what is left and waits for that goroutine.
func (h *Hub) Progress(say func(line string)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	state, sub := h.Subscribe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		var last string
		loading := map[string]bool{} // downloads run side by side, and each step of one is told once
		for {
			update, err := sub.Next(ctx)
			if err != nil {
				return
			}
			if update.Snapshot != nil {
				state = *update.Snapshot
			}
			for _, entry := range update.Entries {
				state.Fold(entry)
				if line := protocol.OneLine(state.progress(entry)); line != "" && line != last && !loading[line] {
					if _, ok := entry.Event.(protocol.Loading); ok {
						loading[line] = true
					}
					last = line
					say(line)
				}
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// progress describes the entry that was just folded.
func (s State) progress(entry Entry) string {
	switch e := entry.Event.(type) {
	case protocol.Loading:
		if e.Total <= 0 {
			return e.What
		}
		return fmt.Sprintf("%s: %d%% of %s", e.What, e.Done*10/e.Total*10, Bytes(e.Total))
	case protocol.Told:
		return e.Text
	case protocol.Probed:
		return e.Source + ": " + Holds(e)
	case protocol.Accepted:
		if len(e.Lines) > 1 {
			return "Outline: " + Count(len(e.Lines), "line")
		}
	case protocol.Working:
		return s.lineLabel(e.Line) + Activity{Verb: e.Verb, Until: e.Until}.Words(entry.At)
	case protocol.Finished:
		if label := s.lineLabel(e.Line); label != "" {
			return label + s.Run.Inquiries[e.Line].Text + ": " + Outcome(e.Status, e.Reason)
		}
	case protocol.Settling:
		return "Settling"
	}
	return ""
}

// lineLabel tells lines apart where there are several.
func (s State) lineLabel(line int) string {
	if s.Run == nil || len(s.Run.Inquiries) < 2 || line < 0 || line >= len(s.Run.Inquiries) {
		return ""
	}
	return fmt.Sprintf("[%d/%d] ", line+1, len(s.Run.Inquiries))
}
