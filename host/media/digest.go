package media

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// A Digest names a blob. It comes only from hashing or from ParseDigest, so it is safe in a path.
type Digest struct{ sum [sha256.Size]byte }

func digestOf(data []byte) Digest { return Digest{sha256.Sum256(data)} }

// ParseDigest accepts "sha256:" and 64 lower-case hex digits.
func ParseDigest(s string) (Digest, error) {
	var d Digest
	digits, ok := strings.CutPrefix(s, "sha256:")
	if !ok || len(digits) != 2*sha256.Size || !isHex(digits) {
		return d, fmt.Errorf("%.80q is not a digest; expected sha256: and 64 hex digits", s)
	}
	_, err := hex.Decode(d.sum[:], []byte(digits))
	return d, err
}

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

// Hex is the digest without its "sha256:".
func (d Digest) Hex() string { return hex.EncodeToString(d.sum[:]) }

func (d Digest) String() string { return "sha256:" + d.Hex() }

func (d Digest) descriptor(mediaType string, size int64) ocispec.Descriptor {
	return ocispec.Descriptor{MediaType: mediaType, Digest: digest.Digest(d.String()), Size: size}
}
