// Package rerank judges how well passages answer a query.
package rerank

import "context"

// A Reranker is safe for concurrent use.
type Reranker interface {
	Name() string
	// Score gives one score for each passage, on the scale of a logit: above 0, it likely answers the query.
	Score(ctx context.Context, query string, passages []string) ([]float64, error)
	// Knows reports whether its scores mean anything for text in this language.
	Knows(text string) bool
	// Floor is the measured score that the best passage stays under when a source is off the query's topic.
	Floor() float64
}
