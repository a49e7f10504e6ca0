package provision

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/model/llama"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// partMark is in the name of each part of a split file, as in big-00001-of-00003.gguf.
const partMark = "-of-000"

// Own lists the GGUF files in the project's folder for a role.
func (m *Models) Own(role Role) []string { return Dropped(m.opts.Dir, role) }

// Dropped lists the GGUF files that would be loaded for a role from a models folder.
func Dropped(models string, role Role) (paths []string) {
	if models == "" {
		return nil
	}
	dir := filepath.Join(models, string(role))
	entries, _ := os.ReadDir(dir) // a project need not have the folder
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		laterPart := strings.Contains(name, partMark) && !strings.Contains(name, "-00001-of-") // llama.cpp finds those itself
		if strings.HasSuffix(name, ".gguf") && name[0] != '.' && !entry.IsDir() && !laterPart {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Add copies a GGUF file into the project's folder for a role, which must hold none yet, and returns the copy's path.
func (m *Models) Add(ctx context.Context, role Role, path string) (string, error) {
	if own := m.Own(role); own != nil {
		return "", fmt.Errorf("%s is this project's %s already; run `fieldnote models remove %s` first", own[0], role, filepath.Base(own[0]))
	}
	name := strings.TrimLeft(filepath.Base(path), ".")
	if strings.Contains(name, partMark) {
		return "", fmt.Errorf("%s is one part of several; leave them together, and set model.%s.path to the first", path, role)
	}
	if err := llama.CheckFile(path); err != nil {
		return "", err
	}
	if !strings.EqualFold(filepath.Ext(name), ".gguf") {
		name += ".gguf"
	}
	from, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer from.Close()
	to := filepath.Join(m.opts.Dir, string(role), name)
	return to, durable.Write(to, 0o644, func(w io.Writer) error { return copyUntil(ctx, w, from) })
}
