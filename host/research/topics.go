package research

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A topic is a heading that the probes' passages suggest: one of their own headings, or a phrase that recurs in them.
type topic struct {
	name   string
	terms  []string
	weight float64
	// mentions is how much each passage is about it, by the passage's place among the hits. One in passing is worth a half.
	mentions map[int]float64
}

// topics draws an outline from what the probes found: the few headings that between them cover most of it.
func (r *Run) topics() []protocol.Line {
	hits := r.probe.relatedHits()
	subject := text.Stems(r.topic())
	candidates := slices.DeleteFunc(append(headings(hits), phrases(hits)...), func(t *topic) bool {
		return subject.Share(t.terms) == 1 && len(text.Terms(r.topic())) <= len(t.terms)+1
	})
	covered := map[int]bool{}
	gain := func(t *topic) float64 {
		gain := 0.0
		for _, i := range slices.Sorted(maps.Keys(t.mentions)) {
			if !covered[i] {
				gain += min(t.mentions[i], 3) * min(t.mentions[i], 2) * hits[i].Score
			}
		}
		return t.weight * gain
	}
	var chosen []*topic
	for len(chosen) < r.limits.lines && len(candidates) > 0 {
		best := slices.MaxFunc(candidates, func(a, b *topic) int { return cmp.Or(cmp.Compare(gain(a), gain(b)), cmp.Compare(b.name, a.name)) })
		if gain(best) == 0 {
			break
		}
		chosen = append(chosen, best)
		for i, mentions := range best.mentions {
			covered[i] = covered[i] || mentions > 0.5
		}
		own := text.Stems(best.name)
		candidates = slices.DeleteFunc(candidates, func(t *topic) bool {
			return own.Share(slices.DeleteFunc(slices.Clone(t.terms), func(term string) bool { return subject[term] })) > 0.5 || t == best
		})
	}
	if len(chosen) < 2 {
		return nil
	}
	slices.SortStableFunc(chosen, func(a, b *topic) int { return cmp.Compare(a.middle(), b.middle()) })
	lines := make([]protocol.Line, len(chosen))
	for i, t := range chosen {
		lines[i] = protocol.Line{Text: capitalised(t.name), Source: t.source(hits)}
	}
	return lines
}

// relatedHits gives the probes' passages from the documents that are most on topic, in reading order.
// Each one's score becomes its weight: 1 for the best document, and less for the others.
func (q *inquiry) relatedHits() []evidence.Hit {
	const within = 7 // of the best score
	best := q.pool.Best()
	weights, order := map[string]float64{}, []string{}
	for _, hit := range best {
		if doc := document(hit.URI); weights[doc] == 0 && hit.Score > best[0].Score-within {
			weights[doc], order = min(1, 1-(best[0].Score-hit.Score)/within), append(order, doc)
		}
	}
	var hits []evidence.Hit
	for _, step := range q.agent.Steps {
		for _, p := range step.Result.Passages {
			if weight := weights[document(p.URI)]; weight > 0 && step.Blocked == nil {
				hits = append(hits, evidence.Hit{Passage: p, Source: sourceOf(step.Tool), Score: weight})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b evidence.Hit) int {
		return cmp.Or(slices.Index(order, document(a.URI))-slices.Index(order, document(b.URI)), a.Page-b.Page, a.Offset-b.Offset)
	})
	return hits
}

// document is an address without its page.
func document(uri string) string {
	if strings.HasPrefix(uri, "attachment:") {
		uri, _, _ = strings.Cut(uri, "/page/")
	}
	uri, _, _ = strings.Cut(uri, "#")
	return uri
}

// headings are the sources' own, which their authors chose and which outweigh any phrase.
func headings(hits []evidence.Hit) []*topic {
	byName := map[string]*topic{}
	var all []*topic
	for i, hit := range hits {
		if hit.Section == "" && slices.ContainsFunc(hits, func(o evidence.Hit) bool { return o.Section != "" && o.Title == hit.Title }) {
			continue // a document's introduction belongs in the brief's opening
		}
		name := numbering.ReplaceAllString(text.Plain(cmp.Or(hit.Section, hit.Title)), "")
		terms := text.Terms(name)
		if len(terms) == 0 || len(terms) > 8 || backMatter[text.Key(name)] {
			continue
		}
		if byName[name] == nil {
			byName[name] = &topic{name: name, terms: terms, weight: 4, mentions: map[int]float64{}}
			all = append(all, byName[name])
		}
		byName[name].mentions[i] = 2
	}
	// One heading over most of the passages divides nothing.
	return slices.DeleteFunc(all, func(t *topic) bool { return len(hits) > 4 && 2*len(t.mentions) > len(hits) })
}

var numbering = regexp.MustCompile(`^\d{1,2}(\.\d+)*\.? `)

var backMatter = text.Set{"references ": true, "see also ": true, "external links ": true, "notes ": true, "contents ": true,
	"bibliography ": true, "further reading ": true, "acknowledgements ": true, "acknowledgments ": true, "index ": true, "sources ": true}

// A phrase is a candidate for a topic.
type phrase struct {
	topic
	// Of the times that it occurs, alone counts those when it is not part of a longer phrase.
	occurs, alone int
}

// phrases finds the noun phrases that recur. Without a tagger, those are the runs of content words that often stand alone.
func phrases(hits []evidence.Hit) []*topic {
	byKey := map[string]*phrase{}
	for i, hit := range hits {
		for n, span := range text.Sentences(hit.Text) {
			for name, alone := range runsOf(text.Plain(span.In(hit.Text))) {
				terms := text.Terms(name)
				key := strings.Join(terms, " ")
				if byKey[key] == nil {
					byKey[key] = &phrase{topic: topic{terms: terms, mentions: map[int]float64{}}}
				}
				p := byKey[key]
				p.occurs++
				if p.mentions[i] += 0.5; n == 0 {
					p.mentions[i]++ // a passage's first sentence says what it is about
				}
				if alone {
					p.name, p.alone = longer(p.name, name, p.alone == 0), p.alone+1
				}
			}
		}
	}
	var all []*topic
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		// A phrase in a third of all the passages is the subject, not a part of it.
		if p := byKey[key]; p.alone >= 2 && len(p.terms) > 1 && 3*len(p.mentions) <= max(len(hits), 9) {
			p.weight = math.Sqrt(float64(p.alone)/float64(p.occurs)) * (1 + 0.25*float64(len(p.terms)-2))
			all = append(all, &p.topic)
		}
	}
	return all
}

