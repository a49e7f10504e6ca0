package library

import (
	"cmp"
	"slices"
	"time"

	"github.com/fieldnote-go/fieldnote/host/protocol"
)

// A Summary is a brief as a list shows it.
type Summary struct {
	ID        string          `json:"id"`
	Created   time.Time       `json:"created"`
	Question  string          `json:"question"`
	Shape     protocol.Shape  `json:"shape"`
	Depth     protocol.Depth  `json:"depth"`
	Status    protocol.Status `json:"status"`
	FollowUps int             `json:"follow_ups"`
	Private   bool            `json:"private"` // it, or one of its follow-ups
	// LLM and Seconds are what time estimates are made from.
	LLM     string  `json:"llm"`
	Seconds float64 `json:"seconds"`
}

// A Listing is the library: its briefs, latest first, and what cannot be read.
type Listing struct {
	Briefs  []Summary `json:"briefs"`
	Damaged []Damage  `json:"damaged"`
}

var summaries = catalogue[Summary]{"summaries-1", summarize}

func summarize(b Brief) Summary {
	s := Summary{
		ID: b.ID, Created: b.Created, Question: b.Question, Shape: b.Shape, Depth: b.Depth, Status: b.Status,
		FollowUps: len(b.FollowUps), LLM: b.Models.LLM, Seconds: b.Stats.Seconds,
	}
	for _, r := range b.Records() {
		s.Private = s.Private || r.Private
	}
	return s
}

// List returns the library as it is on disk now, whichever host changed it.
func (l *Library) List() (Listing, error) {
	cards, err := summaries.cards(l)
	listing := Listing{Briefs: make([]Summary, 0, len(cards)), Damaged: []Damage{}}
	for _, card := range slices.Backward(cards) {
		if card.Whole {
			listing.Briefs = append(listing.Briefs, card.Value)
		}
		listing.Damaged = append(listing.Damaged, card.Damaged...)
	}
	slices.SortFunc(listing.Briefs, func(a, b Summary) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(b.ID, a.ID)) })
	return listing, err
}
