package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func (a *app) configCommand() *cobra.Command {
	cmd := group("config", "Show and save settings")
	add := func(use, short string, args cobra.PositionalArgs, run func(*config.Config, []string) error) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: args, RunE: func(_ *cobra.Command, args []string) error {
			settings, err := a.allSettings()
			if err == nil {
				err = run(settings, args)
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
	add("unset KEY", "Remove a saved setting", cobra.ExactArgs(1), func(c *config.Config, args []string) error {
		return a.configSet(c, append(args, ""))
	})
	return cmd
}

// group is a command that only holds others. Cobra would answer a mistyped one with help and success.
func group(use, short string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
}

// allSettings does not open the host, so that a setting which stops the host from opening can still be changed.
func (a *app) allSettings() (*config.Config, error) {
	settings, err := config.Load(config.Options{Project: a.project, Flags: map[string]string{"model.profile": a.profile}})
	if err != nil {
		return nil, err
	}
	abilities := ability.New(ability.Options{Project: settings.Dir(), Config: settings.Ability})
	defer abilities.Close()
	declared, err := abilities.Settings()
	if err != nil {
		return nil, err
	}
	return settings, settings.DeclareAbilities(declared)
}

func (a *app) configList(c *config.Config, _ []string) error {
	if a.json {
		return printJSONLines(a, c.List())
	}
	fmt.Fprintln(a.stderr, "Project:", c.Dir())
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KEY\tFROM\tVALUE")
	for _, v := range c.List() {
		if v.Value == nil {
			v.From = "unset"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", v.Key, v.From, shorten(v.String(), 200))
	}
	return table.Flush()
}

// shorten makes text safe and short enough for a row of a table.
func shorten(full string, size int) string {
	line := protocol.OneLine(full)
	if len(line) <= size {
		return line
	}
	return text.Clip(line, size) + "…"
}

func printJSONLines[T any](a *app, items []T) error {
	for _, item := range items {
		if err := a.printJSON(item); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) configGet(c *config.Config, args []string) error {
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

func (a *app) configSet(c *config.Config, args []string) error {
	key := args[0]
	v, err := c.Get(key)
	if err != nil {
		return err
	}
	if len(args) == 1 {
		if !v.Secret {
			return usageError("give a value after %s", key)
		}
		secret, err := a.readSecret(key)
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
	if a.json {
		return a.printJSON(v)
	}
	if args[1] != "" && v.From != config.FromSaved {
		fmt.Fprintf(a.stderr, "Saved, but the %s overrides it.\n", v.From)
	}
	_, err = fmt.Fprintf(a.stdout, "%s = %s\n", key, shorten(v.String(), 200))
	return err
}

// readSecret keeps a secret out of the shell's history and off the screen.
func (a *app) readSecret(key string) (string, error) {
	var data []byte
	var err error
	if f, ok := a.stdin.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		fmt.Fprintf(a.stderr, "%s: ", key)
		data, err = term.ReadPassword(int(f.Fd()))
		fmt.Fprintln(a.stderr)
	} else {
		data, err = io.ReadAll(io.LimitReader(a.stdin, 64<<10))
	}
	secret := strings.TrimSpace(string(data))
	if err == nil && secret == "" {
		err = usageError("no value came for %s; to remove it, use fieldnote config unset", key)
	}
	return secret, err
}
