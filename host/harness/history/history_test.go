package history_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fieldnote-go/fieldnote/host/harness/history"
	"github.com/fieldnote-go/fieldnote/host/model/openai"
)

func TestTrimmingKeepsAConversationWellFormed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := history.History{System: "system", MaxMessages: rapid.IntRange(1, 8).Draw(t, "messages"), MaxTokens: rapid.IntRange(1, 200).Draw(t, "tokens")}
		current := ""
		for i, results := range rapid.SliceOf(rapid.IntRange(0, 3)).Draw(t, "results of each step") {
			added := []openai.Message{{Role: "assistant", ToolCalls: make([]openai.ToolCall, results)}}
			for range results {
				added = append(added, openai.Message{Role: "tool", Content: strings.Repeat("x", 40)})
			}
			if i > 0 && results == 0 {
				h.Add(openai.Message{Role: "assistant", Content: "an answer"})
			}
			if i == 0 || results == 0 {
				current = fmt.Sprint("question ", i)
				added = []openai.Message{{Role: "user", Content: current}}
			}
			h.Add(added...)
			all, owed := h.Messages(), 0
			for _, m := range all {
				if (m.Role == "tool") != (owed > 0) {
					t.Fatalf("a call and its results were parted: %v", all)
				}
				owed = max(owed-1, len(m.ToolCalls))
			}
			if all[0].Content != "system" || all[1].Role != "user" || !slices.ContainsFunc(all, func(m openai.Message) bool { return m.Content == current }) {
				t.Fatalf("the prompt or the question is gone: %v", all)
			}
			if over := len(all)-1 > h.MaxMessages || h.Estimate() > h.MaxTokens; over && len(all) > 2+len(added) {
				t.Fatalf("more could have been dropped: %v", all)
			}
		}
	})
}

func TestEstimateAndFork(t *testing.T) {
	h := history.History{System: "12345678"}
	fork := h.Fork()
	fork.Add(openai.Message{Role: "user", Content: "1234"})
	if h.Estimate() != 6 || fork.Estimate() != 11 {
		t.Error(h.Estimate(), fork.Estimate())
	}
}
