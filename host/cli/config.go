package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func (a *app) configCommand() *cobra.Command {
	cmd := group("config", "Show and save settings")
	add := func(use, short string, args cobra.PositionalArgs, run func(context.Context, *config.Config, []string) error) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := a.allSettings()
			if err == nil {
				err = run(cmd.Context(), settings, args)
			}
			if errors.Is(err, config.ErrInvalid) {
				return exitError{exitUsage, err}
			}
			return err
		}})
	}
	add("list", "List every setting, with its value and where that came from", cobra.NoArgs, a.configList)
	add("get KEY", "Print one setting's value", cobra.ExactArgs(1), a.configGet)
	add("set KEY [VALUE]", "Save a setting in harness.json; a secret's value may come on standard input", cobra.RangeArgs(1, 2), a.configSet)
	add("unset KEY", "Remove a saved setting", cobra.ExactArgs(1), func(ctx context.Context, c *config.Config, args []string) error {
		return a.configSet(ctx, c, append(args, ""))
	})
	return cmd
}

func (a *app) configList(_ context.Context, c *config.Config, _ []string) error {
	if a.json {
		return printJSONLines(a, c.List())
	}
	fmt.Fprintln(a.stderr, "Project:", c.Dir())
	table := a.table()
	fmt.Fprintln(table, "KEY\tFROM\tVALUE")
	for _, v := range c.List() {
		if v.Value == nil {
			v.From = "unset"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", v.Key, v.From, shorten(v.String(), 200))
	}
	return table.Flush()
}

func (a *app) configGet(_ context.Context, c *config.Config, args []string) error {
	v, err := c.Get(args[0])
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(v)
	}
	for line := range strings.SplitSeq(v.String(), "\n") {
		fmt.Fprintln(a.stdout, protocol.OneLine(line))
	}
	return nil
}

func (a *app) configSet(ctx context.Context, c *config.Config, args []string) error {
	key := args[0]
	v, err := c.Get(key)
	if err != nil {
		return err
	}
	if len(args) == 1 {
		if !v.Secret {
			return usageError("give a value after %s", key)
		}
		secret, err := a.readSecret(ctx, key)
		if err != nil {
			return err
		}
		args = append(args, secret)
	}
	if err := c.Save(key, args[1]); err != nil {
		return err
	}
	v, _ = c.Get(key)
	if v.Type == config.Path && v.From == config.FromSaved {
		if _, err := os.Stat(v.String()); err != nil {
			fmt.Fprintf(a.stderr, "%s does not exist yet. A relative path counts from the project, %s.\n", v, c.Dir())
		}
	}
	if args[1] != "" && v.From != config.FromSaved {
		fmt.Fprintf(a.stderr, "Saved, but the %s overrides it.\n", v.From)
	}
	return a.report(v, "%s = %s", key, shorten(v.String(), 200))
}

// readSecret keeps a secret out of the shell's history and off the screen.
func (a *app) readSecret(ctx context.Context, key string) (secret string, err error) {
	if isTerminal(a.stdin) {
		secret = a.askHidden(ctx, key+": ")
	} else {
		secret, err = readText(ctx, "standard input", a.stdin)
	}
	if secret = strings.TrimSpace(secret); err == nil && secret == "" {
		err = usageError("no value came for %s; to remove it, use fieldnote config unset", key)
	}
	return secret, err
}
