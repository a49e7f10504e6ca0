package sdk

import (
	"context"
	"time"

	"github.com/hashicorp/go-hclog"
)

// An Env is everything that a call finds on its context. [Serve] and sdktest make it; tools use the functions below.
type Env struct {
	Config      any // from [Ability.Configure]
	StateDir    string
	Attachments []Attachment
	Services    Services
	Granted     []Permission // gives an early, clear refusal; the host keeps its own list
	Notify      func(Notice)
	Log         hclog.Logger
}

// An Attachment is a file that the reader gave to the calling brief.
type Attachment struct {
	Digest    string `json:"digest"` // "sha256:" and hex
	Name      string `json:"name"`
	MediaType string `json:"mediaType"`
	Password  string `json:"-"`
}

// A Notice is what a running tool tells the reader.
type Notice struct {
	Text  string
	Until time.Time // set when the tool is waiting
}

type envKey struct{}

// WithEnv returns a context in which an ability's functions can run.
func WithEnv(ctx context.Context, env Env) context.Context {
	return context.WithValue(ctx, envKey{}, &env)
}

func envOf(ctx context.Context) *Env {
	if env, ok := ctx.Value(envKey{}).(*Env); ok {
		return env
	}
	return &Env{}
}

// StateDir is the ability's private folder, the only one that it can write to. It outlasts the process.
// Two processes of one ability may use it at once.
func StateDir(ctx context.Context) string { return envOf(ctx).StateDir }

// Attachments lists the calling brief's files. It is empty without [MayReadMedia].
func Attachments(ctx context.Context) []Attachment { return envOf(ctx).Attachments }

// Log writes to the host's log.
func Log(ctx context.Context) hclog.Logger {
	if log := envOf(ctx).Log; log != nil {
		return log
	}
	return hclog.NewNullLogger()
}

// Progress tells the reader what the tool is doing. It also shows that the call is alive:
// the host ends a call that has been silent for a minute.
func Progress(ctx context.Context, text string) { notify(ctx, Notice{Text: text}) }

// Wait sleeps until the given time, while the reader sees why and a countdown. It fails if the call ends first.
func Wait(ctx context.Context, why string, until time.Time) error {
	if !until.After(time.Now()) {
		return ctx.Err()
	}
	notify(ctx, Notice{Text: why, Until: until})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(until)):
		return nil
	}
}

func notify(ctx context.Context, n Notice) {
	if listen := envOf(ctx).Notify; listen != nil {
		listen(n)
	}
}
