package research

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
)

// longestQuery keeps a pasted page from becoming a search. Search services refuse longer ones.
const longestQuery = 380

var (
	address = regexp.MustCompile(`https?://(?:[^\s<>"()]|\([^\s<>"()]*\))*(?:[^\s<>"().,;:!?'\]]|\([^\s<>"()]*\))`)
	// request is how a question asks for a brief, which says nothing of its topic.
	request = regexp.MustCompile(`(?i)^\s*(?:please,? |(?:can|could|would) you (?:please )?)?(?:` +
		`(?:(?:give|show|write|provide|prepare|i(?:'d| would) like|i (?:need|want))(?: me| us)? )?(?:an? |the )?(?:\w+ )?` +
		`(?:overview|summary|introduction|brief|briefing|report|survey|account|primer) (?:of|on|to|about)|` +
		`tell (?:me|us) (?:all |more |everything )?about|what (?:do we|is) known? about|summari[sz]e|describe|explain|research)\b:?\s*|` +
		`^\s*(?:(?i:(?:gib|geben sie) mir )?(?i:einen? )?(?i:überblick|zusammenfassung) (?:über|zu|von)|(?i:(?:dame |haz )?un resumen (?:de|sobre))|` +
		`(?i:(?:donne-moi |fais )?un (?:aperçu|résumé) (?:de|sur))) |^\s*请?(?:概述|介绍|总结)(?:一下)?`)
	// pointer refers to something said or attached before.
	pointer = regexp.MustCompile(`(?i)\b(?:he|she|it|they|him|her|them|his|its|their|this|that|these|those|there|then)\b`)
	// aboutAttachment speaks of an attachment, so its opening may answer where no search does.
	aboutAttachment = regexp.MustCompile(`(?i)\b(?:attach\w+|(?:this|the|these|my) (?:document|paper|file|pdf|report|book|article|text|slide|deck|scan)s?)\b`)
)

// topicOf is a question without its addresses and its way of asking.
func topicOf(question string) string {
	topic := strings.Join(strings.Fields(address.ReplaceAllString(question, "")), " ")
	if bare := request.ReplaceAllString(topic, ""); bare != topic {
		topic = strings.TrimRight(bare, ".?! ")
	}
	return text.Clip(topic, longestQuery)
}

// subjectOf is the few words that say what a question is about: all of a short topic, or the names in a long one.
func subjectOf(question string) string {
	const few = 4
	topic := topicOf(question)
	if len(text.Terms(topic)) <= few && !strings.HasSuffix(topic, "?") {
		return topic
	}
	names := text.Names(topic)
	if len(names) > 0 && strings.HasPrefix(topic, names[0]) && !strings.Contains(names[0], " ") {
		names = names[1:] // a capital at the start proves nothing
	}
	return strings.Join(names[:min(len(names), 2)], " ")
}

// generic is what a question says about a document without saying anything of its content.
var generic = text.Stems(`document paper file pdf report book article text slide deck scan page link attachment attached read say tell
	main key point idea finding argument topic content summary summarise summarize short briefly please`)

// topic is what the brief is about: empty for a question on an attachment or an address as a whole.
// A follow-up that cannot stand alone borrows the subject of what came before.
func (r *Run) topic() string {
	topic := topicOf(r.Ask.Question)
	if m := eachDocument.FindStringSubmatch(topic); m != nil && m[1] != "" {
		topic = strings.TrimRight(m[1], ".?! ")
	}
	terms := text.Terms(topic)
	if (len(r.Ask.Attachments) > 0 || address.MatchString(r.Ask.Question)) && (len(terms) == 0 || generic.Share(terms) == 1) {
		return ""
	}
	if len(r.Earlier) == 0 || !pointer.MatchString(topic) && (len(terms) >= 3 || len(text.Names(topic)) > 0) {
		return topic
	}
	for _, e := range slices.Backward(r.Earlier) {
		if subject := subjectOf(e.Question); subject != "" {
			return withSubject(topic, subject)
		}
	}
	return withSubject(topic, topicOf(r.Earlier[0].Question))
}

// isOverview reports that the reader named a subject, or a document as a whole, and asked no question of it.
func (r *Run) isOverview() bool {
	topic := r.topic()
	return topic == "" || subjectOf(topic) == topic && request.MatchString(r.Ask.Question)
}

// queryFor is what a line searches for: its own words, tied to the brief's subject.
func (r *Run) queryFor(line string) string {
	if line == r.Ask.Question {
		return r.topic()
	}
	subject, aspects := aspectsOf(r.topic())
	if len(aspects) > 0 {
		return text.Clip(subject+": "+line, longestQuery)
	}
	return withSubject(topicOf(line), subjectOf(r.topic()))
}

func withSubject(query, subject string) string {
	if subject == "" || text.Stems(query).Share(text.Terms(subject)) >= 0.5 {
		return query
	}
	return text.Clip(subject+": "+query, longestQuery)
}
