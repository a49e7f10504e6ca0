package durable_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/internal/durable"
)

func TestAFailedWriteKeepsTheOldFileAndOnlyOurStaleScratchGoes(t *testing.T) {
	dir := t.TempDir()
	path, theirs := filepath.Join(dir, "file"), filepath.Join(dir, ".tmp-theirs")
	stale, err := durable.Temp(dir)
	live, err2 := durable.Temp(dir)
	old := time.Now().Add(-2 * time.Hour)
	if err := errors.Join(err, err2, stale.Close(), live.Close(), durable.WriteFile(path, []byte("old"), 0o600), os.WriteFile(theirs, nil, 0o600),
		os.Chtimes(stale.Name(), old, old), os.Chtimes(theirs, old, old)); err != nil {
		t.Fatal(err)
	}
	err = durable.Write(path, 0o600, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrShortWrite
	})
	if data, _ := os.ReadFile(path); !errors.Is(err, io.ErrShortWrite) || string(data) != "old" {
		t.Errorf("%v, and the file has %q", err, data)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "*")); !slices.Equal(left, []string{live.Name(), theirs, path}) {
		t.Errorf("%q are left", left)
	}
}
