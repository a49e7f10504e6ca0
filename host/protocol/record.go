package protocol

import (
	"strings"
	"time"
)

// Format is the version of the stored record that this program writes.
const Format = 1

// A Shape is how a brief's work is laid out.
type Shape string

// The shapes.
const (
	ShapeAsk         Shape = "ask"         // one inquiry, no planning
	ShapeSurvey      Shape = "survey"      // independent lines side by side
	ShapeInvestigate Shape = "investigate" // lines in turn, each knowing the earlier sections
)

// A Depth is how much work a brief may take.
type Depth string

// The depths.
const (
	Quick    Depth = "quick"
	Standard Depth = "standard"
	Thorough Depth = "thorough"
	Ultra    Depth = "ultra"
)

// Shapes and Depths list the choices in the order that they are offered.
var (
	Shapes = []Shape{ShapeAsk, ShapeSurvey, ShapeInvestigate}
	Depths = []Depth{Quick, Standard, Thorough, Ultra}
)

// A Status is how a brief or an inquiry ended.
type Status string

// A stored record is settled or closed early. Only an inquiry is dropped, and a stopped brief is never printed.
const (
	Settled      Status = "settled"
	ClosedEarly  Status = "closed_early"
	NothingFound Status = "nothing_found"
	Failed       Status = "failed"
	Dropped      Status = "dropped"
	Stopped      Status = "stopped"
)

// Kept reports whether a brief that ends so goes into the library.
func (s Status) Kept() bool { return s == Settled || s == ClosedEarly }

// A Check is how a sentence stands to the evidence that it cites.
type Check string

// The outcomes of the citation check.
const (
	Quoted    Check = "quoted"    // the source's own words
	Checked   Check = "checked"   // the model's words, with every number, name and quotation found in the evidence
	Unchecked Check = "unchecked" // the check does not apply; marked wherever it is shown
)

// A Record is a finished brief, or one follow-up to it: report.json or exchange-N.json.
type Record struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Exchange is 0 for the brief and counts its follow-ups from 1.
	Exchange int       `json:"exchange,omitempty"`
	Created  time.Time `json:"created"`
	Question string    `json:"question"`
	// Reading is the sense taken of a question that had two.
	Reading string `json:"reading,omitempty"`
	Shape   Shape  `json:"shape"`
	Depth   Depth  `json:"depth"`
	Status  Status `json:"status"`
	Error   string `json:"error,omitempty"`
	// Answer is Markdown(Sentences). When nothing was found, it says what was searched.
	Answer    string     `json:"answer"`
	Sentences []Sentence `json:"sentences"`
	Evidence  []Evidence `json:"evidence"`
	Inquiries []Inquiry  `json:"inquiries"`
	Marks     []Mark     `json:"marks"`
	// Sources names the abilities that were on, and Corpus the folder that the corpus read.
	Sources []string `json:"sources"`
	Corpus  string   `json:"corpus,omitempty"`
	// Private is set when the brief was built on a corpus, an attachment or another private brief.
	Private     bool         `json:"private"`
	Attachments []Attachment `json:"attachments"`
	// Media lists every blob that the brief keeps alive.
	Media  []string `json:"media"`
	Models Models   `json:"models"`
	Stats  Stats    `json:"stats"`
}

// A Block is the kind of paragraph that a sentence opens.
type Block string

// A sentence without a block continues the one before it.
const (
	Paragraph Block = "paragraph"
	Item      Block = "item"
)

// A Sentence is plain text, never markup: views escape it and add the chips.
type Sentence struct {
	Text      string `json:"text"`
	Citations []int  `json:"citations"`
	Check     Check  `json:"check"`
	// Support is the part of the first cited quote that bears the sentence out, for highlighting.
	Support string `json:"support,omitempty"`
	// Heading stands above the sentence, which then opens a block.
	Heading string `json:"heading,omitempty"`
	Block   Block  `json:"block,omitempty"`
}

