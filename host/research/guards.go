package research

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

var errTooSoon = errors.New("look further before you write")

// guards are the default hooks. They come last, so they see a call as the other hooks left it.
func (q *inquiry) guards() []agent.Hook {
	return []agent.Hook{
		{Name: "private_queries", BeforeCall: q.keepPrivate},
		{Name: "known_urls", BeforeCall: q.knownAddresses},
		q.dedup("query_dedup", agent.Search, "that was searched already; try other words"),
		q.dedup("url_dedup", agent.Read, "that was read already"),
		{Name: "evidence_floor", Offer: q.evidenceFloor},
		{Name: "progress", BeforeCall: q.announce},
	}
}

func (r *Run) guardsPrivacy() bool { return r.private() && !r.Settings().AllowPrivateQueries }

// keepPrivate stops a branch that has read private text from sending anything out. The host's own queries are made of public words.
func (q *inquiry) keepPrivate(_ context.Context, s *agent.Step) error {
	if s.Tool.Outbound && q.byModel && q.tainted && q.guardsPrivacy() {
		return errors.New("this inquiry has read private text, so it may not send anything off this machine")
	}
	return nil
}

// knownAddresses keeps a model from making up an address, which could carry anything that it has read.
func (q *inquiry) knownAddresses(_ context.Context, s *agent.Step) error {
	if !s.Tool.Outbound || !q.byModel || s.Tool.Role == agent.Search {
		return nil
	}
	wanted := []string{inputOf(s)}
	if s.Tool.Role != agent.Read {
		var arguments any
		_ = json.Unmarshal(s.Call.Arguments, &arguments) // undoes escapes; the tool refuses broken JSON itself
		wanted = address.FindAllString(fmt.Sprint(arguments), -1)
	}
	for _, uri := range wanted {
		if !q.cohort.supplied(uri) {
			return fmt.Errorf("%s came from neither the reader nor a source", text.Clip(uri, 200))
		}
	}
	return nil
}

func (q *inquiry) dedup(name string, role agent.Role, reason string) agent.Hook {
	return agent.Hook{Name: name, BeforeCall: func(_ context.Context, s *agent.Step) error {
		if s.Tool.Role != role {
			return nil
		}
		own := q.lineage.add(s.Tool, inputOf(s))
		anyone := q != q.probe && q.cohort.calls.add(s.Tool, inputOf(s))
		if scope := cmp.Or(q.Settings().Scopes[name], "lineage"); scope != "off" && own || scope == "cohort" && anyone {
			return errors.New(reason)
		}
		return nil
	}}
}

// evidenceFloor refuses, once, a section that is offered before two tool calls.
func (q *inquiry) evidenceFloor(context.Context, *agent.Agent, string) error {
	if !q.scouting && len(q.steps) < 2 && len(q.tools.List()) > 0 && !slices.Contains(q.refusals, errTooSoon.Error()) {
		return errTooSoon
	}
	return nil
}

func (q *inquiry) announce(_ context.Context, s *agent.Step) error {
	verb := "Using " + s.Call.Name
	switch input := inputOf(s); s.Tool.Role {
	case agent.Search:
		verb = fmt.Sprintf("Searching %s for “%s”", sourceOf(s.Tool), text.Clip(input, 80))
	case agent.Read:
		verb = "Reading " + text.Clip(input[strings.LastIndex(input, "/")+1:], 80)
		if u, err := url.Parse(input); err == nil && strings.HasPrefix(u.Scheme, "http") {
			verb = "Reading " + u.Hostname()
		} else if err == nil && u.Scheme == "attachment" {
			verb = "Reading the attachment"
		}
	}
	q.Emit(protocol.Working{Line: q.index, Verb: protocol.OneLine(verb)})
	return nil
}

// calls is a set of searches and reads.
type calls struct{ made sync.Map }

func callKey(t agent.Tool, input string) string {
	if t.Role == agent.Search {
		input = text.Key(input)
	}
	return t.Name + " " + input
}

// add reports whether the call was there already.
func (c *calls) add(t agent.Tool, input string) bool {
	_, had := c.made.LoadOrStore(callKey(t, input), true)
	return had
}

func (c *calls) has(t agent.Tool, input string) bool {
	_, had := c.made.Load(callKey(t, input))
	return had
}
