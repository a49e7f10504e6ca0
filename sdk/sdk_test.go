package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fieldnote-go/fieldnote/sdk"
	"github.com/fieldnote-go/fieldnote/sdk/sdktest"
)

type settings struct {
	Folder string   `json:"folder" describe:"the notes" sdk:"folder,required"`
	Key    string   `json:"key" sdk:"secret" env:"ACME_KEY"`
	Kinds  []string `json:"kinds" enum:"a,b"`
	Limit  int      `json:"limit"`
}

type query struct {
	Text  string   `json:"text" describe:"what to find"`
	Order string   `json:"order,omitempty" enum:"new,old"`
	Tags  []string `json:"tags,omitempty"`
}

func acme(tools ...sdk.Tool) *sdk.Ability {
	return &sdk.Ability{Name: "acme/notes", Version: "0.1.0", Config: settings{Kinds: []string{"a"}, Limit: 5}, Tools: tools}
}

func returning[Out any](out Out) sdk.Tool {
	return sdk.NewTool("tool", "", func(context.Context, query) (Out, error) { return out, nil })
}

func TestInputIsValidatedBeforeTheToolRuns(t *testing.T) {
	host := sdktest.New(t, acme(sdk.Guarded(returning("ran"), "polite", func(_ context.Context, q query) error {
		if q.Text == "rude" {
			return errors.New("ask nicely")
		}
		return nil
	})))
	for arguments, want := range map[string]string{
		`{"text":"x","order":"new","tags":["t"]}`: "ran",
		``:                             `missing properties: ["text"]`,
		`{"text":1}`:                   `want "string"`,
		`{"text":"x","order":"sides"}`: "[new old]",
		`{"text":"x","txet":"y"}`:      "txet",
		`{"text":`:                     "not JSON",
		`null`:                         `want "object"`,
		`{"text":"rude"}`:              "ask nicely",
	} {
		result, err := host.Call("tool", arguments)
		if got := fmt.Sprint(result.Text, err); !strings.Contains(got, want) || (err == nil) != (want == "ran") {
			t.Errorf("%s gave %s, want %s", arguments, got, want)
		}
	}
}

func TestOutputsBecomeResults(t *testing.T) {
	passage := sdk.Passage{Text: "words"}
	for _, c := range []struct {
		tool sdk.Tool
		want sdk.Result
	}{
		{returning(passage), sdk.Result{Passages: []sdk.Passage{passage}}},
		{returning([]sdk.Passage{passage}), sdk.Result{Passages: []sdk.Passage{passage}}},
		{returning(sdk.Result{Notes: []string{"n"}}), sdk.Result{Notes: []string{"n"}}},
		{returning(&sdk.Result{Text: "t"}), sdk.Result{Text: "t"}},
		{returning((*sdk.Passage)(nil)), sdk.Result{}},
		{returning([]sdk.Picture{{Digest: "d"}}), sdk.Result{Pictures: []sdk.Picture{{Digest: "d"}}}},
		{returning(map[string]string{"a": "<b>"}), sdk.Result{Text: `{"a":"<b>"}`}},
	} {
		if got := sdktest.New(t, acme(c.tool)).MustCall("tool", query{}); !reflect.DeepEqual(got, c.want) {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
}

func TestSettings(t *testing.T) {
	a := acme(sdk.NewTool("show", "", func(ctx context.Context, _ struct{}) (string, error) {
		return fmt.Sprint(sdk.Config[settings](ctx)), nil
	}))
	manifest, err := a.Manifest()
	want := []sdk.Setting{
		{Key: "folder", Type: "string", Description: "the notes", Folder: true, Required: true},
		{Key: "key", Type: "string", Secret: true, Env: "ACME_KEY"},
		{Key: "kinds", Type: "array", Enum: []string{"a", "b"}, Default: []any{"a"}},
		{Key: "limit", Type: "integer", Default: 5.0},
	}
	if err != nil || !reflect.DeepEqual(manifest.Settings, want) {
		t.Errorf("got %+v, %v", manifest.Settings, err)
	}
	host := sdktest.New(t, a)
	host.Config["kinds"] = []string{"b"}
	set := host.MustCall("show", "").Text
	clear(host.Config)
	if unset := host.MustCall("show", "").Text; set != "{  [b] 5}" || unset != "{  [a] 5}" {
		t.Errorf("got %s, then %s", set, unset)
	}
	host.Config["limit"] = "many"
	if _, err := host.Call("show", ""); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a wrong type gave %v", err)
	}
}

func TestMistakesInADeclarationAreNamed(t *testing.T) {
	type pair struct{ A, B string }
	type flagged struct {
		A string `sdk:"secrt"`
	}
	for want, spoil := range map[string]func(*sdk.Ability){
		"not a valid name":   func(a *sdk.Ability) { a.Name = "Acme/Notes" },
		"like 0.1.0":         func(a *sdk.Ability) { a.Version = "v1" },
		"unknown permission": func(a *sdk.Ability) { a.Permissions = []sdk.Permission{"root"} },
		"control character":  func(a *sdk.Ability) { a.Description = "\x1b[2J" },
		"only the user may":  func(a *sdk.Ability) { a.Config = settings{Folder: "/home"} },
		"would be published": func(a *sdk.Ability) { a.Config = settings{Key: "hunter2"} },
		"unknown flag":       func(a *sdk.Ability) { a.Config = flagged{} },
		"is not a struct":    func(a *sdk.Ability) { a.Config = &settings{} },
		"two tools":          func(a *sdk.Ability) { a.Tools = []sdk.Tool{returning(1), returning(2)} },
		"with NewTool":       func(a *sdk.Ability) { a.Tools = []sdk.Tool{{Name: "bare"}} },
		"one required field": func(a *sdk.Ability) {
			a.Tools = []sdk.Tool{sdk.NewTool("t", "", func(context.Context, pair) (int, error) { return 0, nil }).As(sdk.Search)}
		},
	} {
		a := acme()
		spoil(a)
		if err := a.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestServicesNeedPermissionInTestsToo(t *testing.T) {
	a := acme(sdk.NewTool("count", "", func(ctx context.Context, q query) (int, error) { return sdk.CountTokens(ctx, q.Text) }))
	host := sdktest.New(t, a)
	if _, err := host.Call("count", query{Text: "a b"}); !errors.Is(err, sdk.ErrDenied) {
		t.Errorf("got %v", err)
	}
	a.Permissions = []sdk.Permission{sdk.MayCountTokens}
	if got := host.MustCall("count", query{Text: "a b"}).Text; got != "2" {
		t.Errorf("got %s", got)
	}
}

func TestWaitIsSeenAndEndsOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		until := time.Now().Add(time.Hour)
		host := sdktest.New(t, acme(sdk.NewTool("wait", "", func(ctx context.Context, _ struct{}) (string, error) { return "", sdk.Wait(ctx, "limit", until) })))
		if host.MustCall("wait", ""); !time.Now().Equal(until) || host.Notices()[0] != (sdk.Notice{Text: "limit", Until: until}) {
			t.Errorf("at %s, notices: %v", time.Now(), host.Notices())
		}
	})
}

func TestAbilitiesNeverImportTheHost(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "./...", "../proto/...", "../plugins/...").Output()
	if err != nil || !strings.Contains(string(out), "fieldnote/plugins/corpus") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for path := range strings.Lines(string(out)) {
		if strings.Contains(path, "fieldnote/host") {
			t.Errorf("sdk, proto or plugins import %s", path)
		}
	}
}
