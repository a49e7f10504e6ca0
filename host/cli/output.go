package cli

import (
	"encoding/json"
	"fmt"
	"text/tabwriter"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// longestHeading bounds a question that is printed above its answer, in bytes.
const longestHeading = 2000

// report prints v as JSON, or else a line for people.
func (a *app) report(v any, format string, args ...any) error {
	if a.json {
		return a.printJSON(v)
	}
	_, err := fmt.Fprintf(a.stdout, format+"\n", args...)
	return err
}

// printJSON prints v on one line.
func (a *app) printJSON(v any) error {
	out := json.NewEncoder(a.stdout)
	out.SetEscapeHTML(false)
	return out.Encode(v)
}

func printJSONLines[T any](a *app, items []T) error {
	for _, item := range items {
		if err := a.printJSON(item); err != nil {
			return err
		}
	}
	return nil
}

// table lines up the tab-separated cells that are written to it, once it is flushed.
func (a *app) table() *tabwriter.Writer { return tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0) }

// note prints a line on stderr that may hold a source's or an ability's words.
func (a *app) note(line string) { fmt.Fprintln(a.stderr, protocol.OneLine(line)) }

func (a *app) notice(n agent.Notice) { a.note(n.Text) }

// showProgress prints what the host is doing, until its result is called.
func (a *app) showProgress(hub *view.Hub) (stop func()) {
	return hub.Progress(func(line string) { fmt.Fprintln(a.stderr, line) })
}

// suggest writes a command for the user to run next, on the same project.
func (a *app) suggest(command string) string {
	if a.project == "" {
		return "fieldnote " + command
	}
	return `fieldnote ` + command + ` --project "` + protocol.OneLine(a.project) + `"`
}

// shorten makes text safe and short enough for a row of a table.
func shorten(full string, size int) string {
	line := protocol.OneLine(full)
	if len(line) <= size {
		return line
	}
	return text.Clip(line, size) + "…"
}
