package research

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A Trunk is the branch that holds a brief's spine, question, answer and follow-ups.
type Trunk struct {
	model.Branch
	// Spine identifies the instructions and tools that it starts with. Only a run with the same spine can continue it.
	Spine string
}

// Prune frees the trunk, if there is one.
func (t *Trunk) Prune() {
	if t != nil {
		t.Branch.Prune()
	}
}

// Remember reads an answer onto the trunk, so that a follow-up need not.
func (t *Trunk) Remember(ctx context.Context, record protocol.Record) error {
	return t.Append(ctx, model.Message{Role: model.Assistant, Text: prose(record.Sentences)})
}

// prose is sentences without their markers, which a model would take for handles.
func prose(sentences []protocol.Sentence) string {
	var b strings.Builder
	for _, s := range sentences {
		if s.Heading != "" {
			b.WriteString("\n\n" + s.Heading + ":")
		}
		b.WriteString(" " + s.Text)
	}
	return strings.TrimSpace(b.String())
}

// growTrunk reads the spine once, or forks the trunk that has read it, and then reads the question.
func (r *Run) growTrunk(ctx context.Context, recall func(spine string) *Trunk) error {
	if err := r.offerTools(ctx); err != nil {
		return err
	}
	listed := slices.DeleteFunc(slices.Clone(r.Ask.Attachments), protocol.Attachment.IsImage)
	system, err := r.prompt(protocol.Planner, promptData{Attachments: listed}, "frame", "spine.system")
	if err != nil {
		return err
	}
	if err := r.fitsRoom(r.Model.Count(system) + 2*r.Model.Count(r.Ask.Question)); err != nil {
		return err
	}
	tools := agent.Describe(r.offered)
	spine := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q%q%q", r.Model.Info().Name, system, tools)))[:16]
	var branch model.Branch
	unread := r.Earlier
	if warm := recall(spine); warm != nil && r.fitsRoom(warm.Cells()+r.limits.evidence) == nil {
		branch, err = warm.Fork(ctx)
		unread = nil
	} else {
		recall("") // frees a trunk that is too long to continue
		branch, err = r.readSpine(ctx, spine, system, tools)
	}
	if err != nil {
		return err
	}
	r.trunk = &Trunk{branch, spine}
	if err := r.reread(ctx, unread); err != nil {
		return err
	}
	return r.readQuestion(ctx, r.Ask.Question, r.Ask.Attachments, r.Earlier)
}

