package ability

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fieldnote-go/fieldnote/host/agent"
	pb "github.com/fieldnote-go/fieldnote/proto/fieldnote/ability/v1"
	"github.com/fieldnote-go/fieldnote/proto/wire"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// A call is one request to a process. The process can use the host's services in its name until the lease ends.
type call struct {
	lease   *Lease
	process *process
	scope   *pb.Scope
	secrets secrets
	values  context.Context // the caller's, without its deadline
	notices *rate.Limiter
	watch   *watch
}

// longest bounds a call that never falls silent, in multiples of the supervisor's patience.
const longest = 60

// do makes a request. If the process dies with other calls in flight, nobody knows whose fault that was,
// so each is tried once more, alone: a bad call then fails by itself.
func (l *Lease) do(ctx context.Context, request func(context.Context, *call) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(l.life, func() { cancel(context.Cause(l.life)) })()
	if l.life.Err() != nil {
		return context.Cause(l.life)
	}
	bystander, err := l.try(ctx, 1, request)
	if bystander {
		_, err = l.try(ctx, seats, request)
	}
	return err
}

func (l *Lease) try(ctx context.Context, seats int64, request func(context.Context, *call) error) (bystander bool, err error) {
	if err := l.slot.seats.Acquire(ctx, seats); err != nil {
		return false, context.Cause(ctx)
	}
	defer l.slot.seats.Release(seats)
	p, err := l.slot.running(ctx)
	if err != nil {
		return false, err
	}
	c, err := l.newCall(ctx, p)
	if err != nil {
		return false, err
	}
	p.active.Add(1)
	defer p.active.Add(-1)
	watched, end := context.WithCancelCause(ctx)
	defer end(nil)
	c.watch = newWatch(l.slot.Patience, end)
	p.register(c)
	err = request(watched, c)
	c.watch.stop()

	switch code := status.Code(err); {
	case err == nil:
		l.slot.failures.Store(0)
		return false, nil
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case watched.Err() != nil:
		return false, p.fail(context.Cause(watched))
	case code == codes.ResourceExhausted:
		return false, p.fail(errors.New("sent a reply over the size limit"))
	case code == codes.Unavailable || code == codes.Internal || p.broken():
		err = p.fail(nil)
		return p.crowded, err
	}
	if remote, ok := errors.AsType[*wire.Error](wire.Decode(err)); ok {
		remote.Message = c.secrets.line(remote.Message)
		return false, remote
	}
	return false, err
}

func (l *Lease) newCall(ctx context.Context, p *process) (*call, error) {
	values := l.slot.config(l.slot.program, l.brief.Config)
	config, err := json.Marshal(values)
	if err != nil {
		return nil, fmt.Errorf("the settings of %s: %w", l.Name, err)
	}
	c := &call{
		lease: l, process: p, scope: &pb.Scope{ConfigJson: string(config)}, secrets: l.slot.program.secrets(values),
		values: context.WithValue(context.WithoutCancel(ctx), callerKey{}, l.Name), notices: rate.NewLimiter(20, 100),
	}
	for _, a := range l.brief.Attachments {
		c.scope.Attachments = append(c.scope.Attachments, &pb.Attachment{Digest: a.Digest, Name: wire.Text(a.Name), MediaType: a.MediaType, Password: wire.Text(a.Password)})
	}
	p.output.hide(c.secrets)
	return c, nil
}

// result takes from a reply only what the ability may give.
func (c *call) result(resp *pb.CallResponse) agent.Result {
	hide := c.secrets.hide
	result := agent.Result{Text: hide(resp.GetText()), Notes: c.secrets.hideEach(resp.GetNotes())}
	for _, p := range resp.GetPassages() {
		result.Passages = append(result.Passages, sdk.Passage{
			Text: hide(p.GetText()), Title: hide(p.GetTitle()), Section: hide(p.GetSection()),
			URI:  cmp.Or(hide(p.GetUri()), "ability://"+c.lease.Manifest.Name),
			Page: max(0, int(p.GetPage())), Offset: max(0, int(p.GetOffset())), Digest: p.GetDigest(), Public: p.GetPublic(), Via: hide(p.GetVia()),
			Authors: c.secrets.hideEach(p.GetAuthors()), Year: int(p.GetYear()), DOI: hide(p.GetDoi()),
		})
	}
	for _, p := range resp.GetPictures() {
		if !c.lease.holds(p.GetDigest()) {
			result.Notes = append(result.Notes, c.lease.Name+" gave a picture that is not this brief's")
			continue
		}
		result.Media = append(result.Media, agent.Picture{Digest: p.GetDigest(), Title: hide(p.GetTitle()), URI: hide(p.GetUri()), Page: max(0, int(p.GetPage()))})
	}
	return result
}

// A watch ends a call that is silent for too long, or that never ends.
type watch struct {
	patience time.Duration
	limit    *time.Timer

	mu      sync.Mutex
	silence *time.Timer
	due     time.Time
	serving int // requests that the host is working on, whose time is not the ability's
	stopped bool
}

func newWatch(patience time.Duration, end context.CancelCauseFunc) *watch {
	return &watch{
		patience: patience, due: time.Now().Add(patience),
		silence: time.AfterFunc(patience, func() { end(fmt.Errorf("did not answer for %s", patience)) }),
		limit:   time.AfterFunc(longest*patience, func() { end(fmt.Errorf("did not finish in %s", longest*patience)) }),
	}
}

// heard restarts the count of silence, from the end of a wait if there is one, and adjusts the count of requests.
// It reports whether the call is still running.
func (w *watch) heard(until time.Time, serving int) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.serving += serving
	for _, from := range []time.Time{time.Now(), until} {
		if due := from.Add(w.patience); due.After(w.due) {
			w.due = due
		}
	}
	if w.stopped || w.serving > 0 {
		w.silence.Stop()
	} else {
		w.silence.Reset(time.Until(w.due))
	}
	return !w.stopped
}

func (w *watch) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.silence.Stop()
	w.limit.Stop()
}
