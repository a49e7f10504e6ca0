package modeltest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/model/gguf"
)

// Weights are a tiny model of a real architecture, with random numbers.
// What it writes is noise, but the same input must give the same noise however it was batched, forked or saved.
type Weights struct {
	Meta    gguf.Metadata
	Tensors []gguf.Tensor
}

const width, inner, heads, headSize = 64, 128, 2, 32

func (w *Weights) add(name string, value func(*rand.Rand) float64, shape ...int) {
	t, seed := gguf.Tensor{Name: name, Shape: shape}, uint64(len(w.Tensors))
	t.Values = func() ([]float32, error) {
		values, random := make([]float32, t.Len()), rand.New(rand.NewPCG(seed, 0))
		for i := range values {
			values[i] = float32(value(random))
		}
		return values, nil
	}
	w.Tensors = append(w.Tensors, t)
}

func (w *Weights) matrix(name string, shape ...int) {
	inputs := gguf.Tensor{Shape: shape[1:]}.Len()
	w.add(name, func(r *rand.Rand) float64 { return r.NormFloat64() / math.Sqrt(float64(inputs)) }, shape...)
}

func (w *Weights) constant(name string, value float64, size int) {
	w.add(name, func(*rand.Rand) float64 { return value }, size)
}

func (w *Weights) sizes(prefix string, sizes map[string]uint32) {
	for key, size := range sizes {
		w.Meta[prefix+"."+key] = size
	}
}

// Hybrid has Qwen3.5's architecture: three recurrent layers, then one of attention.
func Hybrid(template string) Weights {
	const keyHeads, valueHeads, state = 2, 4, 16
	w := causal("qwen35", 4, "post_attention_norm")
	w.Meta["tokenizer.chat_template"] = template
	w.Meta["qwen35.rope.dimension_sections"] = []int32{2, 1, 1, 0}
	w.sizes("qwen35", map[string]uint32{
		"rope.dimension_count": headSize / 4, "ssm.conv_kernel": 4, "ssm.inner_size": valueHeads * state,
		"ssm.state_size": state, "ssm.time_step_rank": valueHeads, "ssm.group_count": keyHeads,
	})
	for layer := range 3 {
		const channels = (2*keyHeads + valueHeads) * state
		block := fmt.Sprintf("blk.%d.", layer)
		w.matrix(block+"attn_qkv.weight", channels, width)
		w.matrix(block+"attn_gate.weight", valueHeads*state, width)
		w.matrix(block+"ssm_out.weight", width, valueHeads*state)
		w.matrix(block+"ssm_alpha.weight", valueHeads, width)
		w.matrix(block+"ssm_beta.weight", valueHeads, width)
		w.matrix(block+"ssm_conv1d.weight", channels, 4)
		w.constant(block+"ssm_dt.bias", 0, valueHeads)
		w.constant(block+"ssm_a", -0.05, valueHeads)
		w.constant(block+"ssm_norm.weight", 1, state)
	}
	w.attention("blk.3.", 2) // its queries carry a gate
	return w
}

// Judge has Qwen3-Reranker's architecture, with the classifier head and the pooling that its published GGUF file has.
func Judge() Weights {
	w := causal("qwen3", 2, "ffn_norm")
	w.Meta["qwen3.pooling_type"] = uint32(4)
	w.Meta["qwen3.classifier.output_labels"] = []string{"yes", "no"}
	w.matrix("cls.output.weight", 2, width)
	w.attention("blk.0.", 1)
	w.attention("blk.1.", 1)
	return w
}

func causal(architecture string, layers uint32, secondNorm string) Weights {
	w := Weights{Meta: vocabulary()}
	w.Meta["general.architecture"] = architecture
	w.Meta[architecture+".attention.layer_norm_rms_epsilon"] = float32(1e-6)
	w.sizes(architecture, map[string]uint32{
		"context_length": 32768, "embedding_length": width, "block_count": layers, "feed_forward_length": inner,
		"attention.head_count": heads, "attention.head_count_kv": 1, "attention.key_length": headSize, "attention.value_length": headSize,
	})
	w.matrix("token_embd.weight", len(w.Meta["tokenizer.ggml.tokens"].([]string)), width)
	w.constant("output_norm.weight", 1, width)
	for layer := range layers {
		block := fmt.Sprintf("blk.%d.", layer)
		w.constant(block+"attn_norm.weight", 1, width)
		w.constant(block+secondNorm+".weight", 1, width)
		w.matrix(block+"ffn_gate.weight", inner, width)
		w.matrix(block+"ffn_up.weight", inner, width)
		w.matrix(block+"ffn_down.weight", width, inner)
	}
	return w
}

