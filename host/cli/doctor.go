package cli

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/model/llama"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/provision"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the runtime, the device, the models and the sandbox, without fetching anything",
		Args:  cobra.NoArgs,
		RunE:  a.withModels(a.doctor),
	}
}

// A finding is one line of the doctor's report. Only a failed one makes the command fail.
type finding struct {
	Check  string `json:"check"`
	State  string `json:"state"` // ok, absent or failed
	Detail string `json:"detail"`
}

type findings []finding

func (f *findings) note(check string, present bool, format string, args ...any) {
	state := "ok"
	if !present {
		state = "absent"
	}
	*f = append(*f, finding{check, state, fmt.Sprintf(format, args...)})
}

// passed records err, if there is one.
func (f *findings) passed(check string, err error) bool {
	if err != nil {
		*f = append(*f, finding{check, "failed", err.Error()})
	}
	return err == nil
}

func (a *app) doctor(ctx context.Context, m *provision.Models, settings *config.Config, _ []string) error {
	var found findings
	running := found.runtime(ctx, m)
	if err := a.approve(ctx, settings); err != nil {
		return err
	}
	found.note("project", true, "%s", settings.Dir())
	for _, w := range m.Catalogue() {
		if m.Has(w) && found.passed("weights", m.Verify(ctx, w)) {
			found.note("weights", true, "%s matches its digest", w.ID)
		}
	}
	if settings.RemoteWriter() {
		found.note("writer", true, "a remote server, which this command does not contact")
	} else if found.onDisk("writer", m, provision.LLM, running) {
		found.writer(ctx, m)
	}
	if found.onDisk("reranker", m, provision.Reranker, running) {
		found.reranker(ctx, m)
	}
	for _, layer := range sandbox.Layers() {
		found.note("sandbox: "+layer.Name, layer.Active, "%s", layer.Detail)
	}
	if path, err := exec.LookPath("tesseract"); err == nil {
		found.note("scans", true, "%s", path)
	} else {
		found.note("scans", false, "install Tesseract to read scanned pages")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return a.printFindings(found)
}

// runtime may start the program again, so it goes first.
func (f *findings) runtime(ctx context.Context, m *provision.Models) (running bool) {
	dir, settled := m.RuntimeDir()
	if !settled {
		f.note("runtime", false, "llama.cpp %s is fetched on first use, or by fieldnote models pull", llama.Version)
		return false
	}
	if !f.passed("runtime", m.Start(ctx)) {
		return false
	}
	runtime, err := m.Runtime(ctx)
	if !f.passed("runtime", err) {
		return false
	}
	f.note("runtime", true, "llama.cpp %s in %s", llama.Version, dir)
	f.note("processor", true, "%d threads; %s", runtime.Threads, runtime.Kernels)
	if runtime.GPUs == nil {
		f.note("GPU", false, "none that this build can use")
	} else {
		f.note("GPU", true, "%s", strings.Join(runtime.GPUs, ", "))
	}
	return true
}

// onDisk reports whether a role's model can be loaded without a download.
func (f *findings) onDisk(check string, m *provision.Models, role provision.Role, running bool) bool {
	ready, err := m.OnDisk(role)
	switch {
	case !f.passed(check, err):
	case !ready:
		f.note(check, false, "fetched on first use, or by fieldnote models pull")
	case !running:
		f.note(check, false, "on disk, but it cannot be tried without the runtime")
	}
	return ready && running
}

func (f *findings) writer(ctx context.Context, m *provision.Models) {
	writer, err := m.Writer(ctx, false)
	if !f.passed("writer", err) {
		return
	}
	defer writer.Close()
	info := writer.Info()
	root, err := writer.Root(ctx, "", nil)
	if f.passed("writer", err) {
		root.Prune()
		f.note("writer", true, "%s, with a room of %d cells", info.Name, info.Room)
	}
	if info.Sees {
		f.note("sight", true, "the writer has a projector")
	} else {
		f.note("sight", false, "pictures need the starter-vision or standard profile")
	}
}

func (f *findings) reranker(ctx context.Context, m *provision.Models) {
	if reranker, err := m.Reranker(ctx); f.passed("reranker", err) {
		f.note("reranker", true, "%s", reranker.Name())
		reranker.Close()
	}
}

func (a *app) printFindings(found findings) (err error) {
	if a.json {
		err = a.printJSON(found)
	} else {
		table := a.table()
		for _, f := range found {
			fmt.Fprintf(table, "%s\t%s\t%s\n", f.State, f.Check, protocol.OneLine(f.Detail))
		}
		err = table.Flush()
	}
	if err == nil && slices.ContainsFunc(found, func(f finding) bool { return f.State == "failed" }) {
		return exitError{code: exitFailed}
	}
	return err
}
