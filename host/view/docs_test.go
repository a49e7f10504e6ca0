package view

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func wantRow(t *testing.T, page, row string) {
	t.Helper()
	if text, _ := os.ReadFile("../../docs/" + page); !strings.Contains(string(text), row) {
		t.Errorf("docs/%s lacks the row %s", page, row)
	}
}

func TestTheDocsListEveryKeyCommandAndEvent(t *testing.T) {
	for _, key := range Keys {
		wantRow(t, "surfaces.md", fmt.Sprintf("| `%s` | %s |", key.Key, key.Does))
	}
	row := func(name string, value any) string {
		var fields []string
		for field := range reflect.TypeOf(value).Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			fields = append(fields, " `"+name+"`")
		}
		return fmt.Sprintf("| `%s` |%s |", name, strings.Join(fields, ","))
	}
	for _, command := range protocol.Commands {
		wantRow(t, "api.md", row(command.CommandName(), command))
	}
	for _, event := range protocol.Events {
		wantRow(t, "api.md", row(event.EventName(), event))
	}
}
