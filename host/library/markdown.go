package library

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

// Markdown is a record as ask prints it: the answer, its sources with their quotes, and its marks.
func Markdown(r protocol.Record) string {
	answer := protocol.Markdown(r.Sentences)
	switch {
	case answer != "":
	case r.Status.Kept(): // may have been read from a file, so its markup is not ours
		answer = protocol.Escape(r.Answer)
	default:
		answer = cmp.Or(r.Answer, protocol.Escape(r.Error))
	}
	return blocks(answer, sources(r.Evidence), section("Notes", bullets(Notes(r))))
}

// Report is a record as report.md holds it: Markdown under a title and a byline.
func Report(r protocol.Record) string {
	return blocks(title(r.Question), "*"+protocol.Escape(Byline(r))+"*", Markdown(r))
}

// Markdown is the report of the brief and of each follow-up.
func (b Brief) Markdown() string {
	var reports []string
	for _, r := range b.Records() {
		reports = append(reports, Report(r))
	}
	return strings.Join(reports, "\n---\n\n")
}

// Byline says, in plain text, when and by what a record was written.
func Byline(r protocol.Record) string {
	var parts []string
	if r.Exchange > 0 {
		parts = append(parts, fmt.Sprintf("Follow-up %d", r.Exchange))
	}
	if !r.Created.IsZero() {
		parts = append(parts, view.Date(r.Created))
	}
	return strings.Join(append(parts, view.Title(r.Shape), string(r.Depth), "written by "+writer(r.Models)), " · ")
}

func writer(m protocol.Models) string {
	if m.Remote {
		return m.LLM + ", a remote model"
	}
	return cmp.Or(m.LLM, "a local model")
}

// Notes returns, in plain text, what tells the reader how far to trust a record.
func Notes(r protocol.Record) []string {
	var notes []string
	if r.Reading != "" {
		notes = append(notes, "The question was read as: "+r.Reading)
	}
	for _, mark := range r.Marks {
		notes = append(notes, mark.Text)
	}
	if r.Models.Remote && !slices.ContainsFunc(r.Marks, func(m protocol.Mark) bool { return m.Kind == protocol.MarkModel }) {
		notes = append(notes, "Written by "+writer(r.Models)+".")
	}
	if slices.ContainsFunc(r.Sentences, func(s protocol.Sentence) bool { return s.Check == protocol.Unchecked && len(s.Citations) > 0 }) {
		notes = append(notes, "A sentence marked as unchecked could not be compared with its source; read the passage that it cites.")
	}
	return notes
}

// Label names a piece of evidence in plain text: its title and page.
func Label(e protocol.Evidence) string {
	label := protocol.OneLine(cmp.Or(e.Title, e.URI))
	if e.Page > 0 {
		label += fmt.Sprintf(", page %d", e.Page)
	}
	return label
}

var unsafeInLink = regexp.MustCompile(`[^!-~]|[<>"\\` + "`" + `]|\[\d+\]`)

// Link returns the address as it may be linked, or nothing if it is not one that a click can safely open.
func Link(uri string) string {
	if u, err := url.Parse(uri); err != nil || !slices.Contains([]string{"http", "https", "file"}, u.Scheme) {
		return ""
	}
	return unsafeInLink.ReplaceAllStringFunc(uri, url.PathEscape)
}

func sources(evidence []protocol.Evidence) string {
	var entries []string
	for _, e := range evidence {
		address := protocol.Escape(e.URI)
		if link := Link(e.URI); link != "" {
			address = "<" + link + ">"
		}
		entry := fmt.Sprintf("[%d] %s · %s", e.N, protocol.Escape(Label(e)), address)
		if e.Via != "" {
			entry += " · through brief " + protocol.Escape(e.Via)
		}
		if e.Quote != "" {
			entry += "\n\n> " + protocol.Escape(e.Quote)
		}
		entries = append(entries, entry)
	}
	return section("Sources", blocks(entries...))
}

var marker = regexp.MustCompile(`\[\d+\]`)

// annexure is the account of one line: its findings, the evidence that they cite, and its steps.
func annexure(r protocol.Record, line int) string {
	inquiry := r.Inquiries[line]
	markers := marker.FindAllString(inquiry.Findings, -1)
	cited := slices.DeleteFunc(slices.Clone(r.Evidence), func(e protocol.Evidence) bool {
		return !slices.Contains(markers, fmt.Sprintf("[%d]", e.N))
	})
	var steps []string
	for _, step := range inquiry.Steps {
		outcome := cmp.Or(step.Blocked, step.Error, fmt.Sprintf("%d found, %d admitted", step.Found, step.Admitted))
		steps = append(steps, fmt.Sprintf("%s: %s (%s)", step.Tool, step.Input, outcome))
	}
	byline := fmt.Sprintf("Line %d of “%s” · %s", line+1, r.Question, cmp.Or(inquiry.Reason, string(inquiry.Status)))
	return blocks(title(inquiry.Line), "*"+protocol.Escape(byline)+"*", inquiry.Findings, sources(cited), section("Steps", bullets(steps)))
}

func title(text string) string { return "# " + protocol.Escape(text) }

func section(heading, body string) string {
	if strings.TrimSpace(body) == "" {
		return ""
	}
	return "## " + heading + "\n\n" + body
}

func bullets(items []string) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString("- " + protocol.Escape(item) + "\n")
	}
	return b.String()
}

// blocks sets the parts that are not empty one under another.
func blocks(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n") + "\n"
}
