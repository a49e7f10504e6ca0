package harness

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/fieldnote-go/fieldnote/host/harness/script"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

const interactiveHelp = "Type a message, or /tools, /hooks, /agents, /help, quit or exit."

// Interactive holds a session with a person: a turn for each line of in, until quit, exit or the end of in.
// It shows calls and tokens, and goes on after a failed turn.
func (h *Harness) Interactive(ctx context.Context, in io.Reader, out io.Writer) error {
	if err := h.RunSession(ctx); err != nil {
		return err
	}
	defer h.EndSession(context.WithoutCancel(ctx))
	c, lines := &console{out: out, mask: h.scripts.Mask}, bufio.NewReader(in)
	listings := map[string]func(context.Context, io.Writer, bool) error{"/tools": h.ListTools, "/hooks": h.ListHooks, "/agents": h.ListAgents}
	c.line(interactiveHelp)
	for {
		fmt.Fprint(c, "> ")
		text, err := readLine(ctx, lines)
		c.entered()
		switch {
		case err == io.EOF && text == "": //nolint:errorlint // as io.Reader returns it
			fmt.Fprintln(c)
			return nil
		case err != nil && text == "":
			return err
		case text == "quit", text == "exit", text == "/quit", text == "/exit":
			return nil
		case text == "":
		case listings[text] != nil:
			if err := listings[text](ctx, c, false); err != nil {
				return err
			}
		case text[0] == '/' && !strings.ContainsAny(text[1:], " /."):
			c.line(interactiveHelp)
		default:
			if _, err := h.Run(Watch(ctx, c.show), text); ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err != nil {
				c.line("error: %v", err)
			}
			c.endTurn()
		}
	}
}

// readLine gives up when ctx ends, and leaves the read to finish by itself.
func readLine(ctx context.Context, lines *bufio.Reader) (string, error) {
	type read struct {
		text string
		err  error
	}
	done := make(chan read, 1)
	go func() {
		text, err := lines.ReadString('\n')
		done <- read{strings.TrimSpace(text), err}
	}()
	select {
	case r := <-done:
		return r.text, r.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// A console prints a session. Tasks may report to it at any time.
type console struct {
	out  io.Writer
	mask func(string) string

	mu      sync.Mutex
	midLine bool
	usage   openai.Usage
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.midLine = len(p) > 0 && p[len(p)-1] != '\n'
	_, err := io.WriteString(c.out, Inert(c.mask(string(p))))
	return len(p), err
}

// entered notes that the person's own line end has been echoed.
func (c *console) entered() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.midLine = false
}

func (c *console) line(format string, args ...any) {
	c.mu.Lock()
	if c.midLine {
		format = "\n" + format
	}
	c.mu.Unlock()
	fmt.Fprintf(c, format+"\n", args...)
}

func (c *console) show(e Event) {
	indent := strings.Repeat("  ", e.Depth+1)
	switch e.Kind {
	case Said:
		if e.Depth == 0 {
			fmt.Fprint(c, e.Text)
		}
	case Called:
		arguments, _ := script.Encode(e.Call.Arguments) // it came from JSON
		c.line("%s→ %s %s", indent, e.Call.Name, c.clip(arguments))
	case Returned:
		c.line("%s← %s", indent, c.clip(e.Result.Content))
	case Completed:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.usage.Add(e.Usage)
	}
}

// clip masks first, since half a key would no longer be recognised.
func (c *console) clip(text string) string {
	text = strings.Join(strings.Fields(c.mask(text)), " ")
	if short := fmt.Sprintf("%.160s", text); short != text {
		return short + "…"
	}
	return text
}

func (c *console) endTurn() {
	c.mu.Lock()
	usage := c.usage
	c.usage = openai.Usage{}
	c.mu.Unlock()
	c.line("[%d tokens: %d read, %d written]", usage.TotalTokens, usage.PromptTokens, usage.CompletionTokens)
}
