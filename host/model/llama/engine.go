package llama

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hybridgroup/yzma/pkg/llama"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/room"
)

// firstCells is the size of a new cache on a CPU. llama.cpp clears every cell that it allocates,
// so the cache starts with room for a few answers and grows when a brief needs more.
const firstCells = 2048

// An engine is one context with a unified cache, and the decode loop that feeds it.
type engine struct {
	thread    *thread
	weights   llama.Model
	vocab     *vocabulary
	eyes      *eyes // of a writer
	room      *room.Room
	size      int // of the room
	recurrent bool
	budget    int // of a batch
	closing   atomic.Bool
	peak      atomic.Int64 // the most cells ever taken

	decoding, sampling atomic.Int64 // nanoseconds so far

	// The rest belongs to the thread.
	params llama.ContextParams
	native llama.Context // 0 once closed
	memory llama.Memory
	batch  llama.Batch
	jobs   []*job
	lost   error // why the cache was lost in growing
	held   bool
	awake  bool // a step is queued
}

// A sequence is one seat's tokens in the cache.
type sequence struct {
	*room.Seat
	position llama.Pos // of its next token; an image takes more cells than positions
}

func (s *sequence) id() llama.SeqId { return llama.SeqId(s.Number) }

// A job reads tokens into a sequence, and may go on from their logits.
type job struct {
	ctx    context.Context
	seq    *sequence
	tokens []token // their cells are taken already
	// next gets the last token's logits and returns more to read, or nothing when the job is done. It may be nil.
	next func(logits []float32) []token
	done chan error
	mu   sync.Mutex // held while the loop touches seq or calls next
}

func (r *Runtime) newEngine(weights llama.Model, cells, seats int) (*engine, error) {
	e := &engine{
		thread: r.thread, weights: weights, vocab: newVocabulary(weights),
		room: room.New(cells, seats), size: cells, recurrent: recurrent(weights), params: r.contextParams(),
	}
	e.params.NSeqMax, e.params.NOutputsMax = uint32(seats), uint32(seats)
	e.params.PoolingType = llama.PoolingTypeNone
	if e.budget = batchSize; len(r.GPUs) == 0 {
		cells = min(cells, firstCells)
		if e.recurrent {
			e.budget = mixedSize // its batches always run to their end
		}
	}
	var scan sync.WaitGroup
	scan.Go(e.vocab.findSpecials)
	err := e.allocate(cells)
	if scan.Wait(); err != nil {
		return nil, err
	}
	e.batch = llama.BatchInit(batchSize, 0, 1)
	return e, nil
}

func recurrent(weights llama.Model) bool {
	return llama.ModelIsHybrid(weights) || llama.ModelIsRecurrent(weights)
}

func (e *engine) allocate(cells int) (err error) {
	e.params.NCtx = uint32(cells)
	if e.native, err = llama.InitFromModel(e.weights, e.params); err != nil {
		return fmt.Errorf("a context of %d cells cannot be made (%s); lower model.llm.context", cells, complaint())
	}
	e.memory, err = llama.GetMemory(e.native)
	return err
}

// ready makes the cache hold every cell that has been taken, by moving its contents to a larger one if need be.
func (e *engine) ready() error {
	if e.native == 0 || e.lost != nil {
		return cmp.Or(e.lost, model.ErrPruned)
	}
	cells, needed := int(e.params.NCtx), int(e.peak.Load())
	if needed <= cells {
		return nil
	}
	for cells < needed {
		cells = min(4*cells, e.size)
	}
	defer debug.FreeOSMemory()
	state := make([]byte, llama.StateGetSize(e.native))
	state = state[:llama.StateGetData(e.native, state)]
	_ = llama.Free(e.native)
	e.native, e.memory = 0, 0
	if e.lost = e.allocate(cells); e.lost == nil && llama.StateSetData(e.native, state) == 0 {
		e.lost = fmt.Errorf("the model's context could not grow (%s); lower model.llm.context", complaint())
	}
	return e.lost
}

// take reserves cells, so that a decode never finds the cache full.
func (e *engine) take(s *sequence, cells int) error {
	err := s.Grow(cells)
	used := int64(e.room.Usage().Cells)
	for peak := e.peak.Load(); used > peak && !e.peak.CompareAndSwap(peak, used); peak = e.peak.Load() {
	}
	return err
}

func (e *engine) start() (*sequence, error) {
	seat, err := e.room.Sit()
	return &sequence{Seat: seat}, err
}

// fork copies a whole sequence, as a hybrid model's state exists only at the tip.
// Neither it nor prune waits: the thread keeps them in order.
func (e *engine) fork(s *sequence) (*sequence, error) {
	seat, err := s.Fork()
	if err != nil {
		return nil, err
	}
	fork := &sequence{seat, s.position}
	e.thread.post(func() { _ = llama.MemorySeqCp(e.memory, s.id(), fork.id(), -1, -1) })
	return fork, nil
}

// prune must be called once. It queues the removal before it frees the seat for another sequence.
func (e *engine) prune(s *sequence) {
	e.thread.post(func() {
		e.drop(model.ErrPruned, func(j *job) bool { return j.seq == s })
		_, _ = llama.MemorySeqRm(e.memory, s.id(), -1, -1)
	})
	s.Leave()
}

