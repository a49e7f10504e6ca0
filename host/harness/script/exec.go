package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
)

// basicVariables is all that a confined script's commands get, besides sandbox.pass_env.
var basicVariables = []string{"PATH", "HOME", "LANG", "TMPDIR", "TEMP", "SYSTEMROOT", "USERPROFILE"}

func execRun(c *call) (any, error) {
	var name, dir string
	var list starlark.Iterable = starlark.Tuple{}
	var ms span
	if err := c.unpack("cmd", &name, "args??", &list, "timeout_ms??", &ms, "dir??", &dir); err != nil {
		return nil, err
	}
	switch allowed := c.options.Sandbox.Exec; {
	case strings.TrimSpace(name) == "":
		return nil, errors.New("cmd is empty")
	case strings.ContainsAny(name, "|<>;\n\r") || strings.Contains(name, "&&"):
		return nil, fmt.Errorf("cmd %q holds shell syntax, and there is no shell; give the program in cmd and the rest in args", name)
	case (c.confined || allowed != nil) && !slices.Contains(allowed, name):
		return nil, fmt.Errorf("%q is not in sandbox.exec", name)
	}
	folder := c.space.dir
	if dir != "" {
		t, err := c.locate(dir, reading)
		if err != nil {
			return nil, err
		}
		folder = filepath.Join(folder, t.name)
	}
	if printedBytes(list) > maxBytes {
		return nil, errTooLarge
	}
	args := []string{}
	for arg := range starlark.Elements(list) {
		args = append(args, str(arg))
	}
	defer c.wait()()
	return c.command(name, args, folder, cmp.Or(ms.of(time.Millisecond), 30*time.Second))
}

func (c *call) command(name string, args []string, folder string, timeout time.Duration) (any, error) {
	ctx, expire := limit(c.ctx, timeout)
	defer expire()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &output{stop: stop}, &output{stop: stop}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = folder, stdout, stderr
	cmd.Env = slices.DeleteFunc(cmd.Environ(), c.withholds)
	cmd.WaitDelay = 200 * time.Millisecond // for something that it left running with its output
	ownGroup(cmd)
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	_ = cmd.Wait()   // the exit code is a result
	_ = cmd.Cancel() // there is seldom anything left to kill
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%s: %w", name, context.Cause(ctx))
	}
	return map[string]any{
		"ok": cmd.ProcessState.Success(), "exit_code": cmd.ProcessState.ExitCode(), "stdout": stdout.text.String(), "stderr": stderr.text.String(),
		"duration_ms": time.Since(start).Milliseconds(), "cmd": name, "args": args,
	}, nil
}

// withholds reports whether commands go without an entry of the environment.
// A key is known by its value too, since GH_TOKEN and GITHUB_TOKEN often hold the same one.
func (e *Engine) withholds(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	switch {
	case slices.Contains(e.options.Sandbox.PassEnv, name):
		return false
	case e.confined && !slices.Contains(basicVariables, strings.ToUpper(name)):
		return true
	}
	return slices.ContainsFunc(e.options.KeyVariables, func(key string) bool {
		return key == name || len(value) >= minSecret && os.Getenv(key) == value
	})
}

// An output ends its command once it holds too much.
type output struct {
	text strings.Builder
	stop context.CancelCauseFunc
}

func (o *output) Write(p []byte) (int, error) {
	if o.text.Len()+len(p) > maxBytes {
		o.stop(fmt.Errorf("its output: %w", errTooLarge))
		return 0, errTooLarge
	}
	return o.text.Write(p)
}
