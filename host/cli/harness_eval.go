package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/harness/evals"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

func (g *agents) evalCommand() *cobra.Command {
	var filter string
	var server files.Model
	runner := evals.Defaults()
	cmd := &cobra.Command{
		Use:   "eval [DIR]",
		Short: "Run the cases in DIR (default: evals/testdata) and grade them",
		Long:  "Run the cases in DIR (default: evals/testdata) and grade them.\nThey run on --base-url, else on the model of the harness here, else on the profile in --models,\nelse on Copilot with the key in GH_TOKEN.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cases, err := g.loadCases(append(args, filepath.Join("evals", "testdata"))[0], filter)
			if err != nil {
				return err
			}
			config := &files.Config{Model: runner.Model}
			if server.BaseURL != "" {
				config.Model = server
			} else if g.config != "" || files.Find(".") != "" {
				root, err := g.load()
				if err != nil {
					return err
				}
				config.Model = root.Model
			} else if g.profile != "" {
				config.Model = files.Model{Provider: "local"}
			}
			config.Model.APIKeyEnv = cmp.Or(server.APIKeyEnv, config.Model.APIKeyEnv)
			return g.withHost(cmd.Context(), config, harness.Options{}, func(options harness.Options) error {
				runner.Model, runner.Harness = config.Model, options
				return g.grade(cmd.Context(), runner, cases)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&filter, "filter", "", "only cases with this `text` in their name, category or file name")
	flags.StringVar(&server.BaseURL, "base-url", "", "the server's `address`")
	flags.StringVar(&server.APIKeyEnv, "api-key-env", "", "the `variable` that holds the key")
	flags.Float64Var(&runner.Budget, "budget", runner.Budget, "start nothing more after spending this many `dollars`")
	return cmd
}

func (g *agents) loadCases(dir, filter string) ([]evals.Case, error) {
	cases, warnings, err := evals.Load(dir)
	for _, warning := range warnings {
		fmt.Fprintln(g.stderr, "warning:", warning)
	}
	cases = slices.DeleteFunc(cases, func(c evals.Case) bool {
		return !strings.Contains(c.Name+"\n"+c.Category+"\n"+filepath.Base(c.At.File), filter)
	})
	if err == nil && len(cases) == 0 {
		err = fmt.Errorf("there is no case in %s%s", dir, map[bool]string{true: " that matches " + filter}[filter != ""])
	}
	return cases, err
}

func (g *agents) grade(ctx context.Context, runner evals.Runner, cases []evals.Case) error {
	outcomes, tokens := runner.Run(ctx, cases)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failed := 0
	for _, o := range outcomes {
		verdict := "PASS"
		if len(o.Failures) > 0 {
			verdict, failed = "FAIL", failed+1
			o.Failures = append(o.Failures, o.Errors...)
		}
		line := fmt.Sprintf("%s %s (%v, %d tokens, attempt %d)", verdict, o.Case.Name, o.Took.Round(time.Millisecond), o.Tokens, o.Attempts)
		fmt.Fprintln(g.stdout, harness.Inert(strings.Join(append([]string{line}, slices.Compact(o.Failures)...), "\n     ")))
	}
	fmt.Fprintf(g.stdout, "%d passed, %d failed; %d tokens, about $%.4f\n", len(cases)-failed, failed, tokens, runner.Cost(tokens))
	if failed > 0 {
		return exitError{code: exitFailed}
	}
	return nil
}
