package script

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
)

// A confined script runs in this program, started again. The parent sends one job on stdin, serves the built-ins that
// need the host, and reads one outcome. The child does not inherit the environment, so it never holds a key.

const childVariable = "FIELDNOTE_SCRIPT"

var (
	// executable is how this program is started again; Boot sets it.
	executable func() (string, error)
	// children bounds the memory of confined scripts together.
	children = make(chan struct{}, 4)
)

type job struct {
	Options   Options
	At        files.Position
	Tool      *files.Tool
	Hook      *files.Hook
	Payload   any
	Arguments map[string]any
}

// A message goes either way: a built-in to serve, its value, or the job's outcome.
type message struct {
	Builtin string
	Args    []any
	Kwargs  map[string]any
	Value   any
	Text    string
	Result  hooks.Result
	Err     string
}

func (m message) err() error {
	if m.Err == "" {
		return nil
	}
	return errors.New(m.Err)
}

func (m message) with(err error) message {
	if err != nil {
		m.Err = err.Error()
	}
	return m
}

type pipe struct {
	in  *json.Decoder
	out *json.Encoder
	// replies, in the child, is fed by a goroutine that also notices the parent's death.
	replies chan message
}

func newPipe(r io.Reader, w io.Writer) *pipe {
	p := &pipe{in: json.NewDecoder(r), out: json.NewEncoder(w)}
	p.in.UseNumber()
	return p
}

// Boot runs a confined script and exits, if this process was started for one. Otherwise it notes how to start one.
func Boot(self func() (string, error)) {
	if os.Getenv(childVariable) == "" {
		executable = self
		return
	}
	p := newPipe(os.Stdin, os.Stdout)
	out, err := p.work()
	if err := p.out.Encode(out.with(err)); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(0)
}

func (p *pipe) work() (out message, err error) {
	debug.SetMemoryLimit(maxMemory / 2)
	var j job
	if err := errors.Join(capMemory(), p.in.Decode(&j)); err != nil {
		return out, err
	}
	p.replies = make(chan message)
	go func() {
		for {
			var reply message
			if p.in.Decode(&reply) != nil {
				os.Exit(1)
			}
			p.replies <- reply
		}
	}()
	e, err := newEngine(j.Options, true, &sync.Mutex{})
	if err != nil {
		return out, err
	}
	e.parent = p
	ctx := WithArguments(context.Background(), j.Arguments)
	if j.Tool != nil {
		j.Tool.Script.At = j.At
		tool, err := e.Tool(ctx, *j.Tool)
		if arguments, _ := j.Payload.(map[string]any); err == nil {
			out.Text, err = tool(ctx, arguments)
		}
		return out, err
	}
	j.Hook.Script.At, j.Hook.When.At = j.At, j.At
	hook, err := e.Hook(ctx, *j.Hook, nil)
	if err == nil {
		out.Result, err = hook.Handler(ctx, hook.Event, j.Payload)
	}
	return out, err
}

// ask has the parent serve a built-in.
func (p *pipe) ask(c *call) (any, error) {
	kwargs := &starlark.Dict{}
	for _, pair := range c.kwargs {
		_ = kwargs.SetKey(pair[0], pair[1]) // a new dict takes any string
	}
	plain, _, err := toGo(starlark.Tuple{c.args, kwargs})
	if err != nil {
		return nil, err
	}
	both := plain.([]any)
	if err := p.out.Encode(message{Builtin: c.name, Args: both[0].([]any), Kwargs: both[1].(map[string]any)}); err != nil {
		return nil, err
	}
	reply := <-p.replies
	return reply.Value, reply.err()
}

type childKey struct{}

var outOfMemory = regexp.MustCompile(`out of memory|cannot allocate|failed to allocate|pthread_create failed`)

// spawn runs a job in a child, which is killed when ctx ends or the time is up.
func (e *Engine) spawn(ctx context.Context, at files.Position, timeout time.Duration, j job) (out message, err error) {
	if ctx.Value(childKey{}) == nil { // a hook that answers a child's emit runs on that child's turn
		select {
		case children <- struct{}{}:
			defer func() { <-children }()
		case <-ctx.Done():
			return out, context.Cause(ctx)
		}
	}
	j.Options, j.At = e.options, at
	err = e.execute(context.WithValue(ctx, childKey{}, true), at, timeout, func(r *run) (err error) {
		defer r.wait()()
		out, err = r.supervise(j)
		return err
	})
	if err == nil && out.Err != "" {
		err = maskedError{out.err(), e}
	}
	return out, err
}

func (r *run) supervise(j job) (message, error) {
	if executable == nil {
		return message{}, errors.New("scripts that the model wrote need a child process; call host.Boot or harness.Boot first in main")
	}
	self, err := executable()
	if err != nil {
		return message{}, err
	}
	ctx, stop := context.WithCancelCause(r.ctx)
	defer stop(nil)
	cmd, stderr := exec.CommandContext(ctx, self), &output{stop: stop}
	cmd.Env, cmd.Stderr = []string{childVariable + "=1", "GOMAXPROCS=2"}, stderr
	if runtime.GOOS != "linux" { // there, the program does not start unless it can find the user's cache folder
		cmd.Env = append(cmd.Env, "HOME="+os.Getenv("HOME"), "LocalAppData="+os.Getenv("LocalAppData"))
	}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return message{}, err
	}
	out, err := r.serve(newPipe(stdout, stdin), j)
	stop(nil)
	_ = cmd.Wait() // it was killed just now, if it had not ended
	if err != nil && outOfMemory.MatchString(stderr.text.String()) {
		return out, errMemory
	} else if err != nil {
		first, _, _ := strings.Cut(stderr.text.String(), "\n")
		return out, fmt.Errorf("the script's process ended early: %s", cmp.Or(first, err.Error()))
	}
	return out, nil
}

func (r *run) serve(p *pipe, j job) (message, error) {
	for err := p.out.Encode(j); ; {
		var m message
		if err = errors.Join(err, p.in.Decode(&m)); err != nil || m.Builtin == "" {
			return m, err
		}
		value, callErr := r.serveBuiltin(m)
		err = p.out.Encode(message{Value: value}.with(callErr))
	}
}

func (r *run) serveBuiltin(m message) (value any, err error) {
	module, member, nested := strings.Cut(m.Builtin, ".")
	fn := builtins()[module]
	if members, ok := fn.(*starlarkstruct.Module); ok && nested {
		fn = members.Members[member]
	}
	var args starlark.Tuple
	for _, arg := range m.Args {
		args = append(args, toStarlark(arg))
	}
	result, err := starlark.Call(r.thread, fn, args, toStarlark(m.Kwargs).(*starlark.Dict).Items())
	if err != nil {
		return nil, maskedError{err, r.Engine}
	}
	text, err := encode(result)
	if err == nil {
		err = Decode(r.Mask(text), &value)
	}
	return value, err
}
