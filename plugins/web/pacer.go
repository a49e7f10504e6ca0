package web

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/fieldnote-go/fieldnote/sdk"
)

const (
	firstBackOff = 2 * time.Second // doubles with each refusal in a row
	longestPause = 5 * time.Minute // of those that the provider did not ask for
	slowPause    = 30 * time.Second
)

// pacers has one pacer for each provider, shared by all inquiries. A new key or address starts afresh.
type pacers struct{ all sync.Map }

func (p *pacers) of(s service) *pacer {
	found, _ := p.all.LoadOrStore([4]string{s.name, s.address, s.key, s.contact}, &pacer{limiter: rate.NewLimiter(rate.Every(s.every), s.burst)})
	return found.(*pacer)
}

// A pacer spaces the requests to a provider, and sends none while the provider rests.
type pacer struct {
	limiter *rate.Limiter

	mu       sync.Mutex
	until    time.Time
	why      error
	refusals int // in a row
}

// ask makes one request, when its turn comes.
func (p *pacer) ask(ctx context.Context, s service, query string) ([]hit, error) {
	if _, err := p.resting(); err != nil {
		return nil, err
	}
	turn := p.limiter.Reserve()
	if err := sdk.Wait(ctx, "Keeping to the pace that "+s.title+" allows", time.Now().Add(turn.Delay())); err != nil {
		turn.Cancel()
		return nil, err
	}
	if _, err := p.resting(); err != nil { // another line was refused meanwhile
		return nil, err
	}
	hits, err := s.search(ctx, s, query)
	p.record(err)
	return hits, err
}

// resting returns the failure that the provider is resting after, if any, and when the rest ends.
func (p *pacer) resting() (time.Time, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().Before(p.until) {
		return p.until, p.why
	}
	return time.Time{}, nil
}

func (p *pacer) record(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var pause time.Duration
	switch r, refused := errors.AsType[refusal](err); {
	case err == nil:
		p.refusals = 0
	case refused && r.after > 0:
		pause = r.after
	case refused && !time.Now().Before(p.until): // lines that were refused together count once
		pause = min(firstBackOff<<min(p.refusals, 10), longestPause)
		p.refusals++
	case errors.Is(err, errSlow):
		pause = slowPause
	}
	if until := time.Now().Add(pause); pause > 0 && until.After(p.until) {
		p.until, p.why = until, err
	}
}
