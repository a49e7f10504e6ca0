package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/ability/store"
	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/provision"
)

// approve lets the user see whatever a project brings that runs code or moves data, before any of it is used.
// The abilities' settings must have been declared in settings.
func (a *app) approve(ctx context.Context, settings *config.Config) error {
	items, err := brought(settings)
	if err != nil {
		return err
	}
	checkout := approval.Current(settings.Dir())
	if err := checkout.ApproveEdits(items); err != nil {
		return err
	}
	if err := a.approveItems(ctx, store.Project(settings.Dir()), items); err != nil {
		return err
	}
	return checkout.Accept()
}

func brought(settings *config.Config) ([]approval.Item, error) {
	packages, err := store.Project(settings.Dir()).Brought()
	if err != nil {
		return nil, err
	}
	files, err := approval.Files(settings.Dir())
	return slices.Concat(packages, files, droppedWeights(settings.Dir(), provision.Roles...), settings.Brought()), err
}

// stillApproved guards a running host, which reads the prompts and scripts anew for each brief and cannot ask.
func stillApproved(project string) error {
	files, err := approval.Files(project)
	if err != nil {
		return err
	}
	if err := approval.Current(project).ApproveEdits(files); err != nil {
		return err
	}
	pending, err := approval.Pending(project, files)
	if len(pending) > 0 {
		return fmt.Errorf("%q has changed since you approved this project; to approve it, run fieldnote doctor in %s", pending[0].Name, project)
	}
	return err
}

// acceptIfApproved lets the edits that follow count as the user's own, if the project brings nothing to ask about now.
// If it does, or has a mistake, the next command says so.
func (a *app) acceptIfApproved() {
	settings, err := a.allSettings()
	if err != nil {
		return
	}
	items, err := brought(settings)
	checkout := approval.Current(settings.Dir())
	if pending, unread := approval.Pending(settings.Dir(), items); err == nil && unread == nil && len(pending) == 0 {
		_ = checkout.Accept()
	}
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
