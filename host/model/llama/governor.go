package llama

import "time"

const (
	// window is how much inference is watched before a verdict, so that a brief burst in an ability decides nothing.
	window = 400 * time.Millisecond
	// starved is the share of its cores under which inference gives some up. One busy neighbour on two cores leaves it 0.75.
	starved      = 0.65
	longestYield = 8 * time.Second
)

// A governor chooses how many threads to use. They spin while they wait for each other, hundreds of times a token,
// so when other programs take their cores, one thread writes about ten times as fast as two.
type governor struct {
	most, threads int
	wall, cpu     time.Duration // of the window so far
	yield         time.Duration // how long it last gave way
	retry         time.Time
}

// choose gives the threads for the next pass.
func (g *governor) choose(now time.Time) int {
	if g.threads < g.most && !now.Before(g.retry) {
		g.threads, g.wall, g.cpu = g.most, 0, 0
	}
	return g.threads
}

// observe takes in a pass: how long it took, and how much processor time the process got meanwhile.
func (g *governor) observe(now time.Time, wall, cpu time.Duration) {
	if g.wall, g.cpu = g.wall+wall, g.cpu+cpu; g.wall < window {
		return
	}
	cores := float64(g.cpu) / float64(g.wall)
	switch g.wall, g.cpu = 0, 0; {
	case g.threads > 1 && cores < starved*float64(g.threads):
		g.threads, g.yield = max(int(cores), 1), min(max(2*g.yield, window), longestYield)
		g.retry = now.Add(g.yield)
	case g.threads == g.most:
		g.yield = 0
	}
}
