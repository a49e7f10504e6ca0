package protocol

// A Source is an ability as the composer offers it.
type Source struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// On is its switch's position for a new question without attachments.
	On bool `json:"on"`
	// Private sources hold the reader's own text. Outbound ones send queries off this machine.
	Private  bool `json:"private"`
	Outbound bool `json:"outbound"`
	// Needs says what must be set before it can be used; empty when it is ready.
	Needs string `json:"needs,omitempty"`
}
