package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// bench is what a suite measures with and reports to.
type bench struct {
	quick   bool
	shared  string // absolute
	scratch string // removed at the end
	binary  string // fieldnote, built from this checkout
	rows    []string
}

func newBench(ctx context.Context, shared string, quick bool) (*bench, error) {
	shared, err := filepath.Abs(shared)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "fieldnote-bench")
	if err != nil {
		return nil, err
	}
	b := &bench{quick: quick, shared: shared, scratch: scratch}
	b.binary, err = b.build(ctx, "./cmd/fieldnote")
	return b, err
}

// build compiles one of this checkout's commands, once, and gives its path.
func (b *bench) build(ctx context.Context, command string) (string, error) {
	path := filepath.Join(b.scratch, filepath.Base(command))
	_, err := os.Stat(path)
	if err != nil {
		_, err = output(exec.CommandContext(ctx, "go", "build", "-o", path, command))
	}
	return path, err
}

// data is the path of a public test set, or of a file in it.
func (b *bench) data(path ...string) string {
	return filepath.Join(append([]string{b.shared, "data"}, path...)...)
}

// size picks a sample size.
func (b *bench) size(quick, full int) int {
	if b.quick {
		return quick
	}
	return full
}

// fieldnote prepares a run with the starter models, in a scratch project of the given name.
func (b *bench) fieldnote(ctx context.Context, project string, args ...string) *exec.Cmd {
	global := []string{"--project", filepath.Join(b.scratch, project), "--models", "starter", "--trust-project"}
	return exec.CommandContext(ctx, b.binary, append(global, args...)...)
}

const tableHead = "| Measure | Result | Target |\n|---|---|---|\n"

// row reports one figure. The target may be empty.
func (b *bench) row(measure, target, format string, args ...any) {
	row := fmt.Sprintf("| %s | %s | %s |\n", measure, fmt.Sprintf(format, args...), target)
	b.rows = append(b.rows, row)
	fmt.Print(row)
}

// writeTable replaces what stands between a suite's two comments.
func writeTable(path, name string, rows []string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	open, end := "<!-- "+name+" -->\n", "<!-- end -->"
	before, rest, found := strings.Cut(string(page), open)
	_, after, closed := strings.Cut(rest, end)
	if !found || !closed {
		return fmt.Errorf("%s has no place for the table; add %q and %q", path, open, end)
	}
	return os.WriteFile(path, []byte(before+open+tableHead+strings.Join(rows, "")+end+after), 0o644)
}

// output runs cmd, and puts what it said in any error.
func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", cmd, err, exit.Stderr)
	}
	return out, err
}

func readLines[T any](path string) ([]T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decodeLines[T](data)
}

func decodeLines[T any](data []byte) ([]T, error) {
	var items []T
	for in := json.NewDecoder(bytes.NewReader(data)); in.More(); {
		var item T
		if err := in.Decode(&item); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func median[T ~int | ~int64 | ~float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