// reread puts an earlier brief back on a new trunk. Where it would crowd out new work, only each answer's opening is read.
func (r *Run) reread(ctx context.Context, earlier []protocol.Record) error {
	share := r.Model.Info().Room / 3 / max(1, len(earlier))
	for i, e := range earlier {
		for len(e.Sentences) > 1 && r.Model.Count(prose(e.Sentences)) > share {
			e.Sentences = e.Sentences[:len(e.Sentences)/2]
		}
		if err := r.readQuestion(ctx, e.Question, e.Attachments, earlier[:i]); err != nil {
			return err
		}
		if err := r.readReading(ctx, e.Reading); err != nil {
			return err
		}
		if err := r.trunk.Remember(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// readQuestion projects the images that are new with this question.
func (r *Run) readQuestion(ctx context.Context, question string, attachments []protocol.Attachment, earlier []protocol.Record) error {
	turn, err := r.prompt(protocol.Planner, promptData{Question: question}, "spine.user")
	if err != nil {
		return err
	}
	message := model.Message{Role: model.User, Text: turn}
	for _, a := range attachments {
		if !a.IsImage() || slices.ContainsFunc(earlier, func(e protocol.Record) bool { return slices.Contains(e.Attachments, a) }) {
			continue
		}
		if !r.Model.Info().Sees {
			blind := fmt.Errorf("%s is a picture, and %s cannot see; use --models starter-vision or standard", a.Name, r.Model.Info().Name)
			if !slices.ContainsFunc(r.Sources, func(s Source) bool { return s.Name == documents && !s.Empty }) {
				return blind
			}
			r.cohort.note(blind.Error() + ". Only words in it could be searched.")
			continue
		}
		image, err := r.Image(ctx, a.Digest)
		if err != nil {
			if err = fmt.Errorf("read %s: %w", a.Name, err); len(r.Ask.Attachments) == 1 && len(r.Earlier) == 0 {
				return err
			}
			r.cohort.note(err.Error())
			r.unseen = append(r.unseen, a)
			continue
		}
		message.Images = append(message.Images, image)
	}
	before := r.trunk.Cells()
	err = r.trunk.Append(ctx, message)
	allowed := int(r.Settings().AttachmentShare * float64(r.Model.Info().Room))
	if len(message.Images) > 0 && (errors.Is(err, model.ErrNoRoom) || err == nil && r.trunk.Cells()-before > allowed) {
		return fmt.Errorf("%w: the pictures may take %d cells; attach fewer, or raise attachments.context or model.llm.context", model.ErrNoRoom, allowed)
	}
	if err != nil {
		return err
	}
	return r.fitsRoom(r.trunk.Cells())
}

// readReading adds to a question which of two senses is meant, if it had two.
func (r *Run) readReading(ctx context.Context, reading string) error {
	if reading == "" {
		return nil
	}
	return r.trunk.Append(ctx, model.Message{Role: model.User, Text: "I mean: " + reading})
}

// fitsRoom refuses a start that would leave less than the soft reserve and one short line.
func (r *Run) fitsRoom(cells int) error {
	room := r.Model.Info().Room
	if most := int(float64(room)*(1-r.limits.soft)) - promptTokens - smallWritten; cells > most {
		return fmt.Errorf("%w: the question and its instructions take %d cells, and %d can be spared of %d; shorten it, or attach the long part as a file",
			model.ErrNoRoom, cells, max(0, most), room)
	}
	return nil
}

// pictures are the attached images as evidence. They are on the trunk already.
func (r *Run) pictures() []evidence.Item {
	var items []evidence.Item
	for _, a := range r.Ask.Attachments {
		if a.IsImage() && r.Model.Info().Sees && !slices.Contains(r.unseen, a) {
			items = append(items, evidence.Item{Attended: true, Evidence: protocol.Evidence{
				Source: "attachment", Title: a.Name, URI: pageURI(a), Page: 1, Digest: a.Digest, Media: a.Digest, Read: r.began.UTC(),
			}})
		}
	}
	return items
}

func pageURI(a protocol.Attachment) string {
	return fmt.Sprintf("attachment://%.12s/page/1", strings.TrimPrefix(a.Digest, "sha256:"))
}

// offerTools picks the tools that the model is told of. A model that cannot choose well is told only
// of those that the host cannot call for it and that the question asks for, by name or by meaning.
func (r *Run) offerTools(ctx context.Context) error {
	r.offered = r.tools.List()
	if r.Model.Info().Moves > 0 {
		return nil
	}
	all := r.offered
	r.offered = nil
	asked := text.Stems(r.Ask.Question)
	for _, t := range all {
		if t.Role != "" {
			continue
		}
		wanted := asked.Share(text.Terms(t.Name)) == 1
		if !wanted && (t.Source == "" || len(r.toolsFor(agent.Search, t.Source)) == 0) {
			scores, err := r.Reranker.Score(ctx, r.Ask.Question, []string{t.Name + ": " + t.Description})
			if err != nil {
				return err
			}
			wanted = scores[0] >= r.Reranker.Floor() || asked.Share(text.Terms(t.Name+" "+t.Description)) >= 0.25 || len(r.toolsFor(agent.Search, "")) == 0
		}
		if wanted {
			r.offered = append(r.offered, t)
		}
	}
	return nil
}

// toolsFor gives the tools with a role, of the named source or, without a name, of all.
func (r *Run) toolsFor(role agent.Role, source string) []agent.Tool {
	return slices.DeleteFunc(r.tools.List(), func(t agent.Tool) bool { return t.Role != role || source != "" && t.Source != source })
}
