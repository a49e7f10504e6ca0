package evidence

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host/evidence/text"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// admit gives a pool that has admitted what it would of passages, each written as "title: text".
func admit(t *testing.T, query string, tokens int, passages ...string) *Pool {
	t.Helper()
	pool := &Pool{Reranker: scripted.Reranker{}, Query: query}
	var batch Batch
	for _, p := range passages {
		title, body, _ := strings.Cut(p, ": ")
		batch.Passages = append(batch.Passages, sdk.Passage{Title: title, URI: title, Text: body})
	}
	if _, err := pool.Add(t.Context(), []Batch{batch}, len(passages), query); err != nil {
		t.Fatal(err)
	}
	if _, err := pool.Admit(t.Context(), Budget{Tokens: tokens, Passages: 2, Count: func(s string) int { return len(strings.Fields(s)) }}); err != nil {
		t.Fatal(err)
	}
	return pool
}

// quotes gives the answer that needs no writer.
func quotes(t *testing.T, query string, tokens int, passages ...string) string {
	t.Helper()
	pool := admit(t, query, tokens, passages...)
	answer := pool.Answer(Text{})
	answer.Quote(pool.Admitted(), 1000)
	return protocol.Markdown(answer.Sentences)
}

func TestAPassageThatIsLedToBeatsALookAlike(t *testing.T) {
	got := quotes(t, "In which village was the director of the comedy Wet Tuesday born?", 100,
		"Wet Tuesday: Wet Tuesday is a comedy by the director Ana Rook.", "Dry Monday: Dry Monday is a comedy by another director.", "Ana Rook: Ana Rook grew up in Elm.")
	if !strings.Contains(got, "Elm") || strings.Contains(got, "Monday") {
		t.Error(got)
	}
}

func TestAQuotationKeepsTheSentenceThatNamesItsSubject(t *testing.T) {
	got := quotes(t, "who won the cup with a penalty", 1, "Ana Rook: Ana Rook is a player. The weather was fine. She won the cup with a penalty.")
	if got != "Ana Rook is a player. [1] She won the cup with a penalty. [2]" {
		t.Error(got)
	}
}

func TestATableIsQuotedByItsMatchingRow(t *testing.T) {
	if got := quotes(t, "Eiger north face", 1, "Peaks: | Peak | Face |\n|---|---|\n| Dom | east |\n| Eiger | north |"); got != "- Eiger · north [1]" {
		t.Error(got)
	}
}

func TestTheSameWordsUnderTwoTitlesCiteBoth(t *testing.T) {
	if got := quotes(t, "how long the warranty lasts", 100, "Alpha: The warranty lasts two years.", "Beta: The warranty lasts two years."); got != "The warranty lasts two years. [1][2]" {
		t.Error(got)
	}
}

func TestATablesHeaderIsNeverQuotedWithoutARow(t *testing.T) {
	if got := quotes(t, "efficiency", 1, "Trial: | System | Efficiency |\n| Pump | 280% |"); !strings.Contains(got, "280%") {
		t.Error(got)
	}
}

func TestLinesWithoutStopsDoNotRunOn(t *testing.T) {
	if got := quotes(t, "thawed samples", 100, "Jobs: - samples thawed in May\n- door code 4417"); got != "- samples thawed in May [1]" {
		t.Error(got)
	}
}

// deaf finds nothing on topic, as a real reranker does with a bare list of names.
type deaf struct{ scripted.Reranker }

func (d deaf) Score(_ context.Context, _ string, passages []string) ([]float64, error) {
	return slices.Repeat([]float64{d.Floor() - 5}, len(passages)), nil
}

func TestANoteIsOnTopicUnderAHeadingWithTheWholeQuestion(t *testing.T) {
	for question, on := range map[string]bool{"Who was at the kickoff?": true, "Who paid for the kickoff?": false} {
		pool := &Pool{Reranker: deaf{}, Query: question}
		_, err := pool.Add(t.Context(), []Batch{{Passages: []sdk.Passage{{Title: "Garden kickoff", Text: "Present: Ana, Jo"}}}}, 1, question)
		if err != nil || pool.OnTopic() != on {
			t.Errorf("%s: on topic %v, %v", question, !on, err)
		}
	}
}

func TestADocumentOpensWithItsSubjectAndNoNoticeOrCaption(t *testing.T) {
	for _, pool := range []*Pool{{}, {Query: "Elm Mill", Document: text.Key("Elm Mill")}} {
		pool.Reranker = scripted.Reranker{}
		_, err := pool.Add(t.Context(), []Batch{{Asked: true, Passages: []sdk.Passage{
			{Title: "Elm Mill", Text: "This is a copy of a page that may have changed."},
			{Title: "Elm Mill", Text: "The mill from the south\n\nKey facts\n\nIt is a mill."},
			{Title: "Elm Mill", Text: "The mill is on the river.\n\nThe wheel in winter\n\nIt is old."},
		}}}, 3, pool.Query)
		got := pool.Stretches(Budget{Tokens: 100, Passages: 1, Count: func(s string) int { return len(s) }})
		if err != nil || len(got) != 1 || got[0].Quote != "The mill is on the river." {
			t.Errorf("%+v, %v", got, err)
		}
	}
}

// Pages and questions come from anywhere, so all that a pool does with them must hold for any text.
func FuzzPool(f *testing.F) {
	f.Add("Who built Elm Mill?", "Elm Mill is a mill of 2018–19. It was built by Jo Ash.", "| Mill | Year |\n|---|---|\n| Elm | 5th |")
	f.Add("HIV病毒如何传播？", "它与DNA分子结合。二十个T细胞。", "متى بنيت NASA؟ Сколько 5 мостов.")
	f.Fuzz(func(t *testing.T, query, first, second string) {
		pool := admit(t, query, 100, "Elm Mill: "+first, query+": "+second)
		pool.Leads(false)
		if retelling := pool.RetellAnswer(); retelling != nil {
			retelling.Stands(second)
		}
		answer := pool.Answer(Text{})
		answer.Quote(pool.Admitted(), 100)
		Cite(first, pool.Admitted(), "English")
		Disagreements(answer.Evidence)
		for _, e := range answer.Evidence {
			if !strings.Contains(first, e.Quote) && !strings.Contains(query+": "+second, e.Quote) {
				t.Fatalf("%q is in no passage", e.Quote)
			}
		}
	})
}
