package view

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// anyEvent draws events in any order, with line numbers that may name nothing.
func anyEvent(t *rapid.T) protocol.Event {
	line, word := rapid.IntRange(-3, 3).Draw(t, "line"), rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "word")
	flag, lines := rapid.Bool().Draw(t, "flag"), make([]protocol.Line, max(0, line))
	wrote := protocol.Wrote{Line: line, Text: word, Thinking: flag}
	return rapid.SampledFrom([]protocol.Event{
		wrote, protocol.Accepted{Lines: lines}, protocol.Working{Line: line, Verb: word}, protocol.Started{Brief: word},
		protocol.Wrote{Line: line, Restart: true}, protocol.Stepped{Line: line}, protocol.Finished{Line: line},
		protocol.Probed{Source: word}, protocol.Questioned{Question: word}, protocol.Outlined{Lines: lines, Drafting: flag},
		protocol.Held{Held: flag}, protocol.Settling{}, protocol.Ended{}, protocol.Deleted{Brief: word}, protocol.Told{Text: word},
		protocol.Loading{Done: 1}, protocol.Loaded{}, protocol.SettingChanged{}, protocol.Prompted{Text: word}, protocol.Measured{},
	}).Draw(t, "event")
}

func folded(s State, entries []Entry) State {
	for _, e := range entries {
		s.Fold(e)
	}
	return s
}

func TestPromise25ASnapshotPlusLaterEventsEqualsTheWholeFold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hub := new(Hub)
		hub.Emit(protocol.Started{})
		var snapshots []State
		var subscriptions []*Subscription
		for _, event := range rapid.SliceOfN(rapid.Custom(anyEvent), 1, 60).Draw(t, "events") {
			snapshot, subscription := hub.Subscribe()
			snapshots, subscriptions = append(snapshots, snapshot), append(subscriptions, subscription)
			hub.Emit(event)
		}
		for i, snapshot := range snapshots {
			if want := folded(State{}, hub.recent[:i+1]); !reflect.DeepEqual(snapshot, want) {
				t.Fatalf("later events changed snapshot %d:\n%+v\nwant\n%+v", i, snapshot.Run, want.Run)
			}
			update, _ := subscriptions[i].Next(context.Background())
			got := folded(snapshot, update.Entries)
			if got.Status(); !reflect.DeepEqual(got, hub.Snapshot()) {
				t.Fatalf("snapshot %d plus the rest is not the whole fold", i)
			}
		}
	})
}

func TestPromise25ABlockedSubscriberStallsNothing(t *testing.T) {
	hub := new(Hub)
	_, blocked := hub.Subscribe()
	release := make(chan struct{})
	stop := hub.Progress(func(string) { <-release })
	hub.Emit(protocol.Started{})
	hub.Emit(protocol.Accepted{Lines: make([]protocol.Line, 4)})
	var writers sync.WaitGroup
	for line := range 4 {
		writers.Go(func() {
			for range backlog {
				hub.Emit(protocol.Wrote{Line: line, Text: "x"})
			}
		})
	}
	writers.Wait()
	close(release)
	stop()

	update, err := blocked.Next(t.Context())
	if err != nil || update.Snapshot == nil || len(update.Snapshot.Run.Inquiries[3].Draft) != backlog {
		t.Fatalf("a subscriber that fell behind should catch up by a whole snapshot; got %d entries, %v", len(update.Entries), err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := blocked.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("with nothing left to read: %v", err)
	}
}

func TestProgressSaysEachThingOnceInPlainText(t *testing.T) {
	hub := new(Hub)
	var said []string
	stop := hub.Progress(func(line string) { said = append(said, line) })
	for _, e := range []protocol.Event{
		protocol.Loading{What: "Downloading", Done: 1e6, Total: 2e8},
		protocol.Loading{What: "Downloading", Done: 2e6, Total: 2e8},
		protocol.Loading{What: "Downloading", Done: 1e8, Total: 2e8},
		protocol.Started{},
		protocol.Accepted{Lines: []protocol.Line{{Text: "Tides"}, {Text: "Wind"}}},
		protocol.Working{Line: 1, Verb: "Reading \x1b[2Jpage"},
		protocol.Wrote{Line: 1, Text: "not progress"},
		protocol.Finished{Line: 0, Status: protocol.Dropped},
	} {
		hub.Emit(e)
	}
	stop()
	want := []string{"Downloading: 0% of 200 MB", "Downloading: 50% of 200 MB", "Outline: 2 lines", "[2/2] Reading [2Jpage", "[1/2] Tides: Dropped"}
	if !slices.Equal(said, want) {
		t.Errorf("said %q, want %q", said, want)
	}
}

func TestARunIsSaidInTheBriefsWords(t *testing.T) {
	now, lines := time.Now(), []protocol.Line{{Text: "a"}, {Text: "b"}}
	var s State
	for _, step := range []struct {
		event protocol.Event
		want  string
	}{
		{protocol.Started{Ask: protocol.Ask{Review: true}}, "Looking through the sources"},
		{protocol.Questioned{}, "A question for you"},
		{protocol.Outlined{Lines: lines[:1], Drafting: true}, "Drafting the outline"},
		{protocol.Outlined{Lines: lines, Revision: 1}, "The outline is ready"},
		{protocol.Accepted{Lines: lines}, "Writing · 0 of 2 lines done"},
		{protocol.Working{Line: 1, Verb: "Waiting for Brave", Until: now.Add(9 * time.Second)}, "Writing · 0 of 2 lines done"},
		{protocol.Held{Held: true}, "Held"},
		{protocol.Held{}, "Writing · 0 of 2 lines done"},
		{protocol.Finished{Line: 0}, "Writing · 1 of 2 lines done"},
		{protocol.Settling{}, "Settling"},
		{protocol.Ended{}, ""},
	} {
		if s.Fold(Entry{now, step.event}); s.Status() != step.want {
			t.Errorf("after %s: %q, want %q", step.event.EventName(), s.Status(), step.want)
		}
	}
	if got := s.Run.Inquiries[1].Doing(now.Add(2 * time.Second)); got != "Waiting for Brave (7 s)" {
		t.Errorf("countdown: %q", got)
	}
	if got := Result(protocol.Step{Blocked: "rate limit"}); got != "blocked: rate limit" {
		t.Errorf("a blocked step reads %q", got)
	}
}
