package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/internal/fileuri"
	"github.com/fieldnote-go/fieldnote/plugins/documents"
	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
	"github.com/fieldnote-go/fieldnote/plugins/web"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// Read returns the text of a file or a web address as briefs quote it, or only one page of it, from 1. It stores no file.
// An encrypted file without its password gives [sdk.ErrPassword].
func (h *Host) Read(ctx context.Context, fileOrURL string, page int, password string) (sdk.Document, error) {
	if scheme, _, _ := strings.Cut(strings.ToLower(fileOrURL), "://"); scheme == "http" || scheme == "https" {
		return h.readURL(ctx, fileOrURL, page)
	}
	data, err := media.ReadFile(fileuri.Path(fileOrURL))
	if err != nil {
		return sdk.Document{}, err
	}
	return h.abilities.Extract(ctx, sdk.File{Name: filepath.Base(fileOrURL), Data: data, Page: page, Password: password})
}

// readURL puts the web ability's passages back together as pages.
func (h *Host) readURL(ctx context.Context, address string, page int) (doc sdk.Document, err error) {
	var passages []sdk.Passage
	for more := true; more; {
		arguments, _ := json.Marshal(map[string]any{"url": address, "page": page, "resume": len(passages)})
		result, err := h.abilities.Call(ctx, web.Name, "fetch_page", arguments)
		if err != nil {
			return doc, err
		}
		passages, doc.Notes, more = append(passages, result.Passages...), result.Notes, result.Text != "" && len(result.Passages) > 0
	}
	var blocks []string
	section := ""
	for i, p := range passages {
		if p.Section != section {
			blocks, section = append(blocks, "## "+cmp.Or(p.Section, p.Title)), p.Section
		}
		if blocks = append(blocks, p.Text); i+1 == len(passages) || passages[i+1].Page != p.Page {
			doc.Title, doc.Pages, blocks = p.Title, append(doc.Pages, sdk.Page{Number: p.Page, Text: strings.Join(blocks, "\n\n")}), nil
		}
	}
	return doc, nil
}

// Unlock tries a password on an attachment, and keeps it in memory if it opens the file. It returns nil for a file that
// needs none, and otherwise an error that matches [sdk.ErrPassword].
func (h *Host) Unlock(ctx context.Context, a protocol.Attachment, password string) error {
	data, err := h.readMedia(ctx, a.Digest)
	if err != nil || !filetype.MayBeLocked(data) {
		return nil // the brief will name a file that is missing or damaged
	}
	// Asking for a page that cannot exist opens the file and reads nothing.
	file := sdk.File{Name: a.Name, Data: data, Page: -1}
	if _, err := h.abilities.Extract(ctx, file); !errors.Is(err, sdk.ErrPassword) {
		return nil
	}
	file.Password = cmp.Or(password, h.media.Password(a.Digest))
	if _, err := h.abilities.Extract(ctx, file); errors.Is(err, sdk.ErrPassword) {
		return err
	}
	h.media.Unlock(a.Digest, file.Password)
	return nil
}

// Picture returns what a citation shows: its picture, or its page of an attached or a corpus PDF or EPUB.
func (h *Host) Picture(ctx context.Context, e protocol.Evidence) (media.Picture, error) {
	if e.Media != "" {
		return h.storedPicture(e.Media)
	}
	file, err := h.citedFile(ctx, e)
	if err != nil {
		return media.Picture{}, err
	}
	file.Page, file.Render = e.Page, true
	drawn, err := h.abilities.Extract(ctx, file)
	if err != nil {
		return media.Picture{}, err
	}
	// What the parser's process returns is decoded like any other image before it is shown.
	return media.Upright(drawn.Image, media.MaxSide)
}

// citedFile returns the very bytes that evidence was read from.
func (h *Host) citedFile(ctx context.Context, e protocol.Evidence) (file sdk.File, err error) {
	if address, ok := strings.CutPrefix(e.URI, "attachment://"); ok {
		prefix, _, _ := strings.Cut(address, "/")
		d, err := h.media.Resolve(cmp.Or(e.Digest, prefix))
		if err != nil {
			return file, err
		}
		file.Data, err = h.readMedia(ctx, d.String())
		file.Name, file.Password = "the attachment", h.media.Password(d.String())
		return file, err
	}
	path := fileuri.Path(e.URI)
	if info, err := os.Stat(path); path == e.URI || err != nil || !info.Mode().IsRegular() {
		return file, fmt.Errorf("%s is not a file on this computer, so its page cannot be shown", e.URI)
	}
	if file.Data, err = media.ReadFile(path); err == nil && digest.FromBytes(file.Data).String() != e.Digest {
		err = fmt.Errorf("%s has changed since the brief quoted it; open the file itself", path)
	}
	file.Name = filepath.Base(path)
	return file, err
}

// forgetText removes what the documents ability has cached of a file that is leaving the media store.
func (h *Host) forgetText(d media.Digest) {
	state, err := h.abilities.StateOf(documents.Name)
	if err == nil {
		err = documents.Forget(state, d.String())
	}
	if err != nil {
		h.abilities.Log.Warn("cannot remove an attachment's cached text", "error", err)
	}
}
