package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/ability/store"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/internal/durable"
	"github.com/fieldnote-go/fieldnote/trust"
)

func (a *app) trustCommand() *cobra.Command {
	cmd := group("trust", "Make signing keys, and choose whose abilities this project may run")
	cmd.AddCommand(
		&cobra.Command{
			Use: "keygen PUBLISHER", Short: "Write a new key pair to PUBLISHER.key and PUBLISHER.pub", Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error { return a.keygen(args[0]) },
		},
		&cobra.Command{
			Use: "add PUBLISHER KEY.pub", Short: "Trust a key for one publisher's abilities", Args: cobra.ExactArgs(2),
			RunE: a.inStore(a.trustAdd),
		},
		&cobra.Command{
			Use: "list", Short: "List the trusted and revoked keys", Args: cobra.NoArgs,
			RunE: a.inStore(a.trustList),
		},
		&cobra.Command{
			Use: "revoke PUBLISHER [KEY-ID]", Short: "Withdraw one of a publisher's keys, or all of them, for good", Args: cobra.RangeArgs(1, 2),
			RunE: a.inStore(a.trustRevoke),
		})
	return cmd
}

// inStore runs a command on the project's keys and packages without reading its settings, which may depend on them.
func (a *app) inStore(run func(*cobra.Command, store.Project, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := config.FindProject(a.project)
		if err != nil {
			return err
		}
		return run(cmd, store.Project(dir), args)
	}
}

type keyLine struct {
	Publisher string `json:"publisher"`
	Key       string `json:"key"`
	Revoked   bool   `json:"revoked"`
}

func (a *app) keygen(publisher string) error {
	if err := trust.CheckPublisher(publisher); err != nil {
		return exitError{exitUsage, err}
	}
	private, public := publisher+".key", publisher+".pub"
	for _, name := range []string{private, public} {
		if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s already exists, and a key is never replaced; use it, or move it away", name)
		}
	}
	// The key is usually made in a project, whose trust/ and vendor/ are about to be committed.
	if err := config.Ignore(".", private); err != nil {
		return err
	}
	key, err := trust.CreateKey(private)
	if err != nil {
		return fmt.Errorf("write %s: %w", private, err)
	}
	pem, err := key.Public().PEM()
	if err == nil {
		err = durable.WriteFile(public, pem, 0o644)
	}
	if err != nil {
		return errors.Join(err, os.Remove(private))
	}
	id := key.Public().ID()
	return a.report(keyLine{Publisher: publisher, Key: id}, "Made key %s. Keep %s secret (it is now in .gitignore); give %s to your users.", id, private, public)
}

func (a *app) trustAdd(_ *cobra.Command, project store.Project, args []string) error {
	if err := trust.CheckPublisher(args[0]); err != nil {
		return exitError{exitUsage, err}
	}
	key, err := trust.ReadPublicKey(args[1])
	if err != nil {
		return err
	}
	if _, err := project.Trust(args[0], key); err != nil {
		return err
	}
	return a.report(keyLine{Publisher: args[0], Key: key.ID()}, "The project in %s now trusts key %s for abilities named %s/*.", project, key.ID(), args[0])
}

func (a *app) trustList(_ *cobra.Command, project store.Project, _ []string) error {
	roots, err := project.Roots().List()
	if err != nil {
		return err
	}
	if len(roots) == 0 && !a.json {
		return a.report(nil, "No keys are trusted. Add one with `fieldnote trust add PUBLISHER KEY.pub`.")
	}
	return a.printKeys(roots)
}

func (a *app) trustRevoke(_ *cobra.Command, project store.Project, args []string) error {
	roots, err := project.Roots().Revoke(args[0], append(args, "")[1])
	if err != nil {
		return err
	}
	return a.printKeys(roots)
}

func (a *app) printKeys(roots []trust.Root) error {
	lines := make([]keyLine, len(roots))
	for i, root := range roots {
		lines[i] = keyLine{root.Publisher, root.Key.ID(), root.Revoked}
	}
	if a.json {
		return printJSONLines(a, lines)
	}
	table := a.table()
	fmt.Fprintln(table, "PUBLISHER\tKEY\tSTATE")
	for _, line := range lines {
		fmt.Fprintf(table, "%s\t%s\t%s\n", line.Publisher, line.Key, map[bool]string{false: "trusted", true: "revoked"}[line.Revoked])
	}
	return table.Flush()
}
