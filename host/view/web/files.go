package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strconv"

	"github.com/fieldnote-go/fieldnote/host/library/export"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
)

// pictureURL is signed, so that a view can ask only for pages that a brief has cited, not for any file.
func (s *Server) pictureURL(e protocol.Evidence) string {
	return "/picture?" + s.pictureQuery(e).Encode()
}

func (s *Server) pictureQuery(e protocol.Evidence) url.Values {
	query := url.Values{"uri": {e.URI}, "page": {strconv.Itoa(e.Page)}, "media": {e.Media}, "digest": {e.Digest}}
	mac := hmac.New(sha256.New, s.signing)
	mac.Write([]byte(query.Encode()))
	query.Set("signature", hex.EncodeToString(mac.Sum(nil)[:16]))
	return query
}

func (s *Server) picture(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	e := protocol.Evidence{URI: query.Get("uri"), Page: page, Media: query.Get("media"), Digest: query.Get("digest")}
	if !hmac.Equal([]byte(s.pictureQuery(e).Get("signature")), []byte(query.Get("signature"))) {
		return fmt.Errorf("picture %w: no brief on the page cites it", errNotFound)
	}
	picture, err := s.host.Picture(r.Context(), e)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", picture.MediaType)
	_, _ = w.Write(picture.Data)
	return nil
}

func (s *Server) export(w http.ResponseWriter, r *http.Request) error {
	file, err := pages.Export(s.host, r.PathValue("id"), r.PathValue("format"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", file.MediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	_, _ = w.Write(file.Data)
	return nil
}

// A Window is the native window around the page. Paths come from its dialogs, and never from the page.
type Window interface {
	// ChooseFiles and ChooseSave return nothing if the reader cancels. ChooseSave has asked before naming a file that exists.
	ChooseFiles() ([]string, error)
	ChooseSave(name string) (string, error)
}

func (s *Server) windowAttach(w http.ResponseWriter, _ *http.Request) error {
	paths, err := s.options.Window.ChooseFiles()
	if err != nil {
		return err
	}
	attachments := make([]protocol.Attachment, len(paths))
	for i, path := range paths {
		if attachments[i], err = s.host.Media().AddFile(path); err != nil {
			return err
		}
	}
	return reply(w, attachments)
}

func (s *Server) windowExport(w http.ResponseWriter, r *http.Request) error {
	file, err := pages.Export(s.host, r.PathValue("id"), r.PathValue("format"))
	if err != nil {
		return err
	}
	path, err := s.options.Window.ChooseSave(file.Name)
	if err == nil && path != "" {
		err = export.Save(path, file.Data, true)
	}
	if err != nil {
		return err
	}
	return reply(w, struct{}{})
}

// windowOpen sends a link to the reader's browser, so that the window never leaves the page.
func (s *Server) windowOpen(w http.ResponseWriter, r *http.Request) error {
	link := view.Link(protocol.Evidence{URI: r.URL.Query().Get("url")})
	if link == "" {
		return errors.New("only an http or https address can be opened")
	}
	pages.Open(link)
	return reply(w, struct{}{})
}
