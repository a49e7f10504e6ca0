//go:build linux

package host_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

var soak = flag.Int("soak", 40, "how many briefs TestSoak writes")

func children() (pids []int) {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			if pid, err := strconv.Atoi(field); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// killAbilities ends this process's children, as a crash would.
func killAbilities() {
	for _, pid := range children() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

type holdings struct{ goroutines, descriptors, heapMB, children int }

func holding() holdings {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	open, _ := os.ReadDir("/proc/self/fd")
	return holdings{runtime.NumGoroutine(), len(open), int(memory.HeapAlloc >> 20), len(children())}
}

func (before holdings) wantFlat(t *testing.T) {
	t.Helper()
	after := holding()
	t.Logf("before %+v, after %+v", before, after)
	if after.goroutines > before.goroutines+8 || after.descriptors > before.descriptors+8 || after.heapMB > before.heapMB+8 || after.children > before.children {
		t.Error("something piles up")
	}
}

// Briefs are stopped, closed and robbed of their ability at random moments. Nothing settled is lost, and nothing piles up.
func TestSoak(t *testing.T) {
	d := open(t, setup{})
	random := rand.New(rand.NewPCG(3, 4))
	d.ask(survey)
	before, kept := holding(), 1
	for i := range *soak {
		at, seen := random.IntN(40), 0
		mishap := random.IntN(4)
		record, _ := d.drive(protocol.Ask{Question: overview, Shape: protocol.Shapes[i%3], Depth: protocol.Quick}, func(id string, _ protocol.Event) {
			switch seen++; {
			case seen != at:
			case mishap == 0:
				d.send(protocol.Stop{Brief: id})
			case mishap == 1:
				d.send(protocol.Close{Brief: id})
			case mishap == 2 && i%5 == 0:
				killAbilities()
			}
		})
		if record.Status == protocol.Settled || record.Status == protocol.ClosedEarly {
			wantSound(t, record)
			kept++
		}
		d.events = nil
	}
	d.ask(survey)
	listing, err := d.Library().List()
	if err != nil || len(listing.Briefs) != kept+1 || len(listing.Damaged) > 0 || kept < *soak/2 || d.model.Usage().Branches != 1 {
		t.Errorf("%v: %d briefs of %d, damage %v, room %+v", err, len(listing.Briefs), kept+1, listing.Damaged, d.model.Usage())
	}
	t.Logf("%d of %d kept", kept-1, *soak)
	before.wantFlat(t)
}
