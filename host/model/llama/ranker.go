package llama

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/hybridgroup/yzma/pkg/llama"

	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/gguf"
	"github.com/fieldnote-go/fieldnote/host/rerank"
)

// Pairs share a pass up to these limits. That reads 1.35 times as fast as one at a time;
// a larger pack gains nothing, as attention spans the whole of it.
const packSize, packSeats = 320, 16

// LoadScorer reads a reranker's GGUF file: a cross-encoder, or a Qwen3 reranker, which alone follows an instruction.
func (r *Runtime) LoadScorer(ctx context.Context, path, instruction string) (rerank.Scorer, error) {
	return load(ctx, r, path, func(r *Runtime, weights llama.Model) (rerank.Scorer, error) {
		switch architecture := metadata(weights, "general.architecture"); {
		case architecture == "qwen3":
			return r.newJudge(weights, instruction)
		case metadata(weights, architecture+".attention.causal") == "false":
			return r.newEncoder(weights)
		default:
			return nil, fmt.Errorf("a %s model cannot rerank; choose a cross-encoder or a Qwen3 reranker", architecture)
		}
	})
}

// An encoder scores each pair of query and passage in one pass of a BERT-like model.
type encoder struct {
	thread  *thread
	vocab   *vocabulary
	longest int
	segment token
	// A pair is open, the query, middle, the passage, end.
	open, end token
	middle    []token

	// These belong to the thread.
	weights llama.Model
	native  llama.Context
	batch   llama.Batch
}

func (r *Runtime) newEncoder(weights llama.Model) (*encoder, error) {
	e := &encoder{thread: r.thread, weights: weights, vocab: newVocabulary(weights)}
	e.longest = min(batchSize, int(llama.ModelNCtxTrain(weights)))
	e.open, e.end = llama.VocabBOS(e.vocab.native), llama.VocabSEP(e.vocab.native)
	e.middle = []token{e.end}
	if llama.GetVocabType(e.vocab.native) != llama.VocabTypeWPM {
		e.middle = []token{e.end, e.end} // RoBERTa's layout
	}
	segment, _ := strconv.Atoi(metadata(weights, gguf.SegmentKey))
	e.segment = token(segment)

	params := r.contextParams()
	params.NCtx, params.NSeqMax = batchSize, packSeats
	params.Embeddings, params.PoolingType = 1, llama.PoolingTypeRank
	var err error
	if e.native, err = llama.InitFromModel(weights, params); err != nil {
		return nil, errors.New(complaint())
	}
	e.batch = llama.BatchInit(batchSize, 0, 1)
	return e, nil
}

func (e *encoder) Score(ctx context.Context, query string, passages []string) ([]float64, error) {
	asked := slices.Concat([]token{e.open}, e.vocab.head(query, e.longest/4), e.middle)
	pairs := make([][]token, len(passages))
	for i, passage := range passages {
		pairs[i] = slices.Concat(asked, e.vocab.head(passage, e.longest-len(asked)-1), []token{e.end})
		for at := len(asked); at < len(pairs[i]); at++ {
			pairs[i][at] += e.segment
		}
	}
	scores := make([]float64, len(pairs))
	for first := 0; first < len(pairs); {
		end, size := first+1, len(pairs[first])
		for ; end < len(pairs) && end-first < packSeats && size+len(pairs[end]) <= packSize; end++ {
			size += len(pairs[end])
		}
		pack, out := pairs[first:end], scores[first:end]
		if err := e.thread.call(ctx, func() error { return e.encode(pack, out) }); err != nil {
			return nil, err
		}
		first = end
	}
	return scores, nil
}

func (e *encoder) encode(pack [][]token, scores []float64) error {
	if e.native == 0 {
		return model.ErrPruned
	}
	_ = e.batch.Clear()
	for seq, pair := range pack {
		for position, t := range pair {
			_ = e.batch.Add(t, llama.Pos(position), []llama.SeqId{llama.SeqId(seq)}, true) // a pack fits the batch
		}
	}
	if err := e.thread.pass(llama.Encode, e.native, e.batch); err != nil {
		return fmt.Errorf("rerank: %w", err)
	}
	for seq := range pack {
		score, _ := llama.GetEmbeddingsSeq(e.native, llama.SeqId(seq), 1)
		if score == nil {
			return errors.New("the reranker gave no score")
		}
		scores[seq] = float64(score[0])
	}
	return nil
}

func (e *encoder) Close() error {
	return e.thread.call(context.Background(), func() error {
		if e.native != 0 {
			e.vocab.close()
			_ = llama.BatchFree(e.batch)
			_ = llama.Free(e.native)
			_ = llama.ModelFree(e.weights)
			e.native = 0
		}
		return nil
	})
}
