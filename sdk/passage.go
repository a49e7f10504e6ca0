package sdk

// A Passage is text that a brief can cite.
type Passage struct {
	// Text is one unbroken span of the source, word for word: the host quotes from it.
	Text  string `json:"text"`
	Title string `json:"title,omitempty"`
	// Section is the heading that Text stands under, if it is not the title.
	Section string `json:"section,omitempty"`
	URI     string `json:"uri"`
	// Page counts from 1, or is 0 where the source has no pages.
	Page int `json:"page,omitempty"`
	// Offset is where Text starts in its document or page, in bytes. It keeps quotations in reading order.
	Offset int `json:"offset,omitempty"`
	// Digest identifies the version of the whole source that was read, as "sha256:" and hex.
	Digest string `json:"digest,omitempty"`
	// Public marks text that anyone can read, inside a source that is otherwise private.
	Public bool `json:"public,omitempty"`
	// Via names the earlier brief through which the passage was found.
	Via string `json:"via,omitempty"`

	// Scholarly sources fill these for bibliographies.
	Authors []string `json:"authors,omitempty"`
	Year    int      `json:"year,omitempty"`
	DOI     string   `json:"doi,omitempty"`
}
