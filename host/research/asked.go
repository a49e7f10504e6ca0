package research

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

var (
	// eachDocument asks about several documents one by one. Its group is what to look for in them, if it says.
	eachDocument = regexp.MustCompile(`(?i)\b(?:each(?: of)?(?: these| the| my)?|all(?: of)? (?:these|the|my)|these|my) ` +
		`(?:paper|document|file|pdf|article|report|stud)(?:s|y|ies)?\b(?: (?:says?|finds?|found|shows?|concludes?) (?:about|on|regarding) (.+))?`)
	// A list of aspects follows its subject or comes before it: "A and B on cost and speed", "the causes and effects of A".
	aspectsAfter  = regexp.MustCompile(`(?i)^(?:compare (.+?)(?: on| by| for)|(?:compare )?(.+?)(?::| in terms of| regarding| with respect to|,? covering)) (.+?)[.?]?$`)
	aspectsBefore = regexp.MustCompile(`(?i)^(?:what (?:are|were) )?the (.+?) of (.+?)[.?]?$`)
	// nextPart starts the second of two questions in one.
	nextPart  = regexp.MustCompile(`(?i)(?:, and|\?) (?:(how|what|why|when|where|who|which) )`)
	listBreak = regexp.MustCompile(`,? (?:and|&) |, `)
)

// aspectsOf splits a topic that lists what it wants to know of its subject.
func aspectsOf(topic string) (subject string, aspects []string) {
	const longest = 3 // words
	var list string
	if m := aspectsAfter.FindStringSubmatch(topic); m != nil {
		subject, list = m[1]+m[2], m[3]
	} else if m := aspectsBefore.FindStringSubmatch(topic); m != nil {
		subject, list = m[2], m[1]
	}
	aspects = listBreak.Split(list, -1)
	if len(aspects) < 2 || slices.ContainsFunc(aspects, func(a string) bool { return len(text.Terms(a)) == 0 || len(strings.Fields(a)) > longest }) {
		return topic, nil
	}
	for i, aspect := range aspects {
		aspects[i] = capitalised(aspect)
	}
	return subject, aspects
}

// partsOf splits several questions that were asked as one.
func partsOf(question string) (parts []string) {
	if !openQuestion.MatchString(strings.SplitN(question, " ", 2)[0]) || !nextPart.MatchString(question) {
		return nil
	}
	for part := range strings.SplitSeq(nextPart.ReplaceAllString(question, "\n$1 "), "\n") {
		parts = append(parts, capitalised(strings.TrimRight(part, ".? "))+"?")
	}
	return parts
}

// askedLines is the outline that the question spells out itself, if it does: its aspects, its parts, or a line for each document.
func (r *Run) askedLines() (lines []protocol.Line) {
	_, names := aspectsOf(r.topic())
	if len(names) == 0 {
		names = partsOf(r.topic())
	}
	if len(names) == 0 {
		names = r.documents()
	}
	for _, name := range names {
		lines = append(lines, protocol.Line{Text: name})
	}
	return lines
}

func capitalised(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + name[size:]
}

// documents gives the titles that the probes found, best first, when the question asks about each of several documents.
func (r *Run) documents() (titles []string) {
	if !eachDocument.MatchString(r.Ask.Question) {
		return nil
	}
	for _, hit := range r.probe.pool.Best() {
		titles = append(titles, hit.Title)
	}
	wanted := text.Terms(r.topic())
	for _, step := range r.probe.agent.Steps {
		for _, p := range step.Result.Passages {
			if step.Blocked == nil && (len(wanted) == 0 || text.Stems(p.Title, p.Text).Share(wanted) > 0.5) {
				titles = append(titles, p.Title)
			}
		}
	}
	var distinct []string
	for _, title := range titles {
		if title = protocol.OneLine(title); text.Key(title) != "" && !slices.Contains(distinct, title) {
			distinct = append(distinct, title)
		}
	}
	if len(distinct) < 2 {
		return nil
	}
	return distinct
}

// leftOut names what a small model's outline had no lines left for.
func (r *Run) leftOut(sections []Section) []protocol.Mark {
	const most = 10
	if r.probe == nil || !r.Model.Info().Small || len(sections) != r.limits.lines {
		return nil
	}
	var names []string
	for _, line := range r.askedLines() {
		if !slices.ContainsFunc(sections, func(s Section) bool { return s.Line.Text == line.Text }) {
			names = append(names, "“"+line.Text+"”")
		}
	}
	if len(names) == 0 {
		return nil
	}
	listed := strings.Join(names[:min(len(names), most)], ", ")
	if len(names) > most {
		listed += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return []protocol.Mark{{Kind: protocol.MarkUnfinishedLine, Text: fmt.Sprintf("Not covered, as this depth has %d lines: %s.", r.limits.lines, listed)}}
}
