package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fieldnote-go/fieldnote/host/ability"
	"github.com/fieldnote-go/fieldnote/host/ability/scaffold"
	"github.com/fieldnote-go/fieldnote/host/ability/store"
	"github.com/fieldnote-go/fieldnote/trust"
)

// abilitiesSuite times three abilities made by the scaffold, packed, installed and confined as anyone's would be.
func abilitiesSuite(ctx context.Context, b *bench) error {
	dir := filepath.Join(b.scratch, "abilities")
	options := ability.Options{Project: dir, StateDir: filepath.Join(dir, "state")}
	names := []string{"bench/one", "bench/two", "bench/three"}
	if err := installScaffolds(ctx, dir, names); err != nil {
		return err
	}
	var starts, calls []time.Duration
	for range 1 + b.size(5, 21) {
		start, more, err := timeAbilities(ctx, options, names, b.size(100, 500))
		if err != nil {
			return err
		}
		starts, calls = append(starts, start), append(calls, more...)
	}
	b.row("Verify and start three installed abilities, side by side (median)", "under 150 ms", "%d ms", median(starts[1:]).Milliseconds())
	b.row("The same, the first time after installing, which unpacks them", "", "%d ms", starts[0].Milliseconds())
	b.row("One tool call, there and back (median)", "under 1 ms", "%.2f ms", median(calls).Seconds()*1000)
	return nil
}

func installScaffolds(ctx context.Context, dir string, names []string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	key, err := trust.CreateKey(filepath.Join(dir, "bench.key"))
	if err != nil {
		return err
	}
	if _, err := store.Project(dir).Trust("bench", key.Public()); err != nil {
		return err
	}
	for _, name := range names {
		if err := installScaffold(ctx, dir, name, key); err != nil {
			return err
		}
	}
	return nil
}

func installScaffold(ctx context.Context, dir, name string, key trust.PrivateKey) error {
	source, err := scaffold.New(dir, name)
	if err != nil {
		return err
	}
	build, err := scaffold.FromSource(ctx, source, nil)
	if err != nil {
		return err
	}
	defer build.Close()
	archive, err := store.Pack(dir, build.Manifest, build.Binaries, key)
	if err != nil {
		return err
	}
	offer, err := store.Project(dir).Offer(ctx, store.Request{Source: archive})
	if err == nil {
		_, err = offer.Install(ctx)
	}
	return err
}

func timeAbilities(ctx context.Context, o ability.Options, names []string, n int) (start time.Duration, calls []time.Duration, err error) {
	began, s := time.Now(), ability.New(o)
	defer s.Close()
	leases := make([]*ability.Lease, len(names))
	var starting errgroup.Group
	for i, name := range names {
		starting.Go(func() (err error) {
			leases[i], err = s.Lease(ctx, name, ability.Brief{})
			return err
		})
	}
	if err := starting.Wait(); err != nil {
		return 0, nil, err
	}
	start = time.Since(began)
	for range n {
		began := time.Now()
		result, err := leases[0].Call(ctx, "define", []byte(`{"term":"spine"}`))
		if err != nil || len(result.Passages) != 1 {
			return 0, nil, errors.Join(err, fmt.Errorf("define gave %+v", result))
		}
		calls = append(calls, time.Since(began))
	}
	return start, calls, nil
}
