package mcp

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func (s *server) addTools(m *mcp.Server) error {
	question, err := jsonschema.For[researchInput](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[protocol.Shape](): oneOf(protocol.Shapes),
		reflect.TypeFor[protocol.Depth](): oneOf(protocol.Depths),
	}})
	if err != nil {
		return err
	}
	local := &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	mcp.AddTool(m, &mcp.Tool{
		Name: "research", InputSchema: question, Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false)},
		Description: "Research a question in the user's sources. Returns a brief whose sentences cite verbatim passages, and keeps it in the library.",
	}, s.research)
	mcp.AddTool(m, &mcp.Tool{
		Name: "search_evidence", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
		Description: "Find the verbatim passages in the user's sources that best answer a query, without writing a brief.",
	}, s.searchEvidence)
	mcp.AddTool(m, &mcp.Tool{Name: "library_search", Annotations: local, Description: "Find past briefs on a subject, best first."}, s.searchLibrary)
	mcp.AddTool(m, &mcp.Tool{Name: "library_list", Annotations: local, Description: "List past briefs, latest first."}, s.listLibrary)
	mcp.AddTool(m, &mcp.Tool{Name: "library_show", Annotations: local, Description: "Read a past brief with its follow-ups and sources."}, s.show)
	return nil
}

type researchInput struct {
	Question string         `json:"question"`
	Shape    protocol.Shape `json:"shape,omitempty" jsonschema:"ask (the default) is one inquiry; survey is several side by side; investigate is several in turn"`
	Depth    protocol.Depth `json:"depth,omitempty" jsonschema:"how much work it may take"`
	Follow   string         `json:"follow,omitempty" jsonschema:"the id of a brief that this question continues"`
	Seconds  float64        `json:"seconds,omitempty" jsonschema:"close the brief with what it has after this long"`
}

// researchOutput is the part of a record that an agent has use for. The rest is in the resource.
type researchOutput struct {
	ID       string              `json:"id,omitempty" jsonschema:"absent when nothing was found, as nothing is then kept"`
	Status   protocol.Status     `json:"status"`
	Answer   string              `json:"answer" jsonschema:"Markdown in which [n] cites the evidence numbered n"`
	Evidence []protocol.Evidence `json:"evidence"`
	Notes    []string            `json:"notes,omitempty" jsonschema:"how far to trust it"`
}

func (s *server) research(ctx context.Context, req *mcp.CallToolRequest, in researchInput) (_ *mcp.CallToolResult, out researchOutput, _ error) {
	defer s.reportProgress(ctx, req)()
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return nil, out, err
	}
	defer s.turn.Release(1)
	r, err := s.host.Ask(ctx, protocol.Ask{Question: in.Question, Shape: in.Shape, Depth: in.Depth, Follow: in.Follow, Seconds: in.Seconds, Sources: s.Sources})
	if err != nil {
		return nil, out, err
	}
	out = researchOutput{Status: r.Status, Answer: r.Answer, Evidence: r.WithLists().Evidence, Notes: library.Notes(r)}
	markdown := library.Markdown(r)
	if r.Status != protocol.NothingFound {
		out.ID, markdown = r.ID, fmt.Sprintf("%s\nKept as brief %s (%s).\n", markdown, r.ID, briefURI+r.ID)
	}
	return textResult(markdown), out, nil
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

type searchInput struct {
	Query string `json:"query"`
	Top   int    `json:"top,omitempty" jsonschema:"how many results: 5 by default, 100 at most"`
}

func bounded(n, usual int) int { return min(cmp.Or(max(n, 0), usual), 100) }

type evidenceOutput struct {
	Evidence []protocol.Evidence `json:"evidence"`
	Notes    []string            `json:"notes,omitempty" jsonschema:"sources that failed"`
}

func (s *server) searchEvidence(ctx context.Context, req *mcp.CallToolRequest, in searchInput) (*mcp.CallToolResult, evidenceOutput, error) {
	defer s.reportProgress(ctx, req)()
	found, marks, err := s.host.Search(ctx, protocol.Ask{Question: in.Query, Sources: s.Sources}, bounded(in.Top, 5))
	return nil, evidenceOutput{append([]protocol.Evidence{}, found...), library.Notes(protocol.Record{Marks: marks})}, err
}

type hitsOutput struct {
	Briefs []library.Hit `json:"briefs"`
}

func (s *server) searchLibrary(ctx context.Context, req *mcp.CallToolRequest, in searchInput) (*mcp.CallToolResult, hitsOutput, error) {
	defer s.reportProgress(ctx, req)()
	hits, err := s.host.SearchLibrary(ctx, in.Query, bounded(in.Top, 5))
	return nil, hitsOutput{hits}, err
}

type listInput struct {
	Skip  int `json:"skip,omitempty" jsonschema:"how many of the latest to pass over"`
	Limit int `json:"limit,omitempty" jsonschema:"how many briefs: 20 by default, 100 at most"`
}

type listOutput struct {
	library.Listing
	Total int `json:"total"`
}

func (s *server) listLibrary(_ context.Context, _ *mcp.CallToolRequest, in listInput) (*mcp.CallToolResult, listOutput, error) {
	listing, err := s.host.Library().List()
	total := len(listing.Briefs)
	listing.Briefs = page(listing.Briefs, in.Skip, bounded(in.Limit, 20))
	return nil, listOutput{listing, total}, err
}

func page(briefs []library.Summary, skip, limit int) []library.Summary {
	briefs = briefs[min(max(skip, 0), len(briefs)):]
	return briefs[:min(limit, len(briefs))]
}

type showInput struct {
	ID string `json:"id"`
}

func (s *server) show(_ context.Context, _ *mcp.CallToolRequest, in showInput) (*mcp.CallToolResult, any, error) {
	b, err := s.host.Library().Find(in.ID)
	if err != nil {
		return nil, nil, err
	}
	return textResult(b.Markdown()), nil, nil
}

func oneOf[T ~string](choices []T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, string(choice))
	}
	return schema
}
