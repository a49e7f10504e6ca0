package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/internal/decode"
	"github.com/fieldnote-go/fieldnote/internal/fileuri"
	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
	"github.com/fieldnote-go/fieldnote/plugins/web"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// Verify checks a brief against its evidence and its media, and reads each source again. Offline, it leaves web pages unread.
func (h *Host) Verify(ctx context.Context, id string, offline bool) (library.Verification, error) {
	b, err := h.library.Load(id)
	if err != nil {
		return library.Verification{}, err
	}
	var attachments []protocol.Attachment
	for _, r := range b.Records() {
		attachments = append(attachments, r.Attachments...)
	}
	v, err := library.Verify(ctx, b, func(ctx context.Context, e protocol.Evidence) (library.Reading, error) {
		switch u, err := url.Parse(e.URI); {
		case e.Media != "":
			_, err := h.blob(ctx, e.Media)
			return library.Reading{}, err
		case err != nil:
			return library.Reading{}, err
		case u.Scheme == "file":
			return h.rereadFile(ctx, fileuri.Path(e.URI))
		case u.Scheme == "attachment":
			return h.rereadAttachment(ctx, e, attachments)
		case u.Scheme != "http" && u.Scheme != "https":
			return library.Reading{}, errors.New("only files, attachments and web pages can be read again")
		case offline:
			return library.Reading{}, errors.New("offline")
		}
		return h.rereadPage(ctx, e)
	})
	for i, a := range attachments {
		if slices.Index(attachments, a) < i {
			continue
		}
		if _, err := h.blob(ctx, a.Digest); err != nil {
			v.Faults = append(v.Faults, fmt.Sprintf("attachment %s: %v", a.Name, err))
		}
	}
	return v, err
}

// gone marks the error of a source that no longer exists as it was.
type gone struct{ error }

func (gone) Is(target error) bool { return target == fs.ErrNotExist }

func (h *Host) blob(ctx context.Context, name string) ([]byte, error) {
	data, err := h.readMedia(ctx, name)
	if err != nil {
		return nil, gone{err}
	}
	return data, nil
}

func (h *Host) rereadFile(ctx context.Context, path string) (library.Reading, error) {
	if info, err := os.Stat(path); err != nil {
		return library.Reading{}, err
	} else if !info.Mode().IsRegular() || info.Size() == 0 {
		return library.Reading{}, gone{errors.New("it is empty, or no longer a file")}
	}
	data, err := media.ReadFile(path)
	if err != nil {
		return library.Reading{}, err
	}
	// The corpus quotes these as they are written, and has the documents ability read the rest.
	if kind := filetype.ByName(path); kind == "" || kind == filetype.Text || kind == filetype.Markdown {
		return library.Reading{Text: decode.WithoutNUL(decode.Text(data, "")), Digest: digest.FromBytes(data).String()}, nil
	}
	return h.extract(ctx, sdk.File{Name: filepath.Base(path), Data: data})
}

func (h *Host) rereadAttachment(ctx context.Context, e protocol.Evidence, attachments []protocol.Attachment) (library.Reading, error) {
	data, err := h.blob(ctx, e.Digest)
	file := sdk.File{Name: e.Title, Data: data}
	if err != nil {
		return library.Reading{}, err
	}
	if earlier, err := h.library.Load(e.Via); err == nil {
		attachments = slices.Concat(attachments, earlier.Latest().Attachments)
	}
	if i := slices.IndexFunc(attachments, func(a protocol.Attachment) bool { return a.Digest == e.Digest }); i >= 0 {
		file.Name, file.MediaType = attachments[i].Name, attachments[i].MediaType
	}
	return h.extract(ctx, file)
}

func (h *Host) extract(ctx context.Context, file sdk.File) (library.Reading, error) {
	document, err := h.abilities.Extract(ctx, file)
	var text strings.Builder
	for _, page := range document.Pages {
		text.WriteString(page.Text + "\n")
	}
	return library.Reading{Text: text.String(), Digest: digest.FromBytes(file.Data).String()}, err
}

func (h *Host) rereadPage(ctx context.Context, e protocol.Evidence) (now library.Reading, err error) {
	if e.Digest == "" {
		return now, errors.New("the quote is from a search result or an abstract, not from the page")
	}
	arguments, _ := json.Marshal(map[string]string{"url": e.URI})
	result, err := h.abilities.Call(ctx, web.Name, "fetch_page", arguments)
	if errors.Is(err, sdk.ErrNotFound) {
		return now, gone{err}
	}
	var text strings.Builder
	for _, p := range result.Passages {
		text.WriteString(p.Text + "\n")
		now.Digest = p.Digest
	}
	if now.Text = text.String(); result.Text != "" && !strings.Contains(now.Text, e.Quote) {
		return now, errors.New("the page is too long to read again in full")
	}
	return now, err
}
