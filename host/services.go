package host

import (
	"bytes"
	"context"

	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/host/ocr"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/plugins/documents"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// services are what the host does for an ability that has the permission.
func (h *Host) services() sdk.Services {
	return sdk.Services{
		Rerank: func(ctx context.Context, query string, texts []string) ([]float64, error) {
			reranker, err := h.Reranker(ctx)
			if err != nil {
				return nil, err
			}
			return reranker.Score(ctx, query, texts)
		},
		CountTokens: func(ctx context.Context, text string) (int, error) {
			writer, err := h.Model(ctx)
			if err != nil {
				return 0, err
			}
			return writer.Count(text), nil
		},
		ReadMedia: h.readMedia,
		Fetch:     h.fetch,
		OCR: func(ctx context.Context, image []byte) (string, error) {
			languages, _ := h.config.Ability(documents.Name)["ocrLanguages"].(string)
			return ocr.Read(ctx, image, languages)
		},
		PutMedia: func(_ context.Context, data []byte) (string, error) {
			added, err := h.media.Add("picture", bytes.NewReader(data))
			return added.Digest, err
		},
	}
}

func (h *Host) readMedia(_ context.Context, digest string) ([]byte, error) {
	d, err := media.ParseDigest(digest)
	if err != nil {
		return nil, err
	}
	return h.media.Read(d)
}

// image gives a stored picture as a model is shown it.
func (h *Host) image(_ context.Context, digest string) ([]byte, error) {
	picture, err := h.storedPicture(digest)
	return picture.Data, err
}

func (h *Host) storedPicture(digest string) (media.Picture, error) {
	d, err := media.ParseDigest(digest)
	if err != nil {
		return media.Picture{}, err
	}
	return h.media.Image(d, media.MaxSide)
}

// withPasswords gives a brief's attachments as abilities are given them.
func (h *Host) withPasswords(attachments []protocol.Attachment) []sdk.Attachment {
	given := make([]sdk.Attachment, len(attachments))
	for i, a := range attachments {
		given[i] = sdk.Attachment{Digest: a.Digest, Name: a.Name, MediaType: a.MediaType, Password: h.media.Password(a.Digest)}
	}
	return given
}
