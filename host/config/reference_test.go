package config_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/config"
	"github.com/fieldnote-go/fieldnote/plugins/corpus"
	"github.com/fieldnote-go/fieldnote/plugins/documents"
	"github.com/fieldnote-go/fieldnote/plugins/web"
	"github.com/fieldnote-go/fieldnote/sdk"
)

var update = flag.Bool("update", false, "rewrite the table in docs/settings.md")

func TestTheReferencePageIsFresh(t *testing.T) {
	const page, start, end = "../../docs/settings.md", "<!-- table -->\n", "<!-- end -->"
	declared := map[string][]sdk.Setting{}
	for _, a := range []*sdk.Ability{corpus.New(), documents.New(), web.New()} {
		manifest, err := a.Manifest()
		must(t, err)
		declared[a.Name] = manifest.Settings
	}
	c := load(t, project(t))
	must(t, c.DeclareAbilities(declared))
	table := "| Key | Value | Default | Applies | Meaning |\n|---|---|---|---|---|\n"
	for _, s := range c.Settings() {
		table += row(s)
	}
	old, err := os.ReadFile(page)
	must(t, err)
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(old), "\r\n", "\n"), start)
	stale, after, _ := strings.Cut(rest, end)
	if *update {
		must(t, os.WriteFile(page, []byte(before+start+table+end+after), 0o644))
	} else if stale != table {
		t.Error("docs/settings.md is stale; run go test ./host/config -update")
	}
}

func row(s config.Setting) string {
	key, value, usual, meaning := "`"+s.Key+"`", string(s.Type), "", strings.ToUpper(s.Description[:1])+strings.TrimSuffix(s.Description[1:], ".")+"."
	if len(s.Choices) > 0 {
		value = "`" + strings.Join(s.Choices, "`, `") + "`"
	}
	if s.Default != nil {
		usual = fmt.Sprintf("`%v`", s.Default)
	}
	if s.Secret {
		value = "secret"
	} else if s.Approve {
		key += " †"
	}
	if s.Env != "" {
		meaning += " Unset, it is `" + s.Env + "`."
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s |\n", key, value, usual, s.Applies, meaning)
}
