package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/model/gguf"
)

// CrossEncoder converts a BERT reranker. llama.cpp's own converter ruins one in two ways, and this mends both:
// it keeps the pooler, and it doubles the vocabulary so that a token's id can say which segment it is in.
func CrossEncoder(c *checkpoint) (gguf.Metadata, []gguf.Tensor, error) {
	meta, words, err := c.wordPieceVocabulary()
	if err != nil {
		return nil, nil, err
	}
	meta[gguf.SegmentKey] = uint32(words)
	meta["general.architecture"] = "bert"
	meta["bert.context_length"] = c.config.Positions
	meta["bert.embedding_length"] = c.config.Width
	meta["bert.feed_forward_length"] = c.config.Inner
	meta["bert.block_count"] = c.config.Layers
	meta["bert.attention.head_count"] = c.config.Heads
	meta["bert.attention.layer_norm_epsilon"] = c.config.NormEpsilon
	meta["bert.attention.causal"] = false

	const layer = `layer\.(\d+)\.`
	tensors := c.tensors([]renaming{
		{`word_embeddings`, "token_embd", gguf.Q8},
		{`token_type_embeddings`, "token_types", gguf.F32},
		{`position_embeddings`, "position_embd", gguf.F32},
		{`embeddings\.LayerNorm`, "token_embd_norm", gguf.F32},
		{layer + `attention\.self\.([qkv])[a-z]+`, "blk.$1.attn_$2", gguf.IQ4NL},
		{layer + `attention\.output\.dense`, "blk.$1.attn_output", gguf.IQ4NL},
		{layer + `attention\.output\.LayerNorm`, "blk.$1.attn_output_norm", gguf.F32},
		{layer + `intermediate\.dense`, "blk.$1.ffn_up", gguf.IQ4NL},
		{layer + `output\.dense`, "blk.$1.ffn_down", gguf.IQ4NL},
		{layer + `output\.LayerNorm`, "blk.$1.layer_output_norm", gguf.F32},
		{`pooler\.dense`, "cls", gguf.F32},
		{`classifier`, "cls.output", gguf.F32},
	})
	embeddings, segments := &tensors[0], tensors[1]
	width := embeddings.Shape[1]
	embeddings.Shape = []int{2 * words, width}
	alter(embeddings, func(first []float32) ([]float32, error) {
		kinds, err := segments.Values()
		if err != nil {
			return nil, err
		}
		// llama.cpp adds the first segment's row to every token, so the second half takes that away and adds the other.
		both := slices.Concat(first, first)
		for i := range first {
			both[len(first)+i] += kinds[width+i%width] - kinds[i%width]
		}
		return both, nil
	})
	return meta, tensors, nil
}

func (c *checkpoint) wordPieceVocabulary() (meta gguf.Metadata, words int, err error) {
	var t tokenizer
	if err := c.readJSON("tokenizer.json", &t); err != nil {
		return nil, 0, err
	}
	texts, kinds := t.tokens()
	words = len(texts)
	for id, text := range texts[:words] {
		// llama.cpp marks the start of a word, where WordPiece marks its continuation.
		if rest, continues := strings.CutPrefix(text, "##"); continues {
			texts[id] = rest
		} else if kinds[id] == normalToken {
			texts[id] = "▁" + text
		}
		texts, kinds = append(texts, fmt.Sprint("[B", id, "]")), append(kinds, normalToken) // no text splits into these
	}
	return gguf.Metadata{
		"tokenizer.ggml.model":              "bert",
		"tokenizer.ggml.tokens":             texts,
		"tokenizer.ggml.token_type":         kinds,
		"tokenizer.ggml.token_type_count":   uint32(2),
		"tokenizer.ggml.bos_token_id":       uint32(slices.Index(texts, "[CLS]")),
		"tokenizer.ggml.seperator_token_id": uint32(slices.Index(texts, "[SEP]")), //nolint:misspell // llama.cpp's spelling
		"tokenizer.ggml.unknown_token_id":   uint32(slices.Index(texts, "[UNK]")),
	}, words, nil
}
