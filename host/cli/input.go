package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/fieldnote-go/fieldnote/internal/decode"
)

// largestInput bounds a batch file, and anything else on standard input.
const largestInput = 256 << 20

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// wait returns read's result, unless ctx ends first. Reading a terminal or a pipe cannot be cancelled, so it is then left behind.
func wait(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// readText reads all of in, which messages call name.
func readText(ctx context.Context, name string, in io.Reader) (string, error) {
	data, err := wait(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(in, largestInput+1)) })
	switch {
	case err != nil:
		return "", fmt.Errorf("read %s: %w", name, err)
	case len(data) > largestInput:
		return "", fmt.Errorf("%s is over %d MB; split it", name, largestInput>>20)
	}
	return decode.Text(data, ""), nil
}

// askLine returns the user's answer in lower case. It is empty at the end of input.
func (a *app) askLine(ctx context.Context, prompt string) string {
	fmt.Fprint(a.stderr, prompt)
	line, _ := wait(ctx, func() ([]byte, error) { return bufio.NewReader(a.stdin).ReadBytes('\n') })
	return strings.ToLower(strings.TrimSpace(string(line)))
}

// askHidden keeps the answer off the screen. It is empty where there is no terminal.
func (a *app) askHidden(ctx context.Context, prompt string) string {
	f, ok := a.stdin.(*os.File)
	if !ok {
		return ""
	}
	fd := int(f.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return ""
	}
	fmt.Fprint(a.stderr, prompt)
	typed, _ := wait(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	_ = term.Restore(fd, state) // or after an interrupt the terminal would stay silent
	fmt.Fprintln(a.stderr)
	return string(typed)
}

// consent returns nil if the user says yes. Without a terminal, it names the flag that answers for them.
func (a *app) consent(ctx context.Context, question, flag string) error {
	if !isTerminal(a.stdin) || !isTerminal(a.stderr) {
		return usageError("approval is needed and there is no terminal to ask on; if you agree, run again with %s", flag)
	}
	if answer := a.askLine(ctx, question+" [y/N] "); answer != "y" && answer != "yes" {
		return errors.New("not approved, so nothing was done")
	}
	return nil
}

// offer lets a person at a terminal choose between the large download and the small one.
func (a *app) offer(ctx context.Context) func(question string) (large bool) {
	if !isTerminal(a.stdin) || !isTerminal(a.stderr) {
		return nil
	}
	return func(question string) bool {
		return !strings.HasPrefix(a.askLine(ctx, question+" [Y/n] "), "n") && ctx.Err() == nil
	}
}
