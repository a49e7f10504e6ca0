package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/view/desktop"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
	"github.com/fieldnote-go/fieldnote/host/view/terminal"
	"github.com/fieldnote-go/fieldnote/host/view/web"
)

// surface makes cmd open a host and show it, while the models load behind.
func (a *app) surface(cmd *cobra.Command, o *host.Options, show func(context.Context, *host.Host) error) {
	cmd.Args = cobra.NoArgs
	cmd.Flags().StringVar(&o.Corpus, "corpus", "", "a `folder` of your own files to search")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		var h *host.Host
		o.Offer = func(question string) bool { return h.Hub().Offer(ctx, question) }
		h, err := a.open(cmd.Context(), *o)
		if err != nil {
			return err
		}
		var loading sync.WaitGroup
		loading.Go(func() { _ = h.Load(ctx) }) // a failure is an event, which the surface shows
		err = show(ctx, h)
		cancel()
		loading.Wait()
		return errors.Join(err, h.Close(cmd.Context()))
	}
}

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Open fieldnote in your browser"}
	var o host.Options
	addr := cmd.Flags().String("addr", "", "listen on this `HOST:PORT` (default: a free port on 127.0.0.1)")
	noOpen := cmd.Flags().Bool("no-open", false, "only print the address")
	cmd.Flags().BoolVar(&o.Dev, "dev", false, "dock the dev pane under the page")
	a.surface(cmd, &o, func(ctx context.Context, h *host.Host) error {
		server, err := web.Listen(h, web.Options{Addr: *addr, Dev: o.Dev})
		if err != nil {
			return fmt.Errorf("%w; choose another --addr", err)
		}
		if a.json {
			_ = a.printJSON(map[string]string{"url": server.URL()})
		} else {
			fmt.Fprintln(a.stdout, server.URL())
		}
		if !server.Loopback() {
			fmt.Fprintln(a.stderr, "Other machines can connect, with the token. Nothing is encrypted, so use a network that you trust.")
		}
		if !*noOpen {
			pages.Open(server.OneTimeURL())
		}
		return server.Serve(ctx)
	})
	return cmd
}

func (a *app) desktopCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "desktop", Short: "Open fieldnote in a window of its own"}
	var o host.Options
	cmd.Flags().BoolVar(&o.Dev, "dev", false, "dock the dev pane under the page")
	cmd.PreRunE = func(*cobra.Command, []string) error { return desktop.Check() }
	a.surface(cmd, &o, func(ctx context.Context, h *host.Host) error { return desktop.Run(ctx, h, o.Dev) })
	return cmd
}

// withTerminal makes the bare command the terminal interface.
func (a *app) withTerminal(root *cobra.Command) {
	root.PreRunE = func(*cobra.Command, []string) error {
		for _, stream := range []any{a.stdin, a.stdout} {
			if !isTerminal(stream) {
				return usageError("the interface needs a terminal; from a script use fieldnote ask, and see fieldnote --help")
			}
		}
		return nil
	}
	a.surface(root, new(host.Options), func(ctx context.Context, h *host.Host) error { return terminal.Run(ctx, h, a.stdin, a.stdout) })
	root.Args = nil // cobra then suggests the nearest command for a misspelt one
}
