//go:build !unix

package config

import "os"

// mine reports whether path exists. Owners are not compared here; approval still guards what a project brings.
func mine(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
