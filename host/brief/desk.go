// Package brief handles commands. It runs one brief at a time, and owns that brief's journal and trunk.
package brief

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/research"
)

// Limits on one question. Whether it fits the room is decided once the model is loaded.
const (
	LongestQuestion = 256 << 10 // bytes
	MostAttachments = 200
)

// Errors that callers branch on.
var (
	ErrStopped = errors.New("the brief was stopped")
	ErrInvalid = errors.New("cannot ask that")
)

// A Desk is safe for concurrent use. Set its fields before the first command.
type Desk struct {
	Library *library.Library
	Media   *media.Store
	Emit    func(protocol.Event)
	// Complete fills in a question's depth and sources, and says what it will be run with.
	Complete func(ask *protocol.Ask, earlier []protocol.Record) (Setup, error)
	// Equip gives a run its models, sources and settings, until release is called.
	Equip func(ctx context.Context, run *research.Run, setup Setup) (release func(), err error)
	// Stored is called once a record is in the library.
	Stored func(context.Context)

	starting sync.Mutex // held from a question's arrival until it is the current run
	mu       sync.Mutex
	current  *Run
	closed   bool
	warm     warmth // only the current run touches it
}

// A Setup is what a brief was started with that a later process may not have: the journal's first entry.
type Setup struct {
	Corpus  string `json:"corpus,omitempty"`
	Profile string `json:"profile,omitempty"`
}

// Start begins a brief or a follow-up, which then runs by itself.
func (d *Desk) Start(ask protocol.Ask) (*Run, error) {
	ask.Question, ask.Shape = strings.TrimSpace(strings.ToValidUTF8(ask.Question, "\ufffd")), cmp.Or(ask.Shape, protocol.ShapeAsk)
	earlier, err := d.earlier(&ask)
	if err != nil {
		return nil, err
	}
	setup, err := d.Complete(&ask, earlier)
	if err = cmp.Or(validate(ask), err); err != nil {
		return nil, err
	}
	return d.begin(ask.Replace, ask.Follow, func() (*Run, error) {
		journal, err := d.Library.Begin(ask)
		if err != nil {
			return nil, err
		}
		if err := journal.Append(setup); err != nil {
			return nil, errors.Join(err, journal.Discard())
		}
		return &Run{journal: journal, setup: setup, earlier: earlier}, nil
	})
}

// earlier loads the brief that a follow-up continues, whose attachments it keeps.
func (d *Desk) earlier(ask *protocol.Ask) ([]protocol.Record, error) {
	if ask.Follow == "" {
		return nil, nil
	}
	stored, err := d.Library.Find(ask.Follow)
	if err != nil {
		return nil, err
	}
	attachments := slices.Clone(stored.Latest().Attachments)
	for _, a := range ask.Attachments {
		if !slices.ContainsFunc(attachments, func(o protocol.Attachment) bool { return o.Digest == a.Digest }) {
			attachments = append(attachments, a)
		}
	}
	ask.Follow, ask.Attachments = stored.ID, attachments
	return stored.Records(), nil
}

func validate(ask protocol.Ask) error {
	invalid := func(format string, args ...any) error {
		return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
	}
	switch {
	case len(ask.Question) > LongestQuestion:
		return invalid("the question has %d bytes and the limit is %d; attach the long part as a file", len(ask.Question), LongestQuestion)
	case text.Key(ask.Question) == "":
		return invalid("the question has no words")
	case !slices.Contains(protocol.Shapes, ask.Shape):
		return invalid("there is no shape %q; choose from %v", ask.Shape, protocol.Shapes)
	case !slices.Contains(protocol.Depths, ask.Depth):
		return invalid("there is no depth %q; choose from %v", ask.Depth, protocol.Depths)
	case len(ask.Attachments) > MostAttachments:
		return invalid("there are %d attachments and the limit is %d; put them in a folder and use it as the corpus", len(ask.Attachments), MostAttachments)
	case ask.Seconds < 0:
		return invalid("the time limit is below zero")
	}
	return nil
}

// begin makes way for a run, opens it and sets it going.
func (d *Desk) begin(replace bool, follow string, open func() (*Run, error)) (*Run, error) {
	d.starting.Lock()
	defer d.starting.Unlock()
	if d.closed {
		return nil, errors.New("the host is closed")
	}
	if last := d.Current(); last != nil {
		if !last.over() && !replace {
			return nil, protocol.ErrBusy
		}
		// A follow-up is the reason that its brief's trunk is being warmed.
		if !last.over() || last.ID() != follow {
			last.stop(ErrStopped)
		}
		<-last.idle
	}
	run, err := open()
	if err != nil {
		return nil, err
	}
	ctx := run.prepare(d)
	d.mu.Lock()
	d.current = run
	d.mu.Unlock()
	d.Emit(protocol.Started{Brief: run.ID(), Exchange: run.journal.Exchange, Ask: run.journal.Ask, At: run.began})
	go run.run(ctx)
	return run, nil
}

// Current is the latest run, which may have ended. It is nil before the first.
func (d *Desk) Current() *Run {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.current
}

// Steer passes a command to the brief that it names, if that is the one running.
func (d *Desk) Steer(command protocol.Steering) {
	run := d.Current()
	if run == nil || run.ID() != command.Steers() || run.over() {
		return
	}
	if _, ok := command.(protocol.Stop); ok {
		run.stop(ErrStopped)
		return
	}
	run.controls.Handle(command)
}

// Forget frees the trunk of a brief that is about to be deleted, unless the brief is running.
func (d *Desk) Forget(brief string) {
	d.starting.Lock()
	defer d.starting.Unlock()
	if last := d.Current(); last != nil && last.ID() == brief && last.over() {
		last.stop(ErrStopped)
		<-last.idle
		d.warm.free()
	}
}

// Close stops a running brief and frees the trunk. It first lets a trunk that would be slow to read again be saved, unless ctx has ended.
func (d *Desk) Close(ctx context.Context) {
	d.starting.Lock()
	defer d.starting.Unlock()
	d.closed = true
	last := d.Current()
	if last == nil {
		return
	}
	if last.over() && (len(last.record.Inquiries) > 1 || len(last.record.Media) > 0 || last.record.Exchange > 0) {
		select {
		case <-last.idle:
		case <-ctx.Done():
		}
	}
	last.stop(ErrStopped)
	<-last.idle
	d.warm.free()
}
