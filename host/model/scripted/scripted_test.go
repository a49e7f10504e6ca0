package scripted_test

import (
	"context"
	"errors"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/modeltest"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
)

func TestContract(t *testing.T) {
	modeltest.Run(t, scripted.New(model.Info{Room: 1024}, func(_ context.Context, turn scripted.Turn) (model.Reply, error) {
		return modeltest.Reply(turn.Request), nil
	}))
}

func TestAForkContinuesItsParentsTurn(t *testing.T) {
	m, ctx := scripted.New(model.Info{Sees: true}, scripted.Say("Yes.")), t.Context()
	root, _ := m.Root(ctx, "", nil)
	asked := root.Append(ctx, model.Message{Role: model.User, Text: "Question", Images: [][]byte{{1}}})
	fork, _ := root.Fork(ctx)
	continued := fork.Append(ctx, model.Message{Role: model.User, Text: "Evidence"})
	_, forkErr := fork.Generate(ctx, model.Request{})
	_, rootErr := root.Generate(ctx, model.Request{})
	if err := errors.Join(asked, continued, forkErr, rootErr); err != nil {
		t.Fatal(err)
	}
	if turns := m.Turns(); turns[0].Last() != "Question\n\nEvidence" || turns[1].Last() != "Question" || m.Usage().Projections != 1 {
		t.Errorf("turns %+v, usage %+v", turns, m.Usage())
	}
}
