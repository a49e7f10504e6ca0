package endtoend_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/library/export"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// testdata/format-1 is a project as the first release wrote it, with the starter models. Never change it: users have
// projects like it. A new format gets a folder of its own.
func TestAStoredProjectStillOpens(t *testing.T) {
	w := newWorld(t)
	must(t, os.CopyFS(w.project, os.DirFS(filepath.Join("testdata", "format-1"))))
	w.with(host.Options{}, func(h *host.Host) {
		listing, err := h.Library().List()
		must(t, err)
		if len(listing.Briefs) != 1 || len(listing.Damaged) > 0 || h.Config().String("defaults.depth") != "quick" {
			t.Fatalf("the library is %+v, and the saved depth %s", listing, h.Config().String("defaults.depth"))
		}
		id := listing.Briefs[0].ID
		if v := w.verify(h, id, library.Unchanged); !v.Sound() {
			t.Errorf("verify found %+v", v)
		}
		followUp := w.ask(h, protocol.Ask{Follow: id, Question: "Until when did keepers live at the Quillon lighthouse?"})
		if followUp.Exchange != 2 || !strings.Contains(followUp.Answer, "1961") {
			t.Errorf("a follow-up lacks the brief's attachment: %+v", followUp)
		}
		b, err := h.Library().Load(id)
		must(t, err)
		for _, format := range export.Formats {
			if data, err := format.Render(b, export.Options{Settings: h.Config(), Media: h.Media()}); err != nil || len(data) == 0 {
				t.Errorf("%s: %d bytes, %v", format.Name, len(data), err)
			}
		}
		records, _ := filepath.Glob(filepath.Join(w.reports(), id, "*.json"))
		fitTheSchema(t, records, 3)

		must(t, h.Delete(t.Context(), id))
	})
	if left := w.holding("granite"); len(left) > 0 {
		t.Errorf("once deleted, it is still in %v", left)
	}
}

func fitTheSchema(t *testing.T, records []string, count int) {
	read := func(path string, into any) {
		data, err := os.ReadFile(path)
		must(t, err, json.Unmarshal(data, into))
	}
	var schema jsonschema.Schema
	read(filepath.Join("..", "..", "..", "docs", "record.schema.json"), &schema)
	resolved, err := schema.Resolve(nil)
	must(t, err)
	for _, path := range records {
		var record map[string]any
		read(path, &record)
		must(t, resolved.Validate(record))
		if record["evidence"] = nil; resolved.Validate(record) == nil {
			t.Error("the schema allows a list to be null")
		}
	}
	if len(records) != count {
		t.Errorf("the records are %v", records)
	}
}
