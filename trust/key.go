// Package trust signs and verifies with Ed25519 in DSSE envelopes, and keeps the keys that a project trusts.
package trust

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/dsse"

	"github.com/fieldnote-go/fieldnote/internal/decode"
	"github.com/fieldnote-go/fieldnote/internal/durable"
)

// A PrivateKey signs.
type PrivateKey struct{ key ed25519.PrivateKey }

// A PublicKey verifies.
type PublicKey struct{ key ed25519.PublicKey }

// CreateKey makes a key and saves it at path, readable only by its owner. If the file exists, the error is fs.ErrExist.
func CreateKey(path string) (PrivateKey, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return PrivateKey{}, err
	}
	data, err := cryptoutils.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return PrivateKey{}, err
	}
	f, err := durable.Temp(filepath.Dir(path))
	if err != nil {
		return PrivateKey{}, err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return PrivateKey{}, err
	}
	// A link, unlike a rename, never replaces a key.
	return PrivateKey{key}, os.Link(f.Name(), path)
}

// ReadPrivateKey reads a PKCS #8 key in PEM.
func ReadPrivateKey(path string) (PrivateKey, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return PrivateKey{}, err
	}
	parsed, _ := cryptoutils.UnmarshalPEMToPrivateKey([]byte(decode.Text(data, "")), cryptoutils.SkipPassword)
	key, ok := parsed.(ed25519.PrivateKey)
	if !ok {
		return PrivateKey{}, fmt.Errorf("%s is not an unencrypted Ed25519 private key; use the .key file from `fieldnote trust keygen`", path)
	}
	return PrivateKey{key}, nil
}

// ReadPublicKey reads a PKIX key in PEM.
func ReadPublicKey(path string) (PublicKey, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return PublicKey{}, err
	}
	parsed, _ := cryptoutils.UnmarshalPEMToPublicKey([]byte(decode.Text(data, "")))
	key, ok := parsed.(ed25519.PublicKey)
	if !ok {
		return PublicKey{}, fmt.Errorf("%s is not an Ed25519 public key; use the .pub file from `fieldnote trust keygen`", path)
	}
	return PublicKey{key}, nil
}

// Public returns the half that others are given.
func (k PrivateKey) Public() PublicKey { return PublicKey{k.key.Public().(ed25519.PublicKey)} }

// ID is the key's fingerprint: the first 128 bits of the SHA-256 of its 32 bytes, in hex.
func (k PublicKey) ID() string {
	sum := sha256.Sum256(k.key)
	return fmt.Sprintf("%x", sum[:16])
}

// PEM is the content of a .pub file.
func (k PublicKey) PEM() ([]byte, error) { return cryptoutils.MarshalPublicKeyToPEM(k.key) }

// Sign wraps a payload in an envelope. The signature covers its type, so one kind of statement cannot pass as another.
func (k PrivateKey) Sign(payloadType string, payload []byte) (envelope []byte, err error) {
	signer, err := signature.LoadED25519Signer(k.key)
	if err != nil {
		return nil, err
	}
	return dsse.WrapSigner(signer, payloadType).SignMessage(bytes.NewReader(payload))
}

// Verify returns an envelope's payload, if it has this type and k signed it.
func (k PublicKey) Verify(payloadType string, envelope []byte) (payload []byte, err error) {
	verifier, err := signature.LoadED25519Verifier(k.key)
	if err != nil {
		return nil, err
	}
	wrapped := dsse.WrapVerifier(verifier, dsse.WithExpectedPayloadType(payloadType), dsse.WithDecodedPayload(&payload))
	if err := wrapped.VerifySignature(bytes.NewReader(envelope), nil); err != nil {
		return nil, err
	}
	return payload, nil
}
