package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/starter"
)

// HarnessMain runs `fieldnote harness` as a program of its own, and returns its exit code.
func HarnessMain() int { return new(app).harnessMain() }

func (a *app) harnessMain() int {
	return a.run(func() *cobra.Command {
		root := a.harnessCommand()
		root.SilenceErrors, root.SilenceUsage = true, true
		root.PersistentFlags().AddFlagSet(a.root().PersistentFlags())
		return root
	})
}

// agents is what the harness commands share.
type agents struct {
	*app
	config, dir, corpus string
	verbose             bool
}

func (a *app) harnessCommand() *cobra.Command {
	g := &agents{app: a}
	cmd := &cobra.Command{
		Use:     "harness",
		Short:   "Run agents that are declared in Markdown",
		Version: version(),
		Args:    cobra.ArbitraryArgs,
		// An unknown command is a failure here, not wrong usage.
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unknown command %q; see %s --help", args[0], cmd.CommandPath())
			}
			return cmd.Help()
		},
	}
	flags := cmd.PersistentFlags()
	flags.StringVarP(&g.config, "config", "c", "", "the root `file` (default: harness.md, else harness.yaml)")
	flags.StringVar(&g.corpus, "corpus", "", "the `folder` that the corpus ability's tools and research search")
	flags.BoolVarP(&g.verbose, "verbose", "v", false, "say more")
	cmd.AddCommand(
		g.initCommand(), g.validateCommand(), g.runCommand(), g.deployCommand(), g.evalCommand(), g.artifactsCommand(), g.contextCommand(),
		g.listCommand("tools", "List the tools that the root agent can call", (*harness.Harness).ListTools),
		g.listCommand("hooks", "List the hooks in the order that they run", (*harness.Harness).ListHooks),
		g.listCommand("agents", "List the agents that can be delegated to", (*harness.Harness).ListAgents),
		&cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, Run: func(*cobra.Command, []string) {
			fmt.Fprintln(a.stdout, "harness", version())
		}},
	)
	return cmd
}

// load reads the root that the flags name.
func (g *agents) load() (*files.Config, error) { return files.Load(g.config) }

// with runs use on a harness, which it opens and closes.
func (g *agents) with(ctx context.Context, load func() (*files.Config, error), options harness.Options, use func(*harness.Harness) error) error {
	config, err := load()
	if err != nil {
		return err
	}
	return g.withHost(ctx, config, options, func(options harness.Options) error {
		h, err := harness.New(ctx, config, options)
		if err != nil {
			return err
		}
		return errors.Join(use(h), h.Close())
	})
}

// withHost opens a host only for a harness that takes something from one. That may start the program again, so it comes before any script or input.
func (g *agents) withHost(ctx context.Context, config *files.Config, options harness.Options, use func(harness.Options) error) error {
	options.Log = g.stderr
	local := !options.Inspect && slices.ContainsFunc(config.AllModels(), files.Model.Local)
	if !local && len(harness.Borrowed(config)) == 0 {
		return use(options)
	}
	o := host.Options{Corpus: g.corpus, NoModels: options.Inspect, Offer: g.offer(ctx)}
	if config.Model.Local() {
		if g.profile != "" {
			config.Model.Name = g.profile
		}
		o.Flags = host.ModelFlags(config.Model.Name)
	}
	h, err := g.open(ctx, o)
	if err != nil {
		return err
	}
	stop := g.showProgress(h.Hub())
	err = use(h.ForHarness(options))
	stop()
	return errors.Join(err, h.Close(ctx))
}

func (g *agents) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [NAME]",
		Aliases: []string{"scaffold"},
		Short:   "Make a harness in the folder NAME, or here; it runs without a key",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			written, err := starter.Write(dir)
			for _, path := range written {
				fmt.Fprintln(g.stdout, "created", path)
			}
			if err != nil {
				return err
			}
			next := cmd.Parent().CommandPath() + " run"
			if len(args) > 0 {
				next = "cd " + dir + " && " + next
			}
			fmt.Fprintln(g.stdout, "Next:", next)
			return approveWritten(dir, written)
		},
	}
}

// approveWritten spares the user a question about files that they have just asked for, where those govern a project's briefs.
func approveWritten(dir string, written []string) error {
	project, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if _, absent := os.Stat(filepath.Join(project, "harness.yml")); absent != nil {
		return nil
	}
	items, err := approval.Files(project)
	if err != nil {
		return err
	}
	return approval.Approve(project, slices.DeleteFunc(items, func(item approval.Item) bool {
		return !slices.Contains(written, filepath.Join(dir, item.Name))
	})...)
}

func (g *agents) runCommand() *cobra.Command {
	var options harness.Options
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Talk to the agent, and see its calls and tokens",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return g.with(cmd.Context(), g.load, options, func(h *harness.Harness) error { return h.Interactive(cmd.Context(), g.stdin, g.stdout) })
		},
	}
	cmd.Flags().BoolVar(&options.Stream, "stream", false, "show replies as they are written")
	return cmd
}

func (g *agents) deployCommand() *cobra.Command {
	var input string
	var options harness.Options
	cmd := &cobra.Command{
		Use:   "deploy",
		Short: "Run one turn and print its answer",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return g.with(cmd.Context(), g.load, options, func(h *harness.Harness) error {
				if options.Inspect {
					h.Audit()
					_, err := fmt.Fprintf(g.stdout, "dry run: %s is ready (%s); no model was called\n", h.Config().Path, counts(h))
					return err
				}
				return g.deploy(cmd.Context(), h, input)
			})
		},
	}
	cmd.Flags().StringVar(&input, "input", "", "the user's `text` (default: standard input)")
	cmd.Flags().BoolVar(&options.Inspect, "dry-run", false, "load everything, and call no model")
	return cmd
}

func (g *agents) deploy(ctx context.Context, h *harness.Harness, input string) error {
	if input == "" || input == "-" {
		piped, err := readText(ctx, "standard input", g.stdin)
		if err != nil {
			return err
		}
		input = strings.TrimSpace(piped)
	}
	if input == "" {
		return errors.New("there is no input; give --input TEXT, or pipe text in")
	}
	result, err := h.Run(ctx, input)
	switch {
	case err != nil:
		return err
	case g.json:
		return g.printJSON(result)
	}
	_, err = fmt.Fprintln(g.stdout, harness.Inert(result.Response))
	return err
}
