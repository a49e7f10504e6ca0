package research

import (
	"slices"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/agent"
)

// An Entry is one piece of finished work: the accepted outline, a call's result or a line's section.
type Entry struct {
	Outline *Outline `json:"outline,omitempty"`

	Call   string        `json:"call,omitempty"`
	Result *agent.Result `json:"result,omitempty"`

	Index   int      `json:"index,omitempty"`
	Section *Section `json:"section,omitempty"`
}

// A Journal remembers a run's finished work, so that nothing is done twice. The zero value keeps it in memory.
type Journal struct {
	// Entries starts with what an interrupted run had finished.
	Entries []Entry
	// Keep stores a new entry.
	Keep func(Entry)

	mu sync.Mutex
}

func (j *Journal) note(e Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.Entries = append(j.Entries, e)
	if j.Keep != nil {
		j.Keep(e)
	}
}

func (j *Journal) find(match func(Entry) bool) (Entry, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if i := slices.IndexFunc(j.Entries, match); i >= 0 {
		return j.Entries[i], true
	}
	return Entry{Result: &agent.Result{}, Section: &Section{}, Outline: &Outline{}}, false
}

// HasEvidence reports whether any call has found something.
func (j *Journal) HasEvidence() bool {
	_, ok := j.find(func(e Entry) bool { return e.Result != nil && len(e.Result.Passages) > 0 })
	return ok
}

func (j *Journal) outline() (Outline, bool) {
	e, ok := j.find(func(e Entry) bool { return e.Outline != nil })
	return *e.Outline, ok
}

func (j *Journal) result(call string) (agent.Result, bool) {
	e, ok := j.find(func(e Entry) bool { return e.Result != nil && e.Call == call })
	return *e.Result, ok
}

func (j *Journal) section(index int) (Section, bool) {
	e, ok := j.find(func(e Entry) bool { return e.Section != nil && e.Index == index })
	return *e.Section, ok
}
