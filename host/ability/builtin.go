package ability

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/fieldnote-go/fieldnote/host/ability/sandbox"
	"github.com/fieldnote-go/fieldnote/sdk"
	"github.com/fieldnote-go/fieldnote/trust"
)

// builtinKey names, in a child's environment, the built-in ability that it is to become.
const builtinKey = "FIELDNOTE_BUILTIN"

// booted is a fact about the executable: the abilities that it can become.
var booted []*sdk.Ability

// Boot makes these abilities built in. If this process was started as one of them, it serves it and does not return.
// Call it first in main or TestMain. It may be called again to add more; the first with a name wins.
func Boot(builtins ...*sdk.Ability) {
	wanted := os.Getenv(builtinKey)
	for _, a := range builtins {
		if wanted == a.Name || strings.HasSuffix(wanted, "/"+a.Name) { // the latter when packed under a publisher's name
			a.Name = wanted
			sdk.Serve(a)
		}
		if Builtin(a.Name) == nil {
			booted = append(booted, a)
		}
	}
}

// Builtin finds an ability that was given to Boot, or returns nil.
func Builtin(name string) *sdk.Ability {
	if i := slices.IndexFunc(booted, func(a *sdk.Ability) bool { return a.Name == name }); i >= 0 {
		return booted[i]
	}
	return nil
}

// A program is an ability that could be launched.
type program struct {
	Info
	// identity differs between programs that must not share a process, and state between those that must not share files.
	identity, state string
	env             []string
	// open verifies the program, and returns exactly the bytes that it verified.
	open func() (binary *os.File, release func(), err error)
}

func (s *Supervisor) builtinPrograms() ([]program, error) {
	var programs []program
	for _, a := range booted {
		manifest, err := a.Manifest()
		if err != nil {
			return nil, err
		}
		p := program{Info: describe(manifest), env: []string{builtinKey + "=" + a.Name}}
		p.BuiltIn, p.identity, p.state = true, "built in "+a.Name, p.Name
		p.open = func() (*os.File, func(), error) {
			binary, err := s.signer.verify(manifest)
			return binary, func() {}, err
		}
		programs = append(programs, p)
	}
	return programs, nil
}

const builtinType = "application/vnd.fieldnote.builtin.v1+json"

// A signer vouches for the built-in abilities, with a key that it makes for this user. It signs each at its first
// launch and verifies it at every one. That shows that they have not changed since, and not who made them.
type signer struct {
	dir string

	mu        sync.Mutex
	key       *trust.PrivateKey
	envelopes map[string][]byte
}

func (s *signer) verify(manifest sdk.Manifest) (*os.File, error) {
	self, sum, err := executable.digest()
	if err != nil {
		return nil, err
	}
	statement, err := json.Marshal(map[string]any{"manifest": manifest, "binary": sum})
	if err != nil {
		return nil, err
	}
	key, envelope, err := s.signOnce(manifest.Name, statement)
	if err != nil {
		return nil, fmt.Errorf("sign it: %w", err)
	}
	if signed, err := key.Verify(builtinType, envelope); err != nil || !slices.Equal(signed, statement) {
		return nil, errors.New("this program's file has changed while it ran; start it again")
	}
	return self, nil
}

func (s *signer) signOnce(name string, statement []byte) (_ trust.PublicKey, envelope []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.key == nil {
		key, err := machineKey(s.dir)
		if err != nil {
			return trust.PublicKey{}, nil, err
		}
		s.key, s.envelopes = &key, map[string][]byte{}
	}
	if s.envelopes[name] == nil {
		s.envelopes[name], err = s.key.Sign(builtinType, statement)
	}
	return s.key.Public(), s.envelopes[name], err
}

func machineKey(dir string) (trust.PrivateKey, error) {
	path := filepath.Join(dir, "builtin.key")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return trust.PrivateKey{}, err
		}
		if _, err := trust.CreateKey(path); err != nil && !errors.Is(err, fs.ErrExist) { // another host was first
			return trust.PrivateKey{}, err
		}
	}
	key, err := trust.ReadPrivateKey(path)
	if err != nil {
		err = fmt.Errorf("%s cannot be read as a key; delete it, and a new one will be made", path)
	}
	return key, err
}

// executable remembers the digest of this program's open file until the file changes.
var executable digestCache

type digestCache struct {
	mu   sync.Mutex
	seen fs.FileInfo
	sum  string
}

func (c *digestCache) digest() (*os.File, string, error) {
	self, err := sandbox.Self()
	if err != nil {
		return nil, "", err
	}
	info, err := self.Stat()
	if err != nil {
		return nil, "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seen == nil || c.seen.Size() != info.Size() || !c.seen.ModTime().Equal(info.ModTime()) {
		sum, err := digest.FromReader(io.NewSectionReader(self, 0, info.Size()))
		if err != nil {
			return nil, "", err
		}
		c.seen, c.sum = info, sum.String()
	}
	return self, c.sum, nil
}