func (w *Weights) attention(block string, queries int) {
	w.matrix(block+"attn_q.weight", queries*heads*headSize, width)
	w.matrix(block+"attn_k.weight", headSize, width)
	w.matrix(block+"attn_v.weight", headSize, width)
	w.matrix(block+"attn_output.weight", width, heads*headSize)
	w.constant(block+"attn_q_norm.weight", 1, headSize)
	w.constant(block+"attn_k_norm.weight", 1, headSize)
}

// vocabulary has a token for each byte, a few words, and Qwen's special tokens in their own kinds.
func vocabulary() gguf.Metadata {
	var plain []string
	for b, moved := rune(0), rune(256); b < 256; b++ {
		if b > ' ' && b < 127 || b > 160 && b != 173 {
			plain = append(plain, string(b))
		} else { // byte-level BPE spells the unprintable bytes with later letters
			plain, moved = append(plain, string(moved)), moved+1
		}
	}
	plain = append(plain, "ye", "yes", "no")
	control := []string{"<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>"}
	defined := []string{"<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>", "<think>", "</think>"}
	kinds := slices.Concat(slices.Repeat([]int32{1}, len(plain)), slices.Repeat([]int32{3}, len(control)), slices.Repeat([]int32{4}, len(defined)))
	return gguf.Metadata{
		"tokenizer.ggml.model": "gpt2", "tokenizer.ggml.pre": "qwen2",
		"tokenizer.ggml.tokens": slices.Concat(plain, control, defined), "tokenizer.ggml.token_type": kinds,
		"tokenizer.ggml.merges": []string{"y e", "ye s", "n o"}, "tokenizer.ggml.eos_token_id": uint32(len(plain) + 1),
	}
}

// Projector lets Hybrid see, as Qwen3.5's does: a cell for each 32 by 32 pixels, with positions in two dimensions.
func Projector() Weights {
	const patch, side, merged = 16, 8, 4 * width
	w := Weights{Meta: gguf.Metadata{
		"general.architecture": "clip", "clip.projector_type": "qwen3vl_merger", "clip.has_vision_encoder": true, "clip.use_gelu": true,
		"clip.vision.attention.layer_norm_epsilon": float32(1e-6),
		"clip.vision.image_mean":                   []float32{.5, .5, .5}, "clip.vision.image_std": []float32{.5, .5, .5},
	}}
	w.sizes("clip.vision", map[string]uint32{
		"image_size": patch * side, "patch_size": patch, "embedding_length": width, "feed_forward_length": inner,
		"block_count": 1, "attention.head_count": heads, "projection_dim": width, "spatial_merge_size": 2,
	})
	w.matrix("v.patch_embd.weight", width, 3, patch, patch)
	w.matrix("v.patch_embd.weight.1", width, 3, patch, patch)
	w.constant("v.patch_embd.bias", 0, width)
	w.matrix("v.position_embd.weight", side*side, width)
	for _, norm := range []string{"v.blk.0.ln1", "v.blk.0.ln2", "v.post_ln"} {
		w.constant(norm+".weight", 1, width)
		w.constant(norm+".bias", 0, width)
	}
	linear := func(name string, outputs, inputs int) {
		w.matrix(name+".weight", outputs, inputs)
		w.constant(name+".bias", 0, outputs)
	}
	linear("v.blk.0.attn_qkv", 3*width, width)
	linear("v.blk.0.attn_out", width, width)
	linear("v.blk.0.ffn_up", inner, width)
	linear("v.blk.0.ffn_down", width, inner)
	linear("mm.0", merged, merged)
	linear("mm.2", width, merged)
	return w
}
