package gguf_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/model/gguf"
)

// A reader follows the format's own description, and shares no code with the writer.
type reader struct{ *bytes.Buffer }

func (r reader) u32() int     { return int(binary.LittleEndian.Uint32(r.Next(4))) }
func (r reader) u64() int     { return int(binary.LittleEndian.Uint64(r.Next(8))) }
func (r reader) text() string { return string(r.Next(r.u64())) }

func FuzzWrittenFilesReadBack(f *testing.F) {
	f.Add("general.name", "橋", []byte{3, 1, 8})
	f.Fuzz(func(t *testing.T, key, word string, widths []byte) {
		var tensors []gguf.Tensor
		for _, width := range widths {
			values := slices.Repeat([]float32{float32(width)}, 2*int(width))
			tensors = append(tensors, gguf.Tensor{Name: word, Shape: []int{2, int(width)}, Values: func() ([]float32, error) { return values, nil }})
		}
		encode := func(_ gguf.Type, values []float32, _ int) []byte {
			data, _ := binary.Append(nil, binary.LittleEndian, values)
			return data
		}
		r := reader{new(bytes.Buffer)}
		if err := gguf.Write(r, gguf.Metadata{key: []string{word}}, tensors, encode); err != nil {
			t.Fatal(err)
		}
		file := r.Bytes()
		const array, text = 9, 8
		if string(r.Next(4)) != "GGUF" || r.u32() != 3 || r.u64() != len(tensors) || r.u64() != 1 ||
			r.text() != key || r.u32() != array || r.u32() != text || r.u64() != 1 || r.text() != word {
			t.Fatalf("the header is %q", file)
		}
		var offsets []int
		for _, width := range widths {
			if r.text() != word || r.u32() != 2 || r.u64() != int(width) || r.u64() != 2 || r.u32() != int(gguf.F32) {
				t.Fatalf("a tensor's description is wrong in %q", file)
			}
			offsets = append(offsets, r.u64())
		}
		data := file[(len(file)-r.Len()+31)/32*32:]
		for i, offset := range offsets {
			if values, _ := tensors[i].Values(); offset%32 != 0 || !bytes.HasPrefix(data[offset:], encode(gguf.F32, values, 0)) {
				t.Errorf("tensor %d is not at %d", i, offset)
			}
		}
	})
}
