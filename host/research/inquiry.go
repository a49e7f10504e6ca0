package research

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// An inquiry is the mind of the agent that works on one line: the host's moves first, then the model's own, then the section.
type inquiry struct {
	*Run
	index int
	line  protocol.Line
	agent *agent.Agent
	pool  *evidence.Pool
	// lineage is the calls made by this inquiry and those that it follows.
	lineage *calls

	alone    bool // the brief's only line
	scouting bool // it gathers evidence and writes nothing
	tainted  bool // its branch has read private text
	secret   bool // its line may hold private words that no reader has seen
	rerank   int

	hostMoves []func() []model.Call // still to make
	ownMoves  int                   // turns left to the model
	byModel   bool                  // who chose the running turn

	parent model.Branch
	branch model.Branch // nil until the model is needed, so searching holds no cells
	unread []evidence.Item
	images [][]byte
	stale  bool // the pool has passages that no admission has weighed
	spent  int  // evidence tokens

	steps    []protocol.Step
	pooled   int // of the steps, those whose results are in the pool
	reported int
	section  *evidence.Text
	refusals []string
}

// newInquiry starts from the trunk or, in an Investigate, from the line before.
func (r *Run) newInquiry(index int, line protocol.Line, earlier *inquiry) *inquiry {
	q := &inquiry{Run: r, index: index, line: line, lineage: &calls{}, tainted: r.trunkIsPrivate(), rerank: r.limits.rerank}
	q.pool = &evidence.Pool{Reranker: r.Reranker, Query: r.queryFor(line.Text), Claims: &r.claims}
	q.pool.Wide = r.Model == nil || !r.Model.Info().Small // beside any larger model, the reranker's time does not count
	q.hostMoves = []func() []model.Call{q.opening, q.followLeads}
	if r.trunk != nil {
		q.parent = r.trunk
		if q.ownMoves = r.Model.Info().Moves; len(r.offered) == 0 {
			q.ownMoves = 0
		} else if q.ownMoves == 0 {
			q.ownMoves = 1
		}
	}
	if earlier != nil {
		q.parent, q.lineage, q.tainted = earlier.parent, earlier.lineage, earlier.tainted
	}
	q.agent = &agent.Agent{Name: line.Text, Mind: q, Tools: &r.tools, MaxTurns: r.limits.turns}
	q.agent.Hooks = slices.Concat(r.Recipe.Hooks, q.guards())
	return q
}

// run always gives a section. Its error is the model's failure, which by itself costs only this line.
func (q *inquiry) run(ctx context.Context) (Section, error) {
	section, done := q.Journal.section(q.index)
	var err error
	if done {
		for _, e := range section.Text.Evidence {
			q.claims.Take(e)
		}
		q.steps, q.tainted = section.Steps, q.tainted || section.Private
	} else {
		section, err = q.work(ctx)
	}
	if ctx.Err() != nil {
		return section, context.Cause(ctx)
	}
	q.reportSteps()
	section.Line, section.Steps, section.Private = q.line, q.steps, q.tainted
	if !done && err == nil {
		q.Journal.note(Entry{Index: q.index, Section: &section})
	}
	q.Emit(protocol.Finished{Line: q.index, Status: section.Status, Reason: section.Reason,
		Sentences: section.Text.Sentences, Evidence: section.Text.Evidence})
	return section, err
}

