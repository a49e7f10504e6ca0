package script

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"os"
	"runtime"
	"time"

	"github.com/google/uuid"
	"go.starlark.net/starlark"

	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
)

var system = map[string]builtin{
	"time.now":    onStrings("", func(*call, []string) (any, error) { return time.Now().Format(time.RFC3339), nil }),
	"os.cwd":      onStrings("", func(c *call, _ []string) (any, error) { return c.options.Dir, nil }),
	"os.hostname": onStrings("", func(*call, []string) (any, error) { return os.Hostname() }),
	"os.platform": onStrings("", func(*call, []string) (any, error) { return runtime.GOOS, nil }),
	"os.args":     onStrings("", func(*call, []string) (any, error) { return os.Args, nil }),
	"uuid.v4":     onStrings("", func(*call, []string) (any, error) { return uuid.NewString(), nil }),
	"env": onStrings("key", func(c *call, s []string) (any, error) {
		if c.confined {
			return "", nil
		}
		return os.Getenv(s[0]), nil
	}),
	"random": random,
	"sleep":  sleep,
	"assert": assert,
	"log":    log,
	"emit":   emit,
}

func random(c *call) (any, error) {
	var low, high starlark.Int
	if err := c.unpack("min", &low, "max", &high); err != nil {
		return nil, err
	}
	span := high.Sub(low)
	if span.Sign() <= 0 {
		return nil, errors.New("min must be less than max")
	}
	n, err := rand.Int(rand.Reader, new(big.Int).Add(span.BigInt(), big.NewInt(1)))
	if err != nil {
		return nil, err
	}
	return low.Add(starlark.MakeBigInt(n)), nil
}

// A span is a length of time in some unit: an int or a float, not negative.
type span float64

func (s *span) Unpack(v starlark.Value) error {
	f, ok := starlark.AsFloat(v)
	if *s = span(f); !ok || !(f >= 0) {
		return fmt.Errorf("got %s, want a number that is not negative", str(v))
	}
	return nil
}

func (s span) of(unit time.Duration) time.Duration {
	return time.Duration(min(float64(s)*float64(unit), 1<<62))
}

func sleep(c *call) (any, error) {
	var ms span
	if err := c.unpack("ms", &ms); err != nil {
		return nil, err
	}
	defer c.wait()()
	select {
	case <-time.After(ms.of(time.Millisecond)):
		return nil, nil
	case <-c.ctx.Done():
		return nil, context.Cause(c.ctx)
	}
}

func assert(c *call) (any, error) {
	var condition starlark.Value
	var message string
	if err := c.unpack("condition", &condition, "msg??", &message); err != nil || condition.Truth() {
		return nil, err
	}
	return nil, errors.New("assert: " + cmp.Or(message, "assertion failed"))
}

func log(c *call) (any, error) {
	var message starlark.Value
	if err := c.unpack("msg", &message); err != nil {
		return nil, err
	}
	text := str(message)
	if len(text) > maxBytes {
		return nil, errTooLarge
	}
	c.Logf("[script] %s", text)
	return nil, nil
}

func emit(c *call) (any, error) {
	var event string
	var value starlark.Value = starlark.None
	if err := c.unpack("event", &event, "payload?", &value); err != nil {
		return nil, err
	}
	depth, _ := c.ctx.Value(emitsKey{}).(int)
	scope, _ := c.ctx.Value(scopeKey{}).(Scope)
	payload, _, err := toGo(value)
	switch {
	case !hooks.IsCustom(event):
		return nil, fmt.Errorf("only custom.* events can be emitted, not %q", event)
	case depth >= maxEmits:
		return nil, fmt.Errorf("events are nested over %d deep", maxEmits)
	case err != nil || scope.Emit == nil:
		return payload, err
	}
	defer c.wait()()
	return scope.Emit(context.WithValue(c.ctx, emitsKey{}, depth+1), event, payload)
}
