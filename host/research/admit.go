package research

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// Admit pools a turn's results. The host's own results wait there until the model needs them,
// so that the best of all its moves is read once; the model's calls are answered at once.
func (q *inquiry) Admit(ctx context.Context, steps []*agent.Step) error {
	first := len(q.steps)
	byQuery := map[string][]evidence.Batch{}
	for i, s := range steps {
		q.steps = append(q.steps, q.account(s))
		if s.Blocked != nil || s.Err != nil {
			continue
		}
		query := q.pool.Query
		if q.byModel && s.Tool.Role == agent.Search {
			query = inputOf(s)
		}
		batch := q.batchOf(s, first+i)
		byQuery[query] = append(byQuery[query], batch)
		q.cohort.learn(batch)
		if err := q.look(ctx, s, first+i); err != nil {
			return err
		}
	}
	most := q.rerank
	if first > 0 && q.pool.OnTopic() {
		most = most * 2 / 3
	}
	for query, batches := range byQuery {
		scored, err := q.pool.Add(ctx, batches, most, q.scoredAgainst(query, batches)...)
		if err != nil {
			return err
		}
		for step, n := range scored {
			q.steps[step].Reranked, q.stale = n, true
		}
	}
	if q.pooled = len(q.steps); !q.byModel || q.Model.Info().Moves == 0 {
		return nil
	}
	return q.answerCalls(ctx, steps, first)
}

// scoredAgainst adds the brief's question once the inquiry exploits. Attached documents always explore.
func (q *inquiry) scoredAgainst(query string, batches []evidence.Batch) []string {
	attached := !slices.ContainsFunc(batches, func(b evidence.Batch) bool { return b.Source != documents })
	if topic := q.topic(); topic != query && topic != "" && !attached && !q.policy().Explore(q.standing()) {
		return []string{query, topic}
	}
	return []string{query}
}

func (q *inquiry) account(s *agent.Step) protocol.Step {
	step := protocol.Step{Tool: s.Call.Name, Input: inputOf(s), ByModel: q.byModel, Found: len(s.Result.Passages), Seconds: s.Took.Seconds()}
	switch {
	case s.Blocked != nil:
		step.Blocked, step.Found = s.Blocked.Error(), 0
	case s.Err != nil:
		step.Error = s.Err.Error()
		if !q.byModel || s.Tool.Outbound {
			q.cohort.note(fmt.Sprintf("%s: %v", sourceOf(s.Tool), s.Err))
		}
	}
	for _, note := range s.Result.Notes {
		q.cohort.note(note)
	}
	return step
}

func sourceOf(t agent.Tool) string {
	if t.Source == "" {
		return t.Name
	}
	return t.Source
}

func (q *inquiry) batchOf(s *agent.Step, step int) evidence.Batch {
	b := evidence.Batch{Step: step, Source: sourceOf(s.Tool), Passages: s.Result.Passages}
	b.Public = slices.ContainsFunc(q.Sources, func(src Source) bool { return src.Name == s.Tool.Source && !src.Private })
	// The reader asked for these: an address in the question, or the attachment as a whole.
	b.Asked = !q.byModel && s.Tool.Role == agent.Read && (s.Tool.Source == documents || strings.Contains(q.Ask.Question, inputOf(s)))
	// A line that is one of the source's own headings is about what stands under it, whatever its words.
	b.Heading = text.Key(q.line.Text)
	// What a plain tool says is evidence as well, or an answer drawn from it could cite nothing.
	if len(b.Passages) == 0 && s.Result.Text != "" && s.Tool.Role == "" && (s.Tool.Source == "" || len(q.toolsFor(agent.Search, s.Tool.Source)) == 0) {
		b.Passages = []sdk.Passage{{Title: s.Call.Name + " " + inputOf(s), URI: "tool:" + s.Call.Name, Text: s.Result.Text}}
		b.Asked = true
	}
	return b
}

// look shows a tool's pictures to this inquiry alone.
func (q *inquiry) look(ctx context.Context, s *agent.Step, step int) error {
	for _, p := range s.Result.Media {
		if q.scouting || !q.Model.Info().Sees {
			continue
		}
		image, err := q.Image(ctx, p.Digest)
		if err != nil {
			return fmt.Errorf("read the picture from %s: %w", s.Call.Name, err)
		}
		q.images = append(q.images, image)
		q.take(q.pool.Hold(evidence.Item{Step: step, Evidence: protocol.Evidence{
			Source: sourceOf(s.Tool), Title: p.Title, URI: p.URI, Page: p.Page, Media: p.Digest, Read: time.Now().UTC(),
		}}))
	}
	return nil
}

