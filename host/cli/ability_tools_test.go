//go:build tools

package cli

import "testing"

// These compress the whole program, which takes seconds.
func TestSlowAbilityScripts(t *testing.T) { runAbilityScripts(t, "ability/slow") }
