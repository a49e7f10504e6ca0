// Package research turns a question into a record, in stages: frame an outline, inquire along each line, settle the sections.
package research

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/rerank"
)

// A Source is an ability that is switched on for a brief.
type Source struct {
	Name     string
	Preamble string // how to use its tools
	When     string // when to use it
	Holds    string
	Empty    bool
	Private  bool
	Tools    []agent.Tool
}

// The built-in sources that some moves treat in a way of their own.
const (
	documents = "documents"
	web       = "web"
)

// Settings are what a run reads of the user's settings, afresh at each use.
type Settings struct {
	Purpose  string // reaches every stage
	Answers  string // reaches the stages that write for the reader
	Language string
	Rewrite  bool
	// Scopes overrides a built-in guard by name: lineage, cohort or off.
	Scopes              map[string]string
	AllowPrivateQueries bool
	// AttachmentShare is how much of the room attachments may take.
	AttachmentShare float64
}

// A Run is the work on one question. Fill it in, then call Write or Search once.
type Run struct {
	Ask protocol.Ask
	// Earlier is the brief that a follow-up continues, with its follow-ups so far.
	Earlier []protocol.Record

	Model    model.Model
	Reranker rerank.Reranker
	Sources  []Source
	// Notes name what has gone wrong already, such as a source that did not start.
	Notes   []string
	Recipe  Recipe
	Prompts Prompts
	Spines  Spines // may be nil

	Settings func() Settings
	// Image reads a picture from the media store, upright and bounded.
	Image    func(ctx context.Context, digest string) ([]byte, error)
	Emit     func(protocol.Event)
	Dev      bool
	Controls *Controls
	Journal  *Journal

	limits  limits
	began   time.Time
	tools   agent.Registry
	offered []agent.Tool // to the model
	trunk   *Trunk
	unseen  []protocol.Attachment // pictures that could not be read
	probe   *inquiry
	claims  evidence.Claims
	cohort  cohort
	lanes   chan struct{}
	// recovering lets one inquiry at a time use the reserve.
	recovering sync.Mutex
}

// A Section is what came of one line.
type Section struct {
	Line   protocol.Line   `json:"line"`
	Status protocol.Status `json:"status"`
	Reason string          `json:"reason,omitempty"`
	Steps  []protocol.Step `json:"steps"`
	Text   evidence.Text   `json:"text"`
	// Private is set if its inquiry read private text.
	Private bool `json:"private,omitempty"`
}

// Write researches the question, on a fork of the trunk that recall gives for a follow-up's spine.
// With a record that has an answer it returns the new trunk, which the caller prunes.
func (r *Run) Write(ctx context.Context, recall func(spine string) *Trunk) (protocol.Record, *Trunk, error) {
	r.prepare()
	before := r.Model.Usage()
	record := protocol.Record{Question: r.Ask.Question, Shape: r.Ask.Shape, Depth: r.Ask.Depth}
	record.Stats.Stages = map[string]float64{}
	err := r.stages(ctx, recall, &record)
	after := r.Model.Usage()
	record.Stats.PromptTokens, record.Stats.GeneratedTokens = after.Read-before.Read, after.Written-before.Written
	if err = cmp.Or(context.Cause(ctx), err); err != nil || record.Status == protocol.NothingFound {
		r.trunk.Prune()
		return record, nil, err
	}
	return record, r.trunk, nil
}

func (r *Run) stages(ctx context.Context, recall func(string) *Trunk, record *protocol.Record) error {
	since := time.Now()
	lap := func(stage string) {
		record.Stats.Stages[stage], since = time.Since(since).Seconds(), time.Now()
	}
	if err := r.growTrunk(ctx, recall); err != nil {
		return err
	}
	outline, err := r.frame(ctx)
	if err != nil {
		return err
	}
	record.Shape, record.Reading = outline.Shape, outline.Reading
	lap("frame")
	sections, err := r.inquire(ctx, outline)
	if err != nil {
		return err
	}
	lap("write")
	if err := r.settle(ctx, sections, record); err != nil {
		return err
	}
	lap("settle")
	return nil
}

// Search gives the evidence that an inquiry on the question would get. It needs no writer.
func (r *Run) Search(ctx context.Context, top int) ([]protocol.Evidence, []protocol.Mark, error) {
	r.prepare()
	q := r.newInquiry(0, protocol.Line{Text: r.Ask.Question}, nil)
	q.scouting, q.rerank = true, max(q.rerank, top+top/2)
	if _, err := q.agent.Run(ctx); err != nil {
		return nil, nil, err
	}
	found, err := q.pool.Top(ctx, top)
	if err == nil && len(found) == 0 {
		if err := unsearched([]Section{{Steps: q.steps}}); err != nil {
			return nil, nil, err
		}
	}
	for _, step := range q.steps {
		if step.Blocked != "" {
			r.cohort.note(step.Tool + " was blocked: " + step.Blocked)
		}
	}
	return found, r.cohort.troubles(), err
}

func (r *Run) prepare() {
	r.began = time.Now()
	r.limits = limitsFor(r.Ask.Depth, r.Model)
	r.cohort.start(r)
	for _, s := range r.Sources {
		for _, t := range s.Tools {
			r.tools.Register(r.shared(t))
		}
	}
	for _, t := range r.Recipe.Tools {
		r.tools.Register(r.shared(t))
	}
}

// inquire runs the lines: side by side from the trunk, or in turn from a branch that gathers their sections.
func (r *Run) inquire(ctx context.Context, outline Outline) ([]Section, error) {
	r.fitLanes(len(outline.Lines))
	sections := make([]Section, len(outline.Lines))
	errs := make([]error, len(outline.Lines))
	var earlier *inquiry
	var running sync.WaitGroup
	for i, line := range outline.Lines {
		q := r.newInquiry(i, line, earlier)
		q.alone, q.secret, q.tainted = len(outline.Lines) == 1, outline.Private, q.tainted || outline.Private
		if q.pool.Own = text.Terms(line.Text); r.probe != nil && slices.Contains(r.documents(), line.Text) {
			q.pool.Document, q.pool.Query = text.Key(line.Text), line.Text
		}
		for _, other := range slices.Delete(slices.Clone(outline.Lines), i, i+1) {
			q.pool.Others = append(q.pool.Others, text.Terms(other.Text))
		}
		work := func() { sections[i], errs[i] = q.run(ctx) }
		if outline.Shape != protocol.ShapeInvestigate {
			running.Go(work)
			continue
		}
		work()
		if i < len(outline.Lines)-1 {
			defer q.handOn(ctx, sections[i])()
			earlier = q
		}
	}
	running.Wait()
	// A model that fails on every line is broken, and quotations alone would hide that.
	if !slices.Contains(errs, nil) {
		return nil, errs[0]
	}
	return sections, context.Cause(ctx)
}

// private reports whether the brief draws on anything that is the reader's own.
func (r *Run) private() bool {
	return r.trunkIsPrivate() || slices.ContainsFunc(r.Sources, func(s Source) bool { return s.Private })
}

func (r *Run) trunkIsPrivate() bool {
	return len(r.Ask.Attachments) > 0 || slices.ContainsFunc(r.Earlier, func(e protocol.Record) bool { return e.Private })
}

var (
	errDropped = errors.New("dropped by the reader")
	errClosed  = errors.New("the brief was closed early")
)
