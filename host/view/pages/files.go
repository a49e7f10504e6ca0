package pages

import (
	"os"
	"runtime"

	"github.com/pkg/browser"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/library/export"
)

// A File is an export, with the name to offer for it.
type File struct {
	Name, MediaType string
	Data            []byte
}

// Export writes a brief in one of export.Formats.
func Export(h *host.Host, id, format string) (File, error) {
	f, err := export.Named(format)
	if err != nil {
		return File{}, err
	}
	brief, err := h.Library().Load(id)
	if err != nil {
		return File{}, err
	}
	data, err := f.Render(brief, export.Options{Settings: h.Config(), Media: h.Media()})
	return File{f.FileName(brief), f.MediaType, data}, err
}

// HasScreen reports whether there is a screen to show a window on.
func HasScreen() bool {
	return runtime.GOOS != "linux" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""
}

// Open shows an address or a file in the reader's own browser or viewer, if there is a screen.
func Open(target string) {
	if !HasScreen() {
		return
	}
	browser.Stdout, browser.Stderr = nil, nil
	go browser.OpenURL(target) //nolint:errcheck // it may last as long as the browser, and the caller has said where the thing is
}
