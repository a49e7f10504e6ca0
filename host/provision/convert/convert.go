// Package convert turns the small models' safetensors into GGUF files, with no Python.
//
// It reads only files that were checked against a pinned digest, and knows only their three architectures.
package convert

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/fieldnote-go/fieldnote/host/model/gguf"
)

// Version changes only when older conversions can no longer be used, since each must then be downloaded again.
const Version = 1

// A Recipe says what goes into one GGUF file.
type Recipe func(*checkpoint) (gguf.Metadata, []gguf.Tensor, error)

// Write converts the checkpoint in dir. Progress counts bytes written.
func (recipe Recipe) Write(ctx context.Context, w io.Writer, dir string, encode gguf.Encoder, progress func(done, total int64)) error {
	c, err := open(dir)
	if err != nil {
		return err
	}
	defer c.file.Close()
	meta, tensors, err := recipe(c)
	if err != nil {
		return err
	}
	var done, total int64
	for i, t := range tensors {
		total += int64(t.Type.Size(t.Len()))
		tensors[i].Values = func() ([]float32, error) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			done += int64(t.Type.Size(t.Len()))
			progress(done, total)
			return t.Values()
		}
	}
	return gguf.Write(w, meta, tensors, encode)
}

// A checkpoint is a model's folder, as its publisher saved it.
type checkpoint struct {
	dir    string
	config config
	file   *os.File
	start  int64 // of the tensors' data
	stored map[string]stored
}

type stored struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

type config struct {
	Width       uint32  `json:"hidden_size"`
	Inner       uint32  `json:"intermediate_size"`
	Layers      uint32  `json:"num_hidden_layers"`
	Heads       uint32  `json:"num_attention_heads"`
	KeyHeads    uint32  `json:"num_key_value_heads"`
	Positions   uint32  `json:"max_position_embeddings"`
	RopeBase    float32 `json:"rope_theta"`
	RMSEpsilon  float32 `json:"rms_norm_eps"`
	NormEpsilon float32 `json:"layer_norm_eps"`
	ImageSize   uint32  `json:"image_size"`
	PatchSize   uint32  `json:"patch_size"`
	ScaleFactor uint32  `json:"scale_factor"`
	Text        *config `json:"text_config"`
	Vision      *config `json:"vision_config"`
}

func open(dir string) (c *checkpoint, err error) {
	c = &checkpoint{dir: dir}
	if err := c.readJSON("config.json", &c.config); err != nil {
		return nil, err
	}
	if c.file, err = os.Open(filepath.Join(dir, "model.safetensors")); err != nil {
		return nil, err
	}
	if err := c.readHeader(); err != nil {
		c.file.Close()
		return nil, fmt.Errorf("read %s: %w", c.file.Name(), err)
	}
	return c, nil
}

func (c *checkpoint) readHeader() error {
	info, err := c.file.Stat()
	if err != nil {
		return err
	}
	var length int64
	if err := binary.Read(c.file, binary.LittleEndian, &length); err != nil {
		return err
	}
	if err := json.NewDecoder(io.LimitReader(c.file, length)).Decode(&c.stored); err != nil {
		return err
	}
	c.start = 8 + min(length, info.Size()-8)
	for name, s := range c.stored {
		if from, to := s.Offsets[0], s.Offsets[1]; from < 0 || from > to || to > info.Size()-c.start {
			return fmt.Errorf("tensor %s lies outside the file", name)
		}
	}
	return nil
}

func (c *checkpoint) readJSON(name string, into any) error {
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func (c *checkpoint) values(name string) ([]float32, error) {
	s := c.stored[name]
	size := map[string]int{"F32": 4, "BF16": 2}[s.Type]
	if size == 0 {
		return nil, fmt.Errorf("tensor %s is missing or has the unknown type %q", name, s.Type)
	}
	data := make([]byte, s.Offsets[1]-s.Offsets[0])
	if _, err := c.file.ReadAt(data, c.start+s.Offsets[0]); err != nil {
		return nil, err
	}
	values := make([]float32, len(data)/size)
	for i := range values {
		if size == 2 {
			values[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(data[2*i:])) << 16)
		} else {
			values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
		}
	}
	return values, nil
}

// A renaming gives llama.cpp's name to the tensors whose own name ends in a pattern and ".weight" or ".bias".
type renaming struct {
	pattern, name string
	matrix        gguf.Type // for the weight, if it is a matrix; all else stays F32
}

// tensors lists what the renamings match, and leaves out the rest.
func (c *checkpoint) tensors(renamings []renaming) (tensors []gguf.Tensor) {
	names := slices.Sorted(maps.Keys(c.stored))
	for _, r := range renamings {
		pattern := regexp.MustCompile(`^(?:.*\.)?` + r.pattern + `\.(?P<kind>weight|bias)$`)
		for _, name := range names {
			if !pattern.MatchString(name) {
				continue
			}
			t := gguf.Tensor{Name: pattern.ReplaceAllString(name, r.name+".$kind"), Shape: c.stored[name].Shape}
			t.Values = func() ([]float32, error) { return c.values(name) }
			if len(t.Shape) == 2 {
				t.Type = r.matrix
			}
			tensors = append(tensors, t)
		}
	}
	return tensors
}

// alter passes a tensor's numbers through change.
func alter(t *gguf.Tensor, change func([]float32) ([]float32, error)) {
	read := t.Values
	t.Values = func() ([]float32, error) {
		values, err := read()
		if err != nil {
			return nil, err
		}
		return change(values)
	}
}

// The kinds of token in llama.cpp's vocabularies.
const normalToken, controlToken = 1, 3

type tokenizer struct {
	Model struct {
		Vocab  map[string]int
		Merges []any // "a b" or ["a", "b"]
	}
	Added []struct {
		ID      int
		Content string
	} `json:"added_tokens"`
}

func (t tokenizer) tokens() (texts []string, kinds []int32) {
	size := len(t.Model.Vocab)
	for _, added := range t.Added {
		size = max(size, added.ID+1)
	}
	texts, kinds = make([]string, size), slices.Repeat([]int32{normalToken}, size)
	for text, id := range t.Model.Vocab {
		texts[id] = text
	}
	for _, added := range t.Added {
		texts[added.ID], kinds[added.ID] = added.Content, controlToken
	}
	return texts, kinds
}
