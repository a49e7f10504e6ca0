package host

import (
	"bytes"
	"context"

	"github.com/fieldnote-go/fieldnote/host/media"
	"github.com/fieldnote-go/fieldnote/host/protocol"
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
		ReadMedia: func(_ context.Context, digest string) ([]byte, error) {
			d, err := media.ParseDigest(digest)
			if err != nil {
				return nil, err
			}
			return h.media.Read(d)
		},
		PutMedia: func(_ context.Context, data []byte) (string, error) {
			added, err := h.media.Add("picture", bytes.NewReader(data))
			return added.Digest, err
		},
	}
}

// image gives a stored picture as a model is shown it.
func (h *Host) image(_ context.Context, digest string) ([]byte, error) {
	d, err := media.ParseDigest(digest)
	if err != nil {
		return nil, err
	}
	picture, err := h.media.Image(d, media.MaxSide)
	return picture.Data, err
}

// documents are the attachments that abilities may read.
func (h *Host) documents(attachments []protocol.Attachment) []sdk.Attachment {
	var documents []sdk.Attachment
	for _, a := range attachments {
		if !a.IsImage() {
			documents = append(documents, sdk.Attachment{Digest: a.Digest, Name: a.Name, MediaType: a.MediaType})
		}
	}
	return documents
}
