package research

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"text/template"
	"time"

	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

//go:embed prompts/*.md
var defaultPrompts embed.FS

// Prompts are the stages' template files. A file in Dir replaces the default of its name, and is read at each use.
type Prompts struct{ Dir string }

// promptData is what a template can use; docs/guide.md lists it.
type promptData struct {
	Settings
	Small       bool
	Date        string
	Question    string
	Line        string // empty when the line is the question itself
	Lines       int
	Sources     []Source
	Attachments []protocol.Attachment
	Hits        []evidence.Hit
	Evidence    []evidence.Item
	Pictures    bool
	Retell      bool
	Sections    []Section
	Words       int
	Faults      []string
}

var blankLines = regexp.MustCompile(`\n{3,}`)

// render joins the named files.
func (p Prompts) render(data promptData, names ...string) (string, error) {
	set, err := template.New("").Funcs(template.FuncMap{"clip": clip}).ParseFS(defaultPrompts, "prompts/*.md")
	if err != nil {
		return "", err
	}
	if own, _ := fs.Glob(os.DirFS(p.Dir), "*.md"); p.Dir != "" && len(own) > 0 {
		if _, err := set.ParseFS(os.DirFS(p.Dir), own...); err != nil {
			return "", fmt.Errorf("read the prompts in %s: %w", p.Dir, err)
		}
	}
	var b strings.Builder
	for _, name := range names {
		if err := set.ExecuteTemplate(&b, name+".md", data); err != nil {
			return "", fmt.Errorf("fill in a prompt: %w", err)
		}
		b.WriteString("\n\n")
	}
	prompt := strings.NewReplacer("\r\n", "\n", "\ufeff", "").Replace(b.String())
	return strings.TrimSpace(blankLines.ReplaceAllString(prompt, "\n\n")), nil
}

func clip(size int, s string) string { return text.Clip(text.Plain(s), size) }

// prompt fills in the files for one turn, with what every stage may use.
func (r *Run) prompt(line int, data promptData, names ...string) (string, error) {
	data.Settings, data.Small, data.Sources = r.Settings(), r.Model.Info().Small, r.Sources
	data.Date = time.Now().Format("2 January 2006")
	if data.Question == "" {
		data.Question = r.Ask.Question
	}
	prompt, err := r.Prompts.render(data, names...)
	if r.Dev && err == nil {
		r.Emit(protocol.Prompted{Line: line, Name: strings.Join(names, ", "), Text: prompt})
	}
	return prompt, err
}
