package sdk

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/fieldnote-go/fieldnote/proto/wire"
)

// Protocol is the version of the gRPC protocol that this SDK speaks.
const Protocol = wire.Version

// DefaultMemoryMB is the memory limit of an ability that names none.
const DefaultMemoryMB = 1024

// A Permission grants one of the host's services.
type Permission string

// The permissions. Reading a folder is granted by a [Setting].
const (
	MayRerank      Permission = "rerank"
	MayCountTokens Permission = "tokens"
	MayFetch       Permission = "fetch"
	MayReadMedia   Permission = "media.read" // the brief's attachments, and what the ability put
	MayPutMedia    Permission = "media.put"
	MayExtract     Permission = "extract"
	MayOCR         Permission = "ocr"
)

var permissions = []Permission{MayRerank, MayCountTokens, MayFetch, MayReadMedia, MayPutMedia, MayExtract, MayOCR}

// A Manifest is what the host knows of an ability without running it. A package's signature covers it.
type Manifest struct {
	Name        string       `json:"name"`
	Version     string       `json:"version"`
	Protocol    int          `json:"protocol"`
	Description string       `json:"description"`
	Permissions []Permission `json:"permissions,omitempty"`
	Settings    []Setting    `json:"settings,omitempty"`
	// Extracts says that it can serve the extract service.
	Extracts bool `json:"extracts,omitempty"`
	MemoryMB int  `json:"memoryMB"`
}

// Manifest describes the ability, or says what is wrong with its declaration.
func (a *Ability) Manifest() (Manifest, error) {
	settings, err := a.settings()
	if err != nil {
		return Manifest{}, fmt.Errorf("the Config of %s: %w", a.Name, err)
	}
	m := Manifest{
		Name: a.Name, Version: a.Version, Protocol: Protocol, Description: a.Description,
		Permissions: a.Permissions, Settings: settings,
		Extracts: a.Extract != nil, MemoryMB: cmp.Or(a.MemoryMB, DefaultMemoryMB),
	}
	return m, m.Validate()
}

// Outbound reports whether the ability can reach the network.
func (m Manifest) Outbound() bool { return slices.Contains(m.Permissions, MayFetch) }

// Private reports whether the ability can read the user's folders or attachments.
func (m Manifest) Private() bool {
	return slices.Contains(m.Permissions, MayReadMedia) || slices.ContainsFunc(m.Settings, func(s Setting) bool { return s.Folder })
}

// Validate checks every field that reaches a path, a setting's key or a terminal.
func (m Manifest) Validate() error {
	if _, _, err := SplitName(m.Name); err != nil {
		return err
	}
	if !versionPattern.MatchString(m.Version) {
		return fmt.Errorf("%s has the version %q; write one like 0.1.0", m.Name, m.Version)
	}
	if m.MemoryMB < 64 || m.MemoryMB > 1<<20 {
		return fmt.Errorf("%s asks for %d MB of memory; ask for 64 or more, up to a terabyte", m.Name, m.MemoryMB)
	}
	for _, p := range m.Permissions {
		if !slices.Contains(permissions, p) {
			return fmt.Errorf("%s asks for the unknown permission %q", m.Name, p)
		}
	}
	descriptions := m.Description
	for _, s := range m.Settings {
		if err := s.validate(); err != nil {
			return fmt.Errorf("%s: %w", m.Name, err)
		}
		descriptions += fmt.Sprint(s.Description, s.Enum, s.Default)
	}
	if strings.ContainsFunc(descriptions, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
		return fmt.Errorf("%s has a control character in a description or a default; write one plain line", m.Name)
	}
	return nil
}

// SplitName checks "publisher/name", or a built-in ability's bare name, and returns its parts.
func SplitName(full string) (publisher, name string, err error) {
	publisher, name, published := strings.Cut(full, "/")
	if !published {
		publisher, name = "", full
	}
	if !namePattern.MatchString(name) || published && !namePattern.MatchString(publisher) {
		return "", "", fmt.Errorf("%q is not a valid name; use up to 40 lower-case letters, digits and hyphens, as in acme/glossary", full)
	}
	return publisher, name, nil
}

// A pattern is compiled when first used, since package initialisation runs in every process.
type pattern func() *regexp.Regexp

func lazily(expr string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func (p pattern) MatchString(s string) bool { return len(s) <= 40 && p().MatchString(s) }

var (
	namePattern    = lazily(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)
	keyPattern     = lazily(`^[A-Za-z][A-Za-z0-9_]*$`)
	versionPattern = lazily(`^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[0-9A-Za-z]+(\.[0-9A-Za-z]+)*)?$`)
)
