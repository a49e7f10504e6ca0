// Package model is how the host talks to a language model: as a tree of branches that share what they have read.
package model

import (
	"context"
	"encoding/json"
	"errors"
)

// ErrNoRoom means that the room has too few free cells, or no free seat, for an operation.
// The branch is left as it was before the operation.
var ErrNoRoom = errors.New("no room left in the model's context")

// ErrPruned means that a branch was used after Prune, or after its model was closed.
var ErrPruned = errors.New("the branch has been pruned")

// ErrBlind means that a message holds an image and the model cannot see.
var ErrBlind = errors.New("this model cannot see images; use the starter-vision or standard profile")

// A Model hands out branches. It is safe for concurrent use.
type Model interface {
	Info() Info
	// Root starts a branch that has read a system prompt and a list of tools. Either may be empty.
	Root(ctx context.Context, system string, tools []Tool) (Branch, error)
	// Count gives the cells that text takes: exactly on a resident model, as an estimate on a remote one.
	Count(text string) int
	Usage() Usage
	Close() error
}

// A Branch is one conversation in the room. One goroutine uses it at a time, but any number may fork an idle branch.
//
// A cancelled or failed Append or Generate may leave the branch unusable, except after ErrNoRoom; prune it.
type Branch interface {
	// Append reads messages. Their text stays text: it cannot open or close a turn.
	// User messages in a row form one turn, joined by a blank line, so a fork can continue its parent's.
	Append(ctx context.Context, messages ...Message) error
	// Fork returns a branch that shares every cell of this one. Either may be pruned first.
	Fork(ctx context.Context) (Branch, error)
	// Generate writes the assistant's next turn, which stays on the branch.
	Generate(ctx context.Context, req Request) (Reply, error)
	// Cells counts what the branch attends, shared cells included.
	Cells() int
	// Prune frees the cells that no other branch shares. A second call does nothing.
	Prune()
}

// A Keeper is a Model whose branches can outlive the process.
type Keeper interface {
	Save(ctx context.Context, b Branch, path string) error
	// Restore fails on a file that is damaged or was saved by other weights or another runtime.
	Restore(ctx context.Context, path string) (Branch, error)
}

// A Holder is a Model that can pause in mid-sentence. Cancelling and pruning still work while it is held.
type Holder interface {
	Hold(held bool)
}

// Info describes a model and what it is good for.
type Info struct {
	Name   string
	Remote bool
	Room   int // cells
	Seats  int // branches at once
	Sees   bool
	// Small marks a model that can write a sentence from evidence but cannot plan, call tools well or write at length.
	Small bool
	// Moves is how many turns of its own tool calls it is good for in one inquiry.
	Moves int
}

// Usage is what a model holds now, and what it has done since it was loaded.
type Usage struct {
	Cells       int // in use; a shared cell counts once
	Branches    int
	Read        int // prompt tokens
	Written     int // generated tokens
	Projections int // images
}

// A Role says whose turn a message is.
type Role string

// The roles. The system prompt is given to Root.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// A Message is one turn, or part of one.
type Message struct {
	Role   Role
	Text   string
	Images [][]byte // upright PNG or JPEG, read before Text
	Calls  []Call   // of an Assistant message
	CallID string   // the call that a ToolResult answers
}

// A Tool is what the model is told about something it may call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments
}

// A Call asks for a tool to be run.
type Call struct {
	ID        string
	Name      string
	Arguments json.RawMessage
}

// Calling says whether a reply may call the root's tools. Calls are always written under a grammar made from their schemas.
type Calling int

// The zero value asks for prose.
const (
	NoCalls Calling = iota
	MayCall
	MustCall
)

// A Request shapes one reply. At most one of Calling, Schema and Choices is set.
type Request struct {
	MaxTokens   int // thinking excluded; 0 means as many as fit
	Think       int // the cap on thinking tokens; 0 turns thinking off
	Temperature float64
	TopP        float64 // 0 means 1
	Seed        uint64
	Stop        []string // the reply ends before the first of these

	// Prefix is put in the model's mouth, and Reply.Text starts with it. A remote model may ignore it.
	Prefix  string
	Calling Calling
	Only    []string        // the tools that may be called; empty means all
	Schema  json.RawMessage // the reply is JSON of this shape
	Choices []string        // the reply is exactly one of these

	// Until ends the reply once it returns true for the text so far.
	// Until and OnToken may run on the decode loop, so they must be quick and must not call the model.
	Until   func(text string) bool
	OnToken func(Token)
	// Measure fills in each Token's Surprisal and Entropy, at some cost.
	Measure bool
}

// A Token is a piece of a reply as it is written: whole characters, and never part of a tool call.
type Token struct {
	Text      string
	Thinking  bool
	Surprisal float64 // bits
	Entropy   float64 // bits
}

// A Reply is one turn of the assistant.
type Reply struct {
	Text     string
	Thinking string
	Calls    []Call
	Cut      bool // it reached MaxTokens or the end of the room
	Read     int  // prompt tokens that this reply cost
	Written  int
}
