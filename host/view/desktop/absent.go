//go:build !desktop

// Package desktop shows the browser's page in a native window, in a build with the desktop tag.
package desktop

import (
	"context"
	"errors"

	"github.com/fieldnote-go/fieldnote/host"
)

// Run fails as Check does.
func Run(context.Context, *host.Host, bool) error { return Check() }

// Check says how to get a build that has a window.
func Check() error {
	return errors.New("this build has no window; in a clone, run `go install -tags desktop,production,webkit2_41 ./cmd/fieldnote` " +
		"(Debian needs libwebkit2gtk-4.1-dev first), or use `fieldnote serve`")
}
