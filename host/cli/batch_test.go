package cli

import (
	"strings"
	"testing"
)

func TestABatchKeepsOnlyItsQuestions(t *testing.T) {
	for _, text := range []string{
		"Why?\nHow?", `[{"question": "Why?"}, {"query": "How?"}]`, "{\n\"question\": \"Why?\"\n},\n{\"query\": \"How?\"}",
		`["Why?", "H\u006fw?"]`, "Question\nWhy?\n\nHow?\n", "```text\nWhy?\nHow?\n```", "```json\n{\"question\": \"Why?\"}\n{\"query\": \"How?\"}\n```",
	} {
		lines, err := splitLines("batch", text)
		got := ""
		for _, line := range lines {
			question, _ := line.question()
			got += question + "|"
		}
		if err != nil || got != "Why?|How?|" {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestABatchOfTooManyItemsIsRefused(t *testing.T) {
	for _, text := range []string{strings.Repeat("a\n", mostItems+1), "[" + strings.Repeat("1,", mostItems) + "1]"} {
		if _, err := splitLines("batch", text); err == nil || !strings.Contains(err.Error(), "split it") {
			t.Errorf("%.10q: %v", text, err)
		}
	}
}
