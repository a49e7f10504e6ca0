package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
	"github.com/fieldnote-go/fieldnote/host/ability/store"
	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/sdk"
)

func (a *app) abilityCommand() *cobra.Command {
	cmd := group("ability", "Write, sign, install and call abilities")
	cmd.AddCommand(
		&cobra.Command{Use: "new PUBLISHER/NAME", Short: "Make a Go module with one tool and its test", Args: cobra.ExactArgs(1), RunE: a.abilityNew},
		a.packCommand(),
		a.installCommand(),
		&cobra.Command{Use: "list", Short: "List the built-in and installed abilities", Args: cobra.NoArgs, RunE: a.inStore(a.abilityList)},
		&cobra.Command{Use: "verify [NAME...]", Short: "Check every byte of the installed abilities against their signatures", RunE: a.inStore(a.abilityVerify)},
		&cobra.Command{Use: "call NAME [TOOL [JSON]]", Short: "Call a tool, or list an ability's tools", Args: cobra.RangeArgs(1, 3), RunE: a.abilityCall},
		&cobra.Command{Use: "remove NAME", Short: "Uninstall an ability", Args: cobra.ExactArgs(1), RunE: a.inStore(a.abilityRemove)})
	return cmd
}

func (a *app) installCommand() *cobra.Command {
	var request store.Request
	var yes bool
	cmd := &cobra.Command{
		Use: "install FILE|URL|PUBLISHER/NAME[@VERSION]", Aliases: []string{"upgrade"}, Short: "Install or upgrade a signed ability", Args: cobra.ExactArgs(1),
	}
	cmd.RunE = a.inStore(func(cmd *cobra.Command, project store.Project, args []string) error {
		request.Source = args[0]
		return a.install(cmd, project, request, yes)
	})
	cmd.Flags().StringVar(&request.Catalogue, "catalogue", "", "the `URL or folder` of a signed catalogue (default: where the ability came from)")
	cmd.Flags().BoolVar(&request.Replace, "replace", false, "allow an older version, or another publisher or key")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "grant its permissions without asking")
	return cmd
}

func (a *app) install(cmd *cobra.Command, project store.Project, request store.Request, yes bool) error {
	ctx := cmd.Context()
	brought, err := project.Brought()
	if err != nil {
		return err
	}
	if err := a.approveItems(ctx, project, brought); err != nil {
		return err
	}
	offer, err := project.Offer(ctx, request)
	if err != nil {
		return err
	}
	a.showOffer(offer)
	if !yes {
		if err := a.consent(ctx, "Install it?", "--yes"); err != nil {
			return err
		}
	}
	pin, err := offer.Install(ctx)
	if err != nil {
		return err
	}
	return a.report(pin, "Installed %s %s in %s.", pin.Name, pin.Version, project)
}

func (a *app) showOffer(o *store.Offer) {
	m := o.Manifest
	fmt.Fprintf(a.stderr, "%s %s: %s\nSigned by %s, with key %s.\n", m.Name, m.Version, m.Description, o.Root.Publisher, o.Root.Key.ID())
	if _, name, _ := sdk.SplitName(m.Name); o.Replaces != nil {
		fmt.Fprintf(a.stderr, "It replaces %s %s.\n", o.Replaces.Name, o.Replaces.Version)
	} else if ability.Builtin(name) != nil {
		fmt.Fprintf(a.stderr, "It replaces the built-in %s, and is given its settings.\n", name)
	}
	fmt.Fprintln(a.stderr, "It sees the queries of briefs that use it, and may:")
	for _, grant := range store.Grants(m) {
		if slices.Contains(o.Wider, grant) {
			grant += " (NEW)"
		}
		fmt.Fprintln(a.stderr, "  -", grant)
	}
	for _, layer := range sandbox.Layers() {
		if !layer.Active {
			fmt.Fprintf(a.stderr, "Nothing here confines its use of %s: %s.\n", layer.Name, layer.Detail)
		}
	}
}

