package hooks_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/harness/hooks"
)

// The events and their payloads are tested through a running harness, in its own package.
func TestASystemWorksAlone(t *testing.T) {
	var s hooks.System
	register := func(name string, result hooks.Result, failure error) {
		handler := func(context.Context, string, any) (hooks.Result, error) { return result, failure }
		if err := s.Register(hooks.Hook{Name: name, Event: "onPreToolUse", Handler: handler}); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(want string) {
		t.Helper()
		if got := fmt.Sprint(s.Dispatch(t.Context(), hooks.ToolPre, map[string]any{"id": "1", "arguments": map[string]any{}})); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	register("edit", hooks.Result{Action: hooks.Modify, Payload: map[string]any{"id": "2", "args": map[string]int{"n": 5}}}, nil)
	register("guard", hooks.Result{}, errors.New("broken"))
	expect(`<nil> blocked by hook "guard": broken`)
	register("guard", hooks.Result{}, nil)
	expect("map[args:map[n:5] arguments:map[n:5] id:1] <nil>")
}
