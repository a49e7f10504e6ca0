package brief

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/research"
)

// A Run is a brief or follow-up, from its start to its end.
type Run struct {
	desk     *Desk
	journal  *library.Run
	setup    Setup
	earlier  []protocol.Record
	finished []research.Entry // before an interruption
	controls *research.Controls
	began    time.Time
	stop     context.CancelCauseFunc

	record protocol.Record
	err    error
	ended  chan struct{} // closed once record and err are set
	idle   chan struct{} // closed once the trunk has been warmed as well
}

// ID is the brief's id.
func (r *Run) ID() string { return r.journal.ID }

// Wait gives the record. If ctx ends first, it stops the run. Finding nothing is a status, not an error.
func (r *Run) Wait(ctx context.Context) (protocol.Record, error) {
	defer context.AfterFunc(ctx, func() { r.stop(ErrStopped) })()
	<-r.ended
	return r.record, r.err
}

// Idle is closed once the run has ended and the host has stopped working for it.
func (r *Run) Idle() <-chan struct{} { return r.idle }

func (r *Run) over() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

func (r *Run) prepare(d *Desk) (ctx context.Context) {
	r.desk, r.began, r.controls = d, time.Now(), research.NewControls(d.Emit)
	r.ended, r.idle = make(chan struct{}), make(chan struct{})
	ctx, r.stop = context.WithCancelCause(context.Background())
	return ctx
}

func (r *Run) run(ctx context.Context) {
	defer close(r.idle)
	defer r.stop(nil)
	work := &research.Run{Ask: r.journal.Ask, Earlier: r.earlier, Emit: r.desk.Emit, Controls: r.controls, Spines: r.desk.Library}
	work.Journal = &research.Journal{Entries: r.finished, Keep: r.keep}
	record, trunk, err := r.write(ctx, work)
	if err == nil && record.Status != protocol.NothingFound {
		record, err = r.store(ctx, record)
	}
	if err != nil || record.Status == protocol.NothingFound {
		trunk.Prune()
		trunk = nil
		record, err = r.abandon(ctx, record, err, work.Journal.HasEvidence())
	}
	r.record, r.err = record.WithLists(), err
	// Whoever hears of the end may ask again at once, and must find the run over, but not see its own start before this end.
	r.desk.mu.Lock()
	close(r.ended)
	r.desk.Emit(protocol.Ended{Record: r.record})
	r.desk.mu.Unlock()
	if trunk != nil {
		r.warmUp(ctx, work.Model, trunk)
	}
}

func (r *Run) write(ctx context.Context, work *research.Run) (record protocol.Record, trunk *research.Trunk, err error) {
	if r.desk.warm.brief != r.ID() {
		r.desk.warm.free()
	}
	// Those of earlier questions are held already, and one that has since been damaged must not end the follow-up.
	added := slices.DeleteFunc(slices.Clone(work.Ask.Attachments), func(a protocol.Attachment) bool {
		return slices.ContainsFunc(r.earlier, func(e protocol.Record) bool { return slices.Contains(e.Attachments, a) })
	})
	if err := r.desk.Media.Hold(r.ID(), added...); err != nil {
		return record, nil, err
	}
	release, err := r.desk.Equip(ctx, work, r.setup)
	if err != nil {
		return record, nil, err
	}
	defer release()
	defer r.controls.Attach(work.Model)()
	if work.Dev {
		defer r.measure(work.Model)()
	}
	ready := time.Now()
	if seconds := work.Ask.Seconds; seconds > 0 {
		defer time.AfterFunc(time.Duration(min(seconds, 1e9)*float64(time.Second)), func() { r.controls.Handle(protocol.Close{}) }).Stop()
	}
	record, trunk, err = work.Write(ctx, func(spine string) *research.Trunk { return r.recall(ctx, work.Model, spine) })
	record.Stats.Seconds, record.Stats.Stages["start"] = time.Since(ready).Seconds(), ready.Sub(r.began).Seconds()
	return record, trunk, err
}

// keep does not end the run when the disk is full: the record may still fit, and if not, storing it says so.
func (r *Run) keep(e research.Entry) { _ = r.journal.Append(e) }

// describe adds what the question itself says of a record.
func (r *Run) describe(record protocol.Record) protocol.Record {
	ask := r.journal.Ask
	record.Format, record.ID, record.Exchange, record.Created = protocol.Format, r.ID(), r.journal.Exchange, r.journal.Started
	record.Question, record.Depth, record.Sources, record.Corpus = ask.Question, ask.Depth, ask.Sources, r.setup.Corpus
	if record.Attachments = ask.Attachments; record.Shape == "" {
		record.Shape = ask.Shape
	}
	return record
}

func (r *Run) store(ctx context.Context, record protocol.Record) (protocol.Record, error) {
	record = r.describe(record)
	for _, a := range record.Attachments {
		record.Media = append(record.Media, a.Digest)
	}
	for _, e := range record.Evidence {
		if e.Media == "" || slices.Contains(record.Media, e.Media) {
			continue
		}
		if err := r.desk.Media.Hold(r.ID(), protocol.Attachment{Digest: e.Media, Name: e.Title, MediaType: "image/png"}); err != nil {
			return record, err
		}
		record.Media = append(record.Media, e.Media)
	}
	stored, err := r.journal.Settle(record.WithLists())
	if err != nil {
		return record, fmt.Errorf("%w; once that is put right, fieldnote resume stores the brief", err)
	}
	r.desk.Stored(context.WithoutCancel(ctx))
	return stored, nil
}

// abandon ends a run without a brief. One that was cut off after it had evidence keeps its journal, so that it can be resumed.
func (r *Run) abandon(ctx context.Context, record protocol.Record, err error, evidence bool) (protocol.Record, error) {
	record = r.describe(record)
	if err != nil {
		record.Status, record.Error = protocol.Failed, err.Error()
		if ctx.Err() != nil {
			record.Status, record.Error, err = protocol.Stopped, "", ErrStopped
		}
		if (evidence || len(r.finished) > 0) && !errors.Is(err, model.ErrNoRoom) {
			r.journal.Release()
			return record, err
		}
	}
	if r.journal.Exchange == 0 {
		err = errors.Join(err, r.desk.Media.Abandon(r.ID()))
	}
	return record, errors.Join(err, r.journal.Discard())
}

// measure reports the room a few times a second, until its result is called.
func (r *Run) measure(m model.Model) (stop func()) {
	done := make(chan struct{})
	var measuring sync.WaitGroup
	measuring.Go(func() {
		for tick := time.Tick(200 * time.Millisecond); ; {
			usage := m.Usage()
			r.desk.Emit(protocol.Measured{At: time.Now(), Cells: usage.Cells, Room: m.Info().Room, Branches: usage.Branches})
			select {
			case <-tick:
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		measuring.Wait()
	}
}
