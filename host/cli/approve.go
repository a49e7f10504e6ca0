package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/ability/store"
	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/provision"
)

// approve lets the user see whatever a project brings that runs code or moves data, before any of it is used.
// The abilities' settings must have been declared in cfg.
func (a *app) approve(ctx context.Context, cfg *config.Config) error {
	project := store.Project(cfg.Dir())
	packages, err := project.Brought()
	if err != nil {
		return err
	}
	files, err := approval.Files(cfg.Dir())
	if err != nil {
		return err
	}
	return a.approveItems(ctx, project, slices.Concat(packages, files, droppedWeights(cfg.Dir(), provision.Roles...), cfg.Brought()))
}

func (a *app) approveItems(ctx context.Context, project store.Project, items []approval.Item) error {
	pending, err := approval.Pending(string(project), items)
	if err != nil || len(pending) == 0 {
		return err
	}
	if !a.trustProject {
		fmt.Fprintf(a.stderr, "The project in %s brings things that you have not approved:\n", project)
		for _, item := range pending {
			fmt.Fprintln(a.stderr, " ", item)
			for _, grant := range grantsOf(project, item) {
				fmt.Fprintln(a.stderr, "             may", grant)
			}
		}
		if err := a.consent(ctx, "They can run code or move your data. Approve them?", "--trust-project"); err != nil {
			return err
		}
	}
	return approval.Approve(string(project), pending...)
}

func grantsOf(project store.Project, item approval.Item) []string {
	name, _, _ := strings.Cut(item.Name, " ")
	if pin, err := project.Pin(name); err == nil && item.Kind == "package" {
		if pkg, err := project.Package(pin); err == nil {
			return store.Grants(pkg.Manifest)
		}
	}
	return nil
}

// consent returns nil if the user says yes. Without a terminal, it names the flag that answers for them.
func (a *app) consent(ctx context.Context, question, flag string) error {
	for _, stream := range []any{a.stdin, a.stderr} {
		if !isTerminal(stream) {
			return usageError("approval is needed and there is no terminal to ask on; if you agree, run again with %s", flag)
		}
	}
	fmt.Fprint(a.stderr, question, " [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("not approved, so nothing was done")
		}
		return nil
	}
}
