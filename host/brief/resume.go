package brief

import (
	"encoding/json"
	"fmt"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/research"
)

// Resume goes on with an interrupted brief; without an id, the latest. Without a reader, its outline is not put up for review.
func (d *Desk) Resume(id string, reader bool) (*Run, error) {
	return d.begin(false, id, func() (*Run, error) {
		run, err := reopen(d.Library, id)
		if err != nil {
			return nil, err
		}
		ask := &run.journal.Ask
		ask.Review = ask.Review && reader
		if run.earlier, err = d.earlier(ask); err != nil {
			run.journal.Release()
			return nil, err
		}
		return run, nil
	})
}

// SetupOf tells what an interrupted brief was started with, so that a host can be opened to match.
func SetupOf(l *library.Library, id string) (Setup, error) {
	run, err := reopen(l, id)
	if err != nil {
		return Setup{}, err
	}
	run.journal.Release()
	return run.setup, nil
}

func reopen(l *library.Library, id string) (*Run, error) {
	journal, err := l.Resume(id)
	if err != nil {
		return nil, err
	}
	run := &Run{journal: journal}
	entries, err := journal.Entries()
	if err == nil && len(entries) > 0 {
		err = json.Unmarshal(entries[0], &run.setup)
		run.finished = make([]research.Entry, len(entries)-1)
	}
	for i := 0; i < len(run.finished) && err == nil; i++ {
		err = json.Unmarshal(entries[i+1], &run.finished[i])
	}
	if err != nil {
		journal.Release()
		return nil, fmt.Errorf("read the journal of %s: %w; ask the question again", journal.ID, err)
	}
	return run, nil
}
