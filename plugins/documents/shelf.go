package documents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/plugins/documents/filetype"
	"github.com/fieldnote-go/fieldnote/plugins/internal/bm25"
	"github.com/fieldnote-go/fieldnote/plugins/internal/prose"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// A shelf is one brief's attachments, read and indexed together. It does not change once made.
type shelf struct {
	volumes []*volume
	index   *bm25.Set
}

// A volume is one attachment. One that could not be read has an err and no pages.
type volume struct {
	sdk.Attachment
	sdk.Document
	passages []sdk.Passage // in reading order
	err      error
	config   Config // that it was read under
}

// shelves keeps the last shelf: a host runs one brief at a time, and a follow-up or a batch brings the same files again.
type shelves struct {
	last chan *shelf // holds one, or none while it is being made
}

func newShelves() *shelves {
	s := &shelves{make(chan *shelf, 1)}
	s.last <- &shelf{index: bm25.New(nil)}
	return s
}

// open returns the calling brief's shelf. With retry, files that were not wholly read, or under other settings, are tried again.
func (s *shelves) open(ctx context.Context, retry bool) (*shelf, error) {
	var last *shelf
	select {
	case last = <-s.last:
		defer func() { s.last <- last }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	next := &shelf{}
	for _, a := range sdk.Attachments(ctx) {
		i := slices.IndexFunc(last.volumes, func(v *volume) bool {
			return v.Attachment == a && (!retry || v.err == nil && !v.Partial && v.config == sdk.Config[Config](ctx))
		})
		switch {
		case slices.ContainsFunc(next.volumes, func(v *volume) bool { return v.Digest == a.Digest }): // attached twice
		case i >= 0:
			next.volumes = append(next.volumes, last.volumes[i])
		default:
			next.volumes = append(next.volumes, newVolume(ctx, a))
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !slices.Equal(next.volumes, last.volumes) {
		var passages []sdk.Passage
		for _, v := range next.volumes {
			passages = append(passages, v.passages...)
		}
		next.index, last = bm25.New(passages), next
	}
	return last, nil
}

func newVolume(ctx context.Context, a sdk.Attachment) *volume {
	v := &volume{Attachment: a, config: sdk.Config[Config](ctx)}
	if v.Document, v.err = cachedText(ctx, a); v.err != nil {
		return v
	}
	// Without a title, prose would take the first heading for it and leave it out of the sections.
	v.Title = cmp.Or(v.Title, a.Name)
	_, v.passages = prose.Pages(v.Document)
	for i := range v.passages {
		p := &v.passages[i]
		p.Title, p.URI, p.Digest = v.Title, v.uri(p.Page), a.Digest
	}
	return v
}

const (
	scheme       = "attachment://"
	prefixLength = 12
)

func (v *volume) hex() string { return strings.TrimPrefix(v.Digest, "sha256:") }

func (v *volume) uri(page int) string {
	return fmt.Sprintf("%s%.*s/page/%d", scheme, prefixLength, v.hex(), page)
}

// status reads the attachments, so that the tools find them ready.
func (s *shelves) status(ctx context.Context) (sdk.Status, error) {
	shelf, err := s.open(ctx, true)
	if err != nil {
		return sdk.Status{}, err
	}
	var status sdk.Status
	var holds []string
	for _, v := range shelf.volumes {
		switch {
		case v.err == nil:
			holds, status.Notes = append(holds, v.summary()), append(status.Notes, v.Notes...)
		case !filetype.IsImage(v.MediaType): // a picture need not have words
			status.Notes = append(status.Notes, v.problem())
		}
	}
	if len(holds) == 0 && len(status.Notes) > 0 {
		return status, errors.New(strings.Join(status.Notes, "\n"))
	}
	status.Holds, status.Empty = strings.Join(holds, "; "), len(holds) == 0
	return status, nil
}

// problem is the volume's error, with its name in front if the error lacks it, as the host's own do.
func (v *volume) problem() string {
	return v.Name + ": " + strings.TrimPrefix(v.err.Error(), v.Name+": ")
}

func (v *volume) summary() string {
	about := []string{filetype.Label(v.MediaType)}
	if last := v.Pages[len(v.Pages)-1].Number; last > 0 {
		about = append(about, count(last, cmp.Or(map[string]string{filetype.PPTX: "slide", filetype.XLSX: "sheet"}[v.MediaType], "page")))
	}
	topic := v.Title
	if topic == v.Name && len(v.passages) > 0 {
		topic = cmp.Or(v.passages[0].Section, v.passages[0].Text)
	}
	topic = strings.Join(strings.Fields(topic), " ")
	if short := fmt.Sprintf("%.80s", topic); short != topic {
		topic = short + "…"
	}
	return fmt.Sprintf("%s (%s): %s", v.Name, strings.Join(about, ", "), topic)
}
