package llama

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hybridgroup/yzma/pkg/llama"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/chat"
)

const (
	defaultRoom = 32768
	seats       = 32
	// hybridSeats is lower because each costs a recurrent state, 50 MiB in Qwen3.5-4B, in use or not.
	hybridSeats = 16
)

// Options say which writer to load, and how.
type Options struct {
	Path string
	Name string
	// Identity changes whenever the weights do. Saved branches are bound to it.
	Identity string
	// Context is the room in cells: by default 32,768, and never more than the model was trained for.
	Context int
	Sight   Sight
}

// Model is a model.Model, Keeper and Holder on llama.cpp.
type Model struct {
	*engine
	info     model.Info
	identity string
	format   *chat.Format
	bos      []token // what the model wants first, if anything
}

// Load reads a writer's GGUF file.
func (r *Runtime) Load(ctx context.Context, opts Options) (*Model, error) {
	return load(ctx, r, opts.Path, func(r *Runtime, weights llama.Model) (*Model, error) { return r.newModel(weights, opts) })
}

// OnGPU reports whether there is one, and the weights and the room fitted it.
func (m *Model) OnGPU() bool { return len(m.eyes.runtime.GPUs) > 0 }

func (r *Runtime) newModel(weights llama.Model, opts Options) (m *Model, err error) {
	architecture := metadata(weights, "general.architecture")
	if metadata(weights, architecture+".attention.causal") == "false" || llama.ModelHasEncoder(weights) {
		return nil, fmt.Errorf("a %s model cannot write; choose a chat model", architecture)
	}
	m = &Model{info: describe(weights, opts), identity: opts.Identity}
	vocab := newVocabulary(weights)
	bos, eos := llama.VocabBOS(vocab.native), llama.VocabEOS(vocab.native)
	if llama.VocabGetAddBOS(vocab.native) {
		m.bos = []token{bos}
	}
	if m.format, err = chat.New(llama.ModelChatTemplate(weights, ""), vocab.text(bos), vocab.text(eos)); err != nil {
		return nil, err
	}
	if m.engine, err = r.newEngine(weights, m.info.Room, m.info.Seats); err != nil {
		return nil, err
	}
	m.eyes = &eyes{runtime: r, Sight: opts.Sight}
	return m, nil
}

// describe guesses what a model is good for from its size.
func describe(weights llama.Model, opts Options) model.Info {
	info := model.Info{Name: opts.Name, Seats: seats, Sees: opts.Sight.Path != ""}
	info.Room = min(cmp.Or(opts.Context, defaultRoom), cmp.Or(int(llama.ModelNCtxTrain(weights)), defaultRoom))
	if recurrent(weights) {
		info.Seats = hybridSeats
	}
	switch billions := float64(llama.ModelNParams(weights)) / 1e9; {
	case billions < 1.4:
		info.Small = true
	case billions < 3:
		info.Moves = 2
	case billions < 12:
		info.Moves = 6
	default:
		info.Moves = 12
	}
	return info
}

func (m *Model) Info() model.Info      { return m.info }
func (m *Model) Usage() model.Usage    { return m.room.Usage() }
func (m *Model) Hold(held bool)        { m.hold(held) }
func (m *Model) Count(text string) int { return len(m.vocab.tokenize(m.vocab.inert(text))) }

// Spent splits the decode loop's time so far. Sampling includes grammars and the caller's OnToken.
func (m *Model) Spent() (decoding, sampling time.Duration) {
	return time.Duration(m.decoding.Load()), time.Duration(m.sampling.Load())
}

func (m *Model) Root(ctx context.Context, system string, tools []model.Tool) (model.Branch, error) {
	if err := m.mayFit(system); err != nil {
		return nil, err
	}
	prompt, place, err := m.format.Start(system, tools, m.vocab.inert)
	if err != nil {
		return nil, err
	}
	seq, err := m.start()
	if err != nil {
		return nil, err
	}
	b := &branch{model: m, seq: seq, state: state{Tools: slices.Clone(tools)}}
	tokens := m.vocab.tokenize(prompt)
	if len(m.bos) > 0 && (len(tokens) == 0 || tokens[0] != m.bos[0]) {
		tokens = slices.Concat(m.bos, tokens)
	}
	if err := b.read(ctx, []part{{tokens: tokens}}, place); err != nil {
		b.Prune()
		return nil, err
	}
	return b, nil
}

// mayFit refuses a text that is plainly too long, without the time it would take to count it.
func (m *Model) mayFit(text string) error {
	const bytesPerCell = 32 // prose takes about 4
	if len(text) > bytesPerCell*m.info.Room {
		return fmt.Errorf("%w: %d bytes of text cannot fit in %d cells", model.ErrNoRoom, len(text), m.info.Room)
	}
	return nil
}
