package corpus

import (
	"context"
	"iter"
	"os"
	"runtime"
	"sync"

	"github.com/fieldnote-go/fieldnote/plugins/internal/bm25"
)

// analysed is an item made ready for the index.
type analysed struct {
	contents
	language string
	terms    [][]string // of each passage
	err      error
}

func analyse(ctx context.Context, analyzer *bm25.Analyzer, root *os.Root, it item) (a analysed) {
	a.contents, a.err = readItem(ctx, root, it)
	a.language = bm25.Language(a.passages)
	for i, p := range a.passages {
		if a.context != nil {
			p.Text += "\n" + a.context[i]
		}
		a.terms = append(a.terms, analyzer.Terms(a.language, p, i == 0 || p.URI != a.passages[i-1].URI))
	}
	return a
}

// analyseAll works a little ahead on several cores, and yields in order until ctx ends.
func analyseAll(ctx context.Context, root *os.Root, items []item) iter.Seq2[item, analysed] {
	return func(yield func(item, analysed) bool) {
		ctx, stop := context.WithCancel(ctx)
		var readers sync.WaitGroup
		defer readers.Wait()
		defer stop()
		lanes := make([]chan analysed, min(runtime.GOMAXPROCS(0), 4))
		for lane := range lanes {
			lanes[lane] = make(chan analysed, 4)
			readers.Go(func() {
				defer close(lanes[lane])
				var analyzer bm25.Analyzer
				for i := lane; i < len(items) && ctx.Err() == nil; i += len(lanes) {
					select {
					case lanes[lane] <- analyse(ctx, &analyzer, root, items[i]):
					case <-ctx.Done():
					}
				}
			})
		}
		for i, it := range items {
			if a := <-lanes[i%len(lanes)]; ctx.Err() != nil || !yield(it, a) {
				return
			}
		}
	}
}
