package trust

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"
)

func newKey(t *testing.T) (PrivateKey, string) {
	path := filepath.Join(t.TempDir(), "acme.key")
	key, err := CreateKey(path)
	if err != nil {
		t.Fatal(err)
	}
	return key, path
}

func TestKeyIsNeverReplaced(t *testing.T) {
	key, path := newKey(t)
	if _, err := CreateKey(path); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	if read, err := ReadPrivateKey(path); err != nil || read.Public().ID() != key.Public().ID() {
		t.Errorf("the key changed: %v", err)
	}
	if _, err := ReadPublicKey(path); err == nil {
		t.Error("a private key passed as a public one, and would be copied into a project")
	}
}

func TestPublicKeyAsPeopleSaveIt(t *testing.T) {
	key, path := newKey(t)
	pem, _ := key.Public().PEM()
	for name, saved := range map[string][]byte{
		"CRLF":          bytes.ReplaceAll(pem, []byte("\n"), []byte("\r\n")),
		"BOM":           append([]byte("\uFEFF"), pem...),
		"a line above":  append([]byte("Our key:\n\n"), pem...),
		"no final line": bytes.TrimSpace(pem),
	} {
		if err := os.WriteFile(path, saved, 0o600); err != nil {
			t.Fatal(err)
		}
		if read, err := ReadPublicKey(path); err != nil || read.ID() != key.Public().ID() {
			t.Errorf("with %s: %v", name, err)
		}
	}
}

func TestPromise1NoChangeToAnEnvelopeChangesWhatItSays(t *testing.T) {
	key, _ := newKey(t)
	rapid.Check(t, func(t *rapid.T) {
		payload := rapid.SliceOfN(rapid.Byte(), 1, 64).Draw(t, "payload")
		envelope, _ := key.Sign("a/type", payload)
		if got, err := key.Public().Verify("a/type", envelope); err != nil || !bytes.Equal(got, payload) {
			t.Fatalf("got %x, %v", got, err)
		}
		if _, err := key.Public().Verify("another/type", envelope); err == nil {
			t.Fatal("it passed as another type")
		}
		envelope[rapid.IntRange(0, len(envelope)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "bits")
		if got, err := key.Public().Verify("a/type", envelope); err == nil && !bytes.Equal(got, payload) {
			t.Fatalf("it now says %x", got)
		}
	})
}

func TestPromise4RevocationOutweighsEveryCopyOfAKey(t *testing.T) {
	key, _ := newKey(t)
	kept, _ := newKey(t)
	roots := Roots(t.TempDir())
	for _, root := range []Root{{Publisher: "acme", Key: key.Public()}, {Publisher: "alias", Key: key.Public()}, {Publisher: "acme", Key: kept.Public()}} {
		if _, err := roots.Add(root.Publisher, root.Key); err != nil {
			t.Fatal(err)
		}
	}
	verify := func(k PrivateKey) error {
		envelope, _ := k.Sign("a/type", []byte("x"))
		_, _, err := roots.Verify("a/type", envelope)
		return err
	}
	if _, err := roots.Revoke("acme", key.Public().ID()[:8]); err != nil {
		t.Fatal(err)
	}
	if !errors.Is(verify(key), ErrRevoked) || verify(kept) != nil {
		t.Errorf("the revoked key gave %v, and the other %v", verify(key), verify(kept))
	}
	if _, err := roots.Add("acme", key.Public()); err == nil {
		t.Error("a revoked key was added again")
	}
}

func FuzzEnvelope(f *testing.F) {
	key := PrivateKey{ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))} // the same in each of the fuzzer's processes
	for _, signed := range [][2]string{{"a/type", "this"}, {"another/type", "that"}} {
		envelope, _ := key.Sign(signed[0], []byte(signed[1]))
		f.Add(envelope)
	}
	f.Fuzz(func(t *testing.T, envelope []byte) {
		if payload, err := key.Public().Verify("a/type", envelope); err == nil && string(payload) != "this" {
			t.Errorf("%q passes, and says %q", envelope, payload)
		}
	})
}
