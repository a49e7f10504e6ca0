package documents

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// readerVersion changes with any change in how files are read, so that none is cited from an older reading.
const readerVersion = 4

// cacheDir holds all that is kept about one attachment, within the state folder.
func cacheDir(digest string) string { return "text-" + strings.TrimPrefix(digest, "sha256:") }

// Forget removes an attachment's cached text from the ability's state folder. The host calls it as it frees the file.
func Forget(stateDir, digest string) error {
	state, err := os.OpenRoot(stateDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer state.Close()
	return state.RemoveAll(cacheDir(digest))
}

// cachedText reads an attachment once. Text that needed a password, or that Tesseract could add to, is not kept.
func cachedText(ctx context.Context, a sdk.Attachment) (doc sdk.Document, err error) {
	// The same bytes read differently as a table and as text, and in another language.
	reading := sha256.Sum256(fmt.Append(nil, readerVersion, a.MediaType, sdk.Config[Config](ctx)))
	path := filepath.Join(sdk.StateDir(ctx), cacheDir(a.Digest), fmt.Sprintf("%x.json", reading[:8]))
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &doc) == nil && len(doc.Pages) > 0 {
		return doc, nil
	}
	file, err := fileOf(ctx, a)
	if err != nil {
		return doc, err
	}
	if doc, err = sdk.Extract(ctx, file); err != nil || doc.Partial || a.Password != "" {
		return doc, err
	}
	// A torn file fails to parse and is written again, so this needs no rename.
	data, err := json.Marshal(doc)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		sdk.Log(ctx).Warn("cannot cache an attachment's text", "error", err)
	}
	return doc, nil
}

func fileOf(ctx context.Context, a sdk.Attachment) (sdk.File, error) {
	data, err := sdk.ReadMedia(ctx, a.Digest)
	return sdk.File{Name: a.Name, MediaType: a.MediaType, Password: a.Password, Data: data}, err
}
