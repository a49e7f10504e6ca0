// Package store packs, signs, installs and verifies abilities.
//
// A package is a .tgz of binaries beside a DSSE envelope. The envelope's statement binds the manifest to the digests of
// the archive and of each binary, and a project's lock file pins the statement and the key.
package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/fieldnote-go/fieldnote/sdk"
	"github.com/fieldnote-go/fieldnote/trust"
)

const (
	format        = 1
	statementType = "application/vnd.fieldnote.ability.v1+json"
)

// EnvelopeExt follows an archive's name in its signature's.
const EnvelopeExt = ".dsse"

// The limits, in bytes.
const (
	maxEnvelope = 4 << 20
	maxBinary   = 512 << 20
	maxArchive  = 1 << 30
)

// Platform is this machine's, as packages name it.
const Platform = runtime.GOOS + "-" + runtime.GOARCH

// ErrModified means that bytes are not those that were signed.
var ErrModified = errors.New("does not match its signature")

// A Statement is what a publisher signs.
type Statement struct {
	Format   int             `json:"format"`
	Manifest sdk.Manifest    `json:"manifest"`
	Archive  Blob            `json:"archive"`
	Binaries map[string]Blob `json:"binaries"` // by platform, such as "linux-amd64"
}

// A Blob identifies some bytes.
type Blob struct {
	Digest string `json:"digest"`
	Size   int64  `json:"size"`
}

// A Package is a statement whose signature has been checked.
type Package struct {
	Statement
	Root trust.Root
	// Digest is the statement's own, and so stands for all of the package.
	Digest   string
	envelope []byte
}

func digestOf(data []byte) string { return digest.FromBytes(data).String() }

// measure copies r to w, and identifies what passed.
func measure(w io.Writer, r io.Reader) (Blob, error) {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(w, hash), r)
	return Blob{digest.NewDigest(digest.SHA256, hash).String(), size}, err
}

// copy passes on r, reading no further than the signed size shows to be wrong.
func (b Blob) copy(w io.Writer, r io.Reader) error {
	got, err := measure(w, io.LimitReader(r, b.Size+1))
	if err == nil && got != b {
		return ErrModified
	}
	return err
}

func (b Blob) within(limit int64) bool { return b.Size > 0 && b.Size <= limit }

// open checks an envelope against the roots, and only then reads what it says.
func open(roots trust.Roots, envelope []byte) (*Package, error) {
	payload, signers, err := roots.Verify(statementType, envelope)
	if errors.Is(err, trust.ErrUntrusted) {
		return nil, fmt.Errorf("%w, or it has been altered; if you trust its publisher, run `fieldnote trust add PUBLISHER KEY.pub`", err)
	} else if errors.Is(err, trust.ErrRevoked) {
		return nil, fmt.Errorf("%w; get a package signed with a new key, or remove the ability", err)
	} else if err != nil {
		return nil, err
	}
	statement, err := parseStatement(payload)
	if err != nil {
		return nil, err
	}
	root, err := signedBy(publisherOf(statement.Manifest.Name), signers)
	return &Package{statement, root, digestOf(payload), envelope}, err
}

func signedBy(publisher string, signers []trust.Root) (trust.Root, error) {
	if i := slices.IndexFunc(signers, func(r trust.Root) bool { return r.Publisher == publisher }); i >= 0 {
		return signers[i], nil
	}
	return trust.Root{}, fmt.Errorf("%w: its key is trusted for %s, and not for %s", trust.ErrUntrusted, signers[0].Publisher, publisher)
}

func parseStatement(payload []byte) (s Statement, err error) {
	if err := parse(payload, &s); err != nil {
		return s, fmt.Errorf("its statement: %w", err)
	}
	return s, s.validate()
}

// parse refuses unknown fields, since one could be a permission that this version would not show.
func parse(data []byte, into any) error {
	var head struct{ Format int }
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	if head.Format != format {
		return fmt.Errorf("it has format %d, and this fieldnote reads format %d", head.Format, format)
	}
	in := json.NewDecoder(bytes.NewReader(data))
	in.DisallowUnknownFields()
	return in.Decode(into)
}

func (s Statement) validate() error {
	if err := errors.Join(CheckName(s.Manifest.Name), s.Manifest.Validate()); err != nil {
		return err
	}
	if s.Manifest.Protocol != sdk.Protocol {
		return fmt.Errorf("%s speaks protocol %d, and this fieldnote speaks %d; get versions that match", s.Manifest.Name, s.Manifest.Protocol, sdk.Protocol)
	}
	if !s.Archive.within(maxArchive) || len(s.Binaries) > 16 {
		return fmt.Errorf("a package may have %d MiB and 16 platforms at most", maxArchive>>20)
	}
	for platform, binary := range s.Binaries {
		if err := CheckPlatform(platform); err != nil {
			return err
		}
		if !binary.within(maxBinary) {
			return fmt.Errorf("its binary for %s is empty, or over the limit of %d MiB", platform, maxBinary>>20)
		}
	}
	return nil
}

// CheckPlatform accepts a system and an architecture as Go names them, joined by a hyphen.
func CheckPlatform(platform string) error {
	if ok, _ := regexp.MatchString(`^[a-z0-9]{1,16}-[a-z0-9]{1,16}$`, platform); !ok {
		return fmt.Errorf("%q is not a platform; write one like linux-amd64", platform)
	}
	return nil
}

// Platforms lists those that the package has a binary for.
func (s Statement) Platforms() []string { return slices.Sorted(maps.Keys(s.Binaries)) }

// CheckName accepts only "publisher/name".
func CheckName(name string) error {
	publisher, _, err := sdk.SplitName(name)
	if err == nil && publisher == "" {
		return fmt.Errorf("%q has no publisher; write it like acme/%s", name, name)
	}
	return err
}

func publisherOf(name string) string {
	publisher, _, _ := strings.Cut(name, "/")
	return publisher
}

func shortName(name string) string { return name[strings.LastIndex(name, "/")+1:] }

// checkRelease must pass before a name and a version become a file's name.
func checkRelease(name, version string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	return sdk.Manifest{Name: name, Version: version, MemoryMB: sdk.DefaultMemoryMB}.Validate()
}

func archiveName(name, version string) string {
	return strings.Replace(name, "/", "__", 1) + "-" + version + ".tgz"
}

// Grants says in words all that a manifest asks for.
func Grants(m sdk.Manifest) (grants []string) {
	words := map[sdk.Permission]string{
		sdk.MayRerank:      "score text with the reranker",
		sdk.MayCountTokens: "count tokens",
		sdk.MayFetch:       "send requests to the network, through the host",
		sdk.MayReadMedia:   "read the files attached to a brief, and their passwords",
		sdk.MayPutMedia:    "add pictures to the media store",
		sdk.MayExtract:     "have a file's text extracted",
		sdk.MayOCR:         "have the text in an image recognised",
	}
	for _, p := range m.Permissions {
		grants = append(grants, words[p])
	}
	for _, s := range m.Settings {
		key := "abilities." + shortName(m.Name) + "." + s.Key
		switch {
		case s.Folder:
			grants = append(grants, "read the folder named by "+key)
		case s.Env != "":
			grants = append(grants, "be given the environment variable "+s.Env+", or "+key)
		case s.Secret:
			grants = append(grants, "be given the secret "+key)
		}
	}
	if m.Private() && m.Outbound() {
		grants = append(grants, "send what it reads of your files off this machine")
	}
	if m.Extracts {
		grants = append(grants, "read every file whose text is extracted, if it stands in for documents")
	}
	return append(grants, fmt.Sprintf("use %d MB of memory, and a private folder", m.MemoryMB))
}
