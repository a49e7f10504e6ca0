package llama

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryBatchFitsAndMovesEveryWriter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wants := rapid.SliceOfN(rapid.OneOf(rapid.Just(1), rapid.IntRange(2, 2000)), 1, seats).Draw(t, "wants")
		even := rapid.Bool().Draw(t, "even")
		shares, total, read := schedule(wants, batchSize, even), 0, []int{}
		for i, share := range shares {
			if total += share; share < 0 || share > wants[i] || wants[i] == 1 && share != 1 {
				t.Fatalf("shares %v", shares)
			}
			if wants[i] > 1 && share > 0 {
				read = append(read, share)
			}
		}
		switch {
		case total > batchSize, slices.Contains(wants, 1) && total > mixedSize:
			t.Fatalf("shares %v make too large a batch", shares)
		case slices.Max(wants) > 1 && len(read) == 0:
			t.Fatalf("shares %v starve the readers", shares)
		case even && len(slices.Compact(read)) > 1:
			t.Fatalf("shares %v are uneven", shares)
		}
	})
}

func TestAShortMessageDoesNotWaitForALongPage(t *testing.T) {
	if got := schedule([]int{5000, 20, 1}, batchSize, false); !slices.Equal(got, []int{mixedSize - 21, 20, 1}) {
		t.Errorf("shares %v", got)
	}
}
