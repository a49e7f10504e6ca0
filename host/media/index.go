package media

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// We write index.json ourselves: oras's oci.Store reads every manifest when it opens, and overwrites the index in
// place from what one process remembers.

// The index has one entry a line, so that a change copies the others without parsing them.
const (
	indexHead = `{"schemaVersion":2,"mediaType":"` + ocispec.MediaTypeImageIndex + `","manifests":[` + "\n"
	indexTail = "\n]}\n"
	separator = ",\n"
)

func (s *Store) indexPath() string { return filepath.Join(s.dir, ocispec.ImageIndexFile) }

func (s *Store) ensureLayout() error {
	marker := filepath.Join(s.dir, ocispec.ImageLayoutFile)
	if exists(marker) {
		return nil
	}
	// oras makes blobs readable by all, so their folder keeps other users out.
	if err := errors.Join(os.MkdirAll(s.blobs(), 0o700), s.writeIndex(s.readIndex())); err != nil {
		return err
	}
	return durable.WriteFile(marker, fmt.Appendf(nil, `{"imageLayoutVersion":%q}`, ocispec.ImageLayoutVersion), 0o644)
}

// readIndex returns the index's entries. One that is lost or damaged is made again from the briefs' own tags.
func (s *Store) readIndex() (entries []string) {
	data, _ := os.ReadFile(s.indexPath())
	body, ours := strings.CutPrefix(string(data), indexHead)
	if body, whole := strings.CutSuffix(body, indexTail); ours && whole {
		return slices.DeleteFunc(strings.Split(body, separator), func(entry string) bool { return entry == "" })
	}
	var rewritten ocispec.Index // by another tool
	if json.Unmarshal(data, &rewritten) == nil {
		for _, desc := range rewritten.Manifests {
			entries = append(entries, entryOf(desc))
		}
		return entries
	}
	for _, brief := range list(s.own("tags")) {
		if entry, err := os.ReadFile(s.own("tags", brief)); err == nil && validTag.MatchString(brief) && json.Valid(entry) {
			entries = append(entries, string(entry))
		}
	}
	return entries
}

func entryOf(desc ocispec.Descriptor) string {
	entry, _ := json.Marshal(desc) // a descriptor always encodes
	return string(entry)
}

func (s *Store) writeIndex(entries []string) error {
	return durable.WriteFile(s.indexPath(), []byte(indexHead+strings.Join(entries, separator)+indexTail), 0o644)
}

// setTag points a brief's id at the given entries: one, or none.
func (s *Store) setTag(brief string, entry ...string) error {
	tag := fmt.Sprintf("%q:%q", ocispec.AnnotationRefName, brief)
	others := slices.DeleteFunc(s.readIndex(), func(entry string) bool { return strings.Contains(entry, tag) })
	return s.writeIndex(append(others, entry...))
}
