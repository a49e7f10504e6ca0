package rerank

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// numbers scores a passage by the number that it is, times a factor, and notes what it was asked.
type numbers struct {
	factor float64
	read   []string
}

func (n *numbers) Close() error { return nil }

func (n *numbers) Score(_ context.Context, _ string, passages []string) (scores []float64, _ error) {
	n.read = append(n.read, passages...)
	for _, passage := range passages {
		value, _ := strconv.ParseFloat(passage, 64)
		scores = append(scores, n.factor*value)
	}
	return scores, nil
}

func score(t *testing.T, r Reranker, query, passages string) []float64 {
	t.Helper()
	scores, err := r.Score(t.Context(), query, strings.Fields(passages))
	if err != nil {
		t.Fatal(err)
	}
	return scores
}

func TestEachPairIsReadOnce(t *testing.T) {
	scorer := &numbers{factor: 1}
	r := New(scorer, Traits{})
	got := slices.Concat(score(t, r, "q", "1 2 1"), score(t, r, "q", "3 2"), score(t, r, "other", "2"))
	if !slices.Equal(got, []float64{1, 2, 1, 3, 2, 2}) || strings.Join(scorer.read, " ") != "1 2 3 2" {
		t.Errorf("scores %v from reading %v", got, scorer.read)
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	r := New(&numbers{}, Traits{}).(*resident)
	for i := range 3 * remembered {
		r.remember(pairOf("q", strconv.Itoa(i)), 0)
	}
	if kept := len(r.recent) + len(r.older); kept > 2*remembered || kept < remembered {
		t.Errorf("%d scores are kept", kept)
	}
}

func TestCascade(t *testing.T) {
	const english, german, passages = "When did it open?", "Wann wurde sie eröffnet?", "1 2 3 4 5 6 7 8 9 10"
	for _, c := range []struct {
		query      string
		always     bool
		judged     string
		best, last int
	}{
		{english, false, "", 9, 0},
		{english, true, "10 9 8 7 6 5 4 3", 2, 0},
		{german, false, "1 2 3 4 5 6 7 8", 0, 9},
	} {
		second, loads := &numbers{factor: -1}, 0
		cascade := &Cascade{First: New(&numbers{factor: 1}, Traits{EnglishOnly: true}), Always: c.always}
		cascade.LoadSecond = func(context.Context) (Loaded, error) {
			loads++
			return New(second, Traits{}), nil
		}
		score(t, cascade, c.query, passages)
		scores := score(t, cascade, c.query, passages)
		if strings.Join(second.read, " ") != c.judged || loads != min(len(c.judged), 1) ||
			slices.Index(scores, slices.Max(scores)) != c.best || slices.Index(scores, slices.Min(scores)) != c.last {
			t.Errorf("%+v: scores %v, after %d loads and judging %v", c, scores, loads, second.read)
		}
	}
}

func TestCascadeReportsASecondThatCannotLoad(t *testing.T) {
	broken := errors.New("broken")
	cascade := &Cascade{First: New(&numbers{}, Traits{}), Always: true, LoadSecond: func(context.Context) (Loaded, error) { return nil, broken }}
	if _, err := cascade.Score(t.Context(), "q", []string{"1"}); !errors.Is(err, broken) || cascade.Close() != nil {
		t.Errorf("got %v", err)
	}
}

func TestSmokeTestNeedsItsGap(t *testing.T) {
	for matching, passes := range map[string]bool{"3": true, "2.5": false, "NaN": false} {
		err := SmokeTest{Query: "q", Matching: matching, NonMatching: "1", MinGap: 2}.Run(t.Context(), New(&numbers{factor: 1}, Traits{}))
		if (err == nil) != passes {
			t.Errorf("%s against 1: %v", matching, err)
		}
	}
}

func TestEnglish(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"Who directed La Vie en rose?", "Was Beyoncé born in Houston?", "Is Ludwig van Beethoven older than Gabriel García Márquez?",
			"Who wrote Война и мир?", "What is 北京大学 known for?", "Zürich tram timetable", "mitochondrial DNA repair", "1932",
			"When did Die Brücke und der Blaue Reiter form?", "Las Vegas population in the 2020 census",
		},
		false: {
			"Was ist ein Quasar?", "Wann wurde The Lord of the Rings gedreht?", "Wie viele Punkte gab die Verteidigung ab?", "Höhe der Zugspitze",
			"¿Quién ganó el Super Bowl?", "Cuando se fundo la ciudad", "Quelle est la capitale du Japon ?", "Кто выиграл Super Bowl 50?", "Москва",
			"من فاز بالمباراة؟", "Super Bowl 50 的 MVP 是谁？", "NFL是什么", "東京タワーの高さは？",
		},
	} {
		for _, text := range texts {
			if English(text) != want {
				t.Errorf("English(%q) should be %v", text, want)
			}
		}
	}
}
