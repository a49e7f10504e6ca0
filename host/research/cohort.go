package research

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/agent"
	"github.com/fieldnote-go/fieldnote/host/evidence"
	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A cohort is what the inquiries of one brief know together.
type cohort struct {
	calls calls
	// turns has a one-place channel for each distinct call, held while that call runs.
	turns sync.Map

	mu        sync.Mutex
	watch     bool            // for private words
	public    text.Set        // words that may leave the machine
	asked     text.Set        // those of them that are the reader's
	phrases   strings.Builder // the keys of the public text
	addresses map[string]bool
	notes     []string
}

func (c *cohort) start(r *Run) {
	c.public, c.addresses, c.notes, c.watch = text.Set{}, map[string]bool{}, slices.Clone(r.Notes), r.private()
	c.asked = text.Set{}
	c.fromReader(r.Ask.Question)
	for _, e := range r.Earlier {
		if !e.Private {
			c.fromReader(e.Question)
		}
	}
	for _, b := range r.earlierEvidence() {
		c.learn(b)
	}
}

// fromReader takes in text that the reader wrote or accepted.
func (c *cohort) fromReader(said string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.know(said, true)
	maps.Copy(c.asked, text.Stems(said))
}

// learn takes in what a source returned.
func (c *cohort) learn(b evidence.Batch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range b.Passages {
		c.addresses[p.URI] = true
		c.know(p.Title+" "+p.Text, b.Public || p.Public)
	}
}

func (c *cohort) know(said string, public bool) {
	if strings.Contains(said, "://") {
		for _, uri := range address.FindAllString(said, -1) {
			c.addresses[uri] = true
		}
	}
	if public && c.watch {
		maps.Copy(c.public, text.Stems(said))
		c.phrases.WriteString("| " + text.Key(said))
	}
}

func (c *cohort) supplied(uri string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.addresses[uri]
}

// publicPart leaves out of a query every word that only private text has. Public words can still make a
// private phrase, so it also leaves out those of line, unless public text has that very phrase.
func (c *cohort) publicPart(query, line string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if strings.Contains(c.phrases.String(), " "+text.Key(line)) {
		line = ""
	}
	words, withheld := text.Words(query), text.Stems(line)
	kept := slices.DeleteFunc(slices.Clone(words), func(w text.Word) bool { return !c.public[w.Stem] || withheld[w.Stem] && !c.asked[w.Stem] })
	if len(kept) == len(words) {
		return query
	}
	return text.Join(query, kept)
}

func (c *cohort) note(trouble string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if trouble = protocol.OneLine(trouble); !slices.Contains(c.notes, trouble) {
		c.notes = append(c.notes, trouble)
	}
}

// troubles gives the notes as marks.
func (c *cohort) troubles() []protocol.Mark {
	const most = 20
	c.mu.Lock()
	defer c.mu.Unlock()
	var marks []protocol.Mark
	for _, note := range c.notes[:min(len(c.notes), most)] {
		marks = append(marks, protocol.Mark{Kind: protocol.MarkFailedSource, Text: note})
	}
	if more := len(c.notes) - most; more > 0 {
		marks = append(marks, protocol.Mark{Kind: protocol.MarkFailedSource, Text: fmt.Sprintf("And %d more.", more)})
	}
	return marks
}

// shared bounds the wait for a tool, and makes each search or read once for the whole brief, across a resume too.
func (r *Run) shared(t agent.Tool) agent.Tool {
	run := t.Run
	t.Run = func(ctx context.Context, arguments json.RawMessage) (agent.Result, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, toolWait, fmt.Errorf("no answer in %v", toolWait))
		defer cancel()
		if t.Role == "" {
			return run(ctx, arguments)
		}
		key := t.Name + string(arguments)
		turn, _ := r.cohort.turns.LoadOrStore(key, make(chan struct{}, 1))
		select {
		case turn.(chan struct{}) <- struct{}{}:
			defer func() { <-turn.(chan struct{}) }()
		case <-ctx.Done():
			return agent.Result{}, context.Cause(ctx)
		}
		result, known := r.Journal.result(key)
		if !known {
			var err error
			if result, err = run(ctx, arguments); err != nil {
				return result, err
			}
			kept := result
			r.Journal.note(Entry{Call: key, Result: &kept})
		}
		result.Passages = slices.Clone(result.Passages) // a hook may change its copy
		return result, nil
	}
	return t
}
