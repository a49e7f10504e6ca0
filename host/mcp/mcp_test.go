package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	// The client shares no code with the SDK that the server is built on.
	"github.com/mark3labs/mcp-go/client"
	wire "github.com/mark3labs/mcp-go/mcp"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/mcp"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
)

// TestMain turns the process into a server whose model never answers a question about waiting.
func TestMain(m *testing.M) {
	host.Boot()
	dir := os.Getenv("SERVE_PROJECT")
	if dir == "" {
		os.Exit(m.Run())
	}
	ctx := context.Background()
	writer := scripted.New(model.Info{Small: true}, func(ctx context.Context, turn scripted.Turn) (model.Reply, error) {
		if strings.Contains(turn.Last(), "waiting") {
			<-ctx.Done()
		}
		return model.Reply{Text: "In 1932 the Harbour Bridge opened."}, ctx.Err()
	})
	h, err := host.Open(ctx, host.Options{Project: dir, Corpus: filepath.Join(dir, "notes"), Model: writer, Reranker: scripted.Reranker{}})
	if err == nil {
		err = errors.Join(mcp.Serve(ctx, h, mcp.Options{Version: "test"}), h.Close(ctx))
	}
	if err != nil {
		log.Fatal(err)
	}
}

const question = "When did the Harbour Bridge open?"

type session struct {
	*client.Client
	t        *testing.T
	progress chan map[string]any
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, version string) *session {
	dir, home := t.TempDir(), t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "notes"), 0o755),
		os.WriteFile(filepath.Join(dir, "notes", "bridge.md"), []byte("# Harbour Bridge\n\nThe Harbour Bridge opened to traffic in 1932.\n"), 0o644))
	env := []string{"SERVE_PROJECT=" + dir}
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "AppData", "LocalAppData"} {
		env = append(env, name+"="+home)
	}
	self, err := os.Executable()
	must(t, err)
	c, err := client.NewStdioMCPClient(self, env)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	must(t, c.Start(t.Context()))
	s := &session{c, t, make(chan map[string]any, 1000)}
	c.OnNotification(func(n wire.JSONRPCNotification) {
		if n.Method == "notifications/progress" {
			s.progress <- n.Params.AdditionalFields
		}
	})
	_, err = c.Initialize(t.Context(), wire.InitializeRequest{Params: wire.InitializeParams{ProtocolVersion: version, ClientInfo: wire.Implementation{Name: "test", Version: "1"}}})
	must(t, err)
	return s
}

type args = map[string]any

func (s *session) try(ctx context.Context, tool string, arguments args) (*wire.CallToolResult, error) {
	return s.CallTool(ctx, wire.CallToolRequest{Params: wire.CallToolParams{Name: tool, Arguments: arguments, Meta: &wire.Meta{ProgressToken: "token"}}})
}

// call expects a tool's text to hold want, and returns the id in its structured result.
func (s *session) call(tool string, arguments args, want string) (id string, failed bool) {
	s.t.Helper()
	result, err := s.try(s.t.Context(), tool, arguments)
	if err != nil {
		s.t.Errorf("%s: %v", tool, err)
		return "", true
	}
	if text := wire.GetTextFromContent(result.Content[0]); !strings.Contains(text, want) {
		s.t.Errorf("%s said %q, want %q", tool, text, want)
	}
	structured, _ := result.StructuredContent.(map[string]any)
	id, _ = structured["id"].(string)
	return id, result.IsError
}

func (s *session) read(uri string) (string, error) {
	result, err := s.ReadResource(s.t.Context(), wire.ReadResourceRequest{Params: wire.ReadResourceParams{URI: uri}})
	if err != nil {
		return "", err
	}
	return result.Contents[0].(wire.TextResourceContents).Text, nil
}

func TestAClientResearchesAndReadsTheLibrary(t *testing.T) {
	for _, version := range []string{wire.ProtocolVersion20250618, wire.LATEST_PROTOCOL_VERSION} {
		t.Run(version, func(t *testing.T) {
			s := connect(t, version)
			tools, err := s.ListTools(t.Context(), wire.ListToolsRequest{})
			must(t, err)
			if len(tools.Tools) != 5 {
				t.Errorf("the tools are %v", tools.Tools)
			}
			id, _ := s.call("research", args{"question": question}, "In 1932 the Harbour Bridge opened. [1]")
			if first, second := <-s.progress, <-s.progress; second["progressToken"] != "token" || second["progress"].(float64) <= first["progress"].(float64) {
				t.Errorf("progress went from %v to %v", first, second)
			}
			s.call("research", args{"question": "When was the Harbour Bridge opened to traffic?", "follow": id}, "Kept as brief "+id)
			s.call("search_evidence", args{"query": question}, "opened to traffic in 1932")
			s.call("library_search", args{"query": "bridges"}, id)
			s.call("library_list", nil, `"follow_ups":1`)
			s.call("library_show", args{"id": id[len(id)-6:]}, "# When was the Harbour Bridge opened")

			resources, err := s.ListResources(t.Context(), wire.ListResourcesRequest{})
			must(t, err)
			markdown, err := s.read(resources.Resources[0].URI)
			must(t, err)
			data, err := s.read(resources.Resources[0].URI + "/record")
			var record struct{ ID string }
			must(t, err, json.Unmarshal([]byte(data), &record))
			if !strings.HasPrefix(markdown, "# "+question) || record.ID != id {
				t.Errorf("the resources are %q and %q", markdown, data)
			}
		})
	}
}

func TestMistakesAreResultsThatAModelCanRead(t *testing.T) {
	s := connect(t, wire.LATEST_PROTOCOL_VERSION)
	for _, c := range []struct {
		tool      string
		arguments args
		want      string
	}{
		{"research", args{"question": " "}, "no words"},
		{"research", args{"question": question, "shape": "essay"}, "survey"},
		{"research", args{"question": question, "sources": []string{"web"}}, "sources"},
		{"research", args{"question": question, "corpus": "."}, "corpus"},
		{"library_show", args{"id": "../notes"}, "no such brief"},
	} {
		if _, failed := s.call(c.tool, c.arguments, c.want); !failed {
			t.Errorf("%v is no error", c.arguments)
		}
	}
	if id, failed := s.call("research", args{"question": "Who composed the opera Carmen?"}, "Nothing was found"); id != "" || failed {
		t.Errorf("finding nothing gave the id %q, and failed is %t", id, failed)
	}
	if _, err := s.read("fieldnote://brief/none"); err == nil {
		t.Error("a brief that is not there was read")
	}
}

func TestCancellingStopsABriefAndTheNextTakeTheirTurns(t *testing.T) {
	s := connect(t, wire.LATEST_PROTOCOL_VERSION)
	ctx, cancel := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	calls.Go(func() {
		if _, err := s.try(ctx, "research", args{"question": "When did the Harbour Bridge open, after all the waiting?"}); !errors.Is(err, context.Canceled) {
			t.Errorf("the cancelled call returned %v", err)
		}
	})
	for p := range s.progress {
		if strings.Contains(p["message"].(string), "Writing") {
			break
		}
	}
	s.call("library_list", nil, `"total":0`) // the library answers during a run
	ids := make([]string, 2)
	for i := range ids {
		calls.Go(func() { ids[i], _ = s.call("research", args{"question": question}, "1932") })
	}
	cancel()
	calls.Wait()
	s.call("library_list", nil, `"total":2`)
	if slices.Contains(ids, "") || ids[0] == ids[1] {
		t.Errorf("the briefs are %q", ids)
	}
}
