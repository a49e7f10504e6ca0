package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/provision"
	"github.com/fieldnote-go/fieldnote/host/view"
)

func (a *app) modelsCommand() *cobra.Command {
	models := &cobra.Command{Use: "models", Short: "List, fetch and remove profiles and weights", Args: cobra.NoArgs, RunE: a.withModels(a.modelsList)}
	var role string
	add := &cobra.Command{
		Use: "add FILE", Short: "Copy a GGUF file of your own into the project, where it wins over the profile", Args: cobra.ExactArgs(1),
		RunE: a.withModels(func(ctx context.Context, m *provision.Models, settings *config.Config, args []string) error {
			return a.modelsAdd(ctx, m, settings.Dir(), provision.Role(role), args[0])
		}),
	}
	add.Flags().StringVar(&role, "role", string(provision.LLM), "the file's `role`: llm, vision or reranker")
	models.AddCommand(add,
		&cobra.Command{Use: "list", Short: "Show the profiles, and what is on disk", Args: cobra.NoArgs, RunE: models.RunE},
		&cobra.Command{Use: "pull [PROFILE|ID...]", Short: "Fetch the runtime and weights now, or check and repair them", RunE: a.withModels(a.modelsPull)},
		&cobra.Command{Use: "remove PROFILE|ID|FILE", Short: "Delete fetched weights, or a file of your own from the project", Args: cobra.ExactArgs(1), RunE: a.withModels(a.modelsRemove)},
	)
	return models
}

// withModels runs a command with the project's models, and shows their progress.
func (a *app) withModels(run func(context.Context, *provision.Models, *config.Config, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		settings, err := a.allSettings()
		if err != nil {
			return err
		}
		hub, options := new(view.Hub), host.ProvisionOptions(settings)
		options.Offer = a.offer(cmd.Context())
		options.Progress = func(p provision.Progress) { hub.Emit(protocol.Loading(p)) }
		options.Notify = func(text string) { hub.Emit(protocol.Told{Text: text}) }
		m, err := provision.New(options)
		if err == nil {
			defer a.showProgress(hub)()
			err = run(cmd.Context(), m, settings, args)
		}
		if errors.Is(err, provision.ErrUnknown) {
			return exitError{exitUsage, err}
		}
		return err
	}
}

type listedProfile struct {
	Name    string   `json:"name"`
	Weights []string `json:"weights"`
	Missing int64    `json:"missing_bytes"`
	Current bool     `json:"current"`
}

type listedWeights struct {
	Name  string         `json:"name"`
	Role  provision.Role `json:"role"`
	From  string         `json:"from"`
	Path  string         `json:"path,omitempty"`
	Bytes int64          `json:"bytes"`
}

func listWeights(m *provision.Models) (all []listedWeights) {
	add := func(name string, role provision.Role, from, path string) {
		listed := listedWeights{Name: name, Role: role, From: from}
		if info, err := os.Stat(path); err == nil {
			listed.Path, listed.Bytes = path, info.Size()
		}
		all = append(all, listed)
	}
	for _, role := range provision.Roles {
		own := m.Own(role)
		if source, _, _ := m.Override(role); source.Path != "" && !slices.Contains(own, source.Path) {
			own = append(own, source.Path)
		}
		for _, path := range own {
			add(filepath.Base(path), role, "your own file, not checked against any digest", path)
		}
	}
	for _, w := range m.Catalogue() {
		for _, role := range w.Roles() {
			path := ""
			if m.Has(w) {
				path = m.Path(w, role)
			}
			add(w.ID, role, w.Repository, path)
		}
	}
	return all
}

func (a *app) modelsList(_ context.Context, m *provision.Models, _ *config.Config, _ []string) error {
	current, _ := m.Current(false)
	if _, overridden, _ := m.Override(provision.LLM); overridden {
		current = provision.Profile{}
	}
	var profiles []listedProfile
	for _, p := range provision.Profiles {
		profiles = append(profiles, listedProfile{p.Name, p.IDs(), m.Missing(p), p == current})
	}
	if a.json {
		runtime, _ := m.RuntimeDir()
		return a.printJSON(map[string]any{"cache": m.Cache(), "runtime": runtime, "profiles": profiles, "weights": listWeights(m)})
	}
	table := a.table()
	fmt.Fprintln(table, "PROFILE\tSTATE\tWEIGHTS")
	for _, p := range profiles {
		state := "on disk"
		if p.Missing > 0 {
			state = provision.Size(p.Missing) + " to fetch"
		}
		if p.Current {
			state += ", chosen"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", p.Name, state, strings.Join(p.Weights, ", "))
	}
	fmt.Fprintln(table, "\nWEIGHTS\tROLE\tON DISK\tFROM")
	for _, w := range listWeights(m) {
		size := "no"
		if w.Path != "" {
			size = provision.Size(w.Bytes)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", protocol.OneLine(w.Name), w.Role, size, w.From)
	}
	fmt.Fprintf(table, "\nFetched weights are in %s.\n", m.Cache())
	return table.Flush()
}

func (a *app) modelsPull(ctx context.Context, m *provision.Models, _ *config.Config, names []string) error {
	wanted, err := m.Named(names...)
	if err != nil {
		return err
	}
	if err := m.Start(ctx); err != nil {
		return err
	}
	if len(names) == 0 {
		profile, err := m.Choose(ctx, false)
		if err != nil {
			return err
		}
		wanted, _ = m.Named(profile.Name)
	}
	var ids []string
	for _, w := range wanted {
		if err := m.Pull(ctx, w); err != nil {
			return err
		}
		ids = append(ids, w.ID)
	}
	return a.reportModels("ready", ids, "Ready, with digests checked: %s.")
}

func (a *app) modelsAdd(ctx context.Context, m *provision.Models, project string, role provision.Role, file string) error {
	if !slices.Contains(provision.Roles, role) {
		return usageError("there is no role %q; choose from %v", role, provision.Roles)
	}
	path, err := m.Add(ctx, role, file)
	if err != nil {
		return err
	}
	if err := approval.Approve(project, droppedWeights(project, role)...); err != nil {
		return err
	}
	return a.reportModels("added", []string{path}, "Added %s, your own file, as this project's "+string(role)+". Try it with fieldnote doctor.")
}

// droppedWeights need approval, since native code parses them. They go by size and date, as hashing gigabytes would slow every start.
func droppedWeights(project string, roles ...provision.Role) (items []approval.Item) {
	for _, role := range roles {
		for _, path := range provision.Dropped(filepath.Join(project, "models"), role) {
			if info, err := os.Stat(path); err == nil {
				name, _ := filepath.Rel(project, path)
				items = append(items, approval.Item{
					Kind: "weights", Name: filepath.ToSlash(name),
					Value: fmt.Sprintf("%d bytes, changed %s", info.Size(), info.ModTime().UTC().Format(time.RFC3339Nano)),
				})
			}
		}
	}
	return items
}

func (a *app) modelsRemove(ctx context.Context, m *provision.Models, _ *config.Config, args []string) error {
	removed, err := m.Remove(ctx, args[0])
	if err != nil || removed == nil {
		return cmp.Or(err, fmt.Errorf("there is nothing of %s on disk to remove; see fieldnote models list", args[0]))
	}
	return a.reportModels("removed", removed, "Removed %s.")
}

func (a *app) reportModels(key string, names []string, sentence string) error {
	return a.report(map[string]any{key: names}, sentence, strings.Join(names, ", "))
}
