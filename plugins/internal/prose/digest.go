package prose

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest names a version of a source, in the form of sdk.Passage.Digest.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}
