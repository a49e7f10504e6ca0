package htmltext_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/fieldnote-go/fieldnote/plugins/internal/htmltext"
)

func TestAll(t *testing.T) {
	for page, want := range map[string]string{
		"<h2>Sea<br><b>ot</b>ters</h2><p>They\n swim.<br>Well.<p>Ice&nbsp;&amp; hy&shy;phen":  "## Sea otters\n\nThey swim.\nWell.\n\nIce & hyphen",
		"<ul><li>One<li><li>Two</ul><h3></h3>After":                                           "- One\n- Two\n\nAfter",
		"<table><tr><th>A<th>B<tr><td><p>1</p><td>2</table>":                                  "| A | B |\n| 1 | 2 |",
		"<table><tr><td>A<td><td>C<tr><td><td>2<td>3</table>":                                 "| A | | C |\n| | 2 | 3 |",
		"<table><tr><td><td><tr><td><h1>Laid out</h1></table>":                                "# Laid out",
		"<nav>Home</nav>Cookies!<article>Otters hold hands.</article>":                        "Otters hold hands.",
		"<nav>Home</nav>Otters hold hands.<article>An aside</article>":                        "Otters hold hands.\n\nAn aside",
		"My preface<article>Otters hold hands.</article>":                                     "My preface\n\nOtters hold hands.",
		"10<sup>6</sup> on the 4<sup>th</sup>, 5 m<sup>2</sup>":                               "10^6 on the 4th, 5 m2",
		"<pre>a\n# b\n\nc</pre>":                                                              "a\n\t# b\n\nc",
		`<style>a</style><p hidden>b<p style="display: none">c<p>d<script>e</script><!--f-->`: "d",
	} {
		if _, got, err := htmltext.All(page); got != want || err != nil {
			t.Errorf("%s\n got %q\nwant %q", page, got, want)
		}
	}
}

func TestMainKeepsOnlyTheArticle(t *testing.T) {
	text := strings.TrimSpace(strings.Repeat("Otters live in rivers, lakes and the sea. ", 15))
	title, got, _ := htmltext.Main(`<title>Otters of the northern coasts | Zoo</title><nav><a href="/">Home</a></nav>
<article><figure><figcaption>A photo</figcaption></figure><p>` + text + `<sup><a href="#note">[1]</a></sup></p></article>
<div class="sidebar">Buy a ticket today</div>`)
	if title != "Otters of the northern coasts" || got != text {
		t.Errorf("got %q, %q", title, got)
	}
}

func FuzzMain(f *testing.F) {
	f.Add("<title>A</title><table><tr><td>1<sup>2</sup><li><pre>\n#</pre></table><svg><title>b")
	f.Fuzz(func(t *testing.T, page string) {
		_, text, _ := htmltext.Main(page)
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }) {
			t.Errorf("%q is not plain UTF-8", text)
		}
	})
}
