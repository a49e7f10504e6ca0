package research

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// fill writes the settled text into the record, with the account of each line and the marks.
func (r *Run) fill(record *protocol.Record, whole evidence.Text, sections []Section, disputed []evidence.Text) {
	info := r.Model.Info()
	record.Models = protocol.Models{LLM: info.Name, Reranker: r.Reranker.Name(), Remote: info.Remote}
	record.Private = r.private() || slices.ContainsFunc(sections, func(s Section) bool { return s.Private })
	for _, s := range sections {
		findings := slices.Clone(s.Text.Sentences)
		for i, sentence := range findings {
			findings[i].Citations = whole.Number(s.Text.Cited(sentence)...)
		}
		record.Inquiries = append(record.Inquiries, protocol.Inquiry{
			Line: s.Line.Text, Source: sourceOfSection(s), Status: s.Status, Reason: s.Reason, Steps: s.Steps, Findings: protocol.Markdown(findings),
		})
	}
	if len(whole.Sentences) == 0 {
		record.Status, record.Marks = protocol.NothingFound, r.cohort.troubles()
		record.Answer = nothingFound(sections, record.Marks)
		return
	}
	record.Status = protocol.Settled
	if r.Controls.isClosed() {
		record.Status = protocol.ClosedEarly
	}
	record.Sentences, record.Evidence, record.Answer = whole.Sentences, whole.Evidence, protocol.Markdown(whole.Sentences)
	record.Marks = slices.Concat(marks(record, disputed), r.leftOut(sections), r.cohort.troubles(), []protocol.Mark{modelMark(record.Models)})
}

// sourceOfSection is where a line was routed or, for a line over all sources, those that it cites.
func sourceOfSection(s Section) string {
	if s.Line.Source != "" {
		return s.Line.Source
	}
	var sources []string
	for _, e := range s.Text.Evidence {
		if !slices.Contains(sources, e.Source) {
			sources = append(sources, e.Source)
		}
	}
	return strings.Join(sources, ", ")
}

func marks(record *protocol.Record, disputed []evidence.Text) []protocol.Mark {
	var marks []protocol.Mark
	mark := func(kind protocol.MarkKind, format string, args ...any) {
		marks = append(marks, protocol.Mark{Kind: kind, Text: fmt.Sprintf(format, args...)})
	}
	if record.Status == protocol.ClosedEarly {
		mark(protocol.MarkEndedEarly, "Closed early, with what had been found by then.")
	}
	first := record.Evidence[0]
	if !slices.ContainsFunc(record.Evidence, func(e protocol.Evidence) bool { return document(e.URI) != document(first.URI) }) {
		mark(protocol.MarkSingleSource, "Rests on a single source: %s.", strings.TrimRight(first.Title, ".?!"))
	}
	for _, pair := range disputed {
		mark(protocol.MarkDisagreement, "Sources disagree. %s: “%s” %s: “%s”",
			pair.Evidence[0].Title, pair.Sentences[0].Text, pair.Evidence[1].Title, pair.Sentences[1].Text)
	}
	for _, q := range record.Inquiries {
		if q.Reason != "" {
			mark(protocol.MarkUnfinishedLine, "“%s” is unfinished: %s.", q.Line, q.Reason)
		} else if q.Status == protocol.NothingFound {
			mark(protocol.MarkUnfinishedLine, "Nothing was found on “%s”.", q.Line)
		}
	}
	return marks
}

func modelMark(m protocol.Models) protocol.Mark {
	where := "on this machine"
	if m.Remote {
		where = "on a remote server"
	}
	return protocol.Mark{Kind: protocol.MarkModel, Text: fmt.Sprintf("Written by %s, %s.", m.LLM, where)}
}

// nothingFound says what was searched. Searches that failed or were blocked are never passed off as having had no results.
func nothingFound(sections []Section, troubles []protocol.Mark) string {
	var searched []string
	for _, s := range sections {
		for _, step := range s.Steps {
			entry := fmt.Sprintf("- %s: %s", protocol.Escape(step.Tool), protocol.Escape(step.Input))
			switch {
			case step.Blocked != "":
				entry += " (blocked: " + protocol.Escape(step.Blocked) + ")"
			case step.Error != "":
				entry += " (failed)"
			}
			searched = append(searched, entry)
		}
		if s.Reason != "" {
			searched = append(searched, fmt.Sprintf("- %s (%s)", protocol.Escape(s.Line.Text), protocol.Escape(s.Reason)))
		}
	}
	parts := []string{"Nothing was found that bears on this question."}
	if !slices.ContainsFunc(stepsOf(sections), worked) {
		parts[0] = "Nothing was found, because no source was searched."
	}
	for _, m := range troubles {
		parts = append(parts, protocol.Escape(m.Text))
	}
	if len(searched) > 0 {
		parts = append(parts, "Searched:", strings.Join(searched, "\n"))
	}
	return strings.Join(parts, "\n\n")
}

// unsearched is the error for a brief whose every call failed: it does not know that there is nothing to find.
func unsearched(sections []Section) error {
	steps := stepsOf(sections)
	if i := slices.IndexFunc(steps, func(s protocol.Step) bool { return s.Error != "" }); i >= 0 && !slices.ContainsFunc(steps, worked) {
		return fmt.Errorf("%s: %s", steps[i].Tool, steps[i].Error)
	}
	return nil
}

func stepsOf(sections []Section) (steps []protocol.Step) {
	for _, s := range sections {
		steps = append(steps, s.Steps...)
	}
	return steps
}

func worked(s protocol.Step) bool { return s.Error == "" && s.Blocked == "" }
