package htmltext

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// What stands between two pieces of text. Where several meet, the widest wins.
type gap int

const (
	none gap = iota
	space
	line
	paragraph
)

func (g gap) String() string { return [...]string{"", " ", "\n", "\n\n"}[g] }

type renderer struct {
	out    strings.Builder
	gap    gap
	marker string // opens the next text: a heading's or a list item's
	widest gap    // keeps a row, or a heading, on its line
	pre    bool
}

func render(n *html.Node) string {
	r := renderer{widest: paragraph}
	r.node(n)
	return strings.TrimRightFunc(r.out.String(), unicode.IsSpace)
}

func (r *renderer) node(n *html.Node) {
	if n.Type == html.TextNode {
		r.text(n.Data)
		return
	}
	if invisible(n) {
		return
	}
	around := gapAround(n.DataAtom)
	r.open(around)
	widest, pre, marker := r.widest, r.pre, r.marker
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		if r.widest == paragraph {
			r.marker, r.widest = strings.Repeat("#", int(n.Data[1]-'0'))+" ", space
		}
	case atom.Li:
		if r.widest >= line {
			r.marker = "- "
		}
	case atom.Tr:
		if row := dataRow(n); row != "" {
			r.text(row)
			r.open(around)
			return
		}
	case atom.Pre:
		r.pre = true
	case atom.Sup: // 10<sup>6</sup> is not 106
		if text := r.out.String(); r.gap == none && text != "" && isDigit(rune(text[len(text)-1])) && startsNumber(n) {
			r.marker = "^"
		}
	}
	marked := r.marker != marker
	for child := range n.ChildNodes() {
		r.node(child)
	}
	if r.widest, r.pre = widest, pre; marked {
		r.marker = "" // it had no text
	}
	r.open(around)
}

func (r *renderer) open(g gap) { r.gap = max(r.gap, min(g, r.widest)) }

func (r *renderer) text(text string) {
	for _, c := range text {
		switch {
		case c == '\n' && r.pre:
			r.open(max(r.gap+1, line)) // a second one leaves a blank line
		case unicode.IsSpace(c):
			r.open(space)
		case c == '\u00ad' || c == '\u200b' || unicode.IsControl(c):
		default:
			r.char(c)
		}
	}
}

func (r *renderer) char(c rune) {
	startsLine := r.gap >= line || r.out.Len() == 0
	if r.out.Len() > 0 {
		r.out.WriteString(r.gap.String())
	}
	if startsLine && r.marker == "" && strings.ContainsRune("#`~=<", c) {
		r.marker = "\t" // the page's own marks must not read as Markdown
	}
	r.out.WriteString(r.marker)
	r.out.WriteRune(c)
	r.gap, r.marker = none, ""
}

func gapAround(tag atom.Atom) gap {
	switch tag {
	case atom.Br, atom.Li, atom.Tr, atom.Td, atom.Th, atom.Dt, atom.Dd:
		return line
	case atom.P, atom.Div, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Ul, atom.Ol, atom.Dl,
		atom.Table, atom.Caption, atom.Pre, atom.Blockquote, atom.Hr, atom.Section, atom.Article, atom.Main,
		atom.Header, atom.Footer, atom.Aside, atom.Figure, atom.Figcaption, atom.Details, atom.Summary,
		atom.Form, atom.Fieldset, atom.Address, atom.Center:
		return paragraph
	}
	return none
}

func invisible(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Iframe,
		atom.Nav, atom.Select, atom.Button, atom.Textarea, atom.Annotation, atom.Rt, atom.Rp:
		return true
	}
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "hidden" && a.Val != "until-found" ||
			a.Key == "style" && strings.Contains(strings.ReplaceAll(a.Val, " ", ""), "display:none")
	})
}

// dataRow gives a row of values as the other formats write one, and nothing for a row that lays out a page.
func dataRow(tr *html.Node) string {
	var cells []string
	for td := range tr.ChildNodes() {
		if td.DataAtom != atom.Td && td.DataAtom != atom.Th {
			continue
		}
		if !holdsOneValue(td) {
			return ""
		}
		cell := renderer{widest: space}
		cell.node(td)
		cells = append(cells, cell.out.String())
	}
	if len(cells) < 2 || strings.Join(cells, "") == "" {
		return ""
	}
	return "| " + strings.Join(cells, " | ") + " |"
}

// holdsOneValue tells a table's cell from one that lays out a page.
func holdsOneValue(td *html.Node) bool {
	nodes, size := 0, 0
	for n := range td.Descendants() {
		if n.Type == html.TextNode {
			size += len(strings.TrimSpace(n.Data))
		}
		if nodes++; nodes > 100 || size > 400 || n.DataAtom == atom.Table {
			return false
		}
	}
	return true
}

func startsNumber(n *html.Node) bool {
	return n.FirstChild != nil && strings.IndexFunc(strings.TrimLeft(n.FirstChild.Data, "-−+"), isDigit) == 0
}

func isDigit(c rune) bool { return c >= '0' && c <= '9' }
