package media

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// A brief's hold is kept three ways, so that no question needs a walk over all briefs:
//
//	index.json           its manifest, tagged with its id, for OCI tools
//	tags/<brief>         the same entry alone: what does this brief hold?
//	holds/<blob>/<brief> an empty file: does any brief hold this blob?

const artifactType = "application/vnd.fieldnote.brief.v1"

// validTag is the OCI distribution rule for a tag, which also makes it a safe file name.
var validTag = regexp.MustCompile(`^\w[\w.-]*$`)

func checkID(brief string) error {
	if len(brief) > 128 || !validTag.MatchString(brief) {
		return fmt.Errorf("%.80q is not a brief's id", brief)
	}
	return nil
}

// Hold keeps blobs for a brief, beside those it has, until Release or Abandon. Without any, it does nothing.
func (s *Store) Hold(brief string, attachments ...protocol.Attachment) error {
	if len(attachments) == 0 {
		return nil
	}
	if err := checkID(brief); err != nil {
		return err
	}
	return s.change(func() error {
		old, held := s.holdings(brief)
		layers := slices.Clone(held)
		for _, a := range attachments {
			layer, err := s.layer(a)
			if err != nil {
				return fmt.Errorf("%s: %w", a.Name, err)
			}
			if !slices.ContainsFunc(layers, func(l ocispec.Descriptor) bool { return l.Digest == layer.Digest }) {
				layers = append(layers, layer)
			}
		}
		if len(layers) > len(held) {
			if err := s.writeHold(brief, old, layers); err != nil {
				return err
			}
		}
		return s.endLeases(layers)
	})
}

func (s *Store) layer(a protocol.Attachment) (ocispec.Descriptor, error) {
	d, err := ParseDigest(a.Digest)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	info, err := os.Stat(s.blob(d))
	if err != nil {
		return ocispec.Descriptor{}, fmt.Errorf("%w; attach the file again", ErrNotFound)
	}
	layer := d.descriptor(a.MediaType, info.Size())
	layer.Annotations = map[string]string{ocispec.AnnotationTitle: a.Name}
	return layer, nil
}

// writeHold writes the tag before the holds that it lists, so that a Release after a crash finds them all.
func (s *Store) writeHold(brief string, old []Digest, layers []ocispec.Descriptor) error {
	manifest, err := s.pushManifest(brief, layers)
	if err != nil {
		return err
	}
	if err := durable.WriteFile(s.own("tags", brief), []byte(entryOf(manifest)), 0o644); err != nil {
		return err
	}
	for _, d := range digests(layers) {
		if err := durable.WriteFile(s.own("holds", d.Hex(), brief), nil, 0o644); err != nil {
			return err
		}
	}
	if err := errors.Join(durable.SyncDir(s.own("holds")), s.setTag(brief, entryOf(manifest))); err != nil {
		return err
	}
	return s.free(old)
}

func (s *Store) pushManifest(brief string, layers []ocispec.Descriptor) (ocispec.Descriptor, error) {
	empty := ocispec.DescriptorEmptyJSON
	if _, err := s.push(empty.MediaType, empty.Data, digestOf(empty.Data)); err != nil {
		return empty, err
	}
	data, err := json.Marshal(ocispec.Manifest{
		Versioned:    specs.Versioned{SchemaVersion: 2},
		MediaType:    ocispec.MediaTypeImageManifest,
		ArtifactType: artifactType,
		Config:       empty,
		Layers:       layers,
		// The id makes each brief's manifest a blob of its own.
		Annotations: map[string]string{ocispec.AnnotationTitle: brief},
	})
	if err != nil {
		return empty, err
	}
	desc, err := s.push(ocispec.MediaTypeImageManifest, data, digestOf(data))
	desc.ArtifactType = artifactType
	desc.Annotations = map[string]string{ocispec.AnnotationRefName: brief}
	return desc, err
}

// holdings returns a brief's manifest, if it has one, and the blobs that it lists.
func (s *Store) holdings(brief string) (manifests []Digest, layers []ocispec.Descriptor) {
	if !exists(s.own("tags", brief)) {
		return nil, nil
	}
	var tag ocispec.Descriptor
	if data, err := os.ReadFile(s.own("tags", brief)); err == nil && json.Unmarshal(data, &tag) == nil {
		manifests = digests([]ocispec.Descriptor{tag})
	}
	for _, d := range manifests {
		var manifest ocispec.Manifest
		if data, err := s.Read(d); err == nil && json.Unmarshal(data, &manifest) == nil {
			return manifests, manifest.Layers
		}
	}
	// The tag or the manifest is damaged. The holds say the same, the long way round.
	for _, name := range list(s.own("holds")) {
		unknown := protocol.Attachment{Digest: "sha256:" + name, Name: name, MediaType: "application/octet-stream"}
		if layer, err := s.layer(unknown); err == nil && exists(s.own("holds", name, brief)) {
			layers = append(layers, layer)
		}
	}
	return manifests, layers
}

// Release ends a deleted brief's hold, and frees the blobs that nothing else uses. For a brief without media it
// writes nothing.
func (s *Store) Release(brief string) error { return s.release(brief, false) }

// Abandon is Release for a brief that ended with nothing to keep. Its blobs stay until the store is closed, as the
// next question may bring the same attachments.
func (s *Store) Abandon(brief string) error { return s.release(brief, true) }

func (s *Store) release(brief string, keep bool) error {
	if err := checkID(brief); err != nil || !exists(s.own("tags", brief)) {
		return err
	}
	return s.change(func() error {
		manifests, layers := s.holdings(brief)
		if err := s.setTag(brief); err != nil {
			return err
		}
		for _, d := range digests(layers) {
			if keep {
				if err := s.takeLease(d); err != nil {
					return err
				}
			}
			if err := remove(s.own("holds", d.Hex(), brief)); err != nil {
				return err
			}
		}
		if err := errors.Join(s.sweepLeases(), s.free(append(digests(layers), manifests...))); err != nil {
			return err
		}
		return remove(s.own("tags", brief))
	})
}

// free removes those of blobs that no brief holds and no host has leased.
func (s *Store) free(blobs []Digest) error {
	for _, d := range blobs {
		// Removing a folder fails while it has an entry.
		held := remove(s.own("holds", d.Hex())) != nil
		if held || s.leased(d) || d.String() == ocispec.DescriptorEmptyJSON.Digest.String() {
			continue
		}
		if s.passwords.Delete(d.String()); s.OnFree != nil {
			s.OnFree(d)
		}
		if err := remove(s.blob(d)); err != nil {
			return err
		}
	}
	return nil
}

func digests(descs []ocispec.Descriptor) []Digest {
	var all []Digest
	for _, desc := range descs {
		if d, err := ParseDigest(desc.Digest.String()); err == nil {
			all = append(all, d)
		}
	}
	return all
}
