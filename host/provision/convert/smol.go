package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldnote-go/fieldnote/host/model/gguf"
)

// Writer converts SmolLM2, or the text half of SmolVLM.
//
// IQ4_NL has repacked kernels that read three times as fast as Q8_0's. The embeddings, which also give the logits, keep 8 bits.
func Writer(c *checkpoint) (gguf.Metadata, []gguf.Tensor, error) {
	config := cmp.Or(c.config.Text, &c.config)
	meta, err := c.byteLevelVocabulary()
	if err != nil {
		return nil, nil, err
	}
	meta["general.architecture"] = "llama"
	meta["llama.context_length"] = config.Positions
	meta["llama.embedding_length"] = config.Width
	meta["llama.feed_forward_length"] = config.Inner
	meta["llama.block_count"] = config.Layers
	meta["llama.attention.head_count"] = config.Heads
	meta["llama.attention.head_count_kv"] = config.KeyHeads
	meta["llama.attention.layer_norm_rms_epsilon"] = config.RMSEpsilon
	meta["llama.rope.freq_base"] = config.RopeBase

	const layer = `(?:text_)?model\.layers\.(\d+)\.`
	tensors := c.tensors([]renaming{
		{`embed_tokens`, "token_embd", gguf.Q8},
		{`lm_head`, "output", gguf.Q8},
		{`norm`, "output_norm", gguf.F32},
		{layer + `input_layernorm`, "blk.$1.attn_norm", gguf.F32},
		{layer + `post_attention_layernorm`, "blk.$1.ffn_norm", gguf.F32},
		{layer + `self_attn\.([qkv])_proj`, "blk.$1.attn_$2", gguf.IQ4NL},
		{layer + `self_attn\.o_proj`, "blk.$1.attn_output", gguf.IQ4NL},
		{layer + `mlp\.(gate|up|down)_proj`, "blk.$1.ffn_$2", gguf.IQ4NL},
	})
	for i, t := range tensors {
		if strings.Contains(t.Name, "attn_q.") || strings.Contains(t.Name, "attn_k.") {
			alter(&tensors[i], func(values []float32) ([]float32, error) {
				return interleave(values, t.Shape[1], int(config.Width/config.Heads)), nil
			})
		}
	}
	balance(tensors, int(config.Layers))
	return meta, tensors, nil
}

// interleave reorders each head's rows: the checkpoint rotates row i with row i+head/2, and llama.cpp rotates neighbours.
func interleave(values []float32, width, head int) []float32 {
	out := make([]float32, 0, len(values))
	for rows := range slices.Chunk(values, head*width) {
		for i := range head / 2 {
			out = append(out, rows[i*width:][:width]...)
			out = append(out, rows[(i+head/2)*width:][:width]...)
		}
	}
	return out
}

func (c *checkpoint) byteLevelVocabulary() (gguf.Metadata, error) {
	var t tokenizer
	var settings struct {
		Template string `json:"chat_template"`
		BOS      string `json:"bos_token"`
		EOS      string `json:"eos_token"`
	}
	if err := cmp.Or(c.readJSON("tokenizer.json", &t), c.readJSON("tokenizer_config.json", &settings)); err != nil {
		return nil, err
	}
	merges := make([]string, len(t.Model.Merges))
	for i, merge := range t.Model.Merges {
		if pair, ok := merge.([]any); ok {
			merge = fmt.Sprintf("%s %s", pair...)
		}
		merges[i] = fmt.Sprint(merge)
	}
	texts, kinds := t.tokens()
	return gguf.Metadata{
		"tokenizer.ggml.model":         "gpt2",
		"tokenizer.ggml.pre":           "smollm",
		"tokenizer.ggml.tokens":        texts,
		"tokenizer.ggml.token_type":    kinds,
		"tokenizer.ggml.merges":        merges,
		"tokenizer.ggml.bos_token_id":  uint32(slices.Index(texts, settings.BOS)),
		"tokenizer.ggml.eos_token_id":  uint32(slices.Index(texts, settings.EOS)),
		"tokenizer.ggml.add_bos_token": false,
		"tokenizer.chat_template":      settings.Template,
	}, nil
}

// Projector converts the image half of SmolVLM.
func Projector(c *checkpoint) (gguf.Metadata, []gguf.Tensor, error) {
	var pixels struct {
		Mean []float32 `json:"image_mean"`
		Std  []float32 `json:"image_std"`
	}
	if err := c.readJSON("preprocessor_config.json", &pixels); err != nil {
		return nil, nil, err
	}
	vision := c.config.Vision
	meta := gguf.Metadata{
		"general.architecture":    "clip",
		"general.type":            "mmproj",
		"clip.projector_type":     "idefics3",
		"clip.has_vision_encoder": true,
		"clip.use_gelu":           true,

		"clip.vision.image_size":                   vision.ImageSize,
		"clip.vision.preproc_image_size":           vision.ImageSize, // one tile; the host cuts more, within the limits
		"clip.vision.patch_size":                   vision.PatchSize,
		"clip.vision.embedding_length":             vision.Width,
		"clip.vision.feed_forward_length":          vision.Inner,
		"clip.vision.block_count":                  vision.Layers,
		"clip.vision.attention.head_count":         vision.Heads,
		"clip.vision.attention.layer_norm_epsilon": vision.NormEpsilon,
		"clip.vision.projection_dim":               c.config.Text.Width,
		"clip.vision.projector.scale_factor":       c.config.ScaleFactor,
		"clip.vision.image_mean":                   pixels.Mean,
		"clip.vision.image_std":                    pixels.Std,
	}
	const layer = `encoder\.layers\.(\d+)\.`
	return meta, c.tensors([]renaming{
		{`patch_embedding`, "v.patch_embd", gguf.F32},
		{`position_embedding`, "v.position_embd", gguf.F32},
		{`post_layernorm`, "v.post_ln", gguf.F32},
		{layer + `layer_norm([12])`, "v.blk.$1.ln$2", gguf.F32},
		{layer + `self_attn\.([qkv]|out)_proj`, "v.blk.$1.attn_$2", gguf.BF16},
		{layer + `mlp\.fc1`, "v.blk.$1.ffn_up", gguf.BF16},
		{layer + `mlp\.fc2`, "v.blk.$1.ffn_down", gguf.BF16},
		{`modality_projection\.proj`, "mm.model.fc", gguf.BF16},
	}), nil
}
