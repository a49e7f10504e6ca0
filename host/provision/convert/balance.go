package convert

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/model/gguf"
)

// balance moves factors between the tensors of each layer. The layer computes the same, but loses less in rounding,
// where 32 neighbours in a row share one scale. It needs no sample text; docs/models.md has what it gains.
func balance(tensors []gguf.Tensor, layers int) {
	for layer := range layers {
		at := func(name string) *gguf.Tensor {
			name = fmt.Sprintf("blk.%d.%s.weight", layer, name)
			return &tensors[slices.IndexFunc(tensors, func(t gguf.Tensor) bool { return t.Name == name })]
		}
		traffic := innerSizes(*at("ffn_norm"), *at("ffn_gate"), *at("ffn_up"))
		evenColumns(at("attn_norm"), at("attn_v"), at("attn_q"), at("attn_k"))
		evenColumns(at("ffn_norm"), at("ffn_up"), at("ffn_gate"))
		// A busy unit gets a larger column, and so finer steps. Twice this power loses all the gain.
		rescale(at("ffn_down"), column, traffic, 0.25)
		rescale(at("ffn_up"), row, traffic, -0.25)
	}
}

// sizes are mean squares, one for each row or column, in any unit.
type sizes func() ([]float64, error)

// evenColumns gives the first matrix's columns one size, so that none sets the scale for its neighbours.
// All the matrices read what norm gives, which makes up for it.
func evenColumns(norm *gguf.Tensor, matrices ...*gguf.Tensor) {
	first := *matrices[0]
	columns := sync.OnceValues(func() ([]float64, error) {
		values, err := first.Values()
		sums := make([]float64, first.Shape[1])
		for i, v := range values {
			sums[i%len(sums)] += float64(v * v)
		}
		return sums, err
	})
	rescale(norm, column, columns, 0.5)
	for _, t := range matrices {
		rescale(t, column, columns, -0.5)
	}
}

// innerSizes estimates what each unit of a feed-forward block gives out, as if its inputs were independent.
func innerSizes(norm, gate, up gguf.Tensor) sizes {
	return sync.OnceValues(func() ([]float64, error) {
		gains, err1 := norm.Values()
		gates, err2 := gate.Values()
		ups, err3 := up.Values()
		if err := cmp.Or(err1, err2, err3); err != nil {
			return nil, err
		}
		units := make([]float64, up.Shape[0])
		for unit := range units {
			var gated, raised float32
			for i, gain := range gains {
				g, u := gain*gates[unit*len(gains)+i], gain*ups[unit*len(gains)+i]
				gated, raised = gated+g*g, raised+u*u
			}
			units[unit] = float64(gated) * float64(raised)
		}
		return units, nil
	})
}

func row(i, width int) int    { return i / width }
func column(i, width int) int { return i % width }

// rescale multiplies each row or column by a power of its size, relative to the mean.
func rescale(t *gguf.Tensor, line func(i, width int) int, by sizes, power float64) {
	const least = 0.01 // so that an idle line is not blown up
	width := t.Shape[len(t.Shape)-1]
	alter(t, func(values []float32) ([]float32, error) {
		all, err := by()
		if err != nil {
			return nil, err
		}
		mean, factors := 0.0, make([]float32, len(all))
		for _, size := range all {
			mean += size / float64(len(all))
		}
		for i, size := range all {
			factors[i] = float32(math.Pow(max(size/mean, least), power))
		}
		for i := range values {
			values[i] *= factors[line(i, width)]
		}
		return values, nil
	})
}
