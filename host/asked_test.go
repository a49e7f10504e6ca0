package host_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/model"
	"github.com/fieldnote-go/fieldnote/host/model/scripted"
	"github.com/fieldnote-go/fieldnote/host/protocol"
)

func TestAQuestionThatListsItsAspectsGetsALineForEach(t *testing.T) {
	for _, question := range []string{"The Harbour Bridge in terms of toll, paint and storm damage", "Describe the toll, paint and storm damage of the Harbour Bridge"} {
		record := open(t, setup{info: model.Info{Small: true}}).ask(protocol.Ask{Question: question, Shape: protocol.ShapeSurvey})
		if got := headingsOf(record); !slices.Equal(got, []string{"Toll", "Paint", "Storm damage"}) {
			t.Errorf("%s: %q", question, got)
		}
		wantSound(t, record)
	}
}

func TestTwoQuestionsInOneGetALineEach(t *testing.T) {
	record := open(t, setup{info: model.Info{Small: true}}).ask(protocol.Ask{Question: "Who designed the Harbour Bridge, and what is its toll?", Shape: protocol.ShapeSurvey})
	if got := headingsOf(record); !slices.Equal(got, []string{"Who designed the Harbour Bridge?", "What is its toll?"}) {
		t.Errorf("%q\n%s", got, record.Answer)
	}
}

func TestASummaryOfPapersQuotesWhatEachConcludesAndNamesThoseLeftOut(t *testing.T) {
	corpus := t.TempDir()
	for _, crop := range []string{"oats", "rye", "barley"} {
		paper := fmt.Sprintf("# Compost and %s\n\nCompost is often spread on %[1]s.\n\nFigure 1: Compost on %[1]s.\n\nWe dug forty plots. We conclude that %[1]s grew taller.\n", crop)
		if err := os.WriteFile(filepath.Join(corpus, crop+".md"), []byte(paper), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	record := open(t, setup{info: model.Info{Small: true}, options: host.Options{Corpus: corpus}}).
		ask(protocol.Ask{Question: "Summarise what these papers find about compost", Shape: protocol.ShapeSurvey, Depth: protocol.Quick})
	for _, q := range record.Inquiries {
		if crop := strings.TrimPrefix(q.Line, "Compost and "); !strings.Contains(q.Findings, "conclude that "+crop) || strings.Count(q.Findings, "conclude") != 1 {
			t.Errorf("%s: %s", q.Line, q.Findings)
		}
	}
	if len(record.Inquiries) != 2 || !hasMark(record, protocol.MarkUnfinishedLine, "Not covered") {
		t.Errorf("%+v\n%s", record.Marks, record.Answer)
	}
}

func TestASmallModelLeadsInItsOwnWordsOnlyIfTheyRetellTheAnswer(t *testing.T) {
	for draft, kept := range map[string]bool{"In 1932 the Harbour Bridge opened.": true, "The Harbour Bridge opened in Leith.": false, whenOpened: false} {
		script := func(context.Context, scripted.Turn) (model.Reply, error) { return model.Reply{Text: draft}, nil }
		first := open(t, setup{info: model.Info{Small: true}, script: script}).ask(protocol.Ask{Question: whenOpened}).Sentences[0]
		if (first.Text == draft) != kept || !strings.Contains(first.Text, "1932") {
			t.Errorf("%q gave %+v", draft, first)
		}
	}
}