func (a *app) abilityList(_ *cobra.Command, project store.Project, _ []string) error {
	options := ability.Options{Project: string(project)}
	if settings, err := a.allSettings(); err == nil {
		options.Config = settings.Ability
	} else {
		fmt.Fprintln(a.stderr, "Listed without the settings:", err)
	}
	infos, err := ability.New(options).List()
	if err != nil {
		return err
	}
	if a.json {
		return printJSONLines(a, infos)
	}
	table := a.table()
	fmt.Fprintln(table, "NAME\tVERSION\tSIGNED\tPERMISSIONS\tSTATE")
	for _, info := range infos {
		m, signed := info.Manifest, "built in, signed on this machine"
		if !info.BuiltIn {
			signed = "key " + cmp.Or(info.Key, "not accepted")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", m.Name, m.Version, signed, permissionsOf(m), protocol.OneLine(cmp.Or(info.Needs, "ready")))
	}
	return table.Flush()
}

func permissionsOf(m sdk.Manifest) string {
	var names []string
	for _, p := range m.Permissions {
		names = append(names, string(p))
	}
	if slices.ContainsFunc(m.Settings, func(s sdk.Setting) bool { return s.Folder }) {
		names = append(names, "folder")
	}
	return cmp.Or(strings.Join(names, ","), "none")
}

func (a *app) abilityVerify(_ *cobra.Command, project store.Project, names []string) error {
	pins, err := project.Pins()
	if len(names) > 0 {
		pins = make([]store.Pin, len(names))
	}
	for i, name := range names {
		if err == nil {
			pins[i], err = project.Pin(name)
		}
	}
	if err != nil {
		return err
	}
	if len(pins) == 0 {
		fmt.Fprintln(a.stderr, "No abilities are installed. The built-in ones are verified at each launch.")
	}
	var failures []error
	for _, pin := range pins {
		line := map[string]any{"name": pin.Name, "version": pin.Version, "verified": false}
		if pkg, err := project.Verify(pin); err != nil {
			failures = append(failures, fmt.Errorf("%s %s: %w", pin.Name, pin.Version, err))
			if line["error"] = err.Error(); a.json {
				failures = append(failures, a.printJSON(line))
			}
		} else {
			line["verified"] = true
			failures = append(failures, a.report(line, "%s %s: verified, key %s, for %s", pin.Name, pin.Version, pin.Key, strings.Join(pkg.Platforms(), ", ")))
		}
	}
	return errors.Join(failures...)
}

func (a *app) abilityRemove(_ *cobra.Command, project store.Project, args []string) error {
	pin, err := project.Remove(args[0])
	if err != nil && ability.Builtin(args[0]) != nil && pin.Name == "" {
		return fmt.Errorf("%s is built in, and cannot be removed; leave it out of defaults.sources instead", args[0])
	} else if err != nil {
		return err
	}
	return a.report(pin, "Removed %s %s.", pin.Name, pin.Version)
}

func (a *app) abilityCall(cmd *cobra.Command, args []string) error {
	arguments := json.RawMessage("{}")
	if len(args) == 3 {
		arguments = json.RawMessage(args[2])
	}
	if !json.Valid(arguments) {
		return usageError(`the arguments are not JSON; write them like '{"term":"spine"}'`)
	}
	h, err := a.openFor(cmd, args[0])
	if err != nil {
		return err
	}
	defer h.Close(cmd.Context())
	ctx := agent.WithNotices(cmd.Context(), a.notice)
	lease, err := h.Abilities().Lease(ctx, args[0], ability.Brief{})
	if err != nil {
		return err
	}
	defer lease.Release()
	if len(args) == 1 {
		return a.printTools(lease.Tools)
	}
	result, err := lease.Call(ctx, args[1], arguments)
	if err != nil {
		return errors.New(protocol.OneLine(err.Error()))
	}
	return a.printResult(result)
}

// openFor fetches no runtime unless the ability could ask for a model.
func (a *app) openFor(cmd *cobra.Command, name string) (*host.Host, error) {
	settings, err := a.allSettings()
	if err != nil {
		return nil, err
	}
	info, err := ability.New(ability.Options{Project: settings.Dir()}).Info(name)
	if err != nil {
		return nil, err
	}
	needsModel := slices.Contains(info.Manifest.Permissions, sdk.MayRerank) || slices.Contains(info.Manifest.Permissions, sdk.MayCountTokens)
	return a.open(cmd.Context(), host.Options{NoModels: !needsModel, Offer: a.offer(cmd.Context())})
}

func (a *app) printTools(tools []agent.Tool) error {
	for _, t := range tools {
		line := map[string]any{"name": t.Name, "description": t.Description, "role": t.Role, "schema": t.Schema}
		if err := a.report(line, "%s: %s\n  %s", t.Name, protocol.OneLine(t.Description), protocol.OneLine(string(t.Schema))); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printResult(r agent.Result) error {
	if a.json {
		return a.printJSON(sdk.Result{Text: r.Text, Passages: r.Passages, Pictures: r.Media, Notes: r.Notes})
	}
	var blocks []string
	if r.Text != "" {
		blocks = append(blocks, r.Text)
	}
	for _, p := range r.Passages {
		blocks = append(blocks, fmt.Sprintf("%s <%s>\n%s", p.Title, p.URI, p.Text))
	}
	for _, p := range r.Media {
		blocks = append(blocks, fmt.Sprintf("%s <%s>\npicture %s", p.Title, p.URI, p.Digest))
	}
	if blocks == nil {
		r.Notes = append(r.Notes, "The tool found nothing.")
	}
	for _, note := range r.Notes {
		a.note(note)
	}
	if blocks == nil {
		return nil
	}
	return a.report(nil, "%s", harness.Inert(strings.Join(blocks, "\n\n")))
}