func (q *inquiry) work(ctx context.Context) (Section, error) {
	defer q.leave()
	working, done := q.Controls.begin(ctx, q.index)
	defer done()
	working = agent.WithNotices(working, func(n agent.Notice) {
		q.Emit(protocol.Working{Line: q.index, Verb: protocol.OneLine(n.Text), Until: n.Until})
	})
	err := q.inherit(ctx)
	if err == nil {
		_, err = q.agent.Run(working)
	}
	section := Section{Status: protocol.Settled}
	_, outOfTurns := errors.AsType[agent.TurnsError](err)
	switch cause := context.Cause(working); {
	case errors.Is(cause, errDropped):
		return q.giveUp(protocol.Dropped, cause.Error()), nil
	case err == nil:
	case cause != nil:
		section, err = Section{Status: protocol.ClosedEarly, Reason: cause.Error()}, q.salvage(ctx)
	case outOfTurns && len(q.refusals) > 1:
		return q.giveUp(protocol.Failed, "its section was refused: "+q.refusals[len(q.refusals)-1]), nil
	case outOfTurns:
		section.Reason, err = "it ran out of turns", q.recover(working)
	case errors.Is(err, model.ErrNoRoom):
		section.Reason, err = "it ran out of room", q.recover(working)
	default:
		section = Section{Status: protocol.Failed, Reason: err.Error()}
	}
	if q.section == nil {
		err = errors.Join(err, q.quote(ctx))
	}
	// A line whose evidence other lines have taken has no section, but it is not open.
	covered := q.pool.OnTopic() && len(q.pool.Admitted()) == 0 && q.pool.Taken()
	if section.Text = *q.section; len(section.Text.Sentences) == 0 && section.Status == protocol.Settled && !covered {
		section.Status = protocol.NothingFound
	}
	return section, err
}

// giveUp ends a line without a section, and leaves its evidence to the others.
func (q *inquiry) giveUp(status protocol.Status, reason string) Section {
	for _, it := range q.pool.Admitted() {
		q.claims.Release(it.Evidence)
	}
	return Section{Status: status, Reason: reason}
}

// salvage pools the calls that had finished when their turn was cut short.
func (q *inquiry) salvage(ctx context.Context) error {
	q.steps, q.byModel = q.steps[:q.pooled], false
	q.reported = min(q.reported, q.pooled)
	return q.Admit(ctx, slices.DeleteFunc(slices.Clone(q.agent.Steps[q.pooled:]), func(s *agent.Step) bool { return s.Err != nil }))
}

// inherit starts the pool with what the brief has already: pictures, the probes' hits and the evidence of earlier answers.
func (q *inquiry) inherit(ctx context.Context) error {
	for _, picture := range q.pictures() {
		q.unread = append(q.unread, q.pool.Hold(picture))
	}
	batches := q.earlierEvidence()
	if q.probe != nil {
		batches = append(batches, q.probe.pool.Batches(text.Terms(topicOf(q.line.Text)))...)
	}
	q.stale = true
	_, err := q.pool.Add(ctx, batches, q.rerank/3, q.pool.Query)
	return err
}

// Next is the loop of every inquiry.
func (q *inquiry) Next(ctx context.Context) (model.Reply, error) {
	if err := q.Controls.wait(ctx); err != nil {
		return model.Reply{}, err
	}
	goOn := func() bool { return q.agent.Turns == 0 || !q.policy().Stop(q.standing()) }
	for q.byModel = false; len(q.hostMoves) > 0 && goOn(); {
		move := q.hostMoves[0]
		q.hostMoves = q.hostMoves[1:]
		if calls := move(); len(calls) > 0 {
			return model.Reply{Calls: calls}, nil
		}
	}
	if q.scouting {
		return model.Reply{}, nil
	}
	if q.ownMoves > 0 && goOn() {
		q.ownMoves--
		reply, err := q.ownMove(ctx)
		if q.byModel = len(reply.Calls) > 0; q.byModel || err != nil {
			return reply, err
		}
		q.ownMoves = 0
	}
	if err := q.write(ctx); err != nil {
		return model.Reply{}, err
	}
	return model.Reply{Text: protocol.Markdown(q.section.Sentences)}, nil
}

// Refused gives the model another move if it can use one. The section is written again only if there is something new to go on.
func (q *inquiry) Refused(_ context.Context, reason error) error {
	q.refusals = append(q.refusals, reason.Error())
	if !errors.Is(reason, errTooSoon) {
		q.section = nil
	}
	if q.Model.Info().Moves > 0 && len(q.offered) > 0 {
		q.ownMoves = max(q.ownMoves, 1)
	}
	return nil
}

