//go:build desktop

// Package desktop shows the browser's page in a native window.
package desktop

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"

	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"
	"github.com/wailsapp/wails/v2/pkg/runtime"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
	"github.com/fieldnote-go/fieldnote/host/view/web"
)

// Check says why no window can open, if none can.
func Check() error {
	if !pages.HasScreen() {
		return errors.New("there is no screen to open a window on; use `fieldnote serve`, or set DISPLAY")
	}
	return nil
}

// Run shows the window until it is closed or ctx ends. Call it on the main goroutine, as the toolkits require.
func Run(ctx context.Context, h *host.Host, dev bool) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // how Wails reports a screen that it cannot reach
			err = fmt.Errorf("open the window: %v; check DISPLAY, or use `fieldnote serve`", cause)
		}
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w := &window{}
	server, err := web.Listen(h, web.Options{Dev: dev, Window: w})
	if err != nil {
		return err
	}
	return wails.Run(&options.App{
		Title: pages.Look(h).Name, Width: 1280, Height: 860, MinWidth: 380, MinHeight: 480,
		EnableDefaultContextMenu: true,
		// The page comes from the loopback server: Wails's own cannot stream events on every system.
		AssetServer: &assetserver.Options{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprintf(w, `<html><head><meta http-equiv="refresh" content="0;url=%s"></head></html>`, html.EscapeString(server.OneTimeURL()))
		})},
		OnStartup: func(app context.Context) {
			w.app = app
			go func() {
				_ = server.Serve(ctx) // without its server the window is of no use, whatever the cause
				runtime.Quit(app)
			}()
		},
	})
}

type window struct{ app context.Context }

func (w *window) ChooseFiles() ([]string, error) {
	return runtime.OpenMultipleFilesDialog(w.app, runtime.OpenDialogOptions{Title: "Attach documents or pictures"})
}

func (w *window) ChooseSave(name string) (string, error) {
	return runtime.SaveFileDialog(w.app, runtime.SaveDialogOptions{Title: "Export the brief", DefaultFilename: name})
}
