package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/harness/files"
	"github.com/fieldnote-go/fieldnote/host/harness/script"
)

var reachesOut = regexp.MustCompile(`\b(http|exec|emit)\b`)

// serve makes a tool that checks its arguments before run sees them.
func serve(def files.Tool, run script.Tool) agent.Tool {
	return agent.Tool{
		Name: def.Name, Description: cmp.Or(def.Description, def.Name), Schema: def.Parameters.Schema(),
		Outbound: reachesOut.MatchString(def.Script.Source),
		Run: func(ctx context.Context, raw json.RawMessage) (agent.Result, error) {
			arguments, err := parseArguments(raw)
			if err != nil {
				return agent.Result{}, err
			}
			for _, p := range def.Parameters {
				if p.Required && arguments[p.Name] == nil {
					return agent.Result{}, fmt.Errorf("missing required argument %q", p.Name)
				}
			}
			if run == nil {
				return agent.Result{}, def.At.Errorf("the tool %q has no script and no handler", def.Name)
			}
			if task, ok := ctx.Value(taskKey{}).(string); ok && len(def.Parameters) == 0 {
				arguments["_task"] = task
			}
			text, err := run(ctx, arguments)
			return agent.Result{Text: text}, err
		},
	}
}

// parseArguments gives an empty map along with any error.
func parseArguments(raw json.RawMessage) (map[string]any, error) {
	var arguments map[string]any
	if text := strings.TrimSpace(string(raw)); text != "" {
		if err := script.Decode(text, &arguments); err != nil {
			return map[string]any{}, fmt.Errorf("the arguments are not a valid JSON object: %w", err)
		}
	}
	if arguments == nil {
		arguments = map[string]any{}
	}
	return arguments, nil
}