// run waits for a job. Once it returns, the loop no longer touches s or calls next.
func (e *engine) run(ctx context.Context, s *sequence, tokens []token, next func([]float32) []token) error {
	if len(tokens) == 0 {
		return cmp.Or(ctx.Err(), e.vocab.closed())
	}
	j := &job{ctx: ctx, seq: s, tokens: tokens, next: next, done: make(chan error, 1)}
	e.thread.post(func() {
		e.jobs = append(e.jobs, j)
		e.wake()
	})
	select {
	case err := <-j.done:
		return err
	case <-ctx.Done():
		j.mu.Lock()
		defer j.mu.Unlock()
		return ctx.Err()
	}
}

func (e *engine) hold(held bool) {
	e.thread.post(func() {
		e.held = held
		e.wake()
	})
}

func (e *engine) wake() {
	if !e.awake && !e.held && len(e.jobs) > 0 {
		e.awake = true
		e.thread.post(e.step)
	}
}

// step decodes one batch, and then gives way to whatever else waits for the thread.
func (e *engine) step() {
	e.awake = false
	defer e.wake()
	e.drop(context.Canceled, func(j *job) bool { return j.ctx.Err() != nil })
	if e.held || len(e.jobs) == 0 {
		return
	}
	if err := e.ready(); err != nil {
		e.drop(err, func(*job) bool { return true })
		return
	}
	start := time.Now()
	batch, outputs := e.fill()
	if err := e.decode(batch); err != nil {
		e.drop(err, func(j *job) bool { return slices.Contains(batch, j) })
		return
	}
	decoded := time.Now()
	for j, index := range outputs {
		logits, _ := llama.GetLogitsIth(e.native, index, e.vocab.size)
		j.alive(func() { j.tokens = j.next(logits) })
	}
	e.decoding.Add(int64(decoded.Sub(start)))
	e.sampling.Add(int64(time.Since(decoded)))
	e.drop(nil, func(j *job) bool { return len(j.tokens) == 0 })
}

// fill builds the next batch. It returns the jobs in it, and where the logits of those that want some will be.
func (e *engine) fill() (batch []*job, outputs map[*job]int32) {
	// llama.cpp wants a hybrid model's sequences in order.
	slices.SortFunc(e.jobs, func(a, b *job) int { return a.seq.Number - b.seq.Number })
	wants := make([]int, len(e.jobs))
	for i, j := range e.jobs {
		wants[i] = len(j.tokens)
	}
	outputs = map[*job]int32{}
	_ = e.batch.Clear()
	for i, share := range schedule(wants, e.budget, e.recurrent) {
		j := e.jobs[i]
		if share == 0 {
			continue
		}
		j.alive(func() {
			for n, t := range j.tokens[:share] {
				last := n == len(j.tokens)-1 && j.next != nil
				if last {
					outputs[j] = e.batch.NTokens
				}
				_ = e.batch.Add(t, j.seq.position, []llama.SeqId{j.seq.id()}, last) // schedule keeps within its size
				j.seq.position++
			}
			j.tokens, batch = j.tokens[share:], append(batch, j)
		})
	}
	return batch, outputs
}

func (j *job) alive(do func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ctx.Err() == nil {
		do()
	}
}

// abortable gives up on the thread's next batches once they are unwanted, until its result is called.
// A recurrent model gives up only to close: its batch also moves the states of idle sequences, and half of that would ruin them.
func (e *engine) abortable(unwanted func() bool) (done func()) {
	llama.SetAbortCallback(e.native, func() bool { return e.closing.Load() || !e.recurrent && unwanted() })
	return func() { llama.SetAbortCallback(e.native, nil) }
}

// decode lets only a batch that reads be aborted. Asking costs a callback for each operation, too much for one that only writes.
func (e *engine) decode(batch []*job) error {
	if len(batch) == 0 {
		return nil
	}
	if int(e.batch.NTokens) > len(batch) {
		defer e.abortable(func() bool {
			return !slices.ContainsFunc(batch, func(j *job) bool { return j.ctx.Err() == nil })
		})()
	}
	return e.thread.pass(llama.Decode, e.native, e.batch)
}

// drop ends the jobs that match. One that was cancelled hears that instead of err.
func (e *engine) drop(err error, match func(*job) bool) {
	e.jobs = slices.DeleteFunc(e.jobs, func(j *job) bool {
		if !match(j) {
			return false
		}
		if cancelled := j.ctx.Err(); cancelled != nil {
			j.done <- cancelled
		} else {
			j.done <- err
		}
		return true
	})
}

// Close ends all work and frees the weights.
func (e *engine) Close() error {
	if e.closing.Swap(true) {
		return nil
	}
	return e.thread.call(context.Background(), func() error {
		e.drop(model.ErrPruned, func(*job) bool { return true })
		e.vocab.close()
		_ = llama.BatchFree(e.batch)
		_ = llama.Free(e.native)
		e.native, e.memory = 0, 0
		if e.eyes != nil {
			e.eyes.free()
		}
		return llama.ModelFree(e.weights)
	})
}
