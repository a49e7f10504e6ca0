package harness

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/fieldnote-go/fieldnote/host/harness/script"
)

// Inert drops the control characters with which text from a model, a tool or a file could drive a terminal.
func Inert(text string) string { return script.Inert(text) }

// Table prints rows in columns, each cell on one line, or else what to say of none.
func Table(w io.Writer, none string, rows [][]string) error {
	if len(rows) == 0 {
		rows = [][]string{{none}}
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, strings.NewReplacer("\n", " ", "\t", " ").Replace(Inert(cell)), "\t")
		}
		fmt.Fprintln(columns)
	}
	err := columns.Flush()
	for line := range strings.Lines(text.String()) {
		_, err = fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
	return err
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// ListTools prints the root agent's tools; verbose adds their files and parameters.
func (h *Harness) ListTools(ctx context.Context, w io.Writer, verbose bool) error {
	var rows [][]string
	declared := h.preview(ctx).project.Tools
	for _, t := range h.Tools(ctx) {
		rows = append(rows, []string{t.Name, firstLine(t.Description)})
		for _, def := range declared {
			if !verbose || def.Name != t.Name {
				continue
			}
			rows = append(rows, []string{"", "in " + def.At.String()})
			for _, p := range def.Parameters {
				need := map[bool]string{true: ", required"}[p.Required]
				rows = append(rows, []string{"", fmt.Sprintf("%s (%s%s) %s", p.Name, cmp.Or(p.Type, "string"), need, p.Description)})
			}
		}
	}
	return Table(w, "no tools", rows)
}

// ListHooks prints the root agent's hooks in the order that they run; verbose adds their files and `when`.
func (h *Harness) ListHooks(ctx context.Context, w io.Writer, verbose bool) error {
	var rows [][]string
	s := h.preview(ctx)
	for _, hook := range s.hooks {
		row := []string{hook.Name, hook.Event, fmt.Sprint("priority ", hook.Rank())}
		for _, def := range s.project.Hooks {
			if verbose && def.At.String() == hook.Source && def.Label() == hook.Name {
				row = append(row, hook.Source, "when "+cmp.Or(strings.TrimSpace(def.When.Source), "True"))
			}
		}
		rows = append(rows, row)
	}
	return Table(w, "no hooks", rows)
}

// ListAgents prints the agents that can be delegated to; verbose adds their models, tools and hooks.
func (h *Harness) ListAgents(_ context.Context, w io.Writer, verbose bool) error {
	var rows [][]string
	for _, a := range h.config.Agents {
		if rows = append(rows, []string{a.Name, a.Description}); !verbose {
			continue
		}
		rows = append(rows, []string{"", "in " + a.At.File}, []string{"", "model " + cmp.Or(a.Model, "as the root")})
		for _, t := range a.Tools {
			rows = append(rows, []string{"", "tool " + t.Name})
		}
		for _, hook := range a.Hooks {
			rows = append(rows, []string{"", "hook " + hook.Label()})
		}
	}
	return Table(w, "no agents", rows)
}
