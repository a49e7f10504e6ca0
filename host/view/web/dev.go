package web

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/host/view"
)

const (
	gaugeEvery  = time.Second
	chartPoints = 120
)

// gauges are the host process's recent CPU and memory. They are read only in dev mode.
type gauges struct {
	mu       sync.Mutex
	readings []reading
}

type reading struct{ cpu, memory float64 }

func (g *gauges) watch(ctx context.Context) {
	self := &process.Process{Pid: int32(os.Getpid())}
	for ctx.Err() == nil {
		cpu, err := self.PercentWithContext(ctx, gaugeEvery)
		memory, err2 := self.MemoryInfoWithContext(ctx)
		if err != nil || err2 != nil {
			return // the charts stay empty
		}
		g.mu.Lock()
		g.readings = append(latest(g.readings), reading{cpu, float64(memory.RSS)})
		g.mu.Unlock()
	}
}

func (g *gauges) read() []reading {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.readings)
}

func latest[T any](all []T) []T { return all[max(0, len(all)-chartPoints):] }

func devParts(run *view.Run, readings []reading, now time.Time) []part {
	if run == nil {
		run = &view.Run{}
	}
	return []part{
		{"dev", "dev-timeline", "timeline", lanes(run, now)},
		{"dev", "dev-funnel", "funnel", funnel(run.Funnel())},
		{"dev", "dev-charts", "charts", charts(run.Measures, readings)},
		{"dev", "dev-prompts", "prompts", run.Prompts},
	}
}

// A lane is one branch's activities as shares of the run so far, with the tokens that it wrote.
type lane struct {
	Name            string
	Spans           []span
	Thinking, Draft view.Tokens
}

type span struct {
	Label    string
	From, To float64 // percent
}

func (s span) Width() float64 { return max(0.2, s.To-s.From-0.15) }

func lanes(run *view.Run, now time.Time) (all []lane) {
	if run.Record != nil {
		now = run.Settler.Ended
	}
	percent := func(t time.Time) float64 { return 100 * t.Sub(run.At).Seconds() / max(1e-3, now.Sub(run.At).Seconds()) }
	add := func(name string, q view.Inquiry) {
		l, end := lane{Name: name, Thinking: q.Thinking, Draft: q.Draft}, now
		if !q.Ended.IsZero() {
			end = q.Ended
		}
		for _, a := range slices.Backward(q.Activities) {
			l.Spans = append(l.Spans, span{fmt.Sprintf("%s: %.2f s", a.Verb, max(0, end.Sub(a.At).Seconds())), percent(a.At), percent(end)})
			end = a.At
		}
		if len(l.Spans)+len(l.Draft) > 0 {
			all = append(all, l)
		}
	}
	add("Planner", run.Planner)
	for i, q := range run.Inquiries {
		add(fmt.Sprint("Line ", i+1), q)
	}
	add("Settler", run.Settler)
	return all
}

// shade buckets surprisal: a class for each, as the page's policy allows no inline style.
func shade(bits float64) int { return min(4, int(bits/2)) }

type stage struct {
	Name    string
	Count   int
	Percent float64
}

func funnel(f view.Funnel) []stage {
	stages := []stage{{Name: "Candidates", Count: f.Candidates}, {Name: "Reranked", Count: f.Reranked}, {Name: "Admitted", Count: f.Admitted}, {Name: "Cited", Count: f.Cited}}
	for i := range stages {
		stages[i].Percent = 100 * float64(stages[i].Count) / float64(max(1, f.Candidates))
	}
	return stages
}

// A chart is a line in a box of 100 by 100.
type chart struct{ Name, Now, Points string }

func charts(measures []protocol.Measured, readings []reading) []chart {
	var cells, cpu, memory []float64
	var room protocol.Measured
	var last reading
	for _, room = range latest(measures) {
		cells = append(cells, float64(room.Cells))
	}
	for _, last = range readings {
		cpu, memory = append(cpu, last.cpu), append(memory, last.memory)
	}
	return []chart{
		{"Room", fmt.Sprintf("%d of %d cells", room.Cells, room.Room), points(cells, float64(room.Room))},
		{"CPU", fmt.Sprintf("%.0f%%", last.cpu), points(cpu, 100)},
		{"Memory", view.Bytes(int64(last.memory)), points(memory, 1.2*last.memory)},
	}
}

func points(values []float64, top float64) string {
	top = slices.Max(append([]float64{1, top}, values...))
	var b strings.Builder
	for i, v := range values {
		fmt.Fprintf(&b, "%.1f,%.0f ", 100*float64(i)/float64(max(1, len(values)-1)), 100-100*v/top)
	}
	return b.String()
}
