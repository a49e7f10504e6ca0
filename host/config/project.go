package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/approval"
)

// The project's two files of settings.
const (
	ProjectFile = "harness.yml"  // written by people, and committed
	SavedFile   = "harness.json" // written by Save, and ignored by git
)

// FindProject returns the project's absolute folder, making it if need be. That is dir if one is given,
// else the nearest folder upward with a harness.yml of this user's, else the user's data folder.
func FindProject(dir string) (string, error) {
	dir, err := locate(dir)
	if err != nil {
		return "", err
	}
	_, absent := os.Stat(dir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", fmt.Errorf("make the project's folder: %w; choose another with --project", err)
	}
	if data, _ := dataDir(); absent != nil && dir == data {
		return dir, approval.Claim(dir)
	}
	return dir, nil
}

func locate(dir string) (string, error) {
	if dir != "" {
		return named(dir)
	}
	here, err := os.Getwd()
	for ; err == nil; here = filepath.Dir(here) {
		// Someone else's file in a shared folder such as /tmp must not configure this user's runs.
		if mine(filepath.Join(here, ProjectFile)) && mine(here) {
			return here, nil
		}
		if here == filepath.Dir(here) {
			break
		}
	}
	return dataDir()
}

func named(dir string) (string, error) {
	switch strings.ToLower(filepath.Base(dir)) {
	case "harness.md", "harness.yaml":
		return "", agentFile(dir)
	case ProjectFile:
		dir = filepath.Dir(dir)
	}
	return filepath.Abs(expandHome(dir))
}

func agentFile(path string) error {
	return fmt.Errorf("%s declares an agent, not a fieldnote project: run it with fieldnote harness run -c %[1]s; a project's settings go in %s", path, ProjectFile)
}

func dataDir() (string, error) {
	base := os.Getenv("XDG_DATA_HOME")
	var err error
	switch {
	case filepath.IsAbs(base):
	case runtime.GOOS == "darwin" || runtime.GOOS == "windows":
		base, err = os.UserConfigDir()
	default:
		base, err = os.UserHomeDir()
		base = filepath.Join(base, ".local", "share")
	}
	if err != nil {
		return "", fmt.Errorf("find your data folder: %w; name a folder with --project", err)
	}
	// On macOS and Windows the parent also holds the user's keys and approvals, which no project may contain.
	return filepath.Join(base, "fieldnote", "project"), nil
}

func expandHome(path string) string {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	return path
}

func resolve(base, path string) string {
	if path = expandHome(path); !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	return filepath.Clean(path)
}

// leaves reports whether path, once its links are followed, lies outside dir.
func leaves(dir, path string) bool {
	rel, err := filepath.Rel(followLinks(dir), followLinks(path))
	return err != nil || !filepath.IsLocal(rel)
}

// followLinks resolves as much of path as exists.
func followLinks(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(followLinks(parent), filepath.Base(path))
	}
	return path
}