// Evidence is a verbatim passage, with where it came from. A picture has Media and no Quote.
type Evidence struct {
	N       int       `json:"n"`
	Source  string    `json:"source"`
	Title   string    `json:"title"`
	URI     string    `json:"uri"`
	Page    int       `json:"page"`
	Quote   string    `json:"quote"`
	Read    time.Time `json:"read"`
	Digest  string    `json:"digest"` // of the whole source as it was read, if the ability gave one
	Media   string    `json:"media,omitempty"`
	Via     string    `json:"via,omitempty"`
	Authors []string  `json:"authors,omitempty"`
	Year    int       `json:"year,omitempty"`
	DOI     string    `json:"doi,omitempty"`
	Score   float64   `json:"score,omitempty"` // only from a search
}

// An Inquiry is the account of one line.
type Inquiry struct {
	Line   string `json:"line"`
	Source string `json:"source"`
	Status Status `json:"status"`
	// Findings is the line's section as Markdown, citing the record's evidence.
	Findings string `json:"findings"`
	// Reason says why the line ended before it was done.
	Reason string `json:"reason,omitempty"`
	Steps  []Step `json:"steps"`
}

// A Step is one tool call, as the reader sees it.
type Step struct {
	Tool  string `json:"tool"`
	Input string `json:"input"` // the query or address, or else the arguments as JSON
	// ByModel is set when the model chose the call, not the host.
	ByModel  bool    `json:"by_model,omitempty"`
	Found    int     `json:"found"`    // passages returned
	Reranked int     `json:"reranked"` // of those, scored by the reranker
	Admitted int     `json:"admitted"`
	Blocked  string  `json:"blocked,omitempty"`
	Error    string  `json:"error,omitempty"`
	Seconds  float64 `json:"seconds"`
}

// A Mark tells the reader how far to trust a brief.
type Mark struct {
	Kind MarkKind `json:"kind"`
	Text string   `json:"text"`
}

// A MarkKind groups marks.
type MarkKind string

// The kinds of mark.
const (
	MarkEndedEarly     MarkKind = "ended_early"
	MarkSingleSource   MarkKind = "single_source"
	MarkUnfinishedLine MarkKind = "unfinished_line"
	MarkFailedSource   MarkKind = "failed_source"
	MarkDisagreement   MarkKind = "disagreement"
	MarkModel          MarkKind = "model"
)

// An Attachment names a file in the media store.
type Attachment struct {
	Digest    string `json:"digest"`
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Size      int64  `json:"size"`
}

// IsImage tells a picture, which the model sees, from a document, which it searches.
func (a Attachment) IsImage() bool { return strings.HasPrefix(a.MediaType, "image/") }

// Models names what wrote a brief and what judged its evidence.
type Models struct {
	LLM      string `json:"llm"`
	Reranker string `json:"reranker"`
	Remote   bool   `json:"remote,omitempty"`
}

// Stats is what a brief cost.
type Stats struct {
	Seconds         float64 `json:"seconds"`
	PromptTokens    int     `json:"prompt_tokens"`
	GeneratedTokens int     `json:"generated_tokens"`
	// Stages has the seconds of each stage: start, frame, write and settle.
	Stages map[string]float64 `json:"stages,omitempty"`
}

// WithLists returns r with every missing list made empty, as a record never has null for a list.
func (r Record) WithLists() Record {
	r.Sentences, r.Evidence, r.Inquiries = list(r.Sentences), list(r.Evidence), list(r.Inquiries)
	r.Marks, r.Sources, r.Attachments, r.Media = list(r.Marks), list(r.Sources), list(r.Attachments), list(r.Media)
	for i := range r.Sentences {
		r.Sentences[i].Citations = list(r.Sentences[i].Citations)
	}
	for i := range r.Inquiries {
		r.Inquiries[i].Steps = list(r.Inquiries[i].Steps)
	}
	return r
}

func list[T any](items []T) []T { return append([]T{}, items...) }
