package llama

import (
	"context"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// Sight names a writer's projector, and bounds the cells that one image takes.
type Sight struct {
	Path                 string
	MinTokens, MaxTokens int
}

type eyes struct {
	Sight
	runtime *Runtime
}

type picture struct{ cells int }

func (y *eyes) prepare(*engine, []byte) (*picture, error) { return nil, model.ErrBlind }

func (y *eyes) project(context.Context, *engine, *sequence, *picture) error { return model.ErrBlind }

func (y *eyes) free() {}
