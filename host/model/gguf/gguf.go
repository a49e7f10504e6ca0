// Package gguf writes llama.cpp's weight files, in version 3 of their format.
package gguf

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
)

// Magic starts every GGUF file.
const Magic = "GGUF"

// SegmentKey is the metadata that marks a BERT model with a doubled vocabulary: adding its value to a token's id
// puts that token in the second segment, which llama.cpp otherwise has no way to say.
const SegmentKey = "fieldnote.second_segment"

const alignment = 32

// A Type is how a tensor's numbers are stored. The values are ggml's.
type Type uint32

// The types that we write.
const (
	F32   Type = 0
	F16   Type = 1
	Q8    Type = 8  // Q8_0
	IQ4NL Type = 20 // IQ4_NL
	BF16  Type = 30
)

// Size gives the bytes that n numbers take. The quantised types come in blocks of 32.
func (t Type) Size(n int) int {
	return n * map[Type]int{F32: 128, F16: 64, BF16: 64, Q8: 34, IQ4NL: 18}[t] / 32
}

// Metadata holds values of type uint32, float32, bool, string, []int32, []float32 and []string.
type Metadata map[string]any

// A Tensor is read only when its turn comes, so that one at a time is in memory.
type Tensor struct {
	Name   string
	Shape  []int // outermost first, as in PyTorch
	Type   Type
	Values func() ([]float32, error)
}

// Len counts a tensor's numbers.
func (t Tensor) Len() int {
	n := 1
	for _, side := range t.Shape {
		n *= side
	}
	return n
}

// An Encoder stores rows of the given width as a Type.
type Encoder func(t Type, values []float32, width int) []byte

// Write writes a whole file.
func Write(w io.Writer, meta Metadata, tensors []Tensor, encode Encoder) error {
	if _, err := w.Write(header(meta, tensors)); err != nil {
		return err
	}
	for _, t := range tensors {
		values, err := t.Values()
		if err != nil {
			return err
		}
		if len(values) != t.Len() {
			return fmt.Errorf("tensor %s has %d numbers, not %d", t.Name, len(values), t.Len())
		}
		data := encode(t.Type, values, t.Shape[len(t.Shape)-1])
		if _, err := w.Write(append(data, make([]byte, padding(len(data)))...)); err != nil {
			return err
		}
	}
	return nil
}

func header(meta Metadata, tensors []Tensor) []byte {
	var h bytes.Buffer
	h.WriteString(Magic)
	put(&h, uint32(3), uint64(len(tensors)), uint64(len(meta)))
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		put(&h, key)
		putTagged(&h, meta[key])
	}
	offset := 0
	for _, t := range tensors {
		put(&h, t.Name, uint32(len(t.Shape)))
		for _, side := range slices.Backward(t.Shape) {
			put(&h, uint64(side))
		}
		put(&h, t.Type, uint64(offset))
		offset += t.Type.Size(t.Len())
		offset += padding(offset)
	}
	h.Write(make([]byte, padding(h.Len())))
	return h.Bytes()
}

func putTagged(h *bytes.Buffer, value any) {
	const tagUint32, tagInt32, tagFloat32, tagBool, tagString, tagArray uint32 = 4, 5, 6, 7, 8, 9
	switch v := value.(type) {
	case uint32:
		put(h, tagUint32, v)
	case float32:
		put(h, tagFloat32, v)
	case bool:
		put(h, tagBool, v)
	case string:
		put(h, tagString, v)
	case []int32:
		put(h, tagArray, tagInt32, uint64(len(v)), v)
	case []float32:
		put(h, tagArray, tagFloat32, uint64(len(v)), v)
	case []string:
		put(h, tagArray, tagString, uint64(len(v)))
		for _, s := range v {
			put(h, s)
		}
	default:
		panic(fmt.Sprintf("gguf: metadata cannot hold a %T", value))
	}
}

func put(h *bytes.Buffer, values ...any) {
	for _, value := range values {
		if s, ok := value.(string); ok {
			put(h, uint64(len(s)))
			h.WriteString(s)
		} else {
			_ = binary.Write(h, binary.LittleEndian, value) // a buffer takes every fixed-size value
		}
	}
}

func padding(n int) int { return (alignment - n%alignment) % alignment }
