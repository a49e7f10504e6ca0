package ability

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
)

// A child is the operating system's process, as go-plugin's runner.Runner.
type child struct {
	cmd       *exec.Cmd
	policy    sandbox.Policy
	scratch   string // holds socketDir, under a name that shows whose it is
	socketDir string
	output    *output

	// stdin is never written to. It closes when the host ends, however that happens, and the ability follows.
	stdin, stdout, stderr *os.File
	exited                chan struct{}
	err                   error // set before exited closes

	mu              sync.Mutex
	started, killed bool
}

func (c *child) Start(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.killed {
		return context.Canceled
	}
	// Pipes of our own, since cmd.Wait would close its pipes before a crash's last words were read.
	var theirs [3]*os.File
	var errs [3]error
	theirs[0], c.stdin, errs[0] = os.Pipe()
	c.stdout, theirs[1], errs[1] = os.Pipe()
	c.stderr, theirs[2], errs[2] = os.Pipe()
	for _, f := range theirs {
		defer f.Close()
	}
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = theirs[0], theirs[1], theirs[2]
	exited, err := sandbox.Start(c.cmd, c.policy)
	if err != nil {
		return err
	}
	c.started = true
	go func() {
		c.err = <-exited
		// Where nothing stops it from forking, a descendant could hold the pipes open for ever.
		time.AfterFunc(grace/2, func() { _, _ = c.stdout.Close(), c.stderr.Close() })
		close(c.exited)
	}()
	return nil
}

func (c *child) kill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.killed = true; c.started {
		_ = c.cmd.Process.Kill()
	}
}

// close leaves nothing of the child.
func (c *child) close() {
	if c.kill(); c.started {
		<-c.exited
	}
	_ = c.stdin.Close()
	_ = os.RemoveAll(c.scratch)
}

func (c *child) gone() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// await waits a while for the child to end and for all that it wrote to be read.
func (c *child) await(d time.Duration) {
	timeout := time.After(d)
	for _, done := range []chan struct{}{c.exited, c.output.drained} {
		select {
		case <-done:
		case <-timeout:
			return
		}
	}
}

func (c *child) exitError() error {
	if !c.gone() {
		return errors.New("its connection broke")
	}
	return cmp.Or(c.err, errors.New("exit status 0"))
}

// PluginToHost accepts only the child's own socket, so that it cannot have the host connect to another.
func (c *child) PluginToHost(network, address string) (string, string, error) {
	if runtime.GOOS == "windows" && network == "tcp" && strings.HasPrefix(address, "127.0.0.1:") {
		return network, address, nil
	}
	info, err := os.Lstat(address)
	if network != "unix" || address != filepath.Join(c.socketDir, filepath.Base(address)) || err != nil || info.Mode().Type() != fs.ModeSocket {
		return "", "", fmt.Errorf("it must listen in PLUGIN_UNIX_SOCKET_DIR, not at %.100q", address)
	}
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return c.err
}

func (c *child) Kill(context.Context) error {
	c.kill()
	return nil
}

func (c *child) ID() string {
	if c.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (c *child) Name() string                    { return c.cmd.Args[0] }
func (c *child) Diagnose(context.Context) string { return "" }
func (c *child) Stdout() io.ReadCloser           { return c.output.meter(c.stdout, false) }
func (c *child) Stderr() io.ReadCloser           { return c.output.meter(c.stderr, true) }
