package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

const (
	briefURI     = "fieldnote://brief/"
	markdownType = "text/markdown"
	jsonType     = "application/json"
)

func (s *server) addResources(m *mcp.Server) {
	m.AddResourceTemplate(&mcp.ResourceTemplate{
		Name: "brief", URITemplate: briefURI + "{id}", MIMEType: markdownType, Description: "A brief with its follow-ups and sources.",
	}, s.readResource)
	m.AddResourceTemplate(&mcp.ResourceTemplate{
		Name: "record", URITemplate: briefURI + "{id}/record", MIMEType: jsonType, Description: "A brief's whole record: sentences, evidence and steps.",
	}, s.readResource)
	// The library changes under other hosts too, so it is listed when asked for and not registered brief by brief.
	m.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			list, ok := req.(*mcp.ListResourcesRequest)
			if !ok {
				return next(ctx, method, req)
			}
			return s.listResources(list.Params)
		}
	})
}

func (s *server) listResources(params *mcp.ListResourcesParams) (*mcp.ListResourcesResult, error) {
	const pageSize = 100
	skip := 0
	if params != nil && params.Cursor != "" {
		var err error
		if skip, err = strconv.Atoi(params.Cursor); err != nil || skip < 0 {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "that cursor did not come from this server"}
		}
	}
	listing, err := s.host.Library().List()
	result := &mcp.ListResourcesResult{Cacheable: private, Resources: []*mcp.Resource{}}
	for _, b := range page(listing.Briefs, skip, pageSize) {
		result.Resources = append(result.Resources, &mcp.Resource{
			URI: briefURI + b.ID, Name: b.ID, Title: text.Clip(protocol.OneLine(b.Question), 200), MIMEType: markdownType,
		})
	}
	if len(listing.Briefs)-skip > pageSize {
		result.NextCursor = strconv.Itoa(skip + pageSize)
	}
	return result, err
}

func (s *server) readResource(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := req.Params.URI
	id, asRecord := strings.CutSuffix(strings.TrimPrefix(uri, briefURI), "/record")
	b, err := s.host.Library().Load(id)
	if errors.Is(err, library.ErrNotFound) {
		return nil, mcp.ResourceNotFoundError(uri)
	} else if err != nil {
		return nil, err
	}
	contents := &mcp.ResourceContents{URI: uri, MIMEType: markdownType, Text: b.Markdown()}
	if asRecord {
		var data []byte
		data, err = json.Marshal(b)
		contents.MIMEType, contents.Text = jsonType, string(data)
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, err
}
