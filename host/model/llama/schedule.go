package llama

import (
	"cmp"
	"slices"
)

const (
	// batchSize is the most tokens in one pass. A larger batch reads no faster on a CPU.
	batchSize = 512
	// mixedSize is the most in a pass that also writes, so that a long page does not freeze the other lines.
	mixedSize = 128
)

// schedule shares a batch of budget tokens among branches that each want some tokens read, and returns how many each gets.
//
// A branch that is writing wants one token and always gets it. The others are served shortest first.
// With even set they get equal shares instead, since a hybrid model needs another pass for each different length.
func schedule(wants []int, budget int, even bool) []int {
	shares := make([]int, len(wants))
	var readers []int
	for i, want := range wants {
		if want == 1 {
			shares[i], budget = 1, min(budget, mixedSize)-1
		} else {
			readers = append(readers, i)
		}
	}
	slices.SortStableFunc(readers, func(a, b int) int { return cmp.Compare(wants[a], wants[b]) })
	most := budget
	if even && readers != nil {
		most = min(wants[readers[0]], max(budget/len(readers), 1))
	}
	for _, i := range readers {
		shares[i] = max(min(wants[i], most, budget), 0)
		budget -= shares[i]
	}
	return shares
}
