// Package cli is the fieldnote command: one file for each command, each a thin layer over the host.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/rerank"
)

// The exit codes that scripts depend on.
const (
	exitFailed       = 1
	exitUsage        = 2
	exitNothingFound = 3
	exitInterrupted  = 130
)

// An exitError ends the program with its own code. Without an err, all has been said already.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }
func (e exitError) Unwrap() error { return e.err }

func usageError(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// app is what every command shares: the streams and the global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	project      string
	trustProject bool
	profile      string
	json         bool

	// model and reranker stand in for the profile's in tests.
	model    model.Model
	reranker rerank.Reranker
}

// Main runs the command line and returns its exit code.
func Main() int { return new(app).main() }

func (a *app) main() int { return a.run(a.root) }

func (a *app) run(tree func() *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the program at once
	a.stdin, a.stdout, a.stderr = os.Stdin, os.Stdout, os.Stderr
	root, began := tree(), false
	root.PersistentPreRun = func(*cobra.Command, []string) { began = true }
	err := root.ExecuteContext(ctx)
	exit := exitError{exitFailed, err}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	case !began:
		exit = exitError{exitUsage, fmt.Errorf("%w; see %s --help", err, root.Name())}
	default:
		errors.As(err, &exit)
	}
	if exit.err != nil {
		fmt.Fprintln(a.stderr, root.Name()+":", harness.Inert(exit.err.Error()))
	}
	return exit.code
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "fieldnote",
		Short:         "Deep research on your own machine, with the passage behind every sentence",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.project, "project", "", "the project's `folder` (default: the nearest with a harness.yml, else your data folder)")
	flags.BoolVar(&a.trustProject, "trust-project", false, "approve the keys, packages, scripts and addresses that this project brings")
	flags.StringVar(&a.profile, "models", "", "the models' `profile`: auto, starter, starter-vision, standard or large")
	flags.BoolVar(&a.json, "json", false, "print JSON")
	root.AddCommand(
		a.abilityCommand(), a.askCommand(), a.checkCommand(), a.configCommand(), a.doctorCommand(), a.harnessCommand(),
		a.initCommand(), a.libraryCommand(), a.mcpCommand(), a.modelsCommand(), a.readCommand(), a.resumeCommand(),
		a.searchCommand(), a.serveCommand(), a.desktopCommand(), a.trustCommand(), a.versionCommand(),
	)
	a.withTerminal(root)
	return root
}

// group is a command that only holds others. Cobra would answer a mistyped one with help and success.
func group(use, short string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
}
