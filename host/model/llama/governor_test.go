package llama

import (
	"testing"
	"time"
)

func TestThreadsGiveWayToABusyMachineAndComeBack(t *testing.T) {
	g, now := governor{most: 2}, time.Now()
	// run gives the share of a span for which both threads were used, when so many cores are to be had.
	run := func(span time.Duration, cores float64) float64 {
		const pass = 10 * time.Millisecond
		both := 0
		for range span / pass {
			threads := g.choose(now)
			now, both = now.Add(pass), both+threads-1
			g.observe(now, pass, time.Duration(min(cores, float64(threads))*float64(pass)))
		}
		return float64(both) / float64(span/pass)
	}
	if burst, quiet, neighbour := run(200*time.Millisecond, 1), run(4*time.Second, 2), run(4*time.Second, 1.5); quiet+burst+neighbour != 3 {
		t.Errorf("both threads ran for %.2f of a quiet time, %.2f of a burst, and %.2f beside one neighbour", quiet, burst, neighbour)
	}
	if busy := run(time.Minute, 0.6); busy > 0.1 {
		t.Errorf("both threads ran for %.2f of a busy minute", busy)
	}
	if run(longestYield, 2); run(time.Minute, 2) != 1 {
		t.Error("the second thread did not come back")
	}
}
