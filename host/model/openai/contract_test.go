package openai_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/modeltest"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
	"github.com/fieldnote-go/fieldnote/host/model/openai/openaitest"
)

func TestTheContractOfAModel(t *testing.T) {
	server := openaitest.New(func(req openaitest.Request) openai.Message {
		var asked model.Request
		format, _ := json.Marshal(req.Fields["response_format"])
		switch {
		case strings.Contains(string(format), `"choice"`):
			return openai.Message{Content: `{"choice":"south"}`}
		case req.Fields["response_format"] != nil:
			asked.Schema = format
		case req.Fields["tool_choice"] == "required":
			asked.Calling = model.MustCall
		}
		reply := modeltest.Reply(asked)
		return openai.Message{Content: reply.Text, ToolCalls: openai.ToolCalls(reply.Calls)}
	})
	defer server.Close()
	m, err := openai.Open(t.Context(), openai.Options{BaseURL: server.URL, Name: "m"})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	modeltest.Run(t, m)
}
