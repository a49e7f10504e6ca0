package export

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/library"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// A work is one source, however often it is cited, in the shape of CSL-JSON.
type work struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Title    string   `json:"title"`
	Authors  []author `json:"author,omitempty"`
	Issued   *date    `json:"issued,omitempty"`
	Accessed *date    `json:"accessed,omitempty"`
	DOI      string   `json:"DOI,omitempty"`
	URL      string   `json:"URL,omitempty"`
	// Place is the site, or the name of a local file.
	Place string `json:"container-title,omitempty"`

	read time.Time
}

type author struct {
	Family  string `json:"family,omitempty"`
	Given   string `json:"given,omitempty"`
	Literal string `json:"literal,omitempty"`
}

type date struct {
	Parts [1][]int `json:"date-parts"`
}

func works(b library.Brief) []work {
	var cited protocol.Record
	for _, r := range b.Records() {
		cited.Evidence = append(cited.Evidence, r.Evidence...)
	}
	all, taken := []work{}, map[string]bool{}
	for _, card := range view.Cards(&cited) {
		w := newWork(card.Evidence)
		for n, stem := 2, w.ID; taken[w.ID]; n++ {
			w.ID = fmt.Sprint(stem, "-", n)
		}
		all, taken[w.ID] = append(all, w), true
	}
	return all
}

func newWork(e protocol.Evidence) work {
	w := work{
		Type: "document", Title: protocol.OneLine(view.Name(e)), Place: protocol.OneLine(view.Place(e)), read: e.Read,
		DOI: strings.TrimPrefix(protocol.OneLine(e.DOI), "https://doi.org/"), URL: library.Link(view.Link(e)),
	}
	for _, name := range e.Authors {
		w.Authors = append(w.Authors, splitName(protocol.OneLine(name)))
	}
	switch {
	case w.DOI != "" || w.URL != "" && len(w.Authors) > 0:
		w.Type, w.Place = "article", "" // the site is not the journal
	case w.URL != "":
		w.Type = "webpage"
	}
	if !e.Read.IsZero() {
		w.Accessed = &date{[1][]int{{e.Read.Year(), int(e.Read.Month()), e.Read.Day()}}}
	}
	key := w.Title
	if len(w.Authors) > 0 {
		key = w.Authors[0].Family + w.Authors[0].Literal
	}
	w.ID = keyOf(key)
	if e.Year > 0 {
		w.Issued, w.ID = &date{[1][]int{{e.Year}}}, w.ID+strconv.Itoa(e.Year)
	}
	return w
}

var notInKey = regexp.MustCompile(`[^a-z0-9]`)

// keyOf is made of a name's first two content words, in ASCII.
func keyOf(name string) string {
	var parts []string
	for _, w := range text.Words(name) {
		if part := notInKey.ReplaceAllString(w.Form, ""); !w.Function && part != "" && len(parts) < 2 {
			parts = append(parts, part)
		}
	}
	return cmp.Or(strings.Join(parts, ""), "source")
}

// A family name is the last word, with any lower-case particles before it.
var givenThenFamily = regexp.MustCompile(`^(.+?) ((?:\p{Ll}\S* )*\S+)$`)

func splitName(name string) author {
	if strings.Contains(name, " and ") { // an institution
		return author{Literal: name}
	}
	if family, given, ok := strings.Cut(name, ", "); ok {
		return author{Family: family, Given: given}
	}
	if parts := givenThenFamily.FindStringSubmatch(name); parts != nil {
		return author{Family: parts[2], Given: parts[1]}
	}
	return author{Literal: name}
}

func writeCSL(w io.Writer, b library.Brief, _ Options) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(works(b))
}

func writeBibTeX(w io.Writer, b library.Brief, _ Options) error {
	var out strings.Builder
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&out, "  %s = {%s},\n", name, value)
		}
	}
	for _, work := range works(b) {
		fmt.Fprintf(&out, "@misc{%s,\n", work.ID)
		field("title", "{"+tex(work.Title)+"}") // the braces keep its capitals
		field("author", texAuthors(work.Authors))
		if work.Issued != nil {
			field("year", strconv.Itoa(work.Issued.Parts[0][0]))
		}
		field("howpublished", tex(work.Place))
		field("doi", verbatim(work.DOI))
		field("url", verbatim(work.URL))
		if work.URL != "" && !work.read.IsZero() {
			field("urldate", work.read.Format(time.DateOnly))
		}
		out.WriteString("}\n\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func texAuthors(authors []author) string {
	var names []string
	for _, a := range authors {
		if a.Literal != "" || strings.Contains(a.Given, ",") {
			names = append(names, "{"+tex(strings.TrimSpace(a.Literal+a.Given+" "+a.Family))+"}")
		} else if a.Family != "" {
			names = append(names, tex(a.Family+", "+a.Given))
		}
	}
	return strings.Join(names, " and ")
}

// BibTeX counts braces even after a backslash, so each is paired with an invisible one.
var tex = strings.NewReplacer(
	`\`, `\textbackslash{}`, `{`, `\{\vphantom{\}}`, `}`, `\vphantom{\{}\}`, `~`, `\textasciitilde{}`, `^`, `\textasciicircum{}`,
	`&`, `\&`, `%`, `\%`, `$`, `\$`, `#`, `\#`, `_`, `\_`,
).Replace

var unsafeVerbatim = regexp.MustCompile(`[{}\\^]`)

func verbatim(address string) string {
	return unsafeVerbatim.ReplaceAllStringFunc(address, url.PathEscape)
}
