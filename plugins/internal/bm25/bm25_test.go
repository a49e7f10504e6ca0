package bm25_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fieldnote-go/fieldnote/plugins/internal/bm25"
	"github.com/fieldnote-go/fieldnote/sdk"
)

func TestEachLanguageIsFoundByOtherFormsOfItsWords(t *testing.T) {
	texts := map[string]string{
		"Who runs?":   "The otters were running along the bank.",
		"Haus":        "Die Kinder spielen vor den alten Häusern und sind nicht müde.",
		"canciones":   "Los niños escuchan una canción en la plaza con sus padres.",
		"cheval":      "Les chevaux sont dans le pré avec leur poulain et ils dorment.",
		"книга":       "Полка с книгами.",
		"مكتبة":       "ذهب الطالب إلى المكتبة.",
		"海獭吃什么":       "海獭喜欢吃海胆。",
		"猫":           "黒い猫が寝ている。",
		"タワー":         "東京タワーは高い。",
		"학교":          "학교에서 공부한다.",
		"CAFE zurich": "A café in Zürich.",
		"finch":       "A ﬁnch sang.",
		"WHO":         "The WHO met.",
	}
	var passages []sdk.Passage
	for _, text := range texts {
		passages = append(passages, sdk.Passage{Text: text, Digest: text})
	}
	set := bm25.New(passages)
	for query, want := range texts {
		if got := set.Search(query, 5); len(got) != 1 || got[0].Text != want {
			t.Errorf("%q finds %+v", query, got)
		}
	}
}

func TestANameFindsTheDocumentAboutIt(t *testing.T) {
	passages := []sdk.Passage{
		{Title: "Heat (film)", Text: "A crime drama. " + strings.Repeat("Many people liked its cast. ", 10)},
		{Title: "The Who", Text: "A band."},
	}
	for i := range 9 {
		passages = append(passages, sdk.Passage{Title: fmt.Sprint("Heat wave ", i), Text: "Heat, heat and more heat."})
	}
	for query, want := range map[string]string{"Heat": "Heat (film)", "the who": "The Who"} {
		if got := bm25.New(passages).Search(query, 1); len(got) != 1 || got[0].Title != want {
			t.Errorf("%q finds %+v", query, got)
		}
	}
}

func FuzzSearch(f *testing.F) {
	f.Add("Die Häuser und der 海獭 (x)", "haus ـً \u0301")
	f.Fuzz(func(t *testing.T, text, query string) {
		if got := bm25.New([]sdk.Passage{{Title: query, Text: text}}).Search(query, 3); len(got) > 1 {
			t.Errorf("one passage was found %d times", len(got))
		}
	})
}
