package llama

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/hybridgroup/yzma/pkg/loader"
	"github.com/hybridgroup/yzma/pkg/mtmd"
	"github.com/jupiterrider/ffi"

	"github.com/fieldnote-go/fieldnote/host/model"
)

// The cells that an image takes, unless Sight says otherwise. A tiled model on a CPU gets one tile, since each takes seconds.
const minImageCells, maxImageCells = 64, 1024

// Sight names a writer's projector, and bounds the cells that one image takes, besides a few that mark it.
type Sight struct {
	Path                 string
	MinTokens, MaxTokens int
}

// optics is libmtmd, which is loaded when the first image comes.
type optics struct {
	decode     ffi.Fun
	checkpoint uintptr
	// These belong to the thread.
	current context.Context // of the projection under way
	nodes   int
}

func (r *Runtime) loadOptics() (*optics, error) {
	lib, err := loader.LoadLibrary(r.Dir, "mtmd")
	if err = cmp.Or(err, mtmd.Load(r.Dir)); err != nil {
		return nil, err
	}
	mtmd.LogSet(r.logger)
	o, pointer, number := &optics{}, &ffi.TypePointer, &ffi.TypeSint32
	o.checkpoint = purego.NewCallback(o.goOn)
	o.decode, err = lib.Prep("mtmd_helper_decode_image_chunk", number, pointer, pointer, pointer, pointer, number, number, number, pointer, pointer, pointer)
	return o, err
}

// goOn is the only way to stop a projection. ggml asks of each operation whether to pause after it, and in a pause whether to go on.
func (o *optics) goOn(_ uintptr, asking bool, _ uintptr) bool {
	if asking {
		o.nodes++
		return o.nodes%8 == 0
	}
	return o.current == nil || o.current.Err() == nil
}

// eyes are a writer's projector, loaded when the first image comes.
type eyes struct {
	Sight
	runtime *Runtime

	mu     sync.Mutex
	native mtmd.Context
	closed bool
}

// A view is what a projector takes in one pass: an image or a tile of one.
type view struct {
	chunk mtmd.InputChunk
	cells int
}

// prepare turns an image into parts of a prompt. Their views must be released.
func (y *eyes) prepare(e *engine, data []byte) ([]part, error) {
	if y.Path == "" {
		return nil, model.ErrBlind
	}
	picture, err := decodeImage(data)
	if err != nil {
		return nil, err
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	if err := y.load(e); err != nil {
		return nil, err
	}
	if len(e.vocab.tokenize(wholeImage)) != 1 {
		return y.split(picture) // llama.cpp keeps such a model within the limits itself
	}
	most := cmp.Or(y.MaxTokens, maxImageCells)
	if y.MaxTokens == 0 && len(y.runtime.GPUs) == 0 {
		most = tileCells
	}
	var parts []part
	for _, t := range tiles(picture, y.MinTokens, most) {
		all, err := y.split(t.pixels)
		// llama.cpp ends with the whole of what it was given, after any tiles of its own.
		for i, p := range slices.Backward(all) {
			if p.view != nil {
				parts, all[i] = append(parts, part{tokens: e.vocab.tokenize(t.label)}, p), part{}
				break
			}
		}
		if release(all); err != nil {
			return parts, err
		}
	}
	return append(parts, part{tokens: e.vocab.tokenize(imageEdge)}), nil
}

func (y *eyes) load(e *engine) error {
	if y.closed {
		return model.ErrPruned
	} else if y.native != 0 {
		return nil
	}
	o, err := y.runtime.optics()
	if err != nil {
		return err
	}
	params := mtmd.ContextParamsDefault()
	params.UseGPU, params.Threads = len(y.runtime.GPUs) > 0, int32(y.runtime.Threads)
	params.Warmup, params.PrintTimings, params.CBEval = false, false, o.checkpoint
	params.ImageMaxTokens = int32(cmp.Or(y.MaxTokens, max(y.MinTokens, maxImageCells)))
	params.ImageMinTokens = min(int32(cmp.Or(y.MinTokens, minImageCells)), params.ImageMaxTokens)
	if y.native, err = mtmd.InitFromFile(y.Path, e.weights, params); err != nil {
		return fmt.Errorf("%s cannot be loaded (%s); it must be the projector that was made for this writer", y.Path, complaint())
	}
	return nil
}

// split has llama.cpp scale an image and put the model's own marks around it.
func (y *eyes) split(picture image.Image) (parts []part, err error) {
	size := picture.Bounds().Size()
	bitmap, chunks := mtmd.BitmapInit(uint32(size.X), uint32(size.Y), rgb(picture)), mtmd.InputChunksInit()
	defer mtmd.BitmapFree(bitmap)
	defer mtmd.InputChunksFree(chunks)
	if mtmd.Tokenize(y.native, chunks, mtmd.NewInputText(mtmd.DefaultMarker(), false, true), []mtmd.Bitmap{bitmap}) != 0 {
		return nil, fmt.Errorf("the image cannot be prepared: %s", complaint())
	}
	for i := range mtmd.InputChunksSize(chunks) {
		if chunk := mtmd.InputChunksGet(chunks, i); mtmd.InputChunkGetType(chunk) == mtmd.InputChunkTypeText {
			parts = append(parts, part{tokens: slices.Clone(mtmd.InputChunkGetTokensText(chunk))})
		} else {
			parts = append(parts, part{view: &view{mtmd.InputChunkCopy(chunk), int(mtmd.InputChunkGetNTokens(chunk))}})
		}
	}
	return parts, nil
}

func release(parts []part) {
	for _, p := range parts {
		if p.view != nil {
			mtmd.InputChunkFree(p.view.chunk)
		}
	}
}

// project reads a view into a sequence.
func (y *eyes) project(ctx context.Context, e *engine, s *sequence, v *view) error {
	o, _ := y.runtime.optics() // prepare loaded them
	position, id, size := s.position, s.id(), int32(batchSize)
	err := e.thread.call(ctx, func() error {
		if err := e.ready(); err != nil {
			return err
		}
		o.current = ctx
		if err := mtmd.EncodeChunk(y.native, v.chunk); err != nil || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("the image cannot be projected: %s", complaint()))
		}
		embeddings, err := mtmd.GetOutputEmbd(y.native, 1)
		if err != nil {
			return err
		}
		defer e.abortable(func() bool { return ctx.Err() != nil })()
		var code ffi.Arg
		var none uintptr
		projector, native, chunk, numbers, next := y.native, e.native, v.chunk, unsafe.SliceData(embeddings), &position
		o.decode.Call(&code, &projector, &native, &chunk, unsafe.Pointer(&numbers), &position, &id, &size, unsafe.Pointer(&next), &none, &none)
		if int32(code) != 0 {
			return cmp.Or(ctx.Err(), fmt.Errorf("the image cannot be read: %s", complaint()))
		}
		return nil
	})
	if err = cmp.Or(err, ctx.Err()); err == nil {
		s.position = position
	}
	return err
}

// free runs on the thread.
func (y *eyes) free() {
	y.mu.Lock()
	defer y.mu.Unlock()
	if y.native != 0 {
		_ = mtmd.Free(y.native)
	}
	y.native, y.closed = 0, true
}
