// Package fieldnote holds the SDK's source, so that an installed binary can scaffold an ability.
// The Go API is in packages sdk, host and host/harness.
package fieldnote

import "embed"

// SDK has what a module needs in order to import package sdk.
//
//go:embed sdk proto go.mod go.sum LICENSE
var SDK embed.FS
