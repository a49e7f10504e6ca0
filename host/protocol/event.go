package protocol

import "time"

// An Event is something that happened in the host. One brief runs at a time, so the events
// between a Started and its Ended are that brief's. No event carries media bytes or a secret.
type Event interface{ EventName() string }

// Events has a zero value of each event, for decoders and documentation.
var Events = []Event{
	Loading{}, Loaded{}, Offered{}, Told{}, Started{}, Probed{}, Questioned{}, Outlined{}, Accepted{}, Working{}, Stepped{},
	Wrote{}, Finished{}, Held{}, Settling{}, Ended{}, Deleted{}, SettingChanged{}, Prompted{}, Measured{},
}

// Loading is progress in getting the models ready. Total is 0 when the size is unknown.
type Loading struct {
	What  string `json:"what"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// Loaded ends the loading.
type Loaded struct {
	Models Models `json:"models"`
	Error  string `json:"error,omitempty"`
}

// Offered asks whether to make a large download or take the small profile. Without a question, it ends the offer.
type Offered struct {
	Question string `json:"question"`
}

// Told is one line of advice for the reader.
type Told struct {
	Text string `json:"text"`
}

// Started opens a run.
type Started struct {
	Brief    string    `json:"brief"`
	Exchange int       `json:"exchange,omitempty"` // above 0 for a follow-up
	Ask      Ask       `json:"ask"`                // with its defaults filled in
	At       time.Time `json:"at"`
}

// Probed says what a source holds on the question.
type Probed struct {
	Source string   `json:"source"`
	Holds  string   `json:"holds"`
	Titles []string `json:"titles"` // of the best hits
	Error  string   `json:"error,omitempty"`
}

// Questioned asks the reader which reading was meant. A Clarify command answers it.
type Questioned struct {
	Question string   `json:"question"`
	Readings []string `json:"readings"`
}

// Outlined is the whole outline as it now stands.
type Outlined struct {
	Revision int    `json:"revision"`
	Lines    []Line `json:"lines"`
	Shape    Shape  `json:"shape"`
	// Drafting is set while the planner is still writing; edits are taken after that.
	Drafting bool `json:"drafting,omitempty"`
}

// Accepted fixes the outline and starts the inquiries. Every run has one, whatever its shape.
type Accepted struct {
	Lines []Line `json:"lines"`
	Shape Shape  `json:"shape"`
}

// Working says in plain words what an inquiry is doing. Line is Settler for the settling agent.
type Working struct {
	Line  int       `json:"line"`
	Verb  string    `json:"verb"`
	Until time.Time `json:"until,omitzero"` // set while it waits
}

// Planner and Settler stand in for a line's number where the work belongs to no inquiry.
const (
	Planner = -1
	Settler = -2
)

// Stepped is a finished tool call of an inquiry.
type Stepped struct {
	Line int  `json:"line"`
	Step Step `json:"step"`
}

// Wrote is a piece of a draft, not yet checked. Restart discards the draft so far.
type Wrote struct {
	Line      int     `json:"line"`
	Text      string  `json:"text"`
	Thinking  bool    `json:"thinking,omitempty"`
	Restart   bool    `json:"restart,omitempty"`
	Surprisal float64 `json:"surprisal,omitempty"` // only in dev mode
	Entropy   float64 `json:"entropy,omitempty"`
}

// Finished replaces an inquiry's draft with its checked section. Its citations count within its own evidence.
type Finished struct {
	Line      int        `json:"line"`
	Status    Status     `json:"status"`
	Reason    string     `json:"reason,omitempty"`
	Sentences []Sentence `json:"sentences"`
	Evidence  []Evidence `json:"evidence"`
}

// Held says whether the run is paused.
type Held struct {
	Held bool `json:"held"`
}

// Settling says that the sections are being made into one text.
type Settling struct{}

// Ended closes a run. The record is in the library if its status is settled or closed early.
type Ended struct {
	Record Record `json:"record"`
}

// Deleted says that a brief has left the library.
type Deleted struct {
	Brief string `json:"brief"`
}

// SettingChanged names a saved setting, without its value.
type SettingChanged struct {
	Key string `json:"key"`
}

// Prompted is a prompt as it was compiled. It is sent only in dev mode.
type Prompted struct {
	Line int    `json:"line"`
	Name string `json:"name"`
	Text string `json:"text"`
}

// Measured is a reading of the room, sent a few times a second during a run, and only in dev mode.
type Measured struct {
	At       time.Time `json:"at"`
	Cells    int       `json:"cells"`
	Room     int       `json:"room"`
	Branches int       `json:"branches"`
}

func (Loading) EventName() string        { return "loading" }
func (Loaded) EventName() string         { return "loaded" }
func (Offered) EventName() string        { return "offered" }
func (Told) EventName() string           { return "told" }
func (Started) EventName() string        { return "started" }
func (Probed) EventName() string         { return "probed" }
func (Questioned) EventName() string     { return "questioned" }
func (Outlined) EventName() string       { return "outlined" }
func (Accepted) EventName() string       { return "accepted" }
func (Working) EventName() string        { return "working" }
func (Stepped) EventName() string        { return "stepped" }
func (Wrote) EventName() string          { return "wrote" }
func (Finished) EventName() string       { return "finished" }
func (Held) EventName() string           { return "held" }
func (Settling) EventName() string       { return "settling" }
func (Ended) EventName() string          { return "ended" }
func (Deleted) EventName() string        { return "deleted" }
func (SettingChanged) EventName() string { return "setting_changed" }
func (Prompted) EventName() string       { return "prompted" }
func (Measured) EventName() string       { return "measured" }
