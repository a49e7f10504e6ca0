package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/harness/artifact"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

// inspecting makes a command that loads the harness without letting its scripts act.
func (g *agents) inspecting(name, short string, load func() (*files.Config, error), show func(context.Context, *harness.Harness) error) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return g.with(cmd.Context(), load, harness.Options{Inspect: true}, func(h *harness.Harness) error { return show(cmd.Context(), h) })
	}}
}

// loadDir reads the project that --dir names, which needs no root file.
func (g *agents) loadDir() (*files.Config, error) {
	if g.config != "" {
		return g.load()
	}
	dir := filepath.Clean(g.dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; give --dir the one that holds %s", dir, files.Folder)
	}
	if filepath.Base(dir) == files.Folder {
		dir = filepath.Dir(dir)
	}
	return files.LoadDir(dir)
}

func (g *agents) listCommand(name, short string, list func(*harness.Harness, context.Context, io.Writer, bool) error) *cobra.Command {
	return g.inspecting(name, short, g.load, func(ctx context.Context, h *harness.Harness) error { return list(h, ctx, g.stdout, g.verbose) })
}

func counts(h *harness.Harness) string {
	all := h.Declared()
	return fmt.Sprintf("%d tools, %d hooks, %d agents", len(all.Tools), len(all.Hooks), len(h.Config().Agents))
}

func (g *agents) validateCommand() *cobra.Command {
	var start time.Time
	cmd := g.inspecting("validate", "Check every file and compile every script, offline", g.load, func(ctx context.Context, h *harness.Harness) error {
		h.Audit()
		artifacts := h.Artifacts(ctx)
		fmt.Fprintf(g.stdout, "✅ %s — valid (%s) [%dms]\n", h.Config().Path, counts(h), time.Since(start).Milliseconds())
		if !g.verbose {
			return nil
		}
		m, _ := h.Config().Fill(h.Config().Model) // it has loaded
		rows := [][]string{{"model", cmp.Or(m.Name, "the project's"), cmp.Or(m.BaseURL, "resident")}}
		rows = append(rows, definitionRows(h.Declared().Tools, h.Declared().Hooks)...)
		for _, a := range h.Config().Agents {
			rows = append(rows, []string{"agent", a.Name, a.At.String()})
		}
		for _, a := range artifacts {
			rows = append(rows, []string{"artifact", a.Name, a.At.String()})
		}
		return harness.Table(g.stdout, "", rows)
	})
	cmd.PreRun = func(*cobra.Command, []string) { start = time.Now() }
	return cmd
}

func definitionRows(tools []files.Tool, hooks []files.Hook) (rows [][]string) {
	for _, t := range tools {
		rows = append(rows, []string{"tool", t.Name, t.At.String()})
	}
	for _, h := range hooks {
		rows = append(rows, []string{"hook", h.Label() + " (" + h.Event + ")", h.At.String()})
	}
	return rows
}

func (g *agents) artifactsCommand() *cobra.Command {
	var only string
	cmd := g.inspecting("artifacts", "List the typed artifacts in order of composition", g.loadDir, func(ctx context.Context, h *harness.Harness) error {
		if only != "" && files.Priority(only) == 0 {
			return usageError("there is no type %q; choose override, harness, builtin, plugin or model", only)
		}
		var rows [][]string
		for _, e := range h.Artifacts(ctx) {
			if only == "" || e.Type == only {
				rows = append(rows, g.artifactRows(e)...)
			}
		}
		return harness.Table(g.stdout, "no artifacts", rows)
	})
	cmd.Flags().StringVar(&g.dir, "dir", ".", "the project's `folder`")
	cmd.Flags().StringVar(&only, "type", "", "only this `type`: override, harness, builtin, plugin or model")
	return cmd
}

func (g *agents) artifactRows(e artifact.Entry) [][]string {
	state := map[bool]string{true: "active", false: "inactive"}[e.Active]
	rows := [][]string{{e.Name, e.Type, e.Version, fmt.Sprint("priority ", e.Rank()), state, e.Description}}
	if !g.verbose {
		return rows
	}
	details := []string{"in " + e.At.File}
	if e.Condition.Source != "" {
		details = append(details, "condition "+strings.TrimSpace(e.Condition.Source))
	}
	for _, row := range definitionRows(e.Tools, e.Hooks) {
		details = append(details, row[0]+" "+row[1])
	}
	for _, detail := range details {
		rows = append(rows, []string{"", "", "", "", "", detail})
	}
	return rows
}

func (g *agents) contextCommand() *cobra.Command {
	var name string
	var budget int
	cmd := g.inspecting("context", "Show what the model will see, and its tokens", g.loadDir, func(ctx context.Context, h *harness.Harness) error {
		if budget <= 0 {
			return usageError("--budget must be above 0")
		}
		w, err := h.Window(ctx, name, budget)
		switch {
		case err != nil:
			return err
		case g.json:
			return g.printJSON(w)
		}
		fmt.Fprintf(g.stdout, "%d of %d tokens; %d of %d artifacts are active\n", w.TokensUsed, w.TokenBudget, w.ArtifactsActive, w.ArtifactsTotal)
		for _, warning := range w.Warnings {
			fmt.Fprintln(g.stdout, "warning:", warning)
		}
		for _, s := range w.Sections {
			g.showSection(s)
		}
		return nil
	})
	cmd.Flags().StringVar(&g.dir, "dir", ".", "the project's `folder`")
	cmd.Flags().StringVar(&name, "agent", "", "show this `agent` in place of the root")
	cmd.Flags().IntVar(&budget, "budget", 128000, "the `tokens` to measure against")
	return cmd
}

func (g *agents) showSection(s harness.Section) {
	text := fmt.Sprintf("\n── %s (%s): %d tokens, %.1f%%\n", s.Name, s.Kind, s.Tokens, s.TokenPercent)
	if s.Kind == "tool-schema" && !g.verbose {
		s.Text = s.Source
	} else if g.verbose {
		text += "from " + s.Source
		if a := s.Artifact; a.Name != "" {
			why := cmp.Or(strings.TrimSpace(a.Condition.Source), "it has no condition")
			text += fmt.Sprintf(", the %s artifact %s, priority %d; active because %s", a.Type, a.Name, a.Rank(), why)
		}
		text += "\n"
	}
	fmt.Fprintln(g.stdout, harness.Inert(text+s.Text))
}
