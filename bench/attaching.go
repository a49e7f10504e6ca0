package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/plugins/documents"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// attachingSuite times a file from its path to its first search hit, starting the ability's processes on the way.
func attachingSuite(ctx context.Context, b *bench) error {
	book := b.data("pdf", sampleBook)
	small, err := b.attachTwice(ctx, book)
	if err != nil {
		return err
	}
	b.row("the 117-page book: searchable after attaching", "1 s", "%.2f s", small.first.Seconds())
	b.row("attached again: in the same host; in a new host", "instant", "%.3f s; %.2f s", small.again.Seconds(), small.reopened.Seconds())

	long := filepath.Join(b.scratch, "long.pdf")
	if _, err := output(exec.CommandContext(ctx, "pdfunite", append(slices.Repeat([]string{book}, 10), long)...)); errors.Is(err, exec.ErrNotFound) {
		b.row("the book ten times over", "", "not run: pdfunite (Poppler) is not installed")
	} else if err != nil {
		return err
	} else if large, err := b.attachTwice(ctx, long); err != nil {
		return err
	} else {
		b.row("the book ten times over, 1,170 pages", "about 10x", "%.2f s, %.1fx", large.first.Seconds(), large.first.Seconds()/small.first.Seconds())
		b.row("peak memory of the ability's two processes, added (0 if not on Linux)", "under 500 MB", "%d MB", large.megabytes)
	}
	return crowdedStore(b)
}

type attachTimes struct {
	first, again, reopened time.Duration
	megabytes              int
}

func (b *bench) attachTwice(ctx context.Context, path string) (times attachTimes, err error) {
	for _, took := range [][]*time.Duration{{&times.first, &times.again}, {&times.reopened}} {
		h, err := host.Open(ctx, host.Options{Project: filepath.Join(b.scratch, "attaching"), NoModels: true})
		if err != nil {
			return times, err
		}
		defer h.Close(ctx) // frees the file and its cached text, so only after both hosts are done
		if len(took) == 2 {
			if err := forgetFile(h, path); err != nil {
				return times, err
			}
		}
		for _, d := range took {
			if *d, err = attachAndSearch(ctx, h, path); err != nil {
				return times, err
			}
		}
		if times.megabytes == 0 {
			times.megabytes = childrenPeakMB()
		}
	}
	return times, nil
}

// forgetFile drops any text that an earlier run of fieldnote has cached for the file.
func forgetFile(h *host.Host, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	state, err := h.Abilities().StateOf(documents.Name)
	return errors.Join(err, documents.Forget(state, fmt.Sprintf("sha256:%x", sha256.Sum256(data))))
}

func attachAndSearch(ctx context.Context, h *host.Host, path string) (time.Duration, error) {
	start := time.Now()
	a, err := h.Media().AddFile(path)
	if err != nil {
		return 0, err
	}
	lease, err := h.Abilities().Lease(ctx, documents.Name, ability.Brief{Attachments: []sdk.Attachment{{Digest: a.Digest, Name: a.Name, MediaType: a.MediaType}}})
	if err != nil {
		return 0, err
	}
	defer lease.Release()
	result, err := lease.Call(ctx, "search_documents", json.RawMessage(`{"query": "stereographische Projektion"}`))
	if err == nil && len(result.Passages) == 0 {
		err = errors.New("the search found nothing")
	}
	return time.Since(start), err
}

func childrenPeakMB() (megabytes int) {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		pids, _ := os.ReadFile(list)
		for pid := range strings.FieldsSeq(string(pids)) {
			megabytes += highWaterMB(pid)
		}
	}
	return megabytes
}

// crowdedStore times one brief's use of the media store, when it is empty and when many briefs have attachments.
func crowdedStore(b *bench) error {
	dir := filepath.Join(b.scratch, "crowded")
	store := media.New(dir)
	defer store.Close()
	cycle := func(run int) error {
		a, err := store.Add("note.txt", strings.NewReader(fmt.Sprint("note ", run)))
		return errors.Join(err, store.Hold("brief", a), store.Release("brief"))
	}
	nothing := func(int) error { return nil }
	empty, err := medianTime(9, nothing, cycle)
	if err != nil {
		return err
	}
	briefs := b.size(1000, 10_000)
	if err := crowd(store, dir, briefs); err != nil {
		return err
	}
	crowded, err := medianTime(9, nothing, cycle)
	b.row(fmt.Sprintf("add, hold and free a file: in an empty store; beside %d briefs with attachments", briefs), "",
		"%.1f ms; %.1f ms", empty.Seconds()*1000, crowded.Seconds()*1000)
	return err
}

// crowd copies one brief's entry in the index, the only file that all briefs share.
func crowd(store *media.Store, dir string, briefs int) error {
	a, err := store.Add("note.txt", strings.NewReader("kept"))
	if err := errors.Join(err, store.Hold("20270101-000000", a)); err != nil {
		return err
	}
	path := filepath.Join(dir, "index.json")
	index, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	lines := strings.Split(string(index), "\n")
	entries := make([]string, briefs)
	for i := range entries {
		entries[i] = strings.Replace(lines[1], "-000000", fmt.Sprintf("-%06d", i), 1)
	}
	lines[1] = strings.Join(entries, ",\n")
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o644)
}