// runsOf gives a sentence's runs of two to four words that could be a phrase, and whether each stands alone there.
func runsOf(sentence string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		words := text.Words(sentence)
		for start := range words {
			for end := start + 1; end < min(start+4, len(words)) && joins(sentence, words[end-1], words[end]); end++ {
				if isPhrase(words[start:end+1]) && !yield(sentence[words[start].Start:words[end].End], standsAlone(sentence, words, start, end)) {
					return
				}
			}
		}
	}
}

// longer prefers the plural, which reads better as a heading.
func longer(have, found string, first bool) string {
	if first || len(found) > len(have) {
		return found
	}
	return have
}

func joins(plain string, a, b text.Word) bool {
	return slices.Contains([]string{" ", "-", "' ", "'s "}, text.Between(plain, a, b))
}

// isPhrase allows "of" inside a name, and no other function word.
func isPhrase(words []text.Word) bool {
	first, last := words[0], words[len(words)-1]
	for i, w := range words {
		inner := i > 0 && i < len(words)-1 && w.Form == "of" && first.Capital && last.Capital
		if w.Function && !inner || w.Number && !w.Capital {
			return false
		}
	}
	// A lower-case word after a whole name is more likely its verb than its noun.
	afterName := len(words) > 2 && words[len(words)-2].Capital
	return last.Capital || !afterName && !strings.HasSuffix(last.Form, "ed") && !strings.HasSuffix(last.Form, "ly")
}

// standsAlone reports whether the words from start to end are a whole phrase here, not part of a longer one.
func standsAlone(plain string, words []text.Word, start, end int) bool {
	opens := start == 0 || words[start-1].Function || !joins(plain, words[start-1], words[start])
	closes := end+1 == len(words) || !joins(plain, words[end], words[end+1]) || words[end+1].Function ||
		words[end].Capital && !words[end+1].Capital && strings.HasSuffix(words[end+1].Form, "ed")
	return opens && closes
}

// middle is where in the reading order a topic is mostly found.
func (t *topic) middle() int {
	places := slices.Sorted(maps.Keys(t.mentions))
	return places[len(places)/2]
}

// source routes a topic to the one source that mentions it, if only one does.
func (t *topic) source(hits []evidence.Hit) string {
	source := ""
	for i := range t.mentions {
		if source != "" && source != hits[i].Source {
			return ""
		}
		source = hits[i].Source
	}
	return source
}
