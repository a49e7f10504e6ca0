package artifact_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/harness/artifact"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
)

func made(name, kind string, tools ...string) files.Artifact {
	a := files.Artifact{Name: name, Type: kind, Version: "1.0", Description: "d", Body: name, Tags: []string{kind + "-tag"}, Hooks: []files.Hook{{Handler: "same"}}}
	for _, tool := range tools {
		a.Tools = append(a.Tools, files.Tool{Name: tool, Description: name})
	}
	return a
}

func summary(c artifact.Composition) string {
	text := strings.ReplaceAll(c.Prompt(), "\n\n", " ") + ";"
	for _, t := range c.Tools {
		text += " " + t.Name + "=" + t.Description
	}
	return fmt.Sprintf("%s; %d hooks", text, len(c.Hooks))
}

func TestComposition(t *testing.T) {
	var r artifact.Registry
	late := made("late", files.Plugin, "y")
	late.Priority, late.Condition.Source, late.DependsOn = 90, "x", []string{"over"}
	if err := r.Register(late, made("over", files.Override, "x"), made("pb", files.Plugin, "y"), made("pa", files.Plugin, "x", "z"), made("me", files.Harness)); err != nil {
		t.Fatal(err)
	}
	root := &files.Config{Context: files.Context{SystemPrompt: "root"}, Tools: []files.Tool{{Name: "x", Description: "root"}, {Name: "z", Description: "root"}}}
	answer := func(active bool, err error) artifact.Evaluator {
		return func(files.Artifact) (bool, error) { return active, err }
	}
	expect := func(options artifact.Options, want string) {
		t.Helper()
		if got := summary(r.Compose(options)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	expect(artifact.Options{Root: root, Evaluator: answer(false, nil)}, "root me pa pb over; x=over z=root y=pb; 4 hooks")
	expect(artifact.Options{Root: root}, "root me pa pb late over; x=over z=root y=late; 5 hooks")

	r.Evaluate(answer(false, nil))
	if warnings := r.Evaluate(answer(true, errors.New("broken"))); len(warnings) != 1 {
		t.Error(warnings)
	}
	expect(artifact.Options{Types: []string{files.Plugin}}, "pa pb; x=pa z=pa y=pb; 2 hooks")
	expect(artifact.Options{IncludeInactive: true, Tags: []string{"none", "plugin-tag"}}, "pa pb late; x=pa z=pa y=late; 3 hooks")
}

func TestRegisteringIsAllOrNothing(t *testing.T) {
	needy := made("needy", files.Plugin)
	needy.DependsOn = []string{"gone"}
	for want, second := range map[string]files.Artifact{
		"defined already": made("me", files.Plugin), "one harness artifact": made("two", files.Harness), `depends on "gone"`: needy, "needs a type": made("odd", "odd"),
	} {
		var r artifact.Registry
		if err := r.Register(made("me", files.Harness), second); !strings.Contains(fmt.Sprint(err), want) || len(r.List()) > 0 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