// admit takes up to so many tokens of new evidence from the pool.
func (q *inquiry) admit(ctx context.Context, tokens int) error {
	defer q.reportSteps()
	if !q.stale || tokens <= 0 {
		return nil
	}
	var items []evidence.Item
	var err error
	budget := evidence.Budget{Tokens: tokens, Passages: q.limits.passages, Count: q.Model.Count}
	if q.quotesAtLength() {
		budget.Tokens = tokens * 3 / 4
		items = q.pool.Stretches(budget)
	} else {
		items, err = q.pool.Admit(ctx, budget)
	}
	q.stale = err != nil
	for _, it := range items {
		it.Attended = q.attends(it)
		q.take(it)
	}
	return err
}

// quotesAtLength reports that the section will be mostly quotation, on a topic and not a question.
func (q *inquiry) quotesAtLength() bool {
	_, aspects := aspectsOf(q.topic())
	return q.Model.Info().Small && (q.alone || aspects == nil) && (!q.alone && !strings.HasSuffix(q.line.Text, "?") || q.isOverview())
}

func (q *inquiry) take(it evidence.Item) {
	q.spent += q.Model.Count(it.Quote)
	q.unread = append(q.unread, it)
	q.tainted = q.tainted || !it.Public
	q.section = nil
	if it.Step >= 0 {
		q.steps[it.Step].Admitted++
	}
}

// attends reports whether an earlier answer on the trunk has all of an item's words.
func (r *Run) attends(it evidence.Item) bool {
	return slices.ContainsFunc(r.Earlier, func(e protocol.Record) bool { return strings.Contains(prose(e.Sentences), it.Plain()) })
}

// showUnread gives the evidence that the branch has yet to read, as a prompt.
func (q *inquiry) showUnread() (string, error) {
	small := q.Model.Info().Small
	var shown []evidence.Item
	for _, it := range q.unread {
		if it.Attended && it.Media == "" {
			it.Quote = text.Clip(it.Plain(), 48) + "… (see above)"
		}
		if !small || !it.Attended && it.Media == "" {
			shown = append(shown, it)
		}
	}
	if q.unread = nil; len(shown) == 0 {
		return "", nil
	}
	return q.prompt(q.index, promptData{Evidence: shown}, "evidence")
}

// readEvidence admits what is new and reads it into the branch.
func (q *inquiry) readEvidence(ctx context.Context, tokens int) error {
	if err := q.admit(ctx, tokens); err != nil {
		return err
	}
	shown, err := q.showUnread()
	if err != nil || shown == "" && len(q.images) == 0 {
		return err
	}
	images := q.images
	q.images = nil
	return q.branch.Append(ctx, model.Message{Role: model.User, Text: shown, Images: images})
}

// answerCalls gives each of the model's calls its result. New evidence comes with the last one that worked.
func (q *inquiry) answerCalls(ctx context.Context, steps []*agent.Step, first int) error {
	if err := q.admit(ctx, (q.limits.evidence-q.spent)*2/3); err != nil {
		return err
	}
	shown, err := q.showUnread()
	if err != nil {
		return err
	}
	results := make([]model.Message, len(steps))
	for i, s := range slices.Backward(steps) {
		result := text.Clip(s.Outcome(), 4*resultTokens)
		worked := s.Blocked == nil && s.Err == nil
		switch {
		case worked && shown != "":
			result, shown = shown, ""
		case worked && q.steps[first+i].Admitted > 0:
			result = "See the evidence below."
		case worked && (result == "" || len(s.Result.Passages) > 0):
			result = "Nothing new."
		case s.Attempts > 0 && !s.Tool.Outbound:
			q.tainted = true
		}
		results[i] = model.Message{Role: model.ToolResult, CallID: s.Call.ID, Text: result}
	}
	return q.branch.Append(ctx, results...)
}

// earlierEvidence offers a follow-up what its brief has cited.
func (r *Run) earlierEvidence() []evidence.Batch {
	var batches []evidence.Batch
	for _, e := range slices.Backward(r.Earlier) {
		batches = append(batches, evidence.BatchesOf(e.Evidence, !e.Private)...)
	}
	return batches
}
