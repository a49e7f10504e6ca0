package sdk_test

import (
	"context"
	"testing"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// A tool never sees what its schema forbids, although the validator and the decoder each read the JSON for themselves.
func FuzzArguments(f *testing.F) {
	type step struct {
		Way string `json:"way" enum:"up,down"`
	}
	type route struct {
		First step   `json:"first"`
		Then  []step `json:"then,omitempty"`
	}
	f.Add(`{"first":{"way":"up"},"then":[{"way":"down"}]}`)
	f.Add(`{"first":{"way":"up","WAY":"out"}}`)
	f.Add(`{"first":{"way":"out"},"first":{"way":"up"},"then":[{"way":"out"}],"then":[]}`)
	var seen []step
	a := sdk.Ability{Tools: []sdk.Tool{sdk.NewTool("walk", "", func(_ context.Context, r route) (string, error) {
		seen = append(r.Then, r.First)
		return "", nil
	})}}
	f.Fuzz(func(t *testing.T, arguments string) {
		seen = nil
		if _, err := a.Call(t.Context(), "walk", []byte(arguments)); (err == nil) != (seen != nil) {
			t.Errorf("%s gave %v, and the tool saw %q", arguments, err, seen)
		}
		for _, s := range seen {
			if s.Way != "up" && s.Way != "down" {
				t.Errorf("%s let %q through", arguments, s.Way)
			}
		}
	})
}
