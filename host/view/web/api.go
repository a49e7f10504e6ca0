package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view/pages"
	"github.com/fieldnote-go/fieldnote/sdk"
)

const maxCommand = 1 << 20

var errNotFound = errors.New("not found")

func statusOf(err error) int {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge:
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, protocol.ErrBusy):
		return http.StatusConflict
	case errors.Is(err, sdk.ErrPassword):
		return http.StatusLocked
	case errors.Is(err, pages.ErrLocked):
		return http.StatusForbidden
	case errors.Is(err, errNotFound), errors.Is(err, library.ErrNotFound):
		return http.StatusNotFound
	}
	return http.StatusBadRequest
}

func refuse(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = reply(w, map[string]string{"error": why})
}

// reply ends a handler. A client that has gone cannot be told so, hence no error.
func reply(w http.ResponseWriter, value any) error {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
	return nil
}

func (s *Server) command(w http.ResponseWriter, r *http.Request) error {
	command, err := decodeCommand(r.PathValue("name"), http.MaxBytesReader(w, r.Body, maxCommand))
	if err != nil {
		return err
	}
	brief, err := pages.Send(r.Context(), s.host, command)
	if err != nil {
		return err
	}
	return reply(w, struct {
		Seq   uint64 `json:"seq"`
		Brief string `json:"brief,omitempty"`
	}{s.host.Hub().Snapshot().Seq, brief})
}

// decodeCommand takes exactly one object, with no field that the command lacks.
func decodeCommand(name string, body io.Reader) (protocol.Command, error) {
	at := slices.IndexFunc(protocol.Commands, func(c protocol.Command) bool { return c.CommandName() == name })
	if at < 0 {
		return nil, fmt.Errorf("command %q %w; docs/api.md lists them", name, errNotFound)
	}
	command := reflect.New(reflect.TypeOf(protocol.Commands[at]))
	in := json.NewDecoder(body)
	in.DisallowUnknownFields()
	if err := in.Decode(command.Interface()); err != nil {
		return nil, fmt.Errorf("read command %s: %w; send its fields as one JSON object", name, err)
	}
	if _, err := in.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("read command %s: more follows its object; send one at a time", name)
	}
	return command.Elem().Interface().(protocol.Command), nil
}

func (s *Server) attach(w http.ResponseWriter, r *http.Request) error {
	attachment, err := s.host.Media().Add(r.URL.Query().Get("name"), r.Body)
	if err != nil {
		return err
	}
	return reply(w, attachment)
}

// unlock tries a password on an attachment. With none, it tells whether one is needed.
func (s *Server) unlock(w http.ResponseWriter, r *http.Request) error {
	var locked struct {
		protocol.Attachment
		Password string `json:"password"`
	}
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxCommand)).Decode(&locked); err != nil {
		return err
	}
	if err := s.host.Unlock(r.Context(), locked.Attachment, locked.Password); err != nil {
		return err
	}
	return reply(w, locked.Attachment)
}

func (s *Server) state(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, s.host.Hub().Snapshot())
}

func (s *Server) sources(w http.ResponseWriter, _ *http.Request) error {
	sources, err := s.host.Sources()
	if err != nil {
		return err
	}
	return reply(w, sources)
}

func (s *Server) briefs(w http.ResponseWriter, _ *http.Request) error {
	listing, err := s.host.Library().List()
	if err != nil {
		return err
	}
	return reply(w, listing)
}

func (s *Server) brief(w http.ResponseWriter, r *http.Request) error {
	brief, err := s.host.Library().Load(r.PathValue("id"))
	if err != nil {
		return err
	}
	return reply(w, brief)
}

// events is the fold for scripts: a snapshot, and then every event.
func (s *Server) events(w http.ResponseWriter, r *http.Request) error {
	state, subscription := s.host.Hub().Subscribe()
	for open := send(w, "snapshot", state); open; {
		update, err := subscription.Next(r.Context())
		open = err == nil && (update.Snapshot == nil || send(w, "snapshot", update.Snapshot))
		for _, entry := range update.Entries {
			open = open && send(w, entry.Event.EventName(), entry.Event)
		}
	}
	return nil
}

// send writes one server-sent event, and reports whether the client is still there.
func send(w http.ResponseWriter, event string, value any) bool {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\ndata: ", event)
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	err := out.Encode(value)
	fmt.Fprintln(w)
	return err == nil && http.NewResponseController(w).Flush() == nil
}
