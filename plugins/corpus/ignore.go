package corpus

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fieldnote-go/fieldnote/internal/decode"
)

const ignoreName = ".gitignore"

// An ignoreRule is one line of a .gitignore.
type ignoreRule struct {
	under       string // the file's folder and a slash, or empty at the top
	glob        string
	keep        bool
	foldersOnly bool
}

// readIgnore adds the rules of dir's .gitignore to those from above.
func readIgnore(root *os.Root, dir string, rules []ignoreRule) ([]ignoreRule, error) {
	data, err := readAtMost(root, path.Join(dir, ignoreName), largestText)
	if err != nil { // indexing without it could show what it hides
		return nil, fmt.Errorf("its %s cannot be read: %w", ignoreName, cause(err))
	}
	rules = slices.Clip(rules)
	for line := range strings.SplitSeq(decode.Text(data, ""), "\n") {
		if line != "" && line[0] != '#' {
			rules = append(rules, parseRule(strings.TrimPrefix(dir+"/", "./"), line))
		}
	}
	return rules, nil
}

func parseRule(under, line string) ignoreRule {
	rule := ignoreRule{under: under}
	if !strings.HasSuffix(line, `\ `) {
		line = strings.TrimRight(line, " ")
	}
	line, rule.keep = strings.CutPrefix(line, "!")
	line, rule.foldersOnly = strings.CutSuffix(line, "/")
	switch {
	case !strings.Contains(line, "/"):
		line = "**/" + line
	case strings.HasSuffix(line, "/**"): // what is inside, not the folder itself
		line += "/*"
	}
	rule.glob = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line, "/"))
	return rule
}

// ignored follows the last rule that matches, as git does.
func ignored(rules []ignoreRule, name string, folder bool) bool {
	for _, rule := range slices.Backward(rules) {
		if matched, _ := doublestar.Match(rule.glob, strings.TrimPrefix(name, rule.under)); matched && (folder || !rule.foldersOnly) {
			return !rule.keep
		}
	}
	return false
}
