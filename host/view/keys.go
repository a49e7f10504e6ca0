package view

// An Action is something that a key does. The page's controls carry the same names, as data-action.
type Action string

// The actions.
const (
	NewQuestion Action = "new"
	Compose     Action = "compose"
	Library     Action = "library"
	Next        Action = "next"
	Previous    Action = "previous"
	Accept      Action = "accept"
	Hold        Action = "hold"
	Close       Action = "close"
	Stop        Action = "stop"
	Running     Action = "running"
	Resume      Action = "resume"
	Export      Action = "export"
	Delete      Action = "delete"
	Settings    Action = "settings"
	Help        Action = "help"
)

// A Key is one row of the help.
type Key struct {
	Key    string `json:"key"`
	Action Action `json:"action"`
	Does   string `json:"does"`
}

// Keys is the one table of keys. They work wherever the reader is not typing; those that end work take Shift.
var Keys = []Key{
	{"n", NewQuestion, "New question"},
	{"i", Compose, "Write in the composer"},
	{"/", Library, "Search the library"},
	{"j", Next, "Next citation or row"},
	{"k", Previous, "Previous citation or row"},
	{"a", Accept, "Accept the outline"},
	{"h", Hold, "Hold, or go on"},
	{"C", Close, "Close the brief early"},
	{"X", Stop, "Stop"},
	{"g", Running, "Go to the running brief"},
	{"r", Resume, "Resume this brief"},
	{"e", Export, "Export"},
	{"D", Delete, "Delete this brief"},
	{",", Settings, "Settings"},
	{"?", Help, "These keys"},
}
