package fieldnote

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/fieldnote-go/fieldnote/"

// layers lists the folders from the bottom up. A package imports only from its own folder and from those before it.
var layers = []string{
	"internal", "proto", "sdk", "plugins", "trust",
	"host/preflight", "host/protocol", "host/approval", "host/config", "host/rerank", "host/model", "host/agent", "host/model/openai", "host/provision",
	"host/ability", "host/fetch", "host/media", "host/ocr", "host/evidence", "host/view", "host/library", "host/research", "host/brief", "host/harness",
	"host", "host/view/pages", "host/view/web", "host/view/terminal", "host/view/desktop", "host/view/viewtest", "host/mcp", "host/cli", "cmd", "bench",
}

func layerOf(pkg string) int {
	for dir := pkg; ; dir = dir[:max(0, strings.LastIndex(dir, "/"))] {
		if i := slices.Index(layers, dir); i >= 0 || dir == "" {
			return i
		}
	}
}

func TestImportsPointOneWay(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "./")) {
		fields := strings.Fields(line)
		pkg := strings.TrimPrefix(fields[0], "./")
		for _, imported := range fields[1:] {
			if own, ok := strings.CutPrefix(imported, "./"); ok && layerOf(own) > layerOf(pkg) {
				t.Errorf("%s imports %s, which stands above it", pkg, own)
			}
			for library, owner := range map[string]string{"hybridgroup/yzma": "host/model/llama", "gen2brain/go-fitz": "plugins/documents"} {
				if strings.Contains(imported, library) && !strings.HasPrefix(pkg, owner) {
					t.Errorf("%s imports %s, which belongs to %s", pkg, library, owner)
				}
			}
		}
	}
}
