// Package yamllimit refuses YAML that the parser would take minutes or gigabytes over.
// Its cost grows with the square of a mapping's keys, and each value keeps a copy of the path that leads to it.
package yamllimit

import (
	"errors"
	"fmt"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

const (
	maxBytes  = 512 << 10
	maxTokens = 30_000 // a block of text is two
	maxKey    = 128
	maxFlow   = 64  // brackets within brackets
	maxColumn = 256 // of a list's dash or a key's colon
)

// Check says why text must not be parsed, if so.
func Check(text string) error {
	if len(text) > maxBytes {
		return fmt.Errorf("its YAML is over %d KiB", maxBytes>>10)
	}
	tokens := lexer.Tokenize(text)
	if len(tokens) > maxTokens {
		return fmt.Errorf("its YAML has over %d keys, values and marks", maxTokens)
	}
	flow := 0
	for _, t := range tokens {
		column := 0
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			flow++
		case token.SequenceEndType, token.MappingEndType:
			flow = max(0, flow-1)
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			if t.Type == token.MappingValueType && t.Prev != nil && len(t.Prev.Value) > maxKey {
				return fmt.Errorf("its YAML has a key of over %d bytes", maxKey)
			}
			if flow == 0 || t.Type != token.MappingValueType {
				column = t.Position.Column
			}
		}
		if flow > maxFlow || column > maxColumn {
			return errors.New("its YAML is nested too deeply")
		}
	}
	return nil
}
