package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/view/viewtest"
)

// In scripts, fieldnote is the real command over the scripted models. The writer
// says $SCRIPTED_REPLY, or waits to be interrupted if that is "hang".
func TestMain(m *testing.M) {
	host.Boot()
	testscript.Main(m, map[string]func(){"fieldnote": func() {
		writer := scripted.New(model.Info{Small: true}, func(ctx context.Context, _ scripted.Turn) (model.Reply, error) {
			reply := os.Getenv("SCRIPTED_REPLY")
			if reply == "hang" {
				_ = os.WriteFile("hanging", nil, 0o644)
				<-ctx.Done()
			}
			return model.Reply{Text: reply}, ctx.Err()
		})
		os.Exit((&app{model: writer, reranker: scripted.Reranker{}}).main())
	}})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			for _, name := range []string{"HOME", "USERPROFILE", "AppData", "LocalAppData"} {
				env.Setenv(name, home)
			}
			// A script that forgets its corpus must reach no one.
			env.Setenv("FIELDNOTE_DEFAULTS_SOURCES", "corpus")
			return os.MkdirAll(home, 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "await": await, "pdf": pdf(t)},
	})
}

// exits CODE PROGRAM ARGS... runs a program and requires its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != args[0] {
		ts.Fatalf("exit code %s, want %s", got, args[0])
	}
}

// await FILE waits for a background command to make the file.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for range 3000 {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	ts.Fatalf("%s never appeared", args[0])
}

// pdf FILE PASSWORD TEXT writes an encrypted document.
func pdf(t *testing.T) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.Rename(viewtest.PDF(t, args[1], args[2]), ts.MkAbs(args[0])))
	}
}
