package trust

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/internal/durable"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// Why an envelope is refused.
var (
	ErrUntrusted = errors.New("no trusted key signed it")
	ErrRevoked   = errors.New("its key is revoked")
)

// A Root is a key that may sign under one publisher's name.
type Root struct {
	Publisher string
	Key       PublicKey
	Revoked   bool
	File      string // within the folder
}

// Roots is a folder of files named <publisher>.<key id>.pub. A revoked key's file ends in .revoked instead,
// and outweighs any other file with that key.
type Roots string

// List reads every root. A missing folder has none.
func (dir Roots) List() ([]Root, error) {
	if info, err := os.Lstat(string(dir)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, fmt.Errorf("%s is a link; replace it with a folder", dir)
	} else if err == nil && !info.IsDir() {
		return nil, nil
	}
	entries, err := os.ReadDir(string(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var roots []Root
	revoked := map[string]bool{}
	for _, entry := range entries {
		kind := filepath.Ext(entry.Name())
		if kind != ".pub" && kind != ".revoked" {
			continue
		}
		root, err := dir.read(entry)
		if err != nil {
			return nil, err
		}
		revoked[root.Key.ID()] = revoked[root.Key.ID()] || kind == ".revoked"
		roots = append(roots, root)
	}
	for i, root := range roots {
		roots[i].Revoked = revoked[root.Key.ID()]
	}
	return roots, nil
}

func (dir Roots) read(entry fs.DirEntry) (Root, error) {
	path := filepath.Join(string(dir), entry.Name())
	publisher, _, _ := strings.Cut(entry.Name(), ".")
	if CheckPublisher(publisher) != nil || !entry.Type().IsRegular() {
		return Root{}, fmt.Errorf("%s is not a plain file named after a publisher; remove it, and use `fieldnote trust add`", path)
	}
	key, err := ReadPublicKey(path)
	return Root{Publisher: publisher, Key: key, File: entry.Name()}, err
}

// CheckPublisher reports whether a name can be a publisher's, and so part of a file's name.
func CheckPublisher(name string) error {
	if publisher, _, err := sdk.SplitName(name); err != nil || publisher != "" {
		return fmt.Errorf("%q is not a publisher's name; use up to 40 lower-case letters, digits and hyphens, as in acme", name)
	}
	return nil
}

// Add trusts a key for one publisher's names.
func (dir Roots) Add(publisher string, key PublicKey) (Root, error) {
	if err := CheckPublisher(publisher); err != nil {
		return Root{}, err
	}
	roots, err := dir.List()
	if err != nil {
		return Root{}, err
	}
	for _, root := range roots {
		if root.Key.ID() == key.ID() && root.Revoked {
			return Root{}, fmt.Errorf("key %s was revoked; ask %s for a new one", key.ID(), publisher)
		} else if root.Key.ID() == key.ID() && root.Publisher == publisher {
			return root, nil
		}
	}
	root := Root{Publisher: publisher, Key: key, File: publisher + "." + key.ID() + ".pub"}
	data, err := key.PEM()
	if err != nil {
		return Root{}, err
	}
	return root, durable.WriteFile(filepath.Join(string(dir), root.File), data, 0o644)
}

// Revoke withdraws the publisher's keys whose ID begins with prefix, for good, and returns them.
func (dir Roots) Revoke(publisher, prefix string) ([]Root, error) {
	roots, err := dir.List()
	if err != nil {
		return nil, err
	}
	roots = slices.DeleteFunc(roots, func(r Root) bool { return r.Publisher != publisher || !strings.HasPrefix(r.Key.ID(), prefix) })
	if len(roots) == 0 {
		return nil, fmt.Errorf("%q has no such key here; see `fieldnote trust list`", publisher)
	}
	for i, root := range roots {
		roots[i].Revoked = true
		path := filepath.Join(string(dir), root.File)
		if err := os.Rename(path, strings.TrimSuffix(path, filepath.Ext(path))+".revoked"); err != nil {
			return nil, err
		}
	}
	return roots, durable.SyncDir(string(dir))
}

// Verify returns an envelope's payload and every root that signed it: one key may serve several publishers.
// The caller must check that one of them is the publisher whom the payload names.
func (dir Roots) Verify(payloadType string, envelope []byte) (payload []byte, signers []Root, err error) {
	roots, err := dir.List()
	if err != nil {
		return nil, nil, err
	}
	for _, root := range roots {
		verified, err := root.Key.Verify(payloadType, envelope)
		switch {
		case err != nil:
		case root.Revoked:
			return nil, nil, fmt.Errorf("%w (%s, of %s)", ErrRevoked, root.Key.ID(), root.Publisher)
		case signers == nil || signers[0].Key.ID() == root.Key.ID():
			payload, signers = verified, append(signers, root)
		}
	}
	if signers == nil {
		return nil, nil, ErrUntrusted
	}
	return payload, signers, nil
}
