package llama

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/hybridgroup/yzma/pkg/llama"
	"golang.org/x/sync/errgroup"
)

// The prompt that Qwen3-Reranker was trained on. Its scores mean nothing under another.
const (
	judgeOpening = "<|im_start|>system\nJudge whether the Document meets the requirements based on the Query and the Instruct provided. " +
		"Note that the answer can only be \"yes\" or \"no\".<|im_end|>\n<|im_start|>user\n<Instruct>: "
	judgeClosing       = "<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\n"
	defaultInstruction = "Given a web search query, retrieve relevant passages that answer the query"
)

const (
	judgeAtOnce  = 4
	judgeLongest = 512 // tokens of an instruction, a query or a passage
	judgeRoom    = 4096
)

// A judge scores a passage by how much a causal model prefers "yes" to "no" after it.
// The instruction and the query are read once, and forked for each passage.
type judge struct {
	*engine
	instruction string
	yes, no     token
	closing     []token
	turn        sync.Mutex // one query at a time always fits the room
}

func (r *Runtime) newJudge(weights llama.Model, instruction string) (j *judge, err error) {
	vocab := newVocabulary(weights)
	yes, no := vocab.read("yes", false), vocab.read("no", false)
	if len(yes) != 1 || len(no) != 1 {
		return nil, errors.New(`it has no single tokens for "yes" and "no", so it is not a Qwen3 reranker`)
	}
	j = &judge{instruction: cmp.Or(instruction, defaultInstruction), yes: yes[0], no: no[0], closing: vocab.tokenize(judgeClosing)}
	j.engine, err = r.newEngine(weights, judgeRoom, 1+judgeAtOnce)
	return j, err
}

func (j *judge) Score(ctx context.Context, query string, passages []string) ([]float64, error) {
	j.turn.Lock()
	defer j.turn.Unlock()
	root, err := j.start()
	if err != nil {
		return nil, err
	}
	defer j.prune(root)
	if err := j.read(ctx, root, j.question(query), nil); err != nil {
		return nil, err
	}
	scores := make([]float64, len(passages))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(judgeAtOnce)
	for i, passage := range passages {
		group.Go(func() error {
			fork, err := j.fork(root)
			if err != nil {
				return err
			}
			defer j.prune(fork)
			return j.read(ctx, fork, j.document(passage), func(logits []float32) []token {
				scores[i] = float64(logits[j.yes] - logits[j.no])
				return nil
			})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return scores, nil
}

func (j *judge) question(query string) []token {
	const tail = "\n<Document>:"
	text := j.vocab.tokenize(judgeOpening + j.vocab.inert(j.instruction+"\n<Query>: "+query) + tail)
	if len(text) > 2*judgeLongest {
		return slices.Concat(text[:2*judgeLongest], j.vocab.tokenize(tail))
	}
	return text
}

func (j *judge) document(passage string) []token {
	text := j.vocab.tokenize(j.vocab.inert(" " + passage))
	return slices.Concat(text[:min(len(text), judgeLongest)], j.closing)
}

func (j *judge) read(ctx context.Context, s *sequence, tokens []token, next func([]float32) []token) error {
	if err := j.take(s, len(tokens)); err != nil {
		return err
	}
	return j.run(ctx, s, tokens, next)
}
