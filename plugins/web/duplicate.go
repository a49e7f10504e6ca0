package web

import (
	"hash/fnv"
	"slices"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/sdk"
)

// originals are the pages that a brief's searches have returned, so that a mirror is not taken for a second source.
type originals struct {
	mu    sync.Mutex
	pages []*page
}

// of returns the first page seen that says nearly the same as p.
func (o *originals) of(p *page) *page {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, seen := range o.pages {
		if seen == p || nearlySame(seen.shingles, p.shingles) {
			return seen
		}
	}
	o.pages = append(o.pages[max(0, len(o.pages)-memoSize):], p)
	return p
}

func (o *originals) clear() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pages = nil
}

// shingles hashes each run of four words, and returns the different hashes in order.
func shingles(passages []sdk.Passage) []uint64 {
	const run = 4
	var hashes []uint64
	for _, p := range passages {
		words := strings.Fields(strings.ToLower(p.Text))
		for i := range max(1, len(words)-run+1) {
			hash := fnv.New64a()
			_, _ = hash.Write([]byte(strings.Join(words[i:min(i+run, len(words))], " ")))
			hashes = append(hashes, hash.Sum64())
		}
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// nearlySame holds when the shared runs are 85% of all runs.
func nearlySame(a, b []uint64) bool {
	both, shared := len(a)+len(b), 0
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			a, b, shared = a[1:], b[1:], shared+1
		}
	}
	return 100*shared >= 85*(both-shared)
}
