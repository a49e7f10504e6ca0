package convert

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/model/gguf"
)

const testWidth, testInner = 8, 12

// uneven is one layer whose columns differ sevenfold in size.
func uneven() (tensors []gguf.Tensor) {
	random, square, tall := rand.New(rand.NewPCG(1, 2)), []int{testWidth, testWidth}, []int{testInner, testWidth}
	shapes := [][]int{{testWidth}, square, square, square, {testWidth}, tall, tall, {testWidth, testInner}}
	for i, name := range []string{"attn_norm", "attn_q", "attn_k", "attn_v", "ffn_norm", "ffn_gate", "ffn_up", "ffn_down"} {
		t := gguf.Tensor{Name: "blk.0." + name + ".weight", Shape: shapes[i]}
		values := make([]float32, t.Len())
		for n := range values {
			values[n] = float32(random.NormFloat64()) * float32(1+n%4*2)
		}
		t.Values = func() ([]float32, error) { return slices.Clone(values), nil }
		tensors = append(tensors, t)
	}
	return tensors
}

// outputs gives the queries, the keys, the values and the feed-forward block's result for an input of ones.
func outputs(layer []gguf.Tensor) []float32 {
	times := func(matrix gguf.Tensor, input []float32) (output []float32) {
		values, _ := matrix.Values()
		output = make([]float32, matrix.Shape[0])
		for i, v := range values {
			output[i/len(input)] += v * input[i%len(input)]
		}
		return output
	}
	attending, _ := layer[0].Values()
	feeding, _ := layer[4].Values()
	inner := times(layer[6], feeding)
	for i, gate := range times(layer[5], feeding) {
		inner[i] *= gate / float32(1+math.Exp(-float64(gate)))
	}
	return slices.Concat(times(layer[1], attending), times(layer[2], attending), times(layer[3], attending), times(layer[7], inner))
}

func TestBalancingEvensColumnsAndChangesNoOutput(t *testing.T) {
	layer, want := uneven(), outputs(uneven())
	balance(layer, 1)
	for i, got := range outputs(layer) {
		if !(math.Abs(float64(got/want[i])-1) < 1e-3) {
			t.Errorf("output %d went from %g to %g", i, want[i], got)
		}
	}
	values, _ := layer[3].Values()
	columns := make([]float32, testWidth)
	for i, v := range values {
		columns[i%testWidth] += v * v
	}
	if slices.Max(columns) > 1.01*slices.Min(columns) {
		t.Errorf("the columns' sizes are %v", columns)
	}
}
