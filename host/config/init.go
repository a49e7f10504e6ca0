package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fieldnote-go/fieldnote/host/approval"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// starter sets nothing that needs approval.
const starter = `# A fieldnote project. Every key is optional, and "fieldnote config list" shows them all.
# This file is meant to be committed, so keep secrets out of it.

model:
  profile: auto   # or starter, starter-vision, standard, large

defaults:
  depth: standard   # or quick, thorough, ultra

# instructions:
#   purpose: What the research is for.
#   answers: How answers should read.

# abilities:
#   corpus:
#     corpusPath: notes   # a folder to search; "reports" lets new briefs draw on old ones
`

// Init makes dir a project, unless it is one, and the user's own. It overwrites nothing, and keeps the user's data out of git.
func Init(dir string) (project string, made bool, err error) {
	if project, err = FindProject(dir); err != nil {
		return "", false, err
	}
	missing := func(name string) bool {
		_, err := os.Lstat(filepath.Join(project, name))
		return errors.Is(err, fs.ErrNotExist)
	}
	made = missing(ProjectFile)
	ignored := []string{SavedFile, lockFile, approval.OwnFile}
	for _, folder := range []string{"reports", "media", "models"} {
		// A folder that is there already has some other use, and may well be in git.
		if made && missing(folder) {
			ignored = append(ignored, folder+"/")
		}
	}
	if err = Ignore(project, ignored...); err == nil && made {
		err = durable.WriteFile(filepath.Join(project, ProjectFile), []byte(starter), 0o644)
	}
	if err != nil {
		return project, false, err
	}
	return project, made, approval.Claim(project)
}
