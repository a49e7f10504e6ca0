package corpus

import (
	"io/fs"
	"strings"
	"testing"
	"unicode/utf8"
)

// A file that a .gitignore names, with git's escapes, stays out whatever its name and whatever rule came before.
func FuzzIgnore(f *testing.F) {
	f.Add("!**/*.md", "notes/{draft} [1]*.md")
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)
	f.Fuzz(func(t *testing.T, earlier, name string) {
		if !fs.ValidPath(name) || !utf8.ValidString(earlier) {
			return
		}
		line := "/" + escape.Replace(name)
		if rules := []ignoreRule{parseRule("", earlier), parseRule("", line)}; !ignored(rules, name, false) || ignored(append(rules, parseRule("", "!"+line)), name, false) {
			t.Errorf("%q does not decide on %q", line, name)
		}
	})
}
