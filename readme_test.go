//go:build real

package fieldnote

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func ask(t *testing.T, project string, args ...string) (record protocol.Record) {
	t.Helper()
	cmd := exec.Command("go", append([]string{"run", "./cmd/fieldnote", "ask", "--json", "--models", "starter", "--project", project, "--corpus", "docs"}, args...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil || json.Unmarshal(out, &record) != nil || record.Status != protocol.Settled {
		t.Fatalf("%v: %s", err, out)
	}
	return record
}

func TestTheREADMEsQuestionOnRealWeights(t *testing.T) {
	project := t.TempDir()
	record := ask(t, project, "How does fieldnote check a citation?")
	if lead := record.Sentences[0]; !strings.Contains(lead.Text, "passage") || !strings.HasSuffix(record.Evidence[0].URI, "citations.md") || record.Stats.GeneratedTokens == 0 {
		t.Errorf("%s\n%+v", record.Answer, record.Evidence)
	}
	if next := ask(t, project, "--follow", record.ID, "What happens to a sentence that fails the check?"); !strings.Contains(next.Answer, "quotation") {
		t.Error(next.Answer)
	}
}

func TestAThoroughSurveySettlesInASmallRoomOnRealWeights(t *testing.T) {
	t.Setenv("FIELDNOTE_MODEL_LLM_CONTEXT", "4096")
	record := ask(t, t.TempDir(), "--shape", "survey", "--depth", "thorough", "Give me an overview of abilities")
	if len(record.Inquiries) < 3 || strings.Count(record.Answer, "\n## ") < 3 {
		t.Error(record.Answer)
	}
	for _, inquiry := range record.Inquiries {
		if inquiry.Reason != "" {
			t.Errorf("%s: %s", inquiry.Line, inquiry.Reason)
		}
	}
}
