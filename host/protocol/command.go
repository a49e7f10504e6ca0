// Package protocol is every command that a view can send, every event that it can see, and the record of a brief.
package protocol

import "errors"

// ErrBusy refuses a question while another brief is running, unless the question is marked Replace.
var ErrBusy = errors.New("a brief is still running; stop it or ask to replace it")

// A Command asks the host to do something. One that names a brief which is not running changes nothing.
type Command interface{ CommandName() string }

// Steering is a command to the running brief, which it names.
type Steering interface {
	Command
	Steers() string
}

// Commands has a zero value of each command, for decoders and documentation.
var Commands = []Command{
	Ask{}, EditOutline{}, Accept{}, Clarify{}, Hold{}, DropLine{}, Close{}, Stop{}, Resume{}, Delete{}, Choose{}, SetSetting{},
}

// Ask starts a brief, or a follow-up to one.
type Ask struct {
	Question string `json:"question"`
	Shape    Shape  `json:"shape,omitempty"` // default: ask
	Depth    Depth  `json:"depth,omitempty"` // default: the defaults.depth setting
	// Sources names the abilities to use. Without any, the host chooses, and keeps the web off beside a private source.
	Sources []string `json:"sources,omitempty"`
	// Attachments are already in the media store.
	Attachments []Attachment `json:"attachments,omitempty"`
	// Follow is the id of the brief that this question continues.
	Follow string `json:"follow,omitempty"`
	// Review means that a reader is there to accept the outline and answer the planner.
	Review bool `json:"review,omitempty"`
	// Replace stops a running brief first.
	Replace bool `json:"replace,omitempty"`
	// Seconds is a deadline: the brief winds up before it, and closes with what it has when it passes.
	Seconds float64 `json:"seconds,omitempty"`
	Seed    uint64  `json:"seed,omitempty"`
}

// A Line is one entry of an outline.
type Line struct {
	// Text is the heading of the line's section, and what its inquiry searches for.
	Text string `json:"text"`
	// Source names the ability that the line is routed to; empty means all.
	Source string `json:"source,omitempty"`
}

// EditOutline replaces the outline that Revision names. A stale revision changes nothing.
type EditOutline struct {
	Brief    string `json:"brief"`
	Revision int    `json:"revision"`
	Lines    []Line `json:"lines"`
	Shape    Shape  `json:"shape,omitempty"`
}

// Accept starts work on the outline that Revision names.
type Accept struct {
	Brief    string `json:"brief"`
	Revision int    `json:"revision"`
}

// Clarify answers the planner's question.
type Clarify struct {
	Brief string `json:"brief"`
	Reply string `json:"reply"`
}

// Hold pauses a run, or lets it go on.
type Hold struct {
	Brief string `json:"brief"`
	Held  bool   `json:"held"`
}

// DropLine ends one inquiry. Lines count from 0.
type DropLine struct {
	Brief string `json:"brief"`
	Line  int    `json:"line"`
}

// Close settles a brief now, with what it has.
type Close struct {
	Brief string `json:"brief"`
}

// Stop ends a run without settling it.
type Stop struct {
	Brief string `json:"brief"`
}

// Resume finishes an interrupted brief; without an id, the latest.
type Resume struct {
	Brief string `json:"brief,omitempty"`
}

// Delete removes a brief, and all that only it used.
type Delete struct {
	Brief string `json:"brief"`
}

// Choose answers an Offered.
type Choose struct {
	Large bool `json:"large"`
}

// SetSetting saves a setting. The value is written as on the command line.
type SetSetting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func (Ask) CommandName() string         { return "ask" }
func (EditOutline) CommandName() string { return "edit_outline" }
func (Accept) CommandName() string      { return "accept" }
func (Clarify) CommandName() string     { return "clarify" }
func (Hold) CommandName() string        { return "hold" }
func (DropLine) CommandName() string    { return "drop_line" }
func (Close) CommandName() string       { return "close" }
func (Stop) CommandName() string        { return "stop" }
func (Resume) CommandName() string      { return "resume" }
func (Delete) CommandName() string      { return "delete" }
func (Choose) CommandName() string      { return "choose" }
func (SetSetting) CommandName() string  { return "set_setting" }

func (c EditOutline) Steers() string { return c.Brief }
func (c Accept) Steers() string      { return c.Brief }
func (c Clarify) Steers() string     { return c.Brief }
func (c Hold) Steers() string        { return c.Brief }
func (c DropLine) Steers() string    { return c.Brief }
func (c Close) Steers() string       { return c.Brief }
func (c Stop) Steers() string        { return c.Brief }
