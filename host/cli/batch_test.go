package cli

import "testing"

func TestABatchKeepsOnlyItsQuestions(t *testing.T) {
	for _, text := range []string{
		"Why?\nHow?", "Question\nWhy?\n\nHow?\n", "```text\nWhy?\nHow?\n```", "```json\n{\"question\": \"Why?\"}\n{\"query\": \"How?\"}\n```",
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
