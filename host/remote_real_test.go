//go:build real

package host_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/fieldnote-go/fieldnote/host/harness"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/modeltest"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/provision"
)

func sure[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// llamaServer serves the starter writer on loopback. $LLAMA_SERVER is its command, if that is not llama-server.
func llamaServer(t *testing.T, more ...string) (string, *openai.Model) {
	command := strings.Fields(cmp.Or(os.Getenv("LLAMA_SERVER"), "llama-server"))
	if _, err := exec.LookPath(command[0]); err != nil {
		t.Skip("put llama-server on PATH, or its command in LLAMA_SERVER")
	}
	models := sure(provision.New(provision.Options{}))
	weights := sure(models.Named("starter"))[0]
	sure(0, models.Pull(t.Context(), weights))
	free := sure(net.Listen("tcp", "127.0.0.1:0"))
	port := free.Addr().(*net.TCPAddr).Port
	free.Close()
	command = append(command, "--host", "127.0.0.1", "--port", fmt.Sprint(port), "-c", "4096", "-m", models.Path(weights, provision.LLM))
	server := exec.CommandContext(t.Context(), command[0], append(command[1:], more...)...)
	sure(0, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	address := fmt.Sprintf("http://127.0.0.1:%d/v1", port)
	for tries := 0; ; tries++ {
		if m, err := openai.Open(t.Context(), openai.Options{BaseURL: address}); err == nil {
			return address, m
		} else if time.Sleep(100 * time.Millisecond); tries > 600 {
			t.Fatal(err)
		}
	}
}

func TestOnLlamaServer(t *testing.T) {
	address, m := llamaServer(t)
	if info := m.Info(); !info.Small || info.Sees || info.Room != 4096 {
		t.Errorf("%+v", info)
	}
	t.Run("Contract", func(t *testing.T) { modeltest.Run(t, m) })
	t.Run("Prefix", func(t *testing.T) {
		b := sure(m.Root(t.Context(), "", nil))
		defer b.Prune()
		sure(0, b.Append(t.Context(), model.Message{Role: model.User, Text: "What is the capital of France?"}))
		for _, hear := range []func(model.Token){nil, func(model.Token) {}} {
			fork := sure(b.Fork(t.Context()))
			if text := sure(fork.Generate(t.Context(), model.Request{Prefix: "Well, it is", MaxTokens: 6, OnToken: hear})).Text; !strings.HasPrefix(text, "Well, it is ") || strings.Count(text, "Well") > 1 {
				t.Error(text)
			}
			fork.Prune()
		}
	})
	t.Run("Overflow", func(t *testing.T) {
		long := openai.Request{Messages: []openai.Message{{Role: "user", Content: strings.Repeat("boat ", 5000)}}}
		_, err := sure(openai.NewClient(openai.Options{BaseURL: address})).Complete(t.Context(), long)
		if !errors.Is(err, model.ErrNoRoom) {
			t.Error(err)
		}
	})
	t.Run("Survey", func(t *testing.T) {
		record := sure(remote(t, address).Ask(t.Context(), protocol.Ask{Question: overview, Shape: "survey"}))
		if t.Log(library.Markdown(record)); record.Status != protocol.Settled || len(record.Inquiries) < 2 || len(record.Evidence) == 0 || !record.Models.Remote {
			t.Errorf("%+v", record)
		}
	})
}

// The starter writer's own template has no tools, so the server gets one that has, and the model an example to copy.
func TestAnAgentCallsToolsOnLlamaServer(t *testing.T) {
	address, _ := llamaServer(t, "--jinja", "--chat-template-file", "testdata/tools.jinja")
	config := sure(files.Parse("harness.yaml", []byte(`
model: {base_url: "`+address+`", temperature: 0, max_tokens: 80}
delegation: {max_depth: 0}
tools: [{name: weather, description: Gives a city's weather., parameters: {city: {type: string, required: true}}}]
hooks:
  - event: completion.pre
    handler: examples
    script: |
      def example(city, weather):
          call = {"id": city, "type": "function", "function": {"name": "weather", "arguments": json.encode({"city": city})}}
          return [{"role": "user", "content": "What is the weather in %s?" % city}, {"role": "assistant", "tool_calls": [call]},
                  {"role": "tool", "tool_call_id": city, "content": weather}, {"role": "assistant", "content": "It is " + weather}]
      def handle(event, payload):
          return modify({"messages": example("Rome", "sunny") + example("Lima", "foggy") + payload["messages"]})
`)))
	weather := harness.Tool{Name: "weather", Handler: func(context.Context, json.RawMessage) (string, error) { return "snowing", nil }}
	for _, stream := range []bool{false, true} {
		h := sure(harness.New(t.Context(), config, harness.Options{Stream: stream, Tools: []harness.Tool{weather}}))
		result, err := h.Run(t.Context(), "What is the weather in Oslo?")
		if err != nil || len(result.ToolCalls) == 0 || result.ToolCalls[0].Arguments["city"] != "Oslo" || !strings.Contains(result.Response, "snowing") || result.Usage.TotalTokens == 0 {
			t.Errorf("stream %v: %+v, %v", stream, result, err)
		}
		h.Close()
	}
}