// ownMove lets the model call tools. One that cannot choose must call, on a fork that it then forgets, so the call does not confuse its writing.
func (q *inquiry) ownMove(ctx context.Context) (model.Reply, error) {
	data := promptData{Line: q.heading()}
	req := q.request(q.index, callTokens)
	req.Calling, req.Think = model.MayCall, q.limits.think
	if err := q.enter(ctx); err != nil {
		return model.Reply{}, err
	}
	branch := q.branch
	if q.Model.Info().Moves == 0 {
		fork, err := branch.Fork(ctx)
		if err != nil {
			return model.Reply{}, err
		}
		defer fork.Prune()
		branch, req.Calling = fork, model.MustCall
	} else if err := q.readEvidence(ctx, (q.limits.evidence-q.spent)*2/3); err != nil {
		return model.Reply{}, err
	}
	q.Emit(protocol.Working{Line: q.index, Verb: "Weighing the evidence"})
	if !slices.ContainsFunc(q.steps, func(s protocol.Step) bool { return s.ByModel }) {
		if err := q.tell(ctx, q.index, branch, data, "inquire.system", "inquire.user"); err != nil {
			return model.Reply{}, err
		}
	}
	draft := req.OnToken
	req.OnToken = func(t model.Token) {
		if t.Thinking {
			draft(t)
		}
	}
	return branch.Generate(ctx, req)
}

// heading is the line as prompts name it: empty when it is the question itself.
func (q *inquiry) heading() string {
	if q.line.Text == q.Ask.Question {
		return ""
	}
	return q.line.Text
}

// enter takes a lane and forks the parent.
func (q *inquiry) enter(ctx context.Context) error {
	if q.branch != nil {
		return nil
	}
	select {
	case q.lanes <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	branch, err := q.parent.Fork(ctx)
	if err != nil {
		<-q.lanes
		return err
	}
	q.branch = branch
	return nil
}

// leave returns the inquiry's cells and its lane at once.
func (q *inquiry) leave() {
	if q.branch != nil {
		q.branch.Prune()
		q.branch = nil
		<-q.lanes
	}
}

// recover asks for what the inquiry has, on a fresh fork that reads only its evidence. If even that fails, the evidence is quoted.
func (q *inquiry) recover(ctx context.Context) error {
	q.leave()
	q.section = nil
	if !q.policy().Recover(q.standing()) {
		return nil
	}
	q.recovering.Lock()
	defer q.recovering.Unlock()
	q.unread = slices.Clone(q.pool.Admitted())
	if err := q.write(ctx); !errors.Is(err, model.ErrNoRoom) && ctx.Err() == nil {
		return err
	}
	return nil
}

// handOn gives the next line of an Investigate a parent that has read this section, if there is room. It returns that branch's pruning.
func (q *inquiry) handOn(ctx context.Context, section Section) (prune func()) {
	found := fmt.Sprintf("Found so far on %s: %s", q.line.Text, prose(section.Text.Sentences))
	if len(section.Text.Sentences) == 0 || q.free()-q.Model.Count(found) < q.limits.evidence+q.limits.written+promptTokens {
		return func() {}
	}
	branch, err := q.parent.Fork(ctx)
	if err != nil {
		return func() {}
	}
	if branch.Append(ctx, model.Message{Role: model.User, Text: found}) != nil {
		branch.Prune()
		return func() {}
	}
	if q.parent != model.Branch(q.trunk) {
		q.parent.Prune()
	}
	q.parent = branch
	return branch.Prune
}

func (q *inquiry) reportSteps() {
	for ; q.reported < len(q.steps); q.reported++ {
		q.Emit(protocol.Stepped{Line: q.index, Step: q.steps[q.reported]})
	}
}
