package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/hashicorp/go-hclog"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/ability/store"
	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// open opens the project's host, with the global flags. Unless o says NoModels, it may start the program again, so call it first.
func (a *app) open(ctx context.Context, o host.Options) (*host.Host, error) {
	settings, err := a.allSettings()
	if err != nil {
		return nil, err
	}
	if err := a.approve(ctx, settings); err != nil {
		return nil, err
	}
	a.warnOfBrokenPackages(store.Project(settings.Dir()))
	o.Project, o.Profile, o.Hub = a.project, a.profile, new(view.Hub)
	o.Model, o.Reranker = a.model, a.reranker
	o.Approved = func() error { return stillApproved(settings.Dir()) }
	o.Log = hclog.New(&hclog.LoggerOptions{Output: a.stderr, Level: logLevel()})
	defer a.showProgress(o.Hub)()
	return host.Open(ctx, o)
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

// warnOfBrokenPackages keeps a revoked or altered ability from going missing without a word.
func (a *app) warnOfBrokenPackages(project store.Project) {
	pins, _ := project.Pins() // reading the settings has reported a broken lock file
	for _, pin := range pins {
		if _, err := project.Package(pin); err != nil {
			fmt.Fprintf(a.stderr, "%s is switched off: %v\n", pin.Name, err)
		}
	}
}

func logLevel() hclog.Level {
	if level := hclog.LevelFromString(os.Getenv("FIELDNOTE_LOG")); level != hclog.NoLevel {
		return level
	}
	return hclog.Off
}
