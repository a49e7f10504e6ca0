// Package endtoend_test follows briefs through their whole life, over the real host and abilities with the scripted model.
package endtoend_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func TestMain(m *testing.M) {
	host.Boot()
	if order := os.Getenv(killVariable); order != "" {
		runUntilKilled(order)
		return
	}
	os.Exit(m.Run())
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// A world is a user's home, with a project in it, and notes outside it.
type world struct {
	t                    *testing.T
	home, project, notes string
}

const (
	lampNote     = "# Quillon lighthouse\n\nThe Quillon lighthouse was first lit in 1874 by the keeper Zyxwarden.\n"
	lampQuestion = "When was the Quillon lighthouse first lit?"
	tideQuestion = "How high is the spring tide?"
)

func newWorld(t *testing.T) *world {
	w := &world{t: t, home: t.TempDir(), notes: t.TempDir()}
	w.project = filepath.Join(w.home, "project")
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "AppData", "LocalAppData"} {
		t.Setenv(name, w.home)
	}
	w.write("lamp.md", lampNote)
	w.write("tide.md", "# Tides\n\nThe spring tide is four metres high.\n")
	return w
}

func (w *world) write(name, text string) {
	must(w.t, os.WriteFile(filepath.Join(w.notes, name), []byte(text), 0o644))
}

func (w *world) reports() string { return filepath.Join(w.project, "reports") }

// with opens a host for the length of f, as one command does. Its model writes nothing, so briefs are quotations.
func (w *world) with(o host.Options, f func(h *host.Host)) {
	w.t.Helper()
	o.Project, o.Reranker = w.project, scripted.Reranker{}
	if o.Model == nil {
		o.Model = scripted.New(model.Info{Small: true}, scripted.Say(""))
	}
	h, err := host.Open(w.t.Context(), o)
	must(w.t, err)
	defer func() { must(w.t, h.Close(context.Background())) }()
	f(h)
}

// ask also waits for the trunk to be saved.
func (w *world) ask(h *host.Host, ask protocol.Ask) protocol.Record {
	w.t.Helper()
	run, err := h.Start(ask)
	must(w.t, err)
	record, err := run.Wait(w.t.Context())
	must(w.t, err)
	<-run.Idle()
	return record
}

func (w *world) askIn(corpus, question string) (record protocol.Record) {
	w.t.Helper()
	w.with(host.Options{Corpus: corpus}, func(h *host.Host) { record = w.ask(h, protocol.Ask{Question: question}) })
	return record
}

// holding names the files in the user's home that hold a word, in any letter case.
func (w *world) holding(word string) (names []string) {
	must(w.t, filepath.WalkDir(w.home, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			if data, _ := os.ReadFile(path); strings.Contains(strings.ToLower(string(data)), strings.ToLower(word)) {
				names = append(names, strings.TrimPrefix(path, w.home))
			}
		}
		return err
	}))
	return names
}

func (w *world) verify(h *host.Host, id string, want library.State) library.Verification {
	w.t.Helper()
	v, err := h.Verify(w.t.Context(), id, false)
	must(w.t, err)
	if len(v.Evidence) == 0 || v.Evidence[0].State != want {
		w.t.Errorf("verify found %+v, want %s", v, want)
	}
	return v
}
