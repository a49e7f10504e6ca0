package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/room"
)

const (
	defaultRoom = 32768
	// ollamaRoom is Ollama's least default. It does not tell its limit, and cuts a longer prompt without a word.
	ollamaRoom = 4096
	seats      = 1024
	// smallModel is the count of parameters below which a model is not trusted to plan or to call tools.
	smallModel = 1.5e9
	// capableMoves is what a model is taken to be good for when nothing says that it is small.
	capableMoves = 6
	turnCells    = 4
	imageCells   = 768
)

// A kind is a make of server, where it offers more than the common API.
type kind int

const (
	common kind = iota
	llamaServer
	vLLM
	ollama
)

// Model is a model.Model on a server. A branch is its message list, and the server's cache does the sharing.
// Cells are estimates, and all branches share one room, as they do on a resident model.
type Model struct {
	client *Client
	name   string
	info   model.Info
	room   *room.Room
	kind   kind
	// verbatim keeps user messages in a row apart.
	verbatim bool
	// toolless marks a chat template that drops tools, so that calls must be written as JSON.
	toolless bool
	// schemaless is set once the server has rejected response_format.
	schemaless atomic.Bool
}

// Open asks the server what it is, what it serves and how much fits, and returns its model.
func Open(ctx context.Context, options Options) (*Model, error) {
	client, err := NewClient(options)
	if err != nil {
		return nil, err
	}
	m := &Model{client: client, name: options.Name}
	m.info = model.Info{Remote: true, Seats: seats, Sees: true, Moves: capableMoves}
	limit, err := m.probe(ctx)
	if err != nil {
		return nil, client.explain(err)
	}
	m.info.Name = m.name
	if strings.HasSuffix(m.name, ".gguf") {
		m.info.Name = path.Base(m.name) // llama-server names a model by its path
	}
	usual := defaultRoom
	if m.kind == ollama {
		usual = ollamaRoom
	}
	m.info.Room = min(cmp.Or(options.Context, usual), cmp.Or(limit, math.MaxInt))
	m.room = room.New(m.info.Room, seats)
	return m, nil
}

// Model gives a model of this server for a caller that keeps its own history.
// It assumes only the common API, sends messages as they are appended, and leaves the context's limit to the server.
func (c *Client) Model(name string) *Model {
	info := model.Info{Name: name, Remote: true, Room: math.MaxInt32, Seats: seats, Sees: true, Moves: capableMoves}
	return &Model{client: c, name: name, info: info, room: room.New(info.Room, seats), verbatim: true}
}

func (m *Model) Info() model.Info   { return m.info }
func (m *Model) Usage() model.Usage { return m.room.Usage() }

// Close ends idle connections.
func (m *Model) Close() error {
	m.client.options.HTTP.CloseIdleConnections()
	return nil
}

// Count estimates a token for four ASCII bytes, and more for other scripts, which vocabularies split finely.
func (m *Model) Count(text string) int {
	wide := len(text) - utf8.RuneCountInString(text)
	return (len(text) + wide/2 + 3) / 4
}

// listed is an entry of /models. Meta is llama-server's, and MaxModelLen is vLLM's.
type listed struct {
	ID          string `json:"id"`
	OwnedBy     string `json:"owned_by"`
	MaxModelLen int    `json:"max_model_len"`
	Meta        struct {
		Parameters float64 `json:"n_params"`
	} `json:"meta"`
}

// probe fills in what the server tells of itself, and returns its context limit or 0.
func (m *Model) probe(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	var list struct{ Data []listed }
	err := m.client.get(ctx, m.client.endpoint("models"), &list)
	_, unreachable := errors.AsType[networkError](err)
	status, _ := errors.AsType[*StatusError](err)
	// Many hosted APIs have no list, or keep it from a narrow key. A named model needs none.
	if unreachable || err != nil && m.name == "" || status != nil && status.Status == http.StatusServiceUnavailable {
		return 0, err
	}
	entry, err := pick(list.Data, m.name)
	if err != nil {
		return 0, err
	}
	m.name = cmp.Or(m.name, entry.ID)
	if size := entry.Meta.Parameters; size > 0 && size < smallModel {
		m.info.Small, m.info.Moves = true, 0
	}
	switch {
	case entry.OwnedBy == "llamacpp":
		m.kind = llamaServer
		return m.probeLlama(ctx), nil
	case entry.OwnedBy == "vllm":
		m.kind = vLLM
	case entry.OwnedBy == "library" || m.client.options.Provider == "ollama":
		m.kind = ollama
	}
	return entry.MaxModelLen, nil
}

func pick(list []listed, name string) (listed, error) {
	var names []string
	for _, entry := range list {
		if entry.ID == name || len(list) == 1 {
			return entry, nil
		}
		names = append(names, entry.ID)
	}
	if name == "" {
		return listed{}, fmt.Errorf("it serves %d models (%.200s); set the name of one", len(list), strings.Join(names, ", "))
	}
	return listed{}, nil
}

func (m *Model) probeLlama(ctx context.Context) int {
	var props struct {
		Settings struct {
			Context int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision bool }
		Template   map[string]any `json:"chat_template_caps"`
	}
	if m.client.get(ctx, strings.TrimSuffix(m.client.options.BaseURL, "/v1")+"/props", &props) == nil {
		m.info.Sees, m.toolless = props.Modalities.Vision, props.Template["supports_tools"] == false
	}
	return props.Settings.Context
}

func (c *Client) get(ctx context.Context, address string, into any) error {
	reply, err := c.send(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	return json.NewDecoder(http.MaxBytesReader(nil, reply.Body, maxResponse)).Decode(into)
}
