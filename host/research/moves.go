package research

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// opening searches the line's words, and reads any address in the question. It costs no generated tokens.
func (q *inquiry) opening() []model.Call {
	var calls []model.Call
	for _, t := range q.toolsFor(agent.Search, q.line.Source) {
		if calls = q.search(calls, t, q.pool.Query); q.pool.Document != "" && !t.Outbound {
			calls = q.search(calls, t, q.pool.Query+" abstract conclusion results")
		}
	}
	for _, t := range q.toolsFor(agent.Read, "") {
		for _, uri := range address.FindAllString(q.Ask.Question, hitsRead) {
			if t.Outbound {
				calls = q.call(calls, t, uri)
			}
		}
	}
	if q.pool.Query == "" {
		return q.readAttachments(calls)
	}
	return calls
}

// followLeads searches what the best passages name and what they leave open, and reads the hits that came only as snippets.
// A line whose own source had nothing tries the others.
func (q *inquiry) followLeads() []model.Call {
	if q.pool.Query == "" {
		return nil
	}
	calls := q.readSnippets()
	if !q.pool.OnTopic() {
		calls = q.readAttachments(calls)
		for _, t := range q.toolsFor(agent.Search, "") {
			if q.line.Source != "" && t.Source != q.line.Source {
				calls = q.search(calls, t, q.pool.Query)
			}
		}
	}
	for _, t := range q.toolsFor(agent.Search, q.line.Source) {
		if slices.ContainsFunc(q.agent.Steps, func(s *agent.Step) bool { return s.Tool.Name == t.Name && s.Err != nil && t.Outbound }) {
			continue // it has tried its providers and waited for them already
		}
		most := q.limits.leads
		if t.Outbound {
			most = outboundLeads
		}
		if !q.alone && !q.scouting {
			most = 1 // the outline's other lines cover the ground that more leads would
		}
		leads := q.pool.Leads(t.Outbound && q.guardsPrivacy())
		if len(leads) == 0 {
			leads = []string{keywords(q.pool.Query)}
		}
		for _, lead := range leads[:min(len(leads), most)] {
			calls = q.search(calls, t, lead)
		}
	}
	return calls
}

// keywords is a query's content words, for an engine that wants every word to match.
func keywords(query string) string {
	return text.Join(query, slices.DeleteFunc(text.Words(query), func(w text.Word) bool { return w.Function }))
}

// readSnippets reads the best hits of each search whose passages carry no digest, which means that it did not read them itself.
// The web's search has tried to already.
func (q *inquiry) readSnippets() []model.Call {
	var calls []model.Call
	for _, s := range q.agent.Steps {
		readers := q.toolsFor(agent.Read, s.Tool.Source)
		if s.Tool.Role != agent.Search || s.Blocked != nil || s.Tool.Source == "" || s.Tool.Source == web || len(readers) == 0 ||
			slices.ContainsFunc(s.Result.Passages, func(p sdk.Passage) bool { return p.Digest != "" }) {
			continue
		}
		for _, p := range s.Result.Passages[:min(len(s.Result.Passages), hitsRead)] {
			calls = q.call(calls, readers[0], p.URI)
		}
	}
	return calls
}

// readAttachments opens each document at its start, for a question such as "What is this about?" that has no words to search for.
func (q *inquiry) readAttachments(calls []model.Call) []model.Call {
	for _, t := range q.toolsFor(agent.Read, documents) {
		for _, a := range q.Ask.Attachments {
			if !a.IsImage() && (q.pool.Query == "" || aboutAttachment.MatchString(q.Ask.Question)) {
				calls = q.call(calls, t, pageURI(a))
			}
		}
	}
	return calls
}

func (q *inquiry) search(calls []model.Call, t agent.Tool, query string) []model.Call {
	if t.Outbound && q.guardsPrivacy() {
		withheld := ""
		if q.secret {
			withheld = q.line.Text
		}
		query = q.cohort.publicPart(query, withheld)
	}
	if len(text.Terms(query)) == 0 {
		return calls
	}
	return q.call(calls, t, text.Clip(query, longestQuery))
}

// call adds a call of a tool with a role, unless the inquiry has made it already.
func (q *inquiry) call(calls []model.Call, t agent.Tool, input string) []model.Call {
	arguments := map[string]any{t.Argument: input}
	var schema struct{ Properties map[string]json.RawMessage }
	if json.Unmarshal(t.Schema, &schema) == nil && schema.Properties["limit"] != nil && t.Role == agent.Search && !t.Outbound {
		if q == q.probe {
			arguments["limit"] = probeHits
		} else if q.rerank > q.limits.rerank {
			arguments["limit"] = min(2*q.rerank, 200)
		}
	}
	raw, _ := json.Marshal(arguments) // strings and numbers always encode
	if q.lineage.has(t, input) || slices.ContainsFunc(calls, func(c model.Call) bool { return c.Name == t.Name && string(c.Arguments) == string(raw) }) {
		return calls
	}
	return append(calls, model.Call{ID: "host_" + strconv.Itoa(len(q.agent.Steps)+len(calls)), Name: t.Name, Arguments: raw})
}

// inputOf is a step's query or address, or else all its arguments.
func inputOf(s *agent.Step) string {
	var arguments map[string]any
	if json.Unmarshal(s.Call.Arguments, &arguments) == nil {
		if input, ok := arguments[s.Tool.Argument].(string); ok {
			return input
		}
	}
	return string(s.Call.Arguments)
}
