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

	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/ability/scaffold"
	"github.com/fieldnote-go/fieldnote/host/ability/store"
	"github.com/fieldnote-go/fieldnote/trust"
)

func (a *app) abilityNew(_ *cobra.Command, args []string) error {
	if err := store.CheckName(args[0]); err != nil {
		return exitError{exitUsage, err}
	}
	dir, err := scaffold.New(".", args[0])
	if err != nil {
		return err
	}
	return a.report(map[string]string{"name": args[0], "folder": dir}, "Made %s/. Edit its main.go and run `go test` there; its README has the next steps.", dir)
}

type packing struct {
	key, out, publisher string
	platforms           []string
	catalogue           bool
	days                int
}

func (a *app) packCommand() *cobra.Command {
	var p packing
	cmd := &cobra.Command{
		Use: "pack FOLDER --key KEY", Short: "Build and sign the ability in a folder, or a built-in one by its name", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.pack(cmd.Context(), args[0], p) },
	}
	flags := cmd.Flags()
	flags.StringVar(&p.key, "key", "", "the publisher's private key `file`")
	flags.StringVarP(&p.out, "output", "o", "dist", "the `folder` to write to")
	flags.StringSliceVar(&p.platforms, "platform", nil, "the `platforms` to build for, such as linux/amd64,darwin/arm64 (default: this one)")
	flags.StringVar(&p.publisher, "publisher", "", "the `name` to pack a built-in ability under (default: the key file's)")
	flags.BoolVar(&p.catalogue, "catalogue", false, "also sign a catalogue of the publisher's packages in the output folder")
	flags.IntVar(&p.days, "expires", 90, "the `days` for which that catalogue is valid")
	return cmd
}

func (a *app) pack(ctx context.Context, source string, p packing) error {
	if p.key == "" {
		return usageError("give the signing key with --key; `fieldnote trust keygen PUBLISHER` makes one")
	}
	if p.days < 1 {
		return usageError("--expires takes a number of days, from 1")
	}
	key, err := trust.ReadPrivateKey(p.key)
	if err != nil {
		return err
	}
	fmt.Fprintln(a.stderr, "Packing. The first build for a platform can take a minute.")
	build, err := p.build(ctx, source)
	if err != nil {
		return err
	}
	defer build.Close()
	archive, err := store.Pack(p.out, build.Manifest, build.Binaries, key)
	if err != nil {
		return fmt.Errorf("pack %s: %w", source, err)
	}
	written, text := map[string]string{"package": archive, "signature": archive + store.EnvelopeExt}, archive
	if p.catalogue {
		publisher, _, _ := strings.Cut(build.Manifest.Name, "/")
		if written["catalogue"], err = store.Catalogue(p.out, publisher, key, time.Now().AddDate(0, 0, p.days)); err != nil {
			return err
		}
		text += "\n" + written["catalogue"]
	}
	return a.report(written, "%s", text)
}

func (p packing) build(ctx context.Context, source string) (*scaffold.Build, error) {
	for i, platform := range p.platforms {
		p.platforms[i] = strings.Replace(platform, "/", "-", 1)
		if err := store.CheckPlatform(p.platforms[i]); err != nil {
			return nil, exitError{exitUsage, err}
		}
	}
	builtin := ability.Builtin(filepath.Base(source))
	switch {
	case scaffold.IsSource(source) && p.publisher != "":
		return nil, usageError("--publisher is for built-in abilities; the one in %s has its own name", source)
	case scaffold.IsSource(source):
		return scaffold.FromSource(ctx, source, p.platforms)
	case builtin == nil:
		return nil, fmt.Errorf("%s has no go.mod, main.go or manifest.json, and is no built-in ability; `fieldnote ability new` makes one", source)
	case slices.ContainsFunc(p.platforms, func(platform string) bool { return platform != store.Platform }):
		return nil, usageError("a built-in ability is this program, so it packs only for %s", store.Platform)
	}
	publisher := cmp.Or(p.publisher, strings.TrimSuffix(filepath.Base(p.key), filepath.Ext(p.key)))
	if err := trust.CheckPublisher(publisher); err != nil {
		return nil, usageError("%w, with --publisher", err)
	}
	return scaffold.FromSelf(builtin, publisher)
}
