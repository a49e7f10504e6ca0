package files

import (
	"cmp"
	"reflect"
	"regexp"
	"strings"
)

// The types of artifact.
const (
	Override = "override"
	Harness  = "harness"
	Builtin  = "builtin"
	Plugin   = "plugin"
	Models   = "model"
)

// Priority is a type's rank in composition, or 0 if there is no such type.
func Priority(artifactType string) int {
	return map[string]int{Override: 100, Harness: 80, Builtin: 60, Plugin: 40, Models: 20}[artifactType]
}

// An Artifact bundles a capability in one file.
type Artifact struct {
	Name        string   `yaml:"name"`
	Type        string   `yaml:"type" oneof:"override harness builtin plugin model"`
	Version     string   `yaml:"version"`
	Description string   `yaml:"description"`
	Author      string   `yaml:"author"`
	Tags        []string `yaml:"tags"`
	DependsOn   []string `yaml:"depends_on"`
	Condition   Code     `yaml:"condition"`
	Priority    int      `yaml:"priority"`
	Tools       []Tool   `yaml:"tools"`
	Hooks       []Hook   `yaml:"hooks"`
	Models      []Model  `yaml:"models"`
	// Body is context for the model.
	Body string
	At   Position
}

// Rank is the artifact's own priority, else its type's.
func (a Artifact) Rank() int { return cmp.Or(max(a.Priority, 0), Priority(a.Type)) }

var (
	artifactName    = regexp.MustCompile(`^[a-z][a-z0-9-]*[a-z0-9]$`)
	artifactVersion = regexp.MustCompile(`^\d+\.\d+(\.\d+)?(-[\w.-]+)?$`)
)

// Check reports the first way in which a falls short of its type.
func (a Artifact) Check() error {
	defines := len(a.Tools)+len(a.Hooks) > 0
	for _, rule := range []struct {
		broken bool
		needs  string
	}{
		{!artifactName.MatchString(a.Name), "a name of lower-case letters, digits and hyphens, such as my-plugin"},
		{Priority(a.Type) == 0, "a type: override, harness, builtin, plugin or model"},
		{a.Version != "" && !artifactVersion.MatchString(a.Version), "a version like 1.2 or 1.2.3-beta"},
		{a.Type == Override && !defines && a.Body == "", "a tool, a hook or a body"},
		{a.Type == Harness && a.Body == "", "a body"},
		{a.Type == Builtin && a.Version == "", "a version"},
		{a.Type == Builtin && !defines, "a tool or a hook"},
		{a.Type == Plugin && a.Description == "", "a description"},
		{a.Type == Models && len(a.Models) == 0, "models"},
		{a.Type == Models && defines, "to have no tools or hooks"},
	} {
		if rule.broken {
			return a.At.Errorf("the %s artifact %q needs %s", a.Type, a.Name, rule.needs)
		}
	}
	for _, m := range a.Models {
		if a.Type == Models && (m.Name == "" || m.Provider == "" || m.MaxTokens == 0) {
			return m.At.Errorf("each model of the artifact %q needs a name, a provider and max_tokens", a.Name)
		}
	}
	return nil
}

func (r *Reader) artifact(stem string, p *page) Artifact {
	var a Artifact
	faults := len(r.errs)
	p.into(&a)
	a.At = Position{p.start.File, 1}
	a.Name = cmp.Or(a.Name, strings.NewReplacer("_", "-", " ", "-", ".", "-").Replace(strings.ToLower(stem)))
	if a.Type == "" && stem == "identity" {
		a.Type = Harness
	} else if a.Type == "" {
		a.Type, a.Description = Plugin, cmp.Or(a.Description, a.Name)
	}
	a.Body = r.cutDefinitions(&a, p)
	r.Check(a.Tools, a.Hooks)
	for _, h := range a.Hooks {
		if h.Reference {
			r.Fail(h.At, "the hook %q needs an event and a script", h.Name)
		}
	}
	if err := a.Check(); err != nil && len(r.errs) == faults {
		r.errs = append(r.errs, err)
	}
	return a
}

// cutDefinitions moves the fenced lists right under "## Tools" and "## Hooks" from the body into a.
func (r *Reader) cutDefinitions(a *Artifact, p *page) string {
	lines := strings.SplitAfter(p.body, "\n")
	var kept []string
	heading := -1 // in kept: the last line that is not blank
	for i := 0; i < len(lines); i++ {
		end := fenceEnd(lines, i)
		if end > i && heading >= 0 && isYAMLList(lines[i:end]) {
			title := strings.ToLower(strings.TrimSpace(kept[heading]))
			if title == "## tools" || title == "## hooks" {
				r.define(a, title[3:], Position{p.bodyAt.File, p.bodyAt.Line + i + 1}, strings.Join(lines[i+1:end], ""))
				kept, heading, i = kept[:heading], -1, end
				continue
			}
		}
		if kept = append(kept, lines[i:end+1]...); strings.TrimSpace(lines[end]) != "" {
			heading = len(kept) - 1
		}
		i = end
	}
	return strings.TrimSpace(strings.Join(kept, ""))
}

// fenceEnd gives the line that closes the fence opened at line i, or i.
func fenceEnd(lines []string, i int) int {
	open := lines[i][:len(lines[i])-len(strings.TrimLeft(lines[i], "`~"))]
	for end := i + 1; len(open) >= 3 && end < len(lines); end++ {
		if strings.HasPrefix(lines[end], open) && strings.Trim(lines[end], "`~ \t\n") == "" {
			return end
		}
	}
	return i
}

func isYAMLList(fence []string) bool {
	if language := strings.ToLower(strings.Trim(fence[0], "`~ \t\n")); language != "yaml" && language != "yml" && language != "" {
		return false
	}
	for _, line := range fence[1:] {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return line[0] == '-' || line[0] == '['
		}
	}
	return false
}

func (r *Reader) define(a *Artifact, key string, at Position, text string) {
	var more Artifact
	target := map[string]any{"tools": &more.Tools, "hooks": &more.Hooks}[key]
	if d := r.parse(at, text); d != nil {
		d.decode(d.top, reflect.ValueOf(target).Elem(), key, "")
	}
	a.Tools, a.Hooks = append(a.Tools, more.Tools...), append(a.Hooks, more.Hooks...)
}
