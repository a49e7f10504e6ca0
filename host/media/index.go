package media

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/fieldnote-go/fieldnote/host/durable"
)

// We write index.json ourselves: oras's oci.Store reads every manifest when it opens, and overwrites the index in
// place from what one process remembers.

// index leaves its entries undecoded, as a change concerns only one of them.
type index struct {
	specs.Versioned
	MediaType string            `json:"mediaType"`
	Manifests []json.RawMessage `json:"manifests"`
}

func (s *Store) indexPath() string { return filepath.Join(s.dir, ocispec.ImageIndexFile) }

func (s *Store) ensureLayout() error {
	marker := filepath.Join(s.dir, ocispec.ImageLayoutFile)
	if exists(marker) {
		return nil
	}
	if err := s.writeIndex(s.readIndex()); err != nil {
		return err
	}
	return writeJSON(marker, ocispec.ImageLayout{Version: ocispec.ImageLayoutVersion})
}

// readIndex returns the index's entries. One that is lost or damaged is made again from the briefs' own tags.
func (s *Store) readIndex() []json.RawMessage {
	var idx index
	if data, err := os.ReadFile(s.indexPath()); err == nil && json.Unmarshal(data, &idx) == nil {
		return idx.Manifests
	}
	var entries []json.RawMessage
	for _, brief := range list(s.own("tags")) {
		if entry, err := os.ReadFile(s.own("tags", brief)); err == nil && validTag.MatchString(brief) && json.Valid(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (s *Store) writeIndex(entries []json.RawMessage) error {
	return writeJSON(s.indexPath(), index{
		Versioned: specs.Versioned{SchemaVersion: 2},
		MediaType: ocispec.MediaTypeImageIndex,
		Manifests: append([]json.RawMessage{}, entries...),
	})
}

// setTag points a brief's id at a manifest, or at nothing.
func (s *Store) setTag(brief string, manifest *ocispec.Descriptor) error {
	entries := slices.DeleteFunc(s.readIndex(), func(entry json.RawMessage) bool {
		var desc ocispec.Descriptor
		return bytes.Contains(entry, []byte(brief)) && json.Unmarshal(entry, &desc) == nil &&
			desc.Annotations[ocispec.AnnotationRefName] == brief
	})
	if manifest != nil {
		entry, err := json.Marshal(manifest)
		if err != nil {
			return err
		}
		entries = append(entries, entry)
	}
	return s.writeIndex(entries)
}

func writeJSON(path string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return durable.WriteFile(path, data, 0o644)
}
