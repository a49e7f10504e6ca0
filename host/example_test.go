package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/research"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// openExample opens a host over the sample notes. It uses scripted models, so that the
// examples need no weights: leave Model and Reranker out to get the real ones.
func openExample(recipe research.Recipe, script scripted.Script) (h *host.Host, done func()) {
	project, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	h, err = host.Open(context.Background(), host.Options{
		Project: project, Corpus: "testdata/notes", Recipe: recipe,
		Model: scripted.New(model.Info{}, script), Reranker: scripted.Reranker{},
	})
	if err != nil {
		log.Fatal(err)
	}
	return h, func() { _ = errors.Join(h.Close(context.Background()), os.RemoveAll(project)) }
}

func askExample(recipe research.Recipe, ask protocol.Ask) protocol.Record {
	h, done := openExample(recipe, scripted.Say("In 1932 the Harbour Bridge opened to traffic [E1]."))
	defer done()
	record, err := h.Ask(context.Background(), ask)
	if err != nil {
		log.Print(err)
	}
	return record
}

func Example() {
	h, done := openExample(research.Recipe{}, scripted.Say("In 1932 the Harbour Bridge opened to traffic [E1]."))
	defer done()
	record, err := h.Ask(context.Background(), protocol.Ask{Question: "When did the Harbour Bridge open?"})
	fmt.Println(record.Answer, record.Sentences[0].Check, record.Evidence[0].Title, err)
	// Output: In 1932 the Harbour Bridge opened to traffic. [1] checked Harbour Bridge <nil>
}

// A tool with the search role is called by the host itself, so it works with any model.
func Example_toolWithGuard() {
	timetable := agent.Tool{
		Name: "timetable", Description: "Search the ferry timetable", Role: agent.Search, Argument: "query",
		Schema: json.RawMessage(`{"type":"object","required":["query"],"properties":{"query":{"type":"string"}}}`),
		Guards: []agent.Hook{{Name: "ferries_only", BeforeCall: func(_ context.Context, s *agent.Step) error {
			if !strings.Contains(string(s.Call.Arguments), "ferry") {
				return errors.New("the timetable has only ferries")
			}
			return nil
		}}},
		Run: func(context.Context, json.RawMessage) (agent.Result, error) {
			return agent.Result{Passages: []sdk.Passage{{Title: "Timetable", URI: "timetable:ferry", Text: "The last ferry leaves at 23:40."}}}, nil
		},
	}
	record := askExample(research.Recipe{Tools: []agent.Tool{timetable}}, protocol.Ask{Question: "When does the last ferry leave?"})
	fmt.Println(record.Answer, record.Evidence[0].URI)
	// Output: The last ferry leaves at 23:40. [1] timetable:ferry
}

// A hook sees every call, and can change or block it or its result.
func Example_hook() {
	redact := agent.Hook{Name: "redact", BeforeAdmit: func(_ context.Context, s *agent.Step) error {
		if strings.Contains(fmt.Sprint(s.Result.Passages), "Leith") {
			return errors.New("birthplaces are confidential")
		}
		return nil
	}}
	record := askExample(research.Recipe{Hooks: []agent.Hook{redact}}, protocol.Ask{Question: "Where was Edith Marlow born?"})
	fmt.Println(record.Status, "-", record.Inquiries[0].Steps[0].Blocked)
	// Output: nothing_found - birthplaces are confidential
}

type oneMove struct{ research.DefaultPolicy }

func (oneMove) Stop(research.Standing) bool { return true }

func Example_policy() {
	record := askExample(research.Recipe{Policy: oneMove{}}, protocol.Ask{Question: "When did the Harbour Bridge open?"})
	fmt.Println(len(record.Inquiries[0].Steps), "search")
	// Output: 1 search
}

func Example_planner() {
	planner := func(context.Context, string, []evidence.Hit) ([]protocol.Line, error) {
		return []protocol.Line{{Text: "Tram tracks"}, {Text: "Storm damage"}}, nil
	}
	record := askExample(research.Recipe{Planner: planner}, protocol.Ask{Question: "Tell me about the Harbour Bridge", Shape: protocol.ShapeSurvey})
	for _, inquiry := range record.Inquiries {
		fmt.Println(inquiry.Line, inquiry.Status)
	}
	// Output:
	// Tram tracks settled
	// Storm damage settled
}

// Whatever a writer drafts goes through the citation check.
func Example_writer() {
	writer := func(context.Context, model.Branch, string, []evidence.Item) (string, error) {
		return "The Harbour Bridge opened in 1932. It has nine dragons.", nil
	}
	fmt.Println(askExample(research.Recipe{Writer: writer}, protocol.Ask{Question: "When did the Harbour Bridge open?"}).Answer)
	// Output: The Harbour Bridge opened in 1932. [1]
}

func Example_settler() {
	lastFirst := func(_ context.Context, _ string, sections []research.Section) (whole evidence.Text, err error) {
		for i := len(sections) - 1; i >= 0; i-- {
			whole.Append(sections[i].Line.Text, sections[i].Text)
		}
		return whole, nil
	}
	record := askExample(research.Recipe{Settler: lastFirst}, protocol.Ask{Question: "Tell me about the Harbour Bridge", Shape: protocol.ShapeSurvey})
	fmt.Println(record.Sentences[0].Heading == record.Inquiries[len(record.Inquiries)-1].Line)
	// Output: true
}

func Example_stage() {
	stamp := func(_ context.Context, record *protocol.Record) error {
		record.Marks = append(record.Marks, protocol.Mark{Kind: "review", Text: "Not yet reviewed."})
		return nil
	}
	record := askExample(research.Recipe{Stages: []func(context.Context, *protocol.Record) error{stamp}}, protocol.Ask{Question: "When did the Harbour Bridge open?"})
	fmt.Println(record.Marks[len(record.Marks)-1].Text)
	// Output: Not yet reviewed.
}

func ExampleHost_Classify() {
	h, done := openExample(research.Recipe{}, func(_ context.Context, turn scripted.Turn) (model.Reply, error) {
		return model.Reply{Text: fmt.Sprintf(`{"urgent":%v}`, strings.Contains(turn.Last(), "now"))}, nil
	})
	defer done()
	schema := json.RawMessage(`{"type":"object","required":["urgent"],"properties":{"urgent":{"type":"boolean"}}}`)
	answers, err := h.Classify(context.Background(), "Is this report urgent?", schema, []string{"The deck is flooding now.", "The paint is fading."})
	fmt.Printf("%s %v\n", answers, err)
	// Output: [{"urgent":true} {"urgent":false}] <nil>
}

func ExampleHost_Reranker() {
	h, done := openExample(research.Recipe{}, nil)
	defer done()
	reranker, err := h.Reranker(context.Background())
	if err != nil {
		log.Print(err)
		return
	}
	scores, err := reranker.Score(context.Background(), "Why does bread rise?", []string{"Yeast makes bread rise.", "The bridge is grey."})
	fmt.Println(scores[0] > scores[1], err)
	// Output: true <nil>
}
