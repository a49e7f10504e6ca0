package research

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// Controls are the reader's hands on a run. Any goroutine may call Handle, at any moment.
type Controls struct {
	emit func(protocol.Event)

	mu      sync.Mutex
	changed chan struct{} // closed and replaced at each change
	holder  model.Holder
	held    bool
	closed  bool
	dropped map[int]bool
	working map[int]context.CancelCauseFunc

	outline   protocol.Outlined
	reviewing bool
	asking    bool
	reply     string
}

// NewControls reports each change to emit.
func NewControls(emit func(protocol.Event)) *Controls {
	return &Controls{emit: emit, changed: make(chan struct{}), dropped: map[int]bool{}, working: map[int]context.CancelCauseFunc{}}
}

// Handle applies a command. One that is stale, or comes at the wrong moment, changes nothing.
func (c *Controls) Handle(command protocol.Command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch cmd := command.(type) {
	case protocol.EditOutline:
		c.edit(cmd)
	case protocol.Accept:
		c.reviewing = c.reviewing && cmd.Revision != c.outline.Revision
	case protocol.Clarify:
		if reply := protocol.OneLine(cmd.Reply); c.asking && reply != "" {
			c.asking, c.reply = false, text.Clip(reply, longestQuery)
		}
	case protocol.Hold:
		c.hold(cmd.Held && !c.closed)
	case protocol.DropLine:
		c.dropped[cmd.Line] = cmd.Line >= 0
		if cancel := c.working[cmd.Line]; cancel != nil && cmd.Line >= 0 {
			cancel(errDropped)
		}
	case protocol.Close:
		c.closed, c.reviewing, c.asking = true, false, false
		c.hold(false)
		for _, cancel := range c.working {
			cancel(errClosed)
		}
	}
	close(c.changed)
	c.changed = make(chan struct{})
}

func (c *Controls) edit(cmd protocol.EditOutline) {
	var lines []protocol.Line
	for _, l := range cmd.Lines[:min(len(cmd.Lines), MostLines)] {
		if l.Text = text.Clip(protocol.OneLine(l.Text), longestQuery); l.Text != "" {
			lines = append(lines, l)
		}
	}
	shape := cmp.Or(cmd.Shape, c.outline.Shape)
	if c.reviewing && cmd.Revision == c.outline.Revision && len(lines) > 0 && slices.Contains(protocol.Shapes, shape) {
		c.outline = protocol.Outlined{Revision: cmd.Revision + 1, Lines: lines, Shape: shape}
		c.emit(c.outline)
	}
}

func (c *Controls) hold(held bool) {
	if held == c.held {
		return
	}
	if c.held = held; c.holder != nil {
		c.holder.Hold(held)
	}
	c.emit(protocol.Held{Held: held})
}

// Attach lets a hold pause the model in mid-sentence, until detach is called.
func (c *Controls) Attach(m model.Model) (detach func()) {
	holder, ok := m.(model.Holder)
	if !ok {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holder = holder
	holder.Hold(c.held)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.holder = nil
		holder.Hold(false)
	}
}

// until blocks while waiting is true. It is called with the lock held.
func (c *Controls) until(ctx context.Context, waiting *bool) error {
	for *waiting && ctx.Err() == nil {
		changed := c.changed
		c.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		c.mu.Lock()
	}
	return context.Cause(ctx)
}

// wait blocks while the run is held.
func (c *Controls) wait(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.until(ctx, &c.held)
}

// review shows an outline, and returns it as the reader accepted it.
func (c *Controls) review(ctx context.Context, outline protocol.Outlined) (protocol.Outlined, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outline, c.reviewing = outline, !c.closed
	c.emit(outline)
	err := c.until(ctx, &c.reviewing)
	return c.outline, err
}

// ask puts the planner's question to the reader.
func (c *Controls) ask(ctx context.Context, question protocol.Questioned) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asking = !c.closed
	c.emit(question)
	err := c.until(ctx, &c.asking)
	return c.reply, err
}

// begin gives a line's work a context that ends when the line is dropped or the brief is closed.
func (c *Controls) begin(ctx context.Context, line int) (context.Context, func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithCancelCause(ctx)
	c.working[line] = cancel
	if c.dropped[line] {
		cancel(errDropped)
	} else if c.closed {
		cancel(errClosed)
	}
	return ctx, func() { cancel(nil) }
}

func (c *Controls) isClosed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closed
}
